import type { Queryable } from '../../platform/db/database.ts';
import { isStopWord } from '../../platform/text/stop-words.ts';
import { contentWords, isUnspaced } from '../../platform/text/words.ts';
import { readHolders } from './candidates-store.ts';
import { weighWords } from './keywords-store.ts';
import { quoteHits } from './passages.ts';
import { byRank, type Ranked } from './ranking.ts';
import type { Reading } from './reading.ts';
import { MOST_QUERY_WORDS, scanTokens } from './search-terms.ts';
import { scoreByMeaning } from './vectors-store.ts';

/** So many of the best notes each lead to one more. */
const FIRST_STEPS = 2;
/** A name that more notes hold singles out none. */
const MOST_HOLDERS = 12;
/** The second note follows this far behind the first. */
const BEHIND = 1.5;

/** Words with a capital, and identifiers. Where a script has no capitals, any word may be a name. */
export function namesIn(text: string): string[] {
  const names = new Set(contentWords(text).filter((word) => isUnspaced(word) && word.length > 1));
  scanTokens(text, ({ word, start, end, kind }) => {
    const written = text.slice(start, end);
    const isName = kind ? kind === 'whole' && /[\d_]/.test(written) : /^\p{Lu}./u.test(written);
    if (isName && !isStopWord(written.toLowerCase())) names.add(word);
  });
  return [...names];
}

/**
 * The best note may only say who or what is meant, as "a cat named Mochi" does. Of the few other notes with that name,
 * the one that is nearest to the question comes close behind it.
 */
export async function takeSecondStep(tx: Queryable, reading: Reading, ranked: Ranked[]): Promise<Ranked[]> {
  const { filter, words, vectors } = reading;
  const firsts = ranked.slice(0, FIRST_STEPS);
  const notes = await quoteHits(tx, filter.user, words, firsts);
  const hits = new Map(ranked.map((hit) => [hit.id, hit]));
  for (const first of firsts) {
    const { snippet = '', index_only } = notes.get(first.id) ?? {};
    const unasked = namesIn(index_only ? '' : snippet).filter((name) => !words.some(({ word }) => word === name));
    const names = await weighWords(tx, filter.user, unasked.slice(0, MOST_QUERY_WORDS));
    const terms = names.filter(({ notes }) => notes > 1 && notes <= MOST_HOLDERS).map(({ term }) => term);
    if (terms.length === 0) continue;

    const holders = (await readHolders(tx, filter, terms)).filter(({ id }) => !firsts.some((hit) => hit.id === id));
    const nearness = new Map<number, number>();
    for (const vector of vectors) {
      for (const { id, score } of await scoreByMeaning(
        tx,
        vector,
        holders.map(({ id }) => id),
      ))
        nearness.set(id, score);
    }
    const [second] = holders
      .map(({ term: _, ...note }) => ({ ...note, score: nearness.get(note.id) ?? hits.get(note.id)?.score ?? 0 }))
      .sort(byRank);
    if (!second) continue;
    const known = hits.get(second.id) ?? { ...second, score: -Infinity, matched: [], chunkHash: null };
    const score = first.score - BEHIND;
    if (known.score < score) hits.set(second.id, { ...known, score, matched: [...known.matched, 'names'] });
  }
  return [...hits.values()].sort(byRank);
}
