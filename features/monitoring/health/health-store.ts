import type { Run } from '../../../activities/store/runs.ts';
import {
  type Database,
  DISK_FULL,
  milliseconds,
  type Queryable,
  type Sql,
  sql,
} from '../../../platform/db/database.ts';
import { isSwitchedOn, type Switches } from '../../../platform/db/users.ts';
import { codeOf } from '../../../platform/problem.ts';
import { type GraphRecipe, usersToBuild } from '../../graph/index.ts';
import type { Activity, BrokenTrigger, IdleLocker, VaultFacts } from './facts.ts';

export type LastRun = Pick<
  Run,
  'started_at' | 'finished_at' | 'outcome' | 'processed' | 'failed' | 'rescued' | 'reason'
>;

export interface JobRecord extends Activity {
  name: string;
  createdAt: Date | null;
  lastSuccessAt: Date | null;
  excusedAt: Date | null;
  workedAt: Date | null;
  running: boolean;
  setAside: number;
  /** By the runs that began in the last day. */
  rescued: number;
  wakeups: number;
  oldestWakeupAt: Date | null;
}

export interface GraphDebt extends Activity {
  user: string;
  model: string;
  chunksOwed: number;
  /** Null when no write is unbuilt. */
  firstWriteAt: Date | null;
  since: Date;
  lastSuccessAt: Date | null;
}

export interface ModelUsage {
  job: string;
  model: string;
  calls: number;
  failures: number;
  promptTokens: number;
  answerTokens: number;
  callMs: number;
  waitMs: number;
}

export interface NoteWarnings {
  user: string;
  note: string;
  warnings: string[];
}

const RUNS_LOOKED_AT = 20;
const BUILDS_LOOKED_AT = 5;

/** Sums up the runs that a query gives, as the columns of `Activity` and a few more. */
function activityOf(runs: Sql): Sql {
  const ofLastEnded = (column: Sql) => sql`(array_agg(${column} ORDER BY finished_at DESC NULLS LAST))[1]`;
  return sql`(
    SELECT max(progress_at) AS "progressAt",
      max(progress_at) FILTER (WHERE outcome IS NULL OR outcome = 'deferred') AS "workedAt",
      max(finished_at) FILTER (WHERE outcome = 'deferred' AND code ~ '^(model_|backlog_hours$)') AS "deferredAt",
      count(*) > count(finished_at) AS running,
      ${ofLastEnded(sql`code`)} AS code, ${ofLastEnded(sql`CASE WHEN outcome = 'failed' THEN reason END`)} AS failure
    FROM (${runs}) runs)`;
}

export function readJobRecords(db: Queryable, jobs: string[]): Promise<JobRecord[]> {
  const runs = sql`SELECT * FROM nightloom.job_runs WHERE job = j.name ORDER BY started_at DESC LIMIT ${RUNS_LOOKED_AT}`;
  return db.rows(sql`
    SELECT j.name, s.created_at AS "createdAt", s.last_success_at AS "lastSuccessAt", s.excused_at AS "excusedAt", a.*,
      coalesce(w.count, 0) AS wakeups, w.oldest AS "oldestWakeupAt", coalesce(r.rescued, 0) AS rescued,
      (SELECT count(*) FROM nightloom.item_failures WHERE job = j.name AND set_aside) AS "setAside"
    FROM unnest(${jobs}::text[]) j (name)
    LEFT JOIN nightloom.job_states s ON s.job = j.name
    LEFT JOIN (SELECT job, count(*), min(owed_since) AS oldest FROM nightloom.wakeups WHERE owed > sent GROUP BY job) w
      ON w.job = j.name
    LEFT JOIN (
      SELECT job, sum(rescued) AS rescued FROM nightloom.job_runs
      WHERE rescued > 0 AND started_at > now() - interval '1 day' GROUP BY job) r ON r.job = j.name
    CROSS JOIN LATERAL ${activityOf(runs)} a`);
}

/** Without those of users who have switched the job off, which nobody waits for and no retry would clear. */
export async function countSetAside(db: Queryable, job: Switches & { name: string }): Promise<number> {
  const { count } = await db.one<{ count: number }>(sql`
    SELECT count(*) FROM nightloom.item_failures f
    WHERE f.job = ${job.name} AND f.set_aside AND (f.user_id IS NULL OR ${isSwitchedOn(job, sql`f.user_id`)})`);
  return count;
}

