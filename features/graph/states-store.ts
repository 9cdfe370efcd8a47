import type { Run } from '../../activities/store/runs.ts';
import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import type { Outcome } from '../../workflows/rules/run.ts';

const CHOSEN_MODEL = sql`settings #>> '{graphify,auto_evolve,model}'`;

export interface GraphState {
  builds: number;
  lastSuccessAt: Date | null;
  lastError: string | null;
  chunksOwed: number;
  /** Null when the graph is up to date. */
  behindSince: Date | null;
  changedAt: Date | null;
}

/** What a graph is built with: the job's own model, and what follows the model's name in a recipe. */
export interface GraphRecipe {
  job: string;
  model: string;
  suffix: string;
}

/** Users whose graph lacks a change, a chunk or the current recipe, and since when it has. */
function usersBehind({ job, model, suffix }: GraphRecipe, anyFailure = false): Sql {
  return sql`
    SELECT h.user_id, h.seq, h.changed_at,
      CASE WHEN h.seq > coalesce(s.built_seq, 0) THEN h.changed_at ELSE coalesce(s.last_success_at, h.changed_at) END AS since
    FROM nightloom.user_heads h JOIN nightloom.users u ON u.id = h.user_id
    LEFT JOIN nightloom.graph_states s USING (user_id)
    WHERE s.recipe IS DISTINCT FROM coalesce(u.${CHOSEN_MODEL}, ${model}) || ${suffix}
      OR h.seq > s.built_seq OR s.chunks_owed > 0
      OR h.user_id IN (SELECT user_id FROM nightloom.item_failures WHERE job = ${job} AND (retry_at <= now() OR ${anyFailure}))`;
}

/** As a step's items. A request also takes the users whose chunks are set aside. */
export function usersToBuild(recipe: GraphRecipe, requested: boolean): Sql {
  return sql`SELECT user_id, user_id AS item, since FROM (${usersBehind(recipe, requested)}) behind`;
}

export const USERS_OWING_CHUNKS = sql`SELECT user_id FROM nightloom.graph_states WHERE chunks_owed > 0`;

/** Undefined when there is no such user. */
export function readGraphState(db: Queryable, user: string, recipe: GraphRecipe): Promise<GraphState | undefined> {
  return db.first(sql`
    SELECT coalesce(s.builds, 0) AS builds, s.last_success_at AS "lastSuccessAt", s.last_error AS "lastError",
      coalesce(s.chunks_owed, 0) AS "chunksOwed", b.since AS "behindSince", b.changed_at AS "changedAt"
    FROM nightloom.users u
    LEFT JOIN nightloom.graph_states s ON s.user_id = u.id
    LEFT JOIN (${usersBehind(recipe)}) b ON b.user_id = u.id
    WHERE u.id = ${user}`);
}

export async function chosenGraphModel(db: Queryable, user: string): Promise<string | undefined> {
  const row = await db.first<{ model: string | null }>(
    sql`SELECT ${CHOSEN_MODEL} AS model FROM nightloom.users WHERE id = ${user}`,
  );
  return row?.model ?? undefined;
}

export async function ensureGraphState(tx: Queryable, user: string): Promise<void> {
  await tx.run(sql`INSERT INTO nightloom.graph_states (user_id) VALUES (${user}) ON CONFLICT DO NOTHING`);
}

export async function recordBuild(
  tx: Queryable,
  run: Run,
  end: { finished: boolean; recipe: string; error: string | null; chunksOwed: number | null },
): Promise<void> {
  const success = sql`, builds = builds + 1, last_success_at = clock_timestamp(), recipe = ${end.recipe},
    built_seq = greatest(built_seq, ${run.seq})`;
  await tx.run(sql`
    UPDATE nightloom.graph_states
    SET last_error = ${end.error}, chunks_owed = coalesce(${end.chunksOwed}, chunks_owed) ${end.finished ? success : sql``}
    WHERE user_id = ${run.user}`);
}

export async function recordChunksOwed(db: Queryable, user: string, chunks: number): Promise<void> {
  await db.run(sql`UPDATE nightloom.graph_states SET chunks_owed = ${chunks} WHERE user_id = ${user}`);
}

export async function recordRequest(tx: Queryable, user: string, runId: number): Promise<void> {
  await ensureGraphState(tx, user);
  await tx.run(sql`UPDATE nightloom.graph_states SET requested_by = ${runId} WHERE user_id = ${user}`);
}

/** For each user of whom `run` or a later run asked a build: the first requested build since, ended or not. */
export function requestedBuilds(db: Queryable, run: Run) {
  return db.rows<{
    outcome: Outcome | null;
    processed: number | null;
    failed: number | null;
    reason: string | null;
  }>(sql`
    SELECT b.outcome, b.processed, b.failed, b.reason FROM nightloom.graph_states s
    LEFT JOIN LATERAL (
      SELECT * FROM nightloom.job_runs WHERE workflow_id = ${run.job} || ':' || s.user_id AND id > ${run.id}
        AND 'request' = ANY (triggers) ORDER BY id LIMIT 1) b ON true
    WHERE s.requested_by >= ${run.id} AND (${run.user}::text IS NULL OR s.user_id = ${run.user})`);
}

/** The relay has signalled all of this user's writes, and did so more than a moment ago. */
export async function wasSignalled(db: Queryable, job: string, user: string): Promise<boolean> {
  const row = await db.first(sql`
    SELECT FROM nightloom.wakeups w JOIN nightloom.user_heads h USING (user_id)
    LEFT JOIN nightloom.graph_states s USING (user_id)
    WHERE w.job = ${job} AND w.owner = ${user} AND w.cause = 'write' AND w.sent >= h.seq
      AND h.seq > coalesce(s.built_seq, 0) AND w.sent_at < now() - interval '1 second'
      AND NOT EXISTS (SELECT FROM nightloom.wakeups WHERE user_id = ${user} AND job = ${job} AND owed > sent)`);
  return row !== undefined;
}
