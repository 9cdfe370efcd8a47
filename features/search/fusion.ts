import { wordsOf } from '../../platform/text/words.ts';
import type { Candidate } from './candidates.ts';
import { byRank, type Match, type Ranked } from './ranking.ts';
import { formOf } from './word-forms.ts';

/**
 * What each signal adds to a note's score at its fullest. They are log-odds, fitted to labelled questions and rounded,
 * so a lead of 1 means a note that is about three times as likely to be wanted.
 */
export const WEIGHTS = {
  keywords: 2.5,
  meaning: 1.5,
  time: 4,
  wordsAround: 2.5,
  meaningAround: 2,
  reply: 1,
  subject: 2,
  length: 1,
};
export type Signals = Record<keyof typeof WEIGHTS, number>;

/** Meaning counts from this far below the nearest note's cosine, which is taken for at least `NEAR`. */
const [COSINE_SPAN, NEAR] = [0.4, 0.4];
/** From this size on, a note has room for an answer. */
const FULL_BYTES = 400;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** The signals of each candidate. Each is a share of the best among them, so they suit any model and collection. */
export function signalsOf(candidates: Candidate[], question: { words: string[] } | undefined): Signals[] {
  const byId = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  // Where even the best note holds little of the query, as in another language, keywords count for little.
  const [best] = candidates
    .flatMap(({ keywords }) => keywords ?? [])
    .sort((a, b) => b.score - a.score || b.coverage - a.coverage);
  const wordsWorth = (notes: Candidate[]) => {
    if (!best) return 0;
    const parts = best.parts.map((_, at) => Math.max(...notes.map(({ keywords }) => keywords?.parts[at] ?? 0)));
    return sum(parts) / sum(best.parts);
  };
  const nearest = new Map<string, number>();
  for (const { model, score } of candidates.flatMap(({ meaning }) => meaning ?? [])) {
    nearest.set(model, Math.max(score, nearest.get(model) ?? NEAR));
  }
  const meaningWorth = ({ meaning }: Candidate) =>
    meaning ? Math.max(0, 1 - ((nearest.get(meaning.model) ?? 1) - meaning.score) / COSINE_SPAN) : 0;
  const keywordsWorth = ({ keywords }: Candidate) =>
    best && keywords ? (best.coverage * keywords.score) / best.score : 0;

  return candidates.map((note) => {
    const around = [note, ...note.neighbours.flatMap((id) => byId.get(id) ?? [])];
    const before = byId.get(note.previous ?? 0);
    const [subject = ''] = wordsOf(note.opening);
    return {
      keywords: keywordsWorth(note),
      meaning: meaningWorth(note),
      time: note.timeliness,
      wordsAround: (best?.coverage ?? 0) * wordsWorth(around),
      meaningAround: Math.max(...around.map(meaningWorth)),
      reply: before && /[?？]/.test(before.opening) ? keywordsWorth(before) + meaningWorth(before) : 0,
      subject: Number(question?.words.includes(formOf(subject)) ?? false),
      length: question ? Math.log(Math.min(FULL_BYTES, note.bytes + 1)) : 0,
    };
  });
}

function matchesOf({ keywords, meaning, timeliness }: Candidate): Match[] {
  const matched: Match[] = [];
  if (keywords) matched.push('keywords');
  if (meaning?.near) matched.push('meaning');
  if (timeliness > 0) matched.push('time');
  return matched.length > 0 ? matched : ['neighbours'];
}

/** Best first. */
export function fuse(candidates: Candidate[], question?: { words: string[] }): Ranked[] {
  const signals = signalsOf(candidates, question);
  const scoreOf = (of: Partial<Signals> = {}) =>
    sum(Object.entries(WEIGHTS).map(([name, weight]) => weight * (of[name as keyof Signals] ?? 0)));
  return candidates
    .map((note, at): Ranked => {
      const { id, importance, updatedAt, keywords, meaning, previous } = note;
      const chunkHash = keywords || !meaning?.near ? null : meaning.chunkHash;
      return { id, importance, updatedAt, score: scoreOf(signals[at]), matched: matchesOf(note), chunkHash, previous };
    })
    .sort(byRank);
}
