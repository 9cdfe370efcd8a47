import { type Layout, layoutOf } from '../../platform/markdown/layout.ts';
import type { Span } from '../../platform/markdown/span.ts';
import { isFiller, isStopWord } from '../../platform/text/stop-words.ts';
import { isUnspaced, stem, UNSPACED } from '../../platform/text/words.ts';

/** Suggestions are made for this much of a note. */
export const MOST_CHARACTERS = 200_000;
const KEYWORDS = 32;
const QUOTE_REACH = 150;

const WORD = new RegExp(String.raw`${UNSPACED}\p{M}*|[[\p{L}\p{N}\p{M}_]--${UNSPACED}]+(?:\+\+|#(?![a-z\d]))?`, 'gv');
const UNSPACED_RUN = new RegExp(`${UNSPACED}{2,200}`, 'gu');
const SENTENCE_END = /[\r\n。！？]|[.!?](?=\s)/g;
const segmenter = new Intl.Segmenter('zh', { granularity: 'word' });

/** A word in the form that its cases and its plural share, or one character of a script without spaces. */
export interface Word extends Span {
  form: string;
}

export interface Reading extends Layout {
  body: string;
  /** Those of each stretch of plain prose. */
  words: Word[][];
}

export function wordsIn(text: string, offset = 0): Word[] {
  return Array.from(text.matchAll(WORD), ({ 0: written, index }) => ({
    form: stem(written.normalize('NFKC').toLowerCase()),
    start: offset + index,
    end: offset + index + written.length,
  }));
}

export function readNote({ key, body: whole }: { key: string; body: string }): Reading {
  const body = whole.slice(0, MOST_CHARACTERS);
  const layout = layoutOf(key, body);
  return { ...layout, body, words: layout.plain.map(({ start, end }) => wordsIn(body.slice(start, end), start)) };
}

/** What any text with these words in a row holds. A single ideograph is in most texts, so those count in pairs. */
export function termsOf(words: Word[]): string[] {
  return words.flatMap(({ form }, at) => {
    if (!isUnspaced(form)) return isStopWord(form) ? [] : form;
    const next = words[at + 1]?.form ?? '';
    return isUnspaced(next) ? form + next : [];
  });
}

/** The words that can say what a text is about. */
function tellingWords(text: string, offset: number): Word[] {
  const unspaced = [...text.matchAll(UNSPACED_RUN)].flatMap(({ 0: run, index: at }) =>
    Array.from(segmenter.segment(run), ({ segment, index }) => {
      const start = offset + at + index;
      return { form: segment, start, end: start + segment.length };
    }),
  );
  return [...wordsIn(text, offset).filter(({ form }) => /^\p{L}.../u.test(form)), ...unspaced].filter(
    ({ form, start, end }) =>
      form.length > 1 && !isStopWord(form) && !isFiller(text.slice(start - offset, end - offset).toLowerCase()),
  );
}

/** The words that a note uses most, each with its places. A long word is likelier to be rare, and counts for more. */
export function keywordsOf({ body, plain, headings }: Reading): Map<string, Span[]> {
  const places = new Map<string, Span[]>();
  for (const { start, end } of [...plain, ...headings]) {
    for (const word of tellingWords(body.slice(start, end), start)) {
      if (!places.get(word.form)?.push(word)) places.set(word.form, [word]);
    }
  }
  const weight = ([form, { length }]: [string, Span[]]) => length * Math.min(8, Buffer.byteLength(form));
  return new Map([...places].sort((a, b) => weight(b) - weight(a)).slice(0, KEYWORDS));
}

/** The sentence in which a stretch stands, verbatim. Of a long one, the words around it. */
export function sentenceAround(body: string, { start, end }: Span): string {
  const [from, to] = [Math.max(0, start - QUOTE_REACH), Math.min(body.length, end + QUOTE_REACH)];
  const [before, after] = [body.slice(from, start), body.slice(end, to)];
  const opening = [...before.matchAll(SENTENCE_END)].at(-1);
  const closing = after.search(SENTENCE_END);
  const lead = opening ? before.slice(opening.index + 1) : from > 0 ? before.replace(/^[!-~]+/, '') : before;
  const rest = closing >= 0 ? after.slice(0, closing + 1) : to < body.length ? after.replace(/\s[!-~]+$/, '') : after;
  return (lead.replace(/^\s*(?:[-*+>] +)*/, '') + body.slice(start, end) + rest).replace(/\p{Surrogate}/gu, '').trim();
}
