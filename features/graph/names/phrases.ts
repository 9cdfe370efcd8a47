import { fold } from '../../../platform/text/fold.ts';
import { isStopWord } from '../../../platform/text/stop-words.ts';
import { stem } from '../../../platform/text/words.ts';
import type { Word } from './chinese-words.ts';
import { rarityOf } from './english-words.ts';
import type { Span } from './mentions.ts';

const LEAST_REPEATS = 3;
const MOST_PHRASES = 3;

const PAIR = /(?<![\p{L}\d'’_-])(?=([a-z][a-z-]{2,}) ([a-z]{3,})(?![\p{L}\d'’_-]))/giu;

/** Two everyday words make a turn of speech as often as a term, so one must be rarer, or an article must lead them. */
function englishPairs(seen: string): Span[] {
  return [...seen.matchAll(PAIR)].flatMap(({ 1: first = '', 2: second = '', index }) => {
    const words = [first, second].map((word) => word.toLowerCase());
    if (words.some(isStopWord) || /(?:ly|ed|al|ive|ic)$/.test(second) || /[^sc]s$|ly$/.test(first)) return [];
    // The phrase goes on, as "neural radiance" does in "neural radiance field".
    const next = /^ ([a-z]{3,})\b/.exec(seen.slice(index + first.length + 1 + second.length).slice(0, 30))?.[1];
    if (next && !isStopWord(next)) return [];
    const isLed = /\b(?:an?|the) $/i.test(seen.slice(Math.max(0, index - 5), index));
    const isRare = rarityOf(second) > 10 && rarityOf(first) + rarityOf(second) > 30;
    return isLed || isRare ? { start: index, end: index + first.length + 1 + second.length } : [];
  });
}

function chineseCompounds(words: Word[]): Span[] {
  const isNoun = (word: Word | undefined) => word && word.word.length > 1 && /^(?:n|vn)/.test(word.tag);
  return words.flatMap((word, at) => {
    const next = words[at + 1];
    return next?.start === word.end && isNoun(word) && isNoun(next) ? { start: word.start, end: next.end } : [];
  });
}

/** The compounds that a text comes back to most. */
export function keyPhrasesIn(seen: string, words: Word[]): Span[] {
  const repeats = new Map<string, Span[]>();
  for (const span of [...englishPairs(seen), ...chineseCompounds(words)]) {
    const phrase = stem(fold(seen.slice(span.start, span.end)));
    repeats.set(phrase, [...(repeats.get(phrase) ?? []), span]);
  }
  return [...repeats.values()]
    .filter((spans) => spans.length >= LEAST_REPEATS)
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_PHRASES)
    .flat();
}
