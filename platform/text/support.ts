import { fold } from './fold.ts';
import { numbersOf } from './numbers.ts';
import { isReporting, isStopWord } from './stop-words.ts';
import { contentWords, isChinese, isUnspaced, phraseFinder, stem, wordsOf } from './words.ts';

const ENGLISH = /\b(?:the|and|of|to|is|are|with|for|that|this|it|from|on)\b/gi;
const NO_NAME =
  /.{3}(?:ed|ing|tion|ment|ally)$|^(?:Began|Bought|Built|Chose|Found|Got|Kept|Made|Met|Ran|Read|Sent|Set|Spent|Took|Used)$/;
const AFTER_NO_NAME = /^(?:the|an?|of|to|up|out|about|how|whether|that|my|their)$/;
const NEGATION = /\b(?:not|no|never|cannot|without|nothing|none)\b|n['’]t\b|[不没沒未无無]/i;

/** The content words by which one text can support another, without their endings. A lone ideograph is too little. */
export function stemsOf(text: string): Set<string> {
  const isTelling = (word: string) => !isReporting(word) && !(isUnspaced(word) && [...word].length === 1);
  return new Set(contentWords(text).filter(isTelling).map(root));
}

function root(word: string): string {
  return stem(word)
    .replace(/(?<=[a-z]{2})ied$/, 'y')
    .replace(/(?<=[a-z]{3})(?:ing|ed|ion|e)$/, '')
    .replace(/(?<=[a-z]{2})([a-z])\1$/, '$1');
}

export function shared(these: Set<string>, those: Set<string>): string[] {
  return [...these].filter((term) => those.has(term));
}

/** Whether enough of a statement's terms are in a text, or among its terms. Rewording breaks more pairs of characters than it does words. */
export function sharesEnough(statement: string, text: string | Set<string>): boolean {
  const terms = stemsOf(statement);
  const needed = Math.max(Math.min(2, terms.size), terms.size * (isChinese(statement) ? 0.5 : 0.6), 1);
  return shared(terms, typeof text === 'string' ? stemsOf(text) : text).length >= needed;
}

/** Whether every number and name of a statement is in a text. */
export function keepsToFacts(statement: string, text: string, translated: boolean): boolean {
  const numbers = new Set(numbersOf(text));
  return (
    numbersOf(statement).every((number) => numbers.has(number)) &&
    namesOf(statement, translated).every(phraseFinder(text)) &&
    (translated || !opensWithStranger(statement, text))
  );
}

/** A sentence's first word has a capital anyway. It is taken for a name unless its form or the next word says otherwise. */
function opensWithStranger(statement: string, text: string): boolean {
  const known = stemsOf(text);
  return [...statement.matchAll(/(?<=^|[.!?:] )(\p{Lu}\p{Ll}+)(?![\p{L}\p{N}])(?: (\p{Ll}+))?/gu)].some(
    ([, first = '', next = '']) =>
      !NO_NAME.test(first) && !AFTER_NO_NAME.test(next) && [...stemsOf(first)].some((term) => !known.has(term)),
  );
}

export function addsNegation(statement: string, text: string): boolean {
  return NEGATION.test(statement) && !NEGATION.test(text);
}

/**
 * Capitalised words, but for one that only opens a sentence. A translation respells names and may capitalise nouns,
 * so there a name needs a capital inside it, or to stand in Latin letters amid Chinese.
 */
export function namesOf(statement: string, translated: boolean): string[] {
  const amidChinese = isChinese(statement);
  return [...statement.matchAll(/(?<![\p{Ll}\p{Lu}])\p{Ll}*\p{Lu}[\p{Ll}\p{Lu}\p{M}\d]*(?:\+\+|#)?/gu)]
    .filter(({ 0: word, index }) => {
      if (word === 'I' || word === 'TODO') return false;
      if (amidChinese || /.\p{Lu}/u.test(word)) return true;
      const opens = /(?:^|[.!?:]\s)["“'‘(]?$/.test(statement.slice(0, index));
      return !translated && !opens && !isStopWord(fold(word));
    })
    .map(([word]) => word);
}

/** `zh`, `en` or `other`. Undefined for a few words in Latin letters, which could be in any language. */
export function languageOf(text: string): string | undefined {
  if (isChinese(text)) return 'zh';
  const words = wordsOf(text).filter((word) => /\p{L}/u.test(word));
  if (words.filter((word) => /^[a-z]/.test(word)).length < words.length / 2) return 'other';
  if ((text.match(ENGLISH)?.length ?? 0) > words.length / 20) return 'en';
  return words.length >= 12 && /(?![a-z])\p{sc=Latin}/iu.test(text) ? 'other' : undefined;
}

/** A language tag in the terms of `languageOf`. */
export function familyOf(tag: string): string {
  const primary = tag.toLowerCase().split('-')[0];
  return primary === 'zh' || primary === 'en' ? primary : 'other';
}
