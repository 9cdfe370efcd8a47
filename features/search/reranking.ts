import type { Services } from '../../activities/services.ts';
import { rerankerReads } from '../../models/encoders/languages.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { ENCODER_QUERY_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { quoteHits } from './passages.ts';
import { byRank, type Ranked } from './ranking.ts';
import type { Reading } from './reading.ts';

/** The reranker takes most of a search's time. It reads the best notes that have a chance, up to these limits. */
const [MOST_NOTES, MOST_CHARACTERS, MOST_BEHIND] = [16, 4000, 6];
/** A short note is read after this much of the end of the one that it goes on from. */
const CONTEXT_CHARACTERS = 100;
/** What a unit of the reranker's score is worth beside the other signals. */
const WEIGHT = 0.5;

async function passagesOf({ db }: Services, { filter, words }: Reading, hits: Ranked[]): Promise<string[]> {
  const earlier = hits.flatMap(({ previous }) => (previous ? [{ id: previous, chunkHash: null }] : []));
  const notes = await quoteHits(db, filter.user, words, [
    ...earlier.filter(({ id }) => !hits.some((hit) => hit.id === id)),
    ...hits,
  ]);
  const textOf = (id = 0) => plainText(notes.get(id)?.passage ?? '');
  let left = MOST_CHARACTERS;
  return hits
    .map(({ id, previous }) =>
      [textOf(previous).slice(-CONTEXT_CHARACTERS), notes.get(id)?.title, textOf(id)].filter(Boolean).join('\n'),
    )
    .filter(({ length }) => {
      left -= length;
      return left >= 0;
    });
}

/** Has the reranker read the best notes beside the question. Throws `ModelUnavailable` if it should and cannot. */
export async function rerank(services: Services, reading: Reading, ranked: Ranked[], signal: AbortSignal) {
  const { text } = reading.query;
  const least = (ranked[0]?.score ?? 0) - MOST_BEHIND;
  const best = ranked.slice(0, MOST_NOTES).filter(({ score }) => score >= least);
  if (best.length < 2 || !rerankerReads(text)) return ranked;
  const passages = await passagesOf(services, reading, best);
  if (!rerankerReads(passages.join('\n'))) return ranked;

  const late = () => new ModelUnavailable('model_overloaded', 'The built-in reranker gave no answer in time.');
  const scores = await services.clock.within(ENCODER_QUERY_LIMIT_MS, late, signal, (limited) =>
    services.encoders.rerank(text, passages, { signal: limited }),
  );
  // No note falls behind one that was not read.
  const lowest = Math.min(...scores);
  return ranked
    .map((hit, at) => ({ ...hit, score: hit.score + WEIGHT * ((scores[at] ?? lowest) - lowest) }))
    .sort(byRank);
}
