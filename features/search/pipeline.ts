import type { Services } from '../../activities/services.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { POOL, Pool } from './candidates.ts';
import { listHolding, listNewest, listPeriod } from './candidates-store.ts';
import { fuse } from './fusion.ts';
import { findByKeywords } from './keywords-store.ts';
import type { Hit, Match, Ranked } from './ranking.ts';
import type { Reading } from './reading.ts';
import { rerank } from './reranking.ts';
import { takeSecondStep } from './second-step.ts';

/** So many of the best notes bring their neighbours. */
const WITH_NEIGHBOURS = 20;

export interface Depth {
  /** At least so many of the best, if there are that many. */
  most: number;
  pageSize: number;
}

export interface Recalled {
  reading: Reading;
  /** The best notes, which are the same for every page. */
  ranked: Ranked[];
  /** What follows them, in order. It may repeat some. */
  rest: Ranked[];
}

const unranked = (hits: Hit[], ...matched: Match[]): Ranked[] =>
  hits.map((hit) => ({ ...hit, score: 0, matched, chunkHash: null }));

/** A query with no topic lists what it names. A bare "Friday" is also a word that notes may hold. */
async function list(tx: Queryable, { query, filter, periods: [period] }: Reading, most: number): Promise<Ranked[]> {
  if (!period) return unranked(await listNewest(tx, filter, most));
  const holding = query.text === query.period?.said ? await listHolding(tx, filter, query.text, most) : [];
  return [...unranked(await listPeriod(tx, filter, period, most), 'time'), ...unranked(holding, 'keywords')];
}

/** Candidates by keywords, meaning, time and neighbours, fused into one order. */
export async function recall(tx: Queryable, reading: Reading, { most, pageSize }: Depth): Promise<Recalled> {
  const { query, words, filter, isQuestion, uses } = reading;
  if (query.topic === '') return { reading, ranked: [], rest: await list(tx, reading, most) };

  const byKeywords = await findByKeywords(tx, words, filter, Math.max(POOL, most), pageSize);
  const pool = new Pool(tx, reading);
  await pool.addMatches(byKeywords.slice(0, POOL));
  const fused = () =>
    fuse([...pool.candidates.values()], isQuestion ? { words: words.map(({ word }) => word) } : undefined);
  if (isQuestion && uses('neighbours')) await pool.addNeighbours(fused().slice(0, WITH_NEIGHBOURS));
  return { reading, ranked: fused(), rest: unranked(byKeywords.slice(POOL), 'keywords') };
}

/** The stages that read the best notes for a question. `obstacle` says why the reranker had no part. */
export async function refine(services: Services, { reading, ranked: fused }: Recalled, signal: AbortSignal) {
  const { isQuestion, uses } = reading;
  let [ranked, obstacle] = [fused, undefined as string | undefined];
  if (!isQuestion || ranked.length === 0) return { ranked, obstacle };
  if (uses('reranking') && services.settings.encoders) {
    try {
      ranked = await rerank(services, reading, ranked, signal);
    } catch (error) {
      if (!(error instanceof ModelUnavailable)) throw error;
      obstacle = error.message;
    }
  }
  if (uses('names')) ranked = await services.db.snapshot((tx) => takeSecondStep(tx, reading, ranked));
  return { ranked, obstacle };
}
