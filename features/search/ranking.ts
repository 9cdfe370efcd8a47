/** A note that one way of searching found. */
export interface Hit {
  id: number;
  /** Comparable only within its own list. */
  score: number;
  importance: number;
  updatedAt: Date;
}

export interface KeywordHit extends Hit {
  /** How much of the query the note holds, from 0 to 1, with rare words counting for more. */
  coverage: number;
}

export interface MeaningHit extends Hit {
  chunkHash: string;
}

export interface Fused extends Hit {
  byKeywords: boolean;
  /** The nearest chunk, if it was found by meaning. */
  chunkHash: string | null;
}

const RANK_OFFSET = 20;
/** The best by keywords, if it holds every word, goes ahead of a note that only means the like. */
const MEANING_WEIGHT = 0.8;
/** Something is always nearest. Below this cosine, or this share of the best, it has nothing to do with the query. */
const [LEAST_SIMILARITY, LEAST_SHARE_OF_BEST] = [0.3, 0.7];

/** BM25's inverse document frequency. */
export function rarity(notes: number, holding: number): number {
  return Math.log(1 + (Math.max(0, notes - holding) + 0.5) / (holding + 0.5));
}

export function nearEnough(hits: MeaningHit[]): MeaningHit[] {
  const least = Math.max(LEAST_SIMILARITY, ...hits.map(({ score }) => LEAST_SHARE_OF_BEST * score));
  return hits.filter(({ score }) => score >= least);
}

/** Each hit with its reciprocal rank, which is 1 for the best. Equal scores share a rank. */
function ranked(hits: MeaningHit[]): [MeaningHit, number][] {
  const nearer = (hit: MeaningHit) => hits.filter(({ score }) => score > hit.score).length;
  return hits.map((hit) => [hit, RANK_OFFSET / (RANK_OFFSET + nearer(hit))]);
}

/**
 * Best first. Keywords count by their share of the best score, so the first results need only the first hits. Meaning
 * counts by rank, since no two models' cosines compare: `meanings` has a list for each model.
 */
export function fuse(keywords: KeywordHit[], meanings: MeaningHit[][]): Fused[] {
  const fused = new Map<number, Fused>();
  for (const [hit, worth] of meanings.flatMap(ranked).sort(([, a], [, b]) => a - b)) {
    fused.set(hit.id, { ...hit, score: MEANING_WEIGHT * worth, byKeywords: false });
  }
  const [best] = keywords.toSorted((a, b) => b.score - a.score || b.coverage - a.coverage);
  const scale = best ? best.coverage / best.score : 0;
  for (const hit of new Map(keywords.map((each) => [each.id, each])).values()) {
    const { score = 0, chunkHash = null } = fused.get(hit.id) ?? {};
    fused.set(hit.id, { ...hit, score: score + scale * hit.score, byKeywords: true, chunkHash });
  }
  return [...fused.values()].sort(
    (a, b) => b.score - a.score || b.importance - a.importance || +b.updatedAt - +a.updatedAt || b.id - a.id,
  );
}
