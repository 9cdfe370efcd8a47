import { isStopWord } from '../../../platform/text/stop-words.ts';
import { stem } from '../../../platform/text/words.ts';
import { rarityOf } from '../names/english-words.ts';

/** A capitalised word that is rarer than this is likelier a name that ends in "s", such as Adams, than a plural. */
const MOST_RARITY = 50;
const BRACKETS = /[ \u00a0]?[(（](?:以下)?(简称为?|abbreviated(?: as)? )?[*_"“「]*([^()（）\n]{2,80}?)[*_"”」]*[)）]/g;
const ACRONYM = /^(?=(?:.*\p{Lu}){2})[\p{L}\d&.-]{2,10}$/u;

/** The singular of a name that is plainly a plural: of an acronym, a word in small letters, or a common word. */
export function singularOf(label: string): string | undefined {
  if (/[A-Za-z]{2}[A-Z]s$|[A-Z]{2}s$/.test(label)) return label.slice(0, -1);
  const [, start = '', word = ''] = /^(.*?)([A-Z]?[a-z]{2,})$/.exec(label) ?? [];
  if (!word.endsWith('s') || stem(word.toLowerCase()) === word.toLowerCase()) return undefined;
  const singulars = [word.slice(0, -1), word.replace(/ies$/, 'y'), word.replace(/(?<=x|ch|sh|ss)es$/, '')];
  const known = singulars.find((singular) => singular !== word && rarityOf(singular) <= MOST_RARITY);
  const singular = known ?? (/^[a-z]/.test(word) ? singulars[0] : undefined);
  return singular && (/^[a-z]/.test(word) || rarityOf(word) <= MOST_RARITY) ? start + singular : undefined;
}

const lettersOf = (short: string) => [...short.replace(/(?<=\p{Lu})s$|[^\p{L}\d]/gu, '').toLowerCase()];

/** The letters stand in the name in their order, and start it. */
function abbreviates(short: string, long: string): boolean {
  const [letters, text] = [lettersOf(short), long.toLowerCase()];
  let at = 0;
  const inOrder = letters.every((letter) => {
    at = text.indexOf(letter, at) + 1;
    return at > 0;
  });
  return inOrder && short.length < long.length && text.startsWith(letters[0] ?? ' ');
}

/** The last words of a text, if their initials are the acronym. Words such as "of" need have no letter. */
function spelledOut(short: string, text: string): string | undefined {
  const letters = lettersOf(short);
  const words = [...(/[\p{L}\d '’-]*$/u.exec(text)?.[0] ?? '').matchAll(/[\p{L}\d'’]+/gu)];
  for (const { 0: word, index, input } of words.reverse()) {
    if (word[0]?.toLowerCase() === letters.at(-1)) letters.pop();
    else if (!isStopWord(word.toLowerCase())) return undefined;
    if (letters.length === 0) return input.slice(index).trim();
  }
  return undefined;
}

export interface Abbreviation {
  short: string;
  long: string;
  /** Where the brackets begin. */
  at: number;
}

/**
 * What a text spells out, as in "write-ahead log (WAL)", "WAL (write-ahead log)" and "北京大学（简称北大）". Only one of its
 * `names` can be shortened to more than initials.
 */
export function abbreviationsIn(text: string, names: string[]): Abbreviation[] {
  return [...text.matchAll(BRACKETS)].flatMap(({ 1: announced, 2: inner = '', index: at }) => {
    const before = text.slice(Math.max(0, at - 150), at).replace(/[*_\]”」]+$/, '');
    const [name] = names.filter((each) => before.endsWith(each)).sort((a, b) => b.length - a.length);
    const isShort = ACRONYM.test(inner);
    const spelt = isShort ? spelledOut(inner, before) : undefined;
    const fits = name && (announced || ((isShort || /^\p{sc=Han}+$/u.test(inner)) && abbreviates(inner, name)));
    const long = spelt ?? (fits ? name : undefined);
    if (long) return { short: inner, long, at };
    const short = /[\p{L}\d&.-]*$/u.exec(before)?.[0].replace(/^\p{sc=Han}+/u, '') ?? '';
    return ACRONYM.test(short) && spelledOut(short, inner) === inner ? { short, long: inner, at } : [];
  });
}
