import { tagKey } from '../../platform/markdown/tags.ts';
import { excerpt } from '../../platform/text/excerpt.ts';
import { stem, wordsOf } from '../../platform/text/words.ts';
import { isTerm, mentionsIn } from '../graph/index.ts';

/** A note is about what its title names, and what it keeps coming back to. */
const LEAST_WEIGHT = 3;
const TITLE_WEIGHT = 2;
/** A long text must come back to a thing more often. */
const WORDS_FOR_A_MENTION = 120;
const MOST_BYTES = 5000;

const IS_SYMBOL = /^[a-z]{1,2}$/i;

const STATUS =
  /^(?:(?:status|state|stage|状态)[/:_-].*|to-?do|doing|done|wip|drafts?|stubs?|inbox|archived?|pending|unread|in-progress|someday|seed(?:ling)?s?|sapling|budding|evergreen|待办|待处理|草稿|进行中|[已未]完成|已?归档)$/;

/** Whether a tag says how far along a note is, and not what it is about. */
export const marksStatus = (tag: string) => STATUS.test(tagKey(tag).replace(/^[^\p{L}\p{N}]+/u, ''));

export interface Readable {
  title: string | null;
  /** Raw Markdown. */
  text: string;
}

/** Counts how often a text holds a phrase, whatever its case or number. */
function phraseCounter(text: string): (phrase: string) => number {
  const spaced = (words: string) => ` ${wordsOf(words).map(stem).join('  ')} `;
  const haystack = spaced(text);
  return (phrase) => (spaced(phrase).trim() ? haystack.split(spaced(phrase)).length - 1 : 0);
}

/** What a note is about by its own words, the weightiest first: known tags, its title, and the names in it. */
export function topicsOf({ title, text }: Readable, known: string[]): string[] {
  const prose = excerpt(text, MOST_BYTES).replace(/(?<!\S)#[^\s#]+/g, '');
  const [inTitle, inProse] = [phraseCounter(title ?? ''), phraseCounter(prose)];
  const least = Math.max(LEAST_WEIGHT, prose.split(/\s+/).length / WORDS_FOR_A_MENTION);
  const names = mentionsIn(text).flatMap(({ label, doubtful }) => (doubtful ? [] : label));
  const weightOf = (name: string) => inProse(name) + (inTitle(name) > 0 ? TITLE_WEIGHT + least - LEAST_WEIGHT : 0);
  // What a title leaves out must earn its place.
  const beside = title ? TITLE_WEIGHT : 0;
  const topics = [...new Set([...(title && isTerm(title) ? [title] : []), ...names, ...known])]
    .map((name) => ({ name, weight: weightOf(name), isTitled: inTitle(name) > 0 }))
    .filter(({ name, weight, isTitled }) =>
      isTitled ? weight >= least : weight >= least + beside && !IS_SYMBOL.test(name),
    )
    .sort((a, b) => Number(b.isTitled) - Number(a.isTitled) || b.weight - a.weight)
    .map(({ name }) => name);
  // A word that stands only inside a longer topic is not one itself.
  const isPartOf = (name: string, other: string) =>
    wordsOf(other).length > wordsOf(name).length &&
    phraseCounter(other)(name) > 0 &&
    inProse(name) - inProse(other) < least;
  return topics.filter((name) => !topics.some((other) => isPartOf(name, other)));
}
