import type { Queryable } from '../../platform/db/database.ts';
import { asksBefore, currentFirst, findSuccessions, type Question } from '../facts/index.ts';
import { WEIGHTS } from './fusion.ts';
import { byRank, type Ranked } from './ranking.ts';
import type { Reading } from './reading.ts';
import { readPassing } from './results-store.ts';

/** Further down, a replaced sentence still names its successor, in `replaced`. */
const REORDERED = 30;

/** Lets what holds now, or held at the time that is asked about, lead. It is brought in if the search had missed it. */
export async function leadWithCurrent(
  tx: Queryable,
  { query, filter, isQuestion, periods }: Reading,
  ranked: Ranked[],
) {
  const question: Question = { text: query.topic, isQuestion, period: periods[0] };
  const successions =
    ranked.length > 0 ? await findSuccessions(tx, filter.user, question, ranked.slice(0, REORDERED)) : [];
  if (successions.length === 0) return ranked;

  // What was said before a time and replaced after it is of that time too.
  const held = new Set(
    successions.filter((each) => question.period && asksBefore(question, each)).map(({ earlierId }) => earlierId),
  );
  const timely = (hit: Ranked): Ranked =>
    held.has(hit.id) && !hit.matched.includes('time')
      ? { ...hit, score: hit.score + WEIGHTS.time, matched: [...hit.matched, 'time'] }
      : hit;
  const hits = ranked.map(timely).sort(byRank);

  const byId = new Map<number | null, Ranked>(hits.map((hit) => [hit.id, hit]));
  const missed = successions
    .flatMap(({ earlierId, laterId }) => [earlierId ?? [], laterId ?? []].flat())
    .filter((id) => !byId.has(id));
  for (const note of await readPassing(tx, filter, missed))
    byId.set(note.id, { ...note, score: -Infinity, matched: ['succession'], chunkHash: null });
  const links = successions.flatMap((succession) => {
    const [earlier, later] = [byId.get(succession.earlierId), byId.get(succession.laterId)];
    return earlier && later && earlier !== later ? { earlier, later, succession } : [];
  });
  // Scores still fall along the list.
  let least = hits.at(-1)?.score ?? 0;
  return currentFirst(hits, links, question)
    .ordered.reverse()
    .map((hit) => {
      least = Math.max(least, hit.score);
      return { ...hit, score: least };
    })
    .reverse();
}
