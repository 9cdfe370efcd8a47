import { isStopWord } from '../../platform/text/stop-words.ts';

const LEAST_ASCII_SHARE = 0.9;
/** A quarter of the longer words of English prose are grammar. Other languages share hardly any of them. */
const LEAST_GRAMMAR_SHARE = 0.04;
const ENOUGH_WORDS = 20;

/**
 * Whether a text may be English, the one language that the reranker can judge. A few words tell only their script, so
 * ask about a query and about its passages taken together.
 */
export function rerankerReads(text: string): boolean {
  const letters = text.match(/\p{L}/gu)?.length ?? 0;
  if (letters === 0 || (text.match(/[a-z]/gi)?.length ?? 0) < LEAST_ASCII_SHARE * letters) return false;
  const words = text.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
  return words.length < ENOUGH_WORDS || words.filter(isStopWord).length >= LEAST_GRAMMAR_SHARE * words.length;
}
