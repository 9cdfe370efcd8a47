import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { byteLength } from '../../platform/markdown/limits.ts';
import { contentOf, type Term, termsOf } from '../../platform/text/terms.ts';
import { type Difference, differenceOf } from './differences.ts';

/** The model reads both texts whole or not at all. A byte may take a token, and the question needs room too. */
export const MAX_PAIR_BYTES = CONTEXT_TOKENS - 1200;
/** How many of the notes that share the most keywords with a note are read, and how many of those may cost a call. */
export const MOST_CANDIDATES = 12;
export const MOST_NOMINEES = 3;

export const LEAST_OVERLAP = 0.6;

export type Objection = 'length' | 'unlike' | Difference;

/** The share of the richer text's terms that the other has too. */
function overlapOf(one: Term[], other: Term[]): number {
  const distinct = (terms: Term[]) => new Set(contentOf(terms).map(({ text }) => text));
  const [ours, theirs] = [distinct(one), distinct(other)];
  return [...ours].filter((term) => theirs.has(term)).length / Math.max(ours.size, theirs.size, 1);
}

/** Why two texts that are not equal stay apart whatever the model would say. Null leaves them to the model. */
export function objectionTo(one: string, other: string): Objection | null {
  if (byteLength(one) + byteLength(other) > MAX_PAIR_BYTES) return 'length';
  const [ours, theirs] = [termsOf(one), termsOf(other)];
  if (overlapOf(ours, theirs) < LEAST_OVERLAP) return 'unlike';
  return differenceOf({ text: one, terms: ours }, { text: other, terms: theirs });
}

/** Those worth a call, of candidates that are given oldest first: so alike notes all ask about the same original. */
export function nomineesOf<Candidate extends { text: string }>(text: string, candidates: Candidate[]): Candidate[] {
  return candidates.filter((candidate) => objectionTo(text, candidate.text) === null).slice(0, MOST_NOMINEES);
}
