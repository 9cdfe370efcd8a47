import { plainText } from '../markdown/plain-text.ts';
import { fold } from './fold.ts';
import { CHINESE_BREAKS, isStopWord } from './stop-words.ts';

export const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]`;
const WORD = new RegExp(String.raw`${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+(?:\+\+|#(?![a-z\d]))?`, 'gu');
const HAS_UNSPACED = new RegExp(UNSPACED, 'u');

/** Each would be taken for the plural of something else. */
const NOT_PLURAL = new Set(
  'news https windows rails pandas physics economics ethics politics statistics graphics canvas cors'.split(' '),
);

/** Whether a text holds a script whose words cannot be told apart by spaces. */
export function isUnspaced(text: string): boolean {
  return HAS_UNSPACED.test(text);
}

/** Folded words. In a script without spaces, each character is one. `c++` and `c#` are words of their own. */
export function wordsOf(text: string): string[] {
  return fold(text).match(WORD) ?? [];
}

/**
 * The words that carry a text's meaning. A single ideograph is in any long text, so a script without spaces gives
 * pairs of neighbours, and a character only where it has no neighbour.
 */
export function contentWords(text: string): string[] {
  const clauses = fold(text)
    .replace(CHINESE_BREAKS, ',')
    .split(/[^\p{L}\p{N}\p{M}+#]+/u);
  return clauses.map(wordsOf).flatMap((words) =>
    words.flatMap((word, index) => {
      const [before = '', next = ''] = [words[index - 1], words[index + 1]];
      if (isUnspaced(word) && isUnspaced(next)) return word + next;
      return isStopWord(word) || (isUnspaced(word) && isUnspaced(before)) ? [] : word;
    }),
  );
}

/** What an English word shares with its regular plural. It need not be a word: `cache` and `caches` give `cach`. */
export function stem(word: string): string {
  if (NOT_PLURAL.has(word)) return word;
  return word
    .replace(/(?<=[a-z]{2}[a-rt-z])s$/, '')
    .replace(/(?<=[a-z]{2})ie$/, 'y')
    .replace(/(?<=x|ch|sh|ss)e$/, '');
}

/** Tells whether a phrase's words stand in a row in the text, whatever their case, number or punctuation. */
export function phraseFinder(text: string): (phrase: string) => boolean {
  const spaced = (words: string[]) => ` ${words.map(stem).join(' ')} `;
  const haystack = spaced(wordsOf(text));
  return (phrase) => {
    const words = wordsOf(phrase);
    return words.length > 0 && haystack.includes(spaced(words));
  };
}

/** Whether an answer repeats a stretch of the instructions that the note itself does not hold. */
export function echoes(answer: string, instructions: string, inNote: (phrase: string) => boolean): boolean {
  return wordsOf(answer).length >= 3 && phraseFinder(instructions)(answer) && !inNote(answer);
}

/** Whether a text is mostly Chinese. Japanese has ideographs too, but never goes long without kana. */
export function isChinese(text: string): boolean {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return count(/\p{sc=Han}/gu) > count(/\p{sc=Latin}+/gu) + 10 * count(/\p{sc=Hiragana}/gu);
}

/** Whether a chunk has anything to read beside addresses, numbers and markup. */
export function hasProse(chunk: string): boolean {
  return /\p{L}/u.test(plainText(chunk));
}

/** Roughly: good for counting them. */
export function sentencesIn(text: string): string[] {
  return text.split(/[.!?;]\s|[。！？；\n]/).filter((part) => /\p{L}/u.test(part));
}
