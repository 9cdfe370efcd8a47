import { isStopWord } from '../../../platform/text/stop-words.ts';
import { isEnglishWord, rarityOf } from './english-words.ts';
import type { Span } from './mentions.ts';

const LETTER = String.raw`[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{M}\d]`;
const START = `(?<!${LETTER}|[_./@\\\\])`;
const ABBREVIATION = String.raw`(?:\p{Lu}\.){2,}|(?:\p{Lu}|St|Mt)\.(?= \p{Lu})`;
const WORD = String.raw`(?:${ABBREVIATION}|(?:\p{Ll}{1,3}|d['’])?\p{Lu}${LETTER}*(?:(?:[-–&.](?=\p{Lu})|-(?=\d)|['’](?!(?:s|t|d|m|ll|re|ve)\b)|\.(?=js\b))${LETTER}+)*(?:\+\+|#)?)`;
const PARTICLE = '(?:of the|of|de la|de|del|della|di|da|do|dos|du|la|le|van der|van|von|der|den|bin|al|upon|og|y|&)';
const RUN = new RegExp(
  `${START}${WORD}(?: (?:${PARTICLE} )?${WORD}|['’]s? (?:Law|Theorem|Rule|Principle|Paradox|Problem|Razor|Algorithm|Number)\\b)*`,
  'gu',
);
const LONE_WORD = new RegExp(`${START}[a-z][a-z\\d]{3,}(?!${LETTER}|[-_./(=])`, 'gu');

/** After these a capital is the rule, and so says nothing. */
const OPENING = /(?:^|[.!?:;|\n"“(—>→]|\s[-–]|\[.\])[^\p{L},]*$/u;
const CALENDAR =
  /^(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|[ap]m|ad|bce?|q[1-4])$/i;
const SHORTHAND =
  /^(?:todo|tbd|wip|tl|dr|tldr|ok|fyi|btw|imo|aka|ps|nb|eg|ie|user|etc|inc|ltd|jr|sr|ph\.?d|tv|id|ids|hmm+|i\.e\.?|e\.g\.?|[ivx]+)$/i;
/** A role before a name is no part of it. */
const ROLE =
  /^(?:Mrs?|Ms|Dr|Prof|Professor|Sir|President|Senator|Governor|Minister|Secretary|Leader|Deputy|Chief|Captain|Admiral|Lieutenant|Colonel|Representative|Prime|Vice|Marshal|Prince|Bishop|Archbishop|Cardinal|Lord|Fellow|Member|Director|Manager|Editor|Writer|Senior|CEO|CTO)$/;
const LEADS_IN =
  /^(?:after|before|during|since|until|although|though|because|unlike|like|under|over|between|among|within|without|through|despite|both|most|many|only|once|even|maybe|perhaps|however|later|last|next|per|via|see|dear|\w{4,}ly)$/i;
const PARTICIPLE = /\w{3}(?:ing|ed)$/;
const PREDICATE = /^(?: \(|,| (?:is|was|are|were|has|had|[a-z]{2,}(?:s|ed))\b)/;
/** A rarer word than this, with a capital, is more often a name than not. */
const EVERYDAY = 35;

const isAcronym = (word: string) => /.\p{Lu}/u.test(word.replace(/[-–]./gu, ''));
/** As in "New York" and "North Macedonia". */
const isAdjective = (word: string) => isEnglishWord(`${word}est`) || isEnglishWord(`${word}ern`);
const isDerived = (word: string) =>
  /.{4}(?:able|less|ness|ing|ity|tions?|ally|ized?|offs?)$/.test(word) ||
  isEnglishWord(/^(?:Sub|Up|Over|Under|Inter|Intra|Pseudo|Proto|Non|Pre|Multi)-?(.{4,})/.exec(word)?.[1] ?? '');
const isGrammar = (word: string) => !isAcronym(word) && isStopWord(word.toLowerCase());

export interface Capitalised extends Span {
  /** Common words, as at the start of a sentence: a name only if something else says so. */
  doubtful: boolean;
}

/** Runs of capitalised words, without the words whose capital has another cause. */
export function capitalisedIn(text: string): Capitalised[] {
  return [...text.matchAll(RUN)].flatMap(({ 0: run, index }) => {
    const words = run.split(' ');
    const after = text.slice(index + run.length, index + run.length + 24);
    const opens = OPENING.test(text.slice(Math.max(0, index - 12), index).replace(/\b(?:Mrs?|Ms|Dr|Prof|vs)\./, 'x'));
    let start = index;
    const drop = () => {
      do start += (words.shift()?.length ?? 0) + 1;
      while (/^(?:\p{Ll}+|&)$/u.test(words[0] ?? ''));
    };
    const [first = '', second] = words;
    if (opens && isEnglishWord(first) && !isAcronym(first)) {
      const isSubject = PREDICATE.test(after) && !/^\p{Ll}/u.test(second ?? '');
      if (isGrammar(first) || LEADS_IN.test(first)) {
        if (!second || isGrammar(first) || !words.every(isEnglishWord) || !isSubject) drop();
      } else if (PARTICIPLE.test(first)) {
        if (!words.every(isEnglishWord) || !isSubject) drop();
      } else if (
        second &&
        rarityOf(first) <= EVERYDAY &&
        !isSubject &&
        !words.every(isEnglishWord) &&
        !isAdjective(first)
      )
        drop();
    }
    while (ROLE.test(words[0] ?? '')) drop();
    if (/^['’]t\b/.test(after)) words.pop();
    while (words.length > 1 && (isGrammar(words.at(-1) ?? '') || /^\p{Ll}+$/u.test(words.at(-1) ?? ''))) words.pop();
    const name = words.join(' ');
    const isDate = words.every((word) => CALENDAR.test(word));
    if (isDate || SHORTHAND.test(name) || /^\p{Lu}\d?\.?$/u.test(name.replace(/^[CR]$/, 'name'))) return [];
    // Capitals throughout are emphasis where they spell words.
    if (!/\p{Ll}/u.test(name) && name.length > 2 && words.every((word) => rarityOf(word) === 10)) return [];
    const before = text.slice(Math.max(0, start - 8), start);
    const isLone = words.length === 1 && !isAcronym(name);
    const isCommon = words.every((word) => !isAcronym(word) && (isEnglishWord(word) || isDerived(word)));
    const isStressed = () => !/(?:\b(?!(?:the|an?) )[a-z]+,? |\p{sc=Han} ?)[*_]*$/u.test(before);
    // A common word that the text also has in small letters is no name there.
    const isAlsoSmall = () => new RegExp(` ${name.toLowerCase().replace(/\W/g, '.')}s?\\b`).test(text);
    const isOpener = opens && start === index && isCommon && (isLone || !PREDICATE.test(after));
    const doubtful =
      isOpener || (isLone && rarityOf(name) <= 20 && (isAlsoSmall() || (rarityOf(name) === 10 && isStressed())));
    return { start, end: start + name.length, doubtful };
  });
}

/** Amid Chinese, a word in small letters that English lacks is the name of a tool, as `pnpm` is. */
export function borrowedIn(text: string): Span[] {
  return [...text.matchAll(LONE_WORD)]
    .filter(({ 0: word, index }) => {
      const around = text.slice(Math.max(0, index - 2), index + word.length + 2);
      return /\p{sc=Han}/u.test(around) && !isEnglishWord(word) && !SHORTHAND.test(word);
    })
    .map(({ 0: word, index }) => ({ start: index, end: index + word.length }));
}
