import { milliseconds, type Queryable, sql } from '../../platform/db/database.ts';
import type { Span } from '../../platform/time/awake-time.ts';
import { SECOND } from '../../workflows/rules/duration.ts';

export interface WorkerSpan extends Span {
  jobs: string[];
  scheduler: boolean;
  /** Its process is running now. */
  live: boolean;
}

/** A process that has been silent for this long was killed, or is asleep. */
const LEASE_MS = 15 * SECOND;
/** Each start and each sleep adds one, so this is months of a laptop's life. */
const SPANS_KEPT = 1000;
const IS_LIVE = sql`(NOT ended AND seen_at > now() - ${milliseconds(LEASE_MS)})`;

export async function openSpan(db: Queryable, jobs: string[], scheduler: boolean, modelSlots: number): Promise<number> {
  const { id } = await db.one<{ id: number }>(sql`
    WITH pruned AS (
      DELETE FROM nightloom.uptime_spans WHERE id IN (
        SELECT id FROM nightloom.uptime_spans ORDER BY seen_at DESC OFFSET ${SPANS_KEPT})
    )
    INSERT INTO nightloom.uptime_spans (jobs, scheduler, model_slots) VALUES (${jobs}, ${scheduler}, ${modelSlots}) RETURNING id`);
  return id;
}

/** False when its lease has run out: whatever held the process up, that time must not count. */
export async function extendSpan(db: Queryable, id: number): Promise<boolean> {
  return (
    (await db.run(
      sql`UPDATE nightloom.uptime_spans SET beats = beats + 1, seen_at = now() WHERE id = ${id} AND ${IS_LIVE}`,
    )) > 0
  );
}

export async function endSpan(db: Queryable, id: number): Promise<void> {
  await db.run(sql`UPDATE nightloom.uptime_spans SET ended = true WHERE id = ${id}`);
}

export function listSpans(db: Queryable): Promise<WorkerSpan[]> {
  return db.rows(sql`
    SELECT (extract(epoch FROM started_at) * 1000)::bigint AS "from", (extract(epoch FROM seen_at) * 1000)::bigint AS "to",
      jobs, scheduler, ${IS_LIVE} AS live
    FROM nightloom.uptime_spans`);
}

/** Of all the processes that are running now. */
export async function liveModelSlots(db: Queryable): Promise<number> {
  const { slots } = await db.one<{ slots: number }>(sql`
    SELECT coalesce(sum(model_slots), 0) AS slots FROM nightloom.uptime_spans WHERE ${IS_LIVE}`);
  return slots;
}