export async function readLastRuns(db: Queryable, jobs: string[]): Promise<Map<string, LastRun>> {
  const runs = await db.rows<LastRun & { job: string }>(sql`
    SELECT run.* FROM unnest(${jobs}::text[]) j (name) CROSS JOIN LATERAL (
      SELECT job, started_at, finished_at, outcome, processed, failed, rescued, reason FROM nightloom.job_runs
      WHERE job = j.name ORDER BY started_at DESC LIMIT 1) run`);
  return new Map(runs.map(({ job, ...run }) => [job, run]));
}

/** The users whose graph is behind and who have not switched it off, longest first. `OFFSET` spares the others' runs a look. */
export function listGraphDebts(db: Queryable, job: Switches, recipe: GraphRecipe): Promise<GraphDebt[]> {
  const builds = sql`
    SELECT * FROM nightloom.job_runs WHERE workflow_id = ${recipe.job} || ':' || b.user_id
    ORDER BY workflow_id DESC, id DESC LIMIT ${BUILDS_LOOKED_AT}`;
  return db.rows(sql`
    SELECT u.id AS "user", coalesce(u.settings #>> '{graphify,auto_evolve,model}', ${recipe.model}) AS model,
      coalesce(s.chunks_owed, 0) AS "chunksOwed", b.since, s.last_success_at AS "lastSuccessAt",
      a."progressAt", a."deferredAt", a.code, a.failure,
      (SELECT logged_at FROM nightloom.sync_operations WHERE user_id = u.id AND seq > coalesce(s.built_seq, 0)
        ORDER BY user_id, seq LIMIT 1) AS "firstWriteAt"
    FROM (${usersToBuild(recipe, false)} OFFSET 0) b JOIN nightloom.users u ON u.id = b.user_id
    LEFT JOIN nightloom.graph_states s ON s.user_id = u.id
    CROSS JOIN LATERAL ${activityOf(builds)} a
    WHERE ${isSwitchedOn(job, sql`u.id`)} ORDER BY b.since, u.id`);
}

export function readChain(db: Queryable) {
  return db.one<{ now: Date; rows: number; oldestAt: Date | null; rescuedAt: Date | null; rescued: number }>(sql`
    SELECT now(), count(*) AS rows, min(queued_at) AS "oldestAt",
      greatest((SELECT max(logged_at) FROM nightloom.sync_operations WHERE rescued),
        (SELECT max(started_at) FROM nightloom.job_runs WHERE rescued > 0)) AS "rescuedAt",
      (SELECT count(*) FROM nightloom.sync_operations WHERE rescued AND logged_at > now() - interval '1 day') AS rescued
    FROM nightloom.outbox`);
}

export function readVaultFacts(db: Queryable): Promise<VaultFacts[]> {
  return db.rows(sql`
    SELECT id, user_id AS "user", folder, held, watch_error AS "watchError", unmatched_patterns AS "unmatchedPatterns"
    FROM nightloom.vaults ORDER BY id`);
}

/**
 * Postgres does not say how much room it has, and may be on another machine. So it is made to spill a few hundred
 * kilobytes into a temporary file, which changes no table.
 */
export async function isPostgresDiskFull(db: Database): Promise<boolean> {
  try {
    await db.snapshot((tx) => tx.run(sql`SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)`));
    return false;
  } catch (error) {
    return codeOf(error) === DISK_FULL;
  }
}

/** The longest idle one. Postgres shows another role's transactions only to a member of `pg_read_all_stats`. */
export function findIdleLocker(db: Queryable, idleMs: number): Promise<IdleLocker | undefined> {
  return db.first(sql`
    SELECT a.pid, array_agg(DISTINCT 'nightloom.' || c.relname) AS tables,
      round(extract(epoch FROM clock_timestamp() - a.state_change))::int * 1000::float8 AS "idleMs"
    FROM pg_stat_activity a JOIN pg_locks l ON l.pid = a.pid AND l.mode <> 'AccessShareLock'
    JOIN pg_class c ON c.oid = l.relation AND c.relkind = 'r' AND c.relnamespace = 'nightloom'::regnamespace
    WHERE a.datname = current_database() AND a.state = 'idle in transaction' AND a.backend_xid IS NOT NULL
      AND a.application_name <> 'nightloom' AND a.state_change <= clock_timestamp() - ${milliseconds(idleMs)}
    GROUP BY a.pid, a.state_change ORDER BY a.state_change LIMIT 1`);
}

