import { decodeHTMLStrict } from 'entities';
import { isFiller, isStopWord } from '../../platform/text/stop-words.ts';
import { UNSPACED } from '../../platform/text/words.ts';
import { formOf } from './word-forms.ts';

/** A word in the form that its spellings and inflections share, or one or two characters of a script without spaces. */
export interface Token {
  word: string;
  start: number;
  end: number;
  /**
   * Set where it reads again what plain tokens cover: `whole` joins several, as in `10.0.3.12`, `part` is one of those
   * in `fetchTotals`, and `name` is a filler that its capitals make a name, as in "IT" or "Will".
   */
  kind?: 'whole' | 'part' | 'name';
}

type Found = (token: Token) => void;

const LONGEST_WORD = 80;
const LONGEST_COMPOUND = 400;
const SOFT_HYPHEN = '\u00ad';
const LETTER = String.raw`[[\p{L}\p{N}\p{M}\u00ad]--${UNSPACED}]`;
const WORD = new RegExp(String.raw`${LETTER}+(?:\+\+|#(?![a-z\d])|['’]t(?![a-z]))?`, 'gv');
/** With the comma of 1,000 and the apostrophe of O'Neill. */
const JOINT = String.raw`(?:[.@:\/\-]|__?|(?<=\d),(?=\d{3}(?!\d))|(?<=(?<!\p{L})\p{L})['’](?=\p{L}{3}))`;
const RUN = new RegExp(
  String.raw`(${UNSPACED}[${UNSPACED}\u00ad]*)|${WORD.source}((?:${JOINT}${WORD.source}){1,50})?`,
  'gv',
);
/** A number such as a version or a date, an identifier, a host or a file, and an address. One may lie within another. */
const WHOLES = [
  /(?<!\d)\d+([.:/-])\d+(?:\1\d+)*/g,
  /(?<![^.@:/])[^.@:/_-]+[_-][^.@:/]+/g,
  /(?<![^@:/])[^.@:/]+\.[^@:/]+/g,
  /(?<![^:/])[^@:/]+@[^:/]+/g,
  /(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)|\p{L}['’]\p{L}{3,}/gu,
];
/** Without it `max_count`, `max-count` and `maxCount` are one word. Between digits it tells 1.12 from 11.2. */
const IDLE_JOINT = /(?<!\d)[_-]+|[_-]+(?!\d)|,/g;
const HUMP = /(?<=[\p{Ll}\d])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** Each is padded to its old length, so that places in the text stay. */
function decodeEntities(text: string): string {
  return text.replace(/&#?\w{2,10};/g, (entity) => {
    const decoded = decodeHTMLStrict(entity);
    return decoded.padEnd(entity.length, /[\p{L}\p{N}\p{M}\u00ad]/u.test(decoded) ? SOFT_HYPHEN : ' ');
  });
}

function isName(written: string, text: string, start: number): boolean {
  const lower = written.toLowerCase();
  if (written.length === 1) return written === 'A' && /[\p{L}\d] $/u.test(text.slice(Math.max(0, start - 2), start));
  return isFiller(lower) && (written === written.toUpperCase() || !isStopWord(lower));
}

function scanWord(written: string, start: number, text: string, found: Found): void {
  const word = written.length <= LONGEST_WORD ? formOf(written) : '';
  if (word === '') return;
  const end = start + written.length;
  found({ word, start, end });
  if (!/\p{Lu}/u.test(written)) return;
  if (isName(written, text, start)) found({ word: word.toUpperCase(), start, end, kind: 'name' });
  const parts = written.split(HUMP);
  let at = start;
  for (const part of parts.length > 1 ? parts : []) {
    found({ word: formOf(part), start: at, end: at + part.length, kind: 'part' });
    at += part.length;
  }
}

function scanWholes(compound: string, start: number, found: Found): void {
  const wholes = WHOLES.flatMap((pattern) => [...compound.matchAll(pattern)]);
  for (const [written, { index }] of new Map(wholes.map((match) => [match[0], match]))) {
    const word = formOf(written.replace(IDLE_JOINT, ''));
    if (word) found({ word, start: start + index, end: start + index + written.length, kind: 'whole' });
  }
}

function scanUnspaced(run: string, index: number, pairsOnly: boolean, found: Found): void {
  let before: Token | undefined;
  let start = index;
  for (const character of run) {
    const token = { word: formOf(character), start, end: start + character.length };
    start = token.end;
    if (character === SOFT_HYPHEN) continue;
    if (before) found({ word: before.word + token.word, start: before.start, end: token.end });
    if (!pairsOnly || character === run) found(token);
    before = token;
  }
}

/** A script without spaces gives each pair of neighbours, and each character too unless `pairsOnly`. */
export function scanTokens(given: string, found: Found, { pairsOnly = false } = {}): void {
  const text = decodeEntities(given);
  for (const { 0: written, 1: unspaced, 2: joined, index } of text.matchAll(RUN)) {
    if (unspaced) scanUnspaced(unspaced, index, pairsOnly, found);
    else if (!joined) scanWord(written, index, text, found);
    else {
      if (written.length <= LONGEST_COMPOUND) scanWholes(written, index, found);
      for (const word of written.matchAll(WORD)) scanWord(word[0], index + word.index, text, found);
    }
  }
}
