import { fileStem } from '../../platform/markdown/link-names.ts';
import type { Span } from '../../platform/markdown/span.ts';
import { cuesOf, findNames, likeness, type Name, openingsIn } from './names.ts';
import { keywordsOf, type Reading, readNote, sentenceAround, termsOf, wordsIn } from './reading.ts';

const [MOST_MENTIONS, MOST_RELATED] = [20, 3];
/** Look-ups stop at so many notes, so that none costs more in a larger vault. Such a name or keyword is common. */
const [COMMON_NAME, COMMON_KEYWORD] = [100, 20];
/** Related notes share this many keywords, and so much rarity, of which one that only they have gives 1. */
const [FEWEST_SHARED, LEAST_RARITY] = [3, 1.5];
/** A name that more notes bear than this, such as "Index", means none of them. */
const MOST_BEARERS = 3;

export interface Target extends Name {
  target: number;
  /** As the index stores them. */
  keywords: number[];
}

/** What is known of one user's other notes. Each answer is in the order of the questions. */
export interface LinkIndex {
  termOf(text: string): number;
  namesOpening(openings: string[]): Promise<Target[]>;
  namesLike(cues: string[][]): Promise<Target[][]>;
  /** The notes that hold all of each list's terms. */
  holders(terms: string[][], limit: number): Promise<number[][]>;
}

export interface LinkingNote {
  id: number;
  key: string;
  body: string;
  /** The notes that it links to, and the targets of its broken links as they are written. */
  linked: number[];
  broken: string[];
}

export interface Suggestion {
  target: number;
  kind: 'mention' | 'related';
  mends: string;
  text: string | null;
  quote: string;
  /** From 0 to 1: about how likely it is that the writer would link there. */
  score: number;
}

const asKeyword = (word: string) => `keyword ${word}`;

/** What the index holds of a note. */
export function indexEntry(note: Reading): { terms: string[]; keywords: string[] } {
  const keywords = [...keywordsOf(note).keys()];
  const cues = note.links.flatMap(({ address }) => cuesOf(fileStem(address.target)));
  return { terms: [...new Set([...note.words.flatMap(termsOf), ...keywords.map(asKeyword), ...cues])], keywords };
}

/**
 * `affinity` is the share of the target's keywords that the note holds. The weights are a logistic regression's,
 * rounded, on half the notes of the vaults in docs/measurements.md.
 */
function mentionScore(note: Reading, name: Target, places: Span[], holders: number, affinity: number): number {
  const isExact = places.some(({ start, end }) => name.name.endsWith(note.body.slice(start, end)));
  const evidence =
    4 -
    0.8 * Math.log(Math.max(1, holders)) -
    0.45 * Math.log(note.body.length) +
    0.2 * Math.log(places.length) +
    1.25 * Number(termsOf(wordsIn(name.name)).length > 1) +
    0.9 * Number(isExact) +
    0.8 * Number(/\p{Lu}/u.test(name.name)) -
    2.8 * Number(name.origin === 'part') +
    1.9 * affinity;
  return 1 / (1 + Math.exp(-evidence));
}

async function mentions(given: LinkingNote, note: Reading, index: LinkIndex): Promise<Suggestion[]> {
  const all = [...findNames(note, await index.namesOpening([...openingsIn(note)]))];
  const bearers = new Map<number | undefined, number[]>();
  for (const [{ target }, [first]] of all) bearers.set(first?.start, [...(bearers.get(first?.start) ?? []), target]);
  // Where it is the note's own name, or that of one that it links to, it means that one.
  const found = all.filter(([, [first]]) => {
    const targets = bearers.get(first?.start) ?? [];
    return targets.length <= MOST_BEARERS && !targets.some((id) => id === given.id || given.linked.includes(id));
  });
  const holders = await index.holders(
    found.map(([{ name }]) => termsOf(wordsIn(name))),
    COMMON_NAME,
  );
  const terms = new Set(note.words.flatMap(termsOf).map(index.termOf));
  return found.flatMap(([name, places], at) => {
    const [first] = places;
    if (!first) return [];
    const affinity = name.keywords.filter((term) => terms.has(term)).length / Math.max(8, name.keywords.length);
    const score = mentionScore(note, name, places, holders[at]?.length ?? 0, affinity);
    return {
      ...{ target: name.target, kind: 'mention', mends: '', text: note.body.slice(first.start, first.end) },
      quote: sentenceAround(note.body, first),
      score: score / (bearers.get(first.start)?.length ?? 1),
    };
  });
}

/** A link that two notes fit equally well is left to the writer. */
async function mendings(given: LinkingNote, note: Reading, index: LinkIndex): Promise<Suggestion[]> {
  const links = given.broken.flatMap((target) => note.links.find(({ address }) => address.target === target) ?? []);
  const names = links.map(({ address }) => fileStem(address.name));
  const candidates = await index.namesLike(names.map(cuesOf));
  return links.flatMap((link, at) => {
    const [best, ...others] = (candidates[at] ?? [])
      .map(({ target, name }) => ({ target, score: likeness(names[at] ?? '', name) }))
      .filter(({ target, score }) => score > 0 && target !== given.id)
      .sort((a, b) => b.score - a.score);
    if (!best || others.some(({ target, score }) => target !== best.target && score === best.score)) return [];
    return { ...best, kind: 'mention', mends: link.address.target, text: null, quote: sentenceAround(note.body, link) };
  });
}

async function related(given: LinkingNote, note: Reading, index: LinkIndex): Promise<Suggestion[]> {
  const keywords = [...keywordsOf(note)];
  const holders = await index.holders(
    keywords.map(([word]) => [asKeyword(word)]),
    COMMON_KEYWORD,
  );
  const shared = new Map<number, { rarity: number; places: Span[] }[]>();
  for (const [at, ids] of holders.entries()) {
    for (const id of ids.length < COMMON_KEYWORD ? ids : []) {
      shared.set(id, [...(shared.get(id) ?? []), { rarity: 2 / ids.length, places: keywords[at]?.[1] ?? [] }]);
    }
  }
  for (const id of [given.id, ...given.linked]) shared.delete(id);
  return [...shared].flatMap(([target, words]) => {
    const rarity = words.reduce((sum, word) => sum + word.rarity, 0);
    if (words.length < FEWEST_SHARED || rarity < LEAST_RARITY) return [];
    const sentences = new Map<string, number>();
    for (const word of words) {
      for (const sentence of new Set(word.places.slice(0, 10).map((place) => sentenceAround(note.body, place)))) {
        sentences.set(sentence, (sentences.get(sentence) ?? 0) + word.rarity);
      }
    }
    const quote = [...sentences].sort((a, b) => b[1] - a[1])[0]?.[0] ?? '';
    return { target, kind: 'related', mends: '', text: null, quote, score: (0.5 * rarity) / (rarity + 4) };
  });
}

/** A note's suggestions, best first. But for broken links, each target has one. */
export async function suggest(given: LinkingNote, index: LinkIndex): Promise<Suggestion[]> {
  const note = readNote(given);
  const ranked = (all: Suggestion[]) => all.sort((a, b) => b.score - a.score || a.target - b.target);
  const mended = await mendings(given, note, index);
  const taken = new Set(mended.map(({ target }) => target));
  const best = (all: Suggestion[], most: number) =>
    ranked(all)
      .filter(({ target }) => !taken.has(target) && taken.add(target))
      .slice(0, most);
  const named = best(await mentions(given, note, index), MOST_MENTIONS);
  return ranked([...mended, ...named, ...best(await related(given, note, index), MOST_RELATED)]);
}
