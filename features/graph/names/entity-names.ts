import { fold } from '../../../platform/text/fold.ts';
import { isStopWord } from '../../../platform/text/stop-words.ts';

export const MAX_NAME_CHARS = 60;
const MAX_NAME_WORDS = 6;
const MAX_NAME_IDEOGRAPHS = 14;

const MONTHS = 'january|february|march|april|may|june|july|august|september|october|november|december';
/** Each holds a digit, so that April may be a person. */
const DATE = new RegExp(
  String.raw`^(?=.*\d)(?:\d(?:st|nd|rd|th)?|(?<=\d{3}0)s|${MONTHS}|of|the|century|世纪|年代|[ ,–-])+$`,
);

/** Whether a stretch of text can name a thing: it is no pronoun, bare number, date, scrap of markup or sentence. */
export function isEntityName(label: string): boolean {
  const name = fold(label);
  const words = name.split(' ');
  // "WHO", "US" and "IT" are names.
  const acronym = /^[A-Z]{2,}$/.test(label);
  return (
    label.length <= MAX_NAME_CHARS &&
    words.length <= MAX_NAME_WORDS &&
    (name.match(/\p{sc=Han}/gu)?.length ?? 0) <= MAX_NAME_IDEOGRAPHS &&
    /\p{L}/u.test(name.replace(/(?<=\d) ?[年月日号]/g, '')) &&
    !DATE.test(name) &&
    !/n['’]t\b/.test(label.replace(/^\p{Lu}.* .*/u, '')) &&
    !/[。，；！？|\p{Cc}]|\[\[|\]\]|\*\*|[;!?] /u.test(label) &&
    // A lone letter is a variable, unless it is one of the two languages.
    (!/^[a-zα-ω]$/.test(name) || label === 'C' || label === 'R') &&
    (acronym || !words.every(isStopWord))
  );
}
