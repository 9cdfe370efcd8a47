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
}

/** What the stages of a search hand on, best first. */
export interface Ranked extends Hit {
  matched: Match[];
  /** The chunk to quote, where no word shows the place. */
  chunkHash: string | null;
  /** The note that this one goes on from. */
  previous?: number | undefined;
}

export const byRank = (a: Hit, b: Hit) =>
  b.score - a.score || b.importance - a.importance || +b.updatedAt - +a.updatedAt || b.id - a.id;

/** Something is always nearest. Below this cosine, or this share of the best, it has nothing to do with the query. */
const [LEAST_SIMILARITY, LEAST_SHARE_OF_BEST] = [0.3, 0.7];

export const leastNear = (hits: MeaningScore[]) =>
  Math.max(LEAST_SIMILARITY, ...hits.map(({ score }) => LEAST_SHARE_OF_BEST * score));

/** BM25's inverse document frequency. */
export function rarity(notes: number, holding: number): number {
  return Math.log(1 + (Math.max(0, notes - holding) + 0.5) / (holding + 0.5));
}