const QUEUE_CHANGES = 'FOR EACH STATEMENT EXECUTE FUNCTION nightloom.queue_changes()';
const OUTBOX_TRIGGERS = {
  notes_outbox_insert: 'AFTER INSERT ON nightloom.notes FOR EACH ROW EXECUTE FUNCTION nightloom.queue_new_note()',
  notes_outbox_update: 'AFTER UPDATE ON nightloom.notes FOR EACH ROW EXECUTE FUNCTION nightloom.queue_edited_note()',
  notes_outbox_delete: `AFTER DELETE ON nightloom.notes REFERENCING OLD TABLE AS old_notes ${QUEUE_CHANGES}`,
  notes_outbox_truncate: `BEFORE TRUNCATE ON nightloom.notes ${QUEUE_CHANGES}`,
};

/** One that fires only on a replica counts as disabled. */
export async function findBrokenTriggers(db: Queryable): Promise<BrokenTrigger[]> {
  const found = await db.rows<{ name: string; fires: boolean }>(sql`
    SELECT tgname AS name, tgenabled IN ('O', 'A') AS fires FROM pg_trigger WHERE tgrelid = 'nightloom.notes'::regclass`);
  return Object.entries(OUTBOX_TRIGGERS).flatMap(([name, definition]): BrokenTrigger[] => {
    const trigger = found.find((each) => each.name === name);
    const create = `CREATE TRIGGER ${name} ${definition};`;
    if (!trigger) return [{ name, state: 'missing', repair: create }];
    const enable = `ALTER TABLE nightloom.notes ENABLE TRIGGER ${name};`;
    return trigger.fires ? [] : [{ name, state: 'disabled', repair: enable }];
  });
}

/** How long a call with this prompt takes, for each model, on the machines that have made one. */
export function listPaces(db: Queryable, prompts: string[]): Promise<{ model: string; callMs: number }[]> {
  return db.rows(sql`
    SELECT model, avg(call_ms)::float8 AS "callMs" FROM nightloom.model_paces WHERE prompt = ANY (${prompts}::text[])
    GROUP BY model`);
}

/** Since the database was made. */
export function totalModelUsage(db: Queryable): Promise<ModelUsage[]> {
  return db.rows(sql`
    SELECT job, model, sum(calls)::bigint AS calls, sum(failures)::bigint AS failures,
      sum(prompt_tokens)::bigint AS "promptTokens", sum(answer_tokens)::bigint AS "answerTokens",
      sum(call_ms)::bigint AS "callMs", sum(wait_ms)::bigint AS "waitMs"
    FROM nightloom.model_usage GROUP BY job, model ORDER BY job, model`);
}

export function listNoteWarnings(db: Queryable): Promise<NoteWarnings[]> {
  return db.rows(sql`
    SELECT n.user_id AS "user", n.key AS note, p.warnings
    FROM nightloom.note_parses p JOIN nightloom.notes n ON n.id = p.note_id AND n.body_hash = p.body_hash
    WHERE p.warnings <> '{}' ORDER BY n.user_id, n.key`);
}

export function describePostgres(db: Queryable) {
  return db.one<{ version: string; pglite: boolean; migrated: boolean }>(sql`
    SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
      version() ~* 'pglite|emscripten|emcc' AS pglite,
      to_regclass('nightloom.uptime_spans') IS NOT NULL AS migrated`);
}

/** `due` is a query with the columns `item` and `since`. */
export async function longestDue(db: Queryable, due: Sql, limit: number): Promise<string[]> {
  const rows = await db.rows<{ item: string }>(sql`SELECT item::text FROM (${due}) due ORDER BY since LIMIT ${limit}`);
  return rows.map(({ item }) => item);
}
