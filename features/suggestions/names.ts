import { clip, MAX_NAME_BYTES } from '../../platform/markdown/limits.ts';
import { fileStem } from '../../platform/markdown/link-names.ts';
import type { Span } from '../../platform/markdown/span.ts';
import { fold } from '../../platform/text/fold.ts';
import { isFiller } from '../../platform/text/stop-words.ts';
import { stem } from '../../platform/text/words.ts';
import { type Reading, termsOf, type Word, wordsIn } from './reading.ts';

/** A name is looked up by this many of its words. */
const OPENING_WORDS = 3;
/** Under this length, the two ends of a name leave too little for a slip to spare one of five letters. */
const SHORT_NAME = 12;

/** A `part` is a name without its number or its brackets, or a heading. A `former` one serves only to mend links. */
export type Origin = 'file' | 'title' | 'part' | 'former';

export interface Name {
  name: string;
  origin: Origin;
}

export interface NamedNote {
  key: string;
  title: string | null;
  heading: string | null;
  aliases: string[];
}

const formsOf = (words: Word[]) => words.map(({ form }) => form);
const joined = (words: Word[]) => formsOf(words).join(' ');
const withoutTrimmings = (name: string) => name.replace(/^\d[\d.-]*[ _-]+|\s*[(（][^()（）]*[)）]$/g, '');

export const openingOf = (name: string) => joined(wordsIn(name).slice(0, OPENING_WORDS));

/** A date, a single letter and a word such as "the" name nothing in prose. */
export function namesOf({ key, title, heading, aliases }: NamedNote): Name[] {
  const given = [fileStem(key), title ?? '', ...aliases];
  const names = new Map<string, Name>();
  for (const [place, whole] of [...given, ...given.map(withoutTrimmings), heading ?? ''].entries()) {
    const name = clip(whole, MAX_NAME_BYTES);
    const words = wordsIn(name);
    if (names.has(joined(words)) || !termsOf(words).some((term) => /\p{L}./u.test(term))) continue;
    names.set(joined(words), { name, origin: place === 0 ? 'file' : place < given.length ? 'title' : 'part' });
  }
  return [...names.values()];
}

/** Every opening that a name in the note could have. */
export function openingsIn({ words: stretches }: Reading): Set<string> {
  const openings = new Set<string>();
  for (const forms of stretches.map(formsOf)) {
    for (const at of forms.keys()) {
      for (let size = 1; size <= OPENING_WORDS; size++) openings.add(forms.slice(at, at + size).join(' '));
    }
  }
  return openings;
}

/** The words stand together as in the name: no line, sentence or emphasis ends between them. */
function fits(name: string, written: string): boolean {
  if ((written.match(/[^\p{L}\p{N}\p{M} \u00a0'’-]/gu) ?? []).some((sign) => !name.includes(sign))) return false;
  // Only their capitals tell "AID" and "Will" from ordinary words.
  return /^\p{Lu}{2,4}$/u.test(name) || isFiller(name.toLowerCase()) ? written.startsWith(name) : true;
}

/** The places of each name in the note's prose. Where two overlap, the longer has the place. */
export function findNames<Each extends Name>(note: Reading, names: Each[]): Map<Each, Span[]> {
  const byOpening = new Map<string, { each: Each; forms: string[] }[]>();
  for (const each of names.filter(({ origin }) => origin !== 'former')) {
    const [opening, entry] = [openingOf(each.name), { each, forms: formsOf(wordsIn(each.name)) }];
    if (!byOpening.get(opening)?.push(entry)) byOpening.set(opening, [entry]);
  }
  const firsts = new Set([...byOpening.keys()].map((opening) => opening.split(' ', 1)[0]));
  const places = new Map<Each, Span[]>();
  for (const words of note.words) {
    let coveredTo = 0;
    for (const [at, { form: first, start }] of words.entries()) {
      if (!firsts.has(first)) continue;
      const found = Array.from({ length: OPENING_WORDS }, (_, size) => joined(words.slice(at, at + size + 1)))
        .flatMap((opening, size) => (at + size < words.length && byOpening.get(opening)) || [])
        .filter(({ forms }) => forms.every((form, place) => words[at + place]?.form === form))
        .map(({ each, forms }) => ({ each, end: words[at + forms.length - 1]?.end ?? start }))
        .filter(({ each, end }) => end > coveredTo && fits(each.name, note.body.slice(start, end)));
      coveredTo = Math.max(coveredTo, ...found.map(({ end }) => end));
      for (const { each, end } of found.filter(({ end }) => end === coveredTo)) {
        if (!places.get(each)?.push({ start, end })) places.set(each, [{ start, end }]);
      }
    }
  }
  return places;
}

/** Its words without accents or punctuation. */
const lettersOf = (name: string): string[] =>
  fold(name)
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .match(/\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}+#])+/gu) ?? [];

/** A name shares one of these with each that `likeness` takes for it. */
export function cuesOf(name: string): string[] {
  const letters = lettersOf(name).join('');
  const ends = (letters.length < SHORT_NAME ? [2, 5] : [5]).flatMap((size) => [
    `${letters.slice(0, size)}…`,
    `…${letters.slice(-size)}`,
  ]);
  return [...new Set([letters, ...ends, ...termsOf(wordsIn(name)).slice(0, OPENING_WORDS)])].map((cue) => `cue ${cue}`);
}

/** What is left of each text between the start and the end that they share. */
function difference(a: string, b: string): [string, string] {
  let [start, end] = [0, 0];
  const shorter = Math.min(a.length, b.length);
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [a.slice(start, a.length - end), b.slice(start, b.length - end)];
}

/** How likely it is that a broken link meant this name: the same but for punctuation, a slip of the hand, or its start. */
export function likeness(written: string, name: string): number {
  const [ours, theirs] = [lettersOf(written), lettersOf(name)];
  const [a, b] = [ours.join(''), theirs.join('')];
  if (ours.map(stem).join('') === theirs.map(stem).join('')) return 0.7;
  const [left, right] = difference(a, b);
  // Another number is another note, as with dates and chapters.
  if (/\p{N}/u.test(left + right)) return 0;
  const slip = Math.max(left.length, right.length);
  const swapped = slip === 2 && left === [...right].reverse().join('');
  const size = Math.max(Buffer.byteLength(a), Buffer.byteLength(b));
  if (size >= 5 && a.length > 2 && (slip === 1 || swapped || (slip === 2 && a.length >= SHORT_NAME))) return 0.6;
  return a.length > 1 && 2 * ours.length >= theirs.length && ` ${theirs.join(' ')} `.includes(` ${ours.join(' ')} `)
    ? 0.3
    : 0;
}
