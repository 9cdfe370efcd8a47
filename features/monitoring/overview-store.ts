import { type Queryable, sql } from '../../platform/db/database.ts';
import type { Outcome } from '../../workflows/rules/run.ts';
import type { DigestKind } from '../digests/index.ts';

export interface RecentRun {
  id: number;
  job: string;
  started_at: Date;
  outcome: Outcome | null;
}

/** Oldest first. */
export function recentRuns(db: Queryable, jobs: string[], each: number): Promise<RecentRun[]> {
  return db.rows(sql`
    SELECT run.* FROM unnest(${jobs}::text[]) j (name) CROSS JOIN LATERAL (
      SELECT id, job, started_at, outcome FROM nightloom.job_runs WHERE job = j.name
      ORDER BY started_at DESC LIMIT ${each}) run
    ORDER BY started_at`);
}

export function readHoldings(db: Queryable, user: string) {
  return db.one<{
    notes: number;
    version: string;
    vaults: { folder: string; held: string | null; refused: number }[];
  }>(sql`
    SELECT (SELECT count(*) FROM nightloom.notes WHERE user_id = ${user}) AS notes,
      md5(ROW((SELECT seq FROM nightloom.user_heads WHERE user_id = ${user}),
        (SELECT xmin::text FROM nightloom.graph_states WHERE user_id = ${user}),
        (SELECT sum(id) FROM nightloom.entity_corrections WHERE user_id = ${user}))::text) AS version,
      ARRAY(SELECT jsonb_build_object('folder', folder, 'held', held,
          'refused', (SELECT count(*) FROM nightloom.vault_problems WHERE vault_id = v.id AND refused))
        FROM nightloom.vaults v WHERE user_id = ${user} ORDER BY id) AS vaults`);
}

/** Those whose period touches the month that begins on `first`. */
export function digestsOfMonth(db: Queryable, user: string, first: string) {
  return db.rows<{ kind: DigestKind; period: string; first_day: string }>(sql`
    SELECT kind, period, first_day::text FROM nightloom.shown_digests
    WHERE user_id = ${user} AND last_day >= ${first}::date AND first_day < ${first}::date + interval '1 month'
    ORDER BY first_day, kind`);
}

/** How many chunks the build that is under way has read. */
export async function chunksRead(db: Queryable, workflowId: string): Promise<number> {
  const run = await db.first<{ processed: number; finished_at: Date | null }>(sql`
    SELECT processed, finished_at FROM nightloom.job_runs WHERE workflow_id = ${workflowId} ORDER BY id DESC LIMIT 1`);
  return run && !run.finished_at ? run.processed : 0;
}

/** It moves with every transaction that writes, whoever runs it, but for the workers' own heartbeats. */
export async function lastWrite(db: Queryable): Promise<string> {
  const { mark } = await db.one<{ mark: string }>(sql`
    SELECT ROW(pg_snapshot_xmax(now)::text::bigint - (SELECT coalesce(sum(beats), 0) FROM nightloom.uptime_spans),
      ARRAY(SELECT pg_snapshot_xip(now)))::text AS mark FROM pg_current_snapshot() now`);
  return mark;
}

export function countBuilt(db: Queryable, user: string) {
  return db.one<{ links: number; tags: number; entities: number; read: number }>(sql`
    SELECT (SELECT count(*) FROM nightloom.graph_links WHERE user_id = ${user}) AS links,
      (SELECT count(*) FROM nightloom.tags WHERE user_id = ${user} AND emptied_at IS NULL) AS tags,
      (SELECT count(*) FROM nightloom.entities WHERE user_id = ${user} AND NOT hidden
        AND id IN (SELECT entity_id FROM nightloom.entity_mentions WHERE user_id = ${user} AND telling)) AS entities,
      (SELECT count(DISTINCT chunk_hash) FROM nightloom.extractions WHERE user_id = ${user}
        AND chunk_hash IN (SELECT hash FROM nightloom.note_chunks WHERE user_id = ${user})) AS read`);
}
