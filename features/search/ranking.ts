/** What a search can do without. */
export const SIGNALS = ['keywords', 'meaning', 'time', 'neighbours', 'names', 'reranking'] as const;
export type Signal = (typeof SIGNALS)[number];
/** Why a note was found. */
export const MATCHES = ['keywords', 'meaning', 'time', 'neighbours', 'names', 'succession'] as const;
export type Match = (typeof MATCHES)[number];

export interface Hit {
  id: number;
  /** Comparable only within its own list. */
  score: number;
  importance: number;
  updatedAt: Date;
}

export interface KeywordScore {
  id: number;
  score: number;
  /** How much of the query the note holds, from 0 to 1, with rare words counting for more. */
  coverage: number;
  /** Each word's share of its BM25. */
  parts: number[];
}

export interface MeaningScore {
  id: number;
  /** The cosine of its nearest chunk. */
  score: number;
  chunkHash: string;
  /** Which of the chunk's windows. */
  part: number;
}

/** What the stages of a search hand on, best first. */
export interface Ranked extends Hit {
  matched: Match[];
  /** The chunk to quote, where no word shows the place. */
  chunkHash: string | null;
  part?: number;
  /** The note that this one goes on from. */
  previous?: number | undefined;
}

export const byRank = (a: Hit, b: Hit) =>
  b.score - a.score || b.importance - a.importance || +b.updatedAt - +a.updatedAt || b.id - a.id;

/**
 * Something is always nearest. Below this cosine, or this share of the best, it has nothing to do with the query. A
 * question lies further from its answer than a word from its synonym.
 */
const LEAST = { lookUp: { cosine: 0.3, share: 0.7 }, question: { cosine: 0.2, share: 0.6 } };

export function leastNear(hits: MeaningScore[], isQuestion: boolean): number {
  const { cosine, share } = isQuestion ? LEAST.question : LEAST.lookUp;
  return Math.max(cosine, ...hits.map(({ score }) => share * score));
}

/** BM25's inverse document frequency. */
export function rarity(notes: number, holding: number): number {
  return Math.log(1 + (Math.max(0, notes - holding) + 0.5) / (holding + 0.5));
}
