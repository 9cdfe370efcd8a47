import { storable } from '../../platform/markdown/limits.ts';
import { sentencesOf } from '../../platform/markdown/sentences.ts';
import { numbersOf } from '../../platform/text/numbers.ts';
import { addsNegation, namesOf, shared, stemsOf } from '../../platform/text/support.ts';
import { isChinese, phraseFinder } from '../../platform/text/words.ts';

export interface Checked {
  /** The model said that the quotes do not answer. */
  declined: boolean;
  /** Those that a quote bears out, each with the places of the quotes that it rests on. */
  statements: { text: string; quotes: number[] }[];
}

const DECLINES =
  /^\W*(?:unknown|未知|不知道)?\W*$|\b(?:quotes?|notes?|text)\b.{0,20}\b(?:do|does)(?: not|n['’]t)\b|\bnot (?:mentioned|specified|stated|provided)\b|\bis unknown\b|没有提[到及]|未提[到及]/iu;
/** A question that offers no choice, and so cannot be answered with its own words alone. */
const IS_OPEN =
  /^(?!.*(?:\bor\b|还是|或))(?:\W*(?:wh(?:at|o|om|ose|ich|en|ere|y)|how)\b|.*(?:什么|谁|哪|怎么|多少))/isu;
/** So much of what a statement adds to the question must stand in its quote. Rewording breaks more pairs of characters. */
const LEAST_SHARE = { words: 0.8, characters: 0.6 };

/** The clause of a quote that has the most of these terms. The later ones count for more, since the first is the subject. */
function nearestClause(quote: string, terms: Set<string>): string {
  const worth = (clause: string) =>
    shared(terms, stemsOf(clause)).reduce((sum, term) => sum + 1 + [...terms].indexOf(term), 0);
  return quote
    .split(/[,;.!?] |[，；。！？]| (?:but|and) /)
    .reduce((best, clause) => (worth(clause) > worth(best) ? clause : best));
}

/**
 * The quotes that bear a statement out, or none. What it adds to the question must stand in one quote, so that no answer
 * is pieced together from two. This shows that its words come from there, and does not prove it true.
 */
function supportOf(statement: string, question: string, quotes: string[]): number[] {
  const [terms, asked] = [stemsOf(statement), stemsOf(question)];
  const added = [...terms].filter((term) => !asked.has(term));
  // One that only affirms or denies the question must stand there as a whole.
  const claimed = new Set(added.length > 0 ? added : terms);
  const least = claimed.size * LEAST_SHARE[isChinese(statement) ? 'characters' : 'words'];
  const [inQuestion, askedNumbers] = [phraseFinder(question), numbersOf(question)];
  const addedNumbers = numbersOf(statement).filter((number) => !askedNumbers.includes(number));
  if (added.length === 0 && addedNumbers.length === 0 && IS_OPEN.test(question)) return [];
  const bearing = quotes.flatMap((quote, place) => {
    const [held, inQuote, numbers] = [stemsOf(quote), phraseFinder(quote), numbersOf(quote)];
    const clause = nearestClause(quote, terms);
    const bears =
      shared(claimed, held).length >= Math.max(1, least) &&
      addedNumbers.every((number) => numbers.includes(number)) &&
      namesOf(statement, false).every((name) => inQuote(name) || inQuestion(name)) &&
      !addsNegation(statement, quote) &&
      !addsNegation(clause, statement);
    return bears ? { place, common: shared(terms, held) } : [];
  });
  const [best] = bearing.sort((a, b) => b.common.length - a.common.length);
  if (!best) return [];
  // Another quote may be what ties it to the question, as "a cat named Mochi" does.
  const loose = new Set([...terms].filter((term) => !best.common.includes(term)));
  const names = namesOf(`and ${quotes[best.place]}`, false).filter((name) => !inQuestion(name));
  const tie = quotes.findIndex((quote) => shared(loose, stemsOf(quote)).length > 0 && names.some(phraseFinder(quote)));
  return tie < 0 ? [best.place] : [best.place, tie];
}

export function checkAnswer(answer: string, question: string, quotes: string[]): Checked {
  const line = storable(answer).replace(/[\s\p{Cc}]+/gu, ' ');
  if (DECLINES.test(line)) return { declined: true, statements: [] };
  const statements = sentencesOf(line)
    .map(({ text }) => ({ text, quotes: supportOf(text, question, quotes) }))
    .filter((statement) => statement.quotes.length > 0);
  return { declined: false, statements: [...new Map(statements.map((each) => [each.text, each])).values()] };
}
