import { LOG_END } from '../../platform/db/change-log.ts';
import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import {
  type Counts,
  type Halt,
  type Item,
  itemKey,
  type Outcome,
  type RunResult,
  type Trigger,
} from '../../workflows/rules/run.ts';

export interface Run {
  id: number;
  key: string;
  job: string;
  user: string | null;
  workflow_id: string;
  /** Temporal's run id. */
  execution: string | null;
  triggers: Trigger[];
  since: string | null;
  seq: number;
  started_at: Date;
  finished_at: Date | null;
  outcome: Outcome | null;
  processed: number;
  failed: number;
  rescued: number;
  counts: Counts;
  code: string | null;
  reason: string | null;
}

const COLUMNS = sql`id, key, job, user_id AS "user", workflow_id, execution, triggers, since::text, seq, started_at, finished_at,
  outcome, processed, failed, rescued, counts, code, reason`;
const PRUNED_AT_ONCE = 1000;

export function findRun(db: Queryable, by: { id: number } | { key: string }): Promise<Run | undefined> {
  const matches = 'id' in by ? sql`id = ${by.id}` : sql`key = ${by.key}`;
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.job_runs WHERE ${matches}`);
}

export function latestRunOf(db: Queryable, workflowId: string): Promise<Run | undefined> {
  return db.first(
    sql`SELECT ${COLUMNS} FROM nightloom.job_runs WHERE workflow_id = ${workflowId} ORDER BY id DESC LIMIT 1`,
  );
}

/** Newest first. */
export function listRuns(db: Queryable, job: string, before: number | null, limit: number): Promise<Run[]> {
  return db.rows(sql`
    SELECT ${COLUMNS} FROM nightloom.job_runs WHERE job = ${job} AND (${before}::bigint IS NULL OR id < ${before})
    ORDER BY id DESC LIMIT ${limit}`);
}

/** The last of its runs to end was deferred, though a retry may be under way, or its latest may be about to be. */
export async function isLeftDeferred(db: Queryable, job: string): Promise<boolean> {
  const last = await db.first<Pick<Run, 'outcome'>>(sql`
    SELECT outcome FROM nightloom.job_runs WHERE job = ${job} AND (outcome IS NOT NULL OR code IS NOT NULL)
    ORDER BY started_at DESC LIMIT 1`);
  return last?.outcome === 'deferred' || last?.outcome === null;
}

/** Drops what is kept only while a run lasts, for the runs whose `id` the statement `ended` gives. */
function forgetItems(tx: Queryable, ended: Sql): Promise<number> {
  return tx.run(sql`
    WITH ended AS (${ended}),
      ranked AS (DELETE FROM nightloom.ranked_items WHERE run_id IN (SELECT id FROM ended)),
      counted AS (DELETE FROM nightloom.run_failures WHERE run_id IN (SELECT id FROM ended))
    DELETE FROM nightloom.item_marks WHERE run_id IN (SELECT id FROM ended)`);
}

/** A workflow has one run at a time, so an earlier one that is still open was terminated. */
export async function openRun(
  tx: Queryable,
  run: Pick<Run, 'key' | 'job' | 'user' | 'workflow_id' | 'execution' | 'triggers' | 'since'>,
): Promise<Run> {
  const terminated = sql`
    UPDATE nightloom.job_runs SET finished_at = clock_timestamp(), outcome = 'failed', code = 'terminated',
      reason = 'Its workflow was ended before it finished.'
    WHERE workflow_id = ${run.workflow_id} AND finished_at IS NULL AND key <> ${run.key} RETURNING id`;
  await forgetItems(tx, terminated);
  return tx.one(sql`
    INSERT INTO nightloom.job_runs (key, job, user_id, workflow_id, execution, triggers, since, seq)
    VALUES (${run.key}, ${run.job}, ${run.user}, ${run.workflow_id}, ${run.execution}, ${run.triggers}, ${run.since},
      ${LOG_END})
    ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING ${COLUMNS}`);
}

export async function addCounts(tx: Queryable, runId: number, all: Counts): Promise<void> {
  const { processed = 0, failed = 0, rescued = 0, ...others } = all;
  await tx.run(sql`
    UPDATE nightloom.job_runs SET
      processed = processed + ${processed}, failed = failed + ${failed}, rescued = rescued + ${rescued},
      counts = counts || (
        SELECT coalesce(jsonb_object_agg(added.key, coalesce((counts ->> added.key)::numeric, 0) + value::numeric), '{}')
        FROM jsonb_each_text(${JSON.stringify(others)}::jsonb) added)
    WHERE id = ${runId}`);
}

/** Adds what one try of an item did. Its failure counts once in a run, however often the run tries it. */
export async function addItemCounts(tx: Queryable, runId: number, step: string, item: Item, counts: Counts) {
  if (!counts.failed) return addCounts(tx, runId, counts);
  const isFirst = await tx.run(sql`
    INSERT INTO nightloom.run_failures (run_id, item_hash)
    SELECT id, md5(${`${step}:${itemKey(item)}`}) FROM nightloom.job_runs WHERE id = ${runId} ON CONFLICT DO NOTHING`);
  return addCounts(tx, runId, isFirst ? counts : { ...counts, failed: 0 });
}

/** Only a code crosses Temporal, so the words wait here for the run's end. */
export async function explainRun(db: Queryable, runId: number, code: string, reason: string): Promise<void> {
  await db.run(sql`
    UPDATE nightloom.job_runs SET code = ${code}, reason = ${reason} WHERE id = ${runId} AND finished_at IS NULL`);
}

/** False when it was closed already. */
export async function closeRun(tx: Queryable, run: Run, outcome: Outcome, why: (Halt & { reason: string }) | null) {
  const closed = await tx.run(sql`
    UPDATE nightloom.job_runs SET finished_at = clock_timestamp(), outcome = ${outcome}, code = ${why?.code ?? null},
      reason = ${why?.reason ?? null} WHERE id = ${run.id} AND finished_at IS NULL`);
  await forgetItems(tx, sql`SELECT ${run.id}::bigint AS id`);
  return closed > 0;
}

export async function pruneRuns(db: Queryable, job: string, olderThanMs: number): Promise<void> {
  await db.run(sql`
    DELETE FROM nightloom.job_runs WHERE id IN (
      SELECT id FROM nightloom.job_runs WHERE job = ${job} AND started_at < now() - ${milliseconds(olderThanMs)}
        AND finished_at < now() - ${milliseconds(olderThanMs)}
      LIMIT ${PRUNED_AT_ONCE} FOR UPDATE SKIP LOCKED)`);
}

export function resultOf({ outcome, processed, failed, rescued }: Run): RunResult | undefined {
  return outcome ? { outcome, processed, failed, rescued } : undefined;
}
