import { wordsOf } from '../../platform/text/words.ts';
import type { Candidate } from './candidates.ts';
import { byRank, type Match, type Ranked } from './ranking.ts';
import { formOf } from './word-forms.ts';

/**
 * What each signal adds to a note's score at its fullest. They are log-odds, fitted to labelled questions and rounded,
 * so a lead of 1 means a note that is about three times as likely to be wanted.
 */
export const WEIGHTS = {
  keywords: 2,
  meaning: 1.5,
  time: 3.5,
  /** The query's words in the note and its neighbours together, and the nearest meaning among them. */
  wordsAround: 2.5,
  meaningAround: 2,
  /** It follows a question that matches. */
  reply: 1,
  /** It is a remark that begins with a word of the question, and so is likely to be about that. */
  subject: 2,
  length: 1,
};
type Signals = Record<keyof typeof WEIGHTS, number>;

/** Meaning counts from this far below the nearest note's cosine, which is taken for at least `NEAR`. */
const [COSINE_SPAN, NEAR] = [0.4, 0.4];
/** A match of this BM25 counts in full even where it lacks some of the query's words, and a higher one for more. */
const TELLING_BM25 = 15;
/** From this size on, a note has room for an answer. */
const FULL_BYTES = 250;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** The signals of each candidate. Each is a share of the best among them, so they suit any model and collection. */
function signalsOf(candidates: Candidate[], question: { words: string[] } | undefined): Signals[] {
  const byId = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  const [best] = candidates
    .flatMap(({ keywords }) => keywords ?? [])
    .sort((a, b) => b.score - a.score || b.coverage - a.coverage);
  // Where even the best note holds little of the query, as in another language, keywords count for little.
  const strength = best ? Math.max(best.coverage, sum(best.parts) / TELLING_BM25) : 0;
  const wordsWorth = (notes: Candidate[]) => {
    if (!best) return 0;
    const parts = best.parts.map((_, at) => Math.max(...notes.map(({ keywords }) => keywords?.parts[at] ?? 0)));
    return (strength * sum(parts)) / sum(best.parts);
  };
  const nearest = new Map<string, number>();
  for (const { model, score } of candidates.flatMap(({ meaning }) => meaning ?? [])) {
    nearest.set(model, Math.max(score, nearest.get(model) ?? NEAR));
  }
  const meaningWorth = ({ meaning }: Candidate) =>
    meaning ? Math.max(0, 1 - ((nearest.get(meaning.model) ?? 1) - meaning.score) / COSINE_SPAN) : 0;
  const keywordsWorth = ({ keywords }: Candidate) => (best && keywords ? (strength * keywords.score) / best.score : 0);

  return candidates.map((note) => {
    const around = [note, ...note.neighbours.flatMap((id) => byId.get(id) ?? [])];
    const before = byId.get(note.previous ?? 0);
    const [subject = ''] = wordsOf(note.remark);
    return {
      keywords: keywordsWorth(note),
      meaning: meaningWorth(note),
      time: note.timeliness,
      wordsAround: wordsWorth(around),
      meaningAround: Math.max(...around.map(meaningWorth)),
      reply: before && /[?？]/.test(before.remark) ? keywordsWorth(before) + meaningWorth(before) : 0,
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
      // A stray word of a question shows the place less well than its meaning does.
      const byMeaning = meaning?.near && (!keywords || (question && keywords.coverage < 0.5));
      const place = byMeaning ? { chunkHash: meaning.chunkHash, part: meaning.part } : { chunkHash: null };
      return { id, importance, updatedAt, score: scoreOf(signals[at]), matched: matchesOf(note), ...place, previous };
    })
    .sort(byRank);
}
