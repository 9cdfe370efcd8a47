import { IS_QUEUED, LOG_END } from './change-log.ts';
import { type Database, milliseconds, type Queryable, type Sql, sql } from './database.ts';
import { isSwitchedOn, type Switches } from './users.ts';

export type Cause = 'write' | 'retry' | 'request';

export interface Wakeup {
  job: string;
  /** Null for the job's lane. */
  user: string | null;
  cause: Cause;
  owed: number;
  failures: number;
}

const MOST_COMPETING = 500;

const OWED_SINCE = sql`owed_since = CASE WHEN w.owed > w.sent THEN w.owed_since ELSE now() END`;

/** The lane's own timer has this long to act first. */
const ALARM_IS_MISSED = sql`alarm_at < now() - interval '1 second'`;

export function relayOutlook(db: Queryable, jobs: string[]) {
  return db.one<{ queued: boolean; seq: number; dueInMs: number | null; missedAlarm: boolean }>(sql`
    SELECT ${IS_QUEUED} AS queued, ${LOG_END} AS seq,
      (SELECT (extract(epoch FROM min(not_before) - now()) * 1000)::float8 FROM nightloom.wakeups
        WHERE owed > sent AND job = ANY (${jobs})) AS "dueInMs",
      EXISTS (SELECT FROM nightloom.job_states WHERE job = ANY (${jobs}) AND ${ALARM_IS_MISSED}) AS "missedAlarm"`);
}

/** Owes the job a wake-up for all that the change log has gained: one for each user, or one in all. */
export function oweWriteWakeups(db: Database, job: Switches & { name: string }, perUser: boolean): Promise<void> {
  return db.transaction(async (tx) => {
    const { from } = await tx.one<{ from: number }>(sql`
      SELECT relayed_seq AS "from" FROM nightloom.job_states WHERE job = ${job.name} FOR NO KEY UPDATE`);
    await tx.run(sql`
      WITH owing AS (
        INSERT INTO nightloom.wakeups AS w (job, user_id, cause, owed)
        SELECT ${job.name}::text, ${perUser ? sql`user_id` : sql`NULL::text`}, 'write', max(seq)
        FROM nightloom.user_heads WHERE seq > ${from} AND ${isSwitchedOn(job, sql`user_id`)} GROUP BY 2 ORDER BY 2
        ON CONFLICT (job, owner, cause) DO UPDATE SET owed = greatest(w.owed, excluded.owed), ${OWED_SINCE}
      )
      UPDATE nightloom.job_states SET relayed_seq = greatest(relayed_seq, ${LOG_END}) WHERE job = ${job.name}`);
  });
}

/** `users` is a query for user ids, in which null stands for the job's lane. */
export async function oweWakeups(db: Queryable, job: string, cause: Cause, users: Sql): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.wakeups AS w (job, user_id, cause, owed)
    SELECT DISTINCT ${job}::text, id, ${cause}::text, 1 FROM (${users}) given (id) ORDER BY 2
    ON CONFLICT (job, owner, cause) DO UPDATE SET owed = w.owed + 1, ${OWED_SINCE}`);
}

/** A wake-up that commits with the caller's transaction and waits out any outage of Temporal. */
export function oweWakeup(db: Queryable, job: string, cause: 'retry' | 'request', user: string | null = null) {
  return oweWakeups(db, job, cause, sql`SELECT ${user}::text`);
}

/** For when work may have become due for any job, without a word to it. */
export async function wakeEveryJob(tx: Queryable): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.wakeups AS w (job, cause, owed) SELECT job, 'retry', 1 FROM nightloom.job_states ORDER BY job
    ON CONFLICT (job, owner, cause) DO UPDATE SET owed = w.owed + 1, ${OWED_SINCE}`);
}

/**
 * Under another claim than the last, Temporal has lost its workflows and the signals that they held. So these are sent
 * again: otherwise their work would wait for a backstop, which would report it as a broken chain.
 */
export function oweLostWakeups(db: Database, claim: string): Promise<void> {
  return db.transaction(async (tx) => {
    const isNew = await tx.run(sql`
      INSERT INTO nightloom.system_configs AS c (key, value) VALUES ('temporal_claim', to_jsonb(${claim}::text))
      ON CONFLICT (key) DO UPDATE SET value = excluded.value, updated_at = now() WHERE c.value <> excluded.value`);
    if (!isNew) return;
    await tx.run(sql`UPDATE nightloom.wakeups SET sent = 0, owed_since = now(), not_before = now()
      WHERE cause = 'write' AND user_id IS NULL AND sent > 0`);
    await tx.run(sql`
      INSERT INTO nightloom.wakeups AS w (job, user_id, cause, owed)
      SELECT job, user_id, 'retry', 1 FROM (
        SELECT job, NULL AS user_id FROM nightloom.job_runs r WHERE finished_at IS NULL
        UNION SELECT job, user_id FROM nightloom.wakeups LEFT JOIN nightloom.graph_states s USING (user_id)
        WHERE cause = 'write' AND user_id IS NOT NULL AND (sent > coalesce(s.built_seq, 0) OR s.chunks_owed > 0)
      ) lost ORDER BY job, user_id
      ON CONFLICT (job, owner, cause) DO UPDATE SET owed = w.owed + 1, ${OWED_SINCE}`);
  });
}

/** For a job with the trigger `append`, in the transaction that gives it work. Do it last: all users share the row. */
export function oweAppendWakeup(tx: Queryable, job: string): Promise<void> {
  return oweWakeups(tx, job, 'write', sql`SELECT NULL::text`);
}

/** The job now knows of every append. Gives the number of those whose wake-up was sent before `unwokenAt` and never came. */
export async function hearAppends(db: Queryable, job: string, unwokenAt: Date | null): Promise<number> {
  const isIt = isRow({ job, user: null, cause: 'write' });
  const unheard = await db.first<{ lost: number }>(sql`
    UPDATE nightloom.wakeups SET heard = owed
    FROM (SELECT heard AS before FROM nightloom.wakeups WHERE ${isIt} FOR NO KEY UPDATE) earlier
    WHERE ${isIt} AND heard < owed
    RETURNING CASE WHEN sent_at < ${unwokenAt} THEN greatest(sent - before, 0) ELSE 0 END AS lost`);
  return unheard?.lost ?? 0;
}

/** Says when the job's next item with an `alarm_at` is due. A run that saw one user's can only bring that forward. */
export async function setAlarm(tx: Queryable, job: string, inMs: number | null, { sawAll }: { sawAll: boolean }) {
  const at = inMs === null ? sql`NULL::timestamptz` : sql`now() + ${milliseconds(inMs)}`;
  const next = sawAll ? at : sql`least(alarm_at, ${at})`;
  await tx.run(sql`
    UPDATE nightloom.job_states SET alarm_at = ${next} WHERE job = ${job} AND alarm_at IS DISTINCT FROM ${next}`);
}

/** A timer stands still while the machine sleeps, and is lost with its workflow. So the wall clock is watched too. */
export function oweMissedAlarms(db: Database, jobs: string[]): Promise<void> {
  return db.transaction(async (tx) => {
    const missed = await tx.rows<{ job: string }>(sql`
      UPDATE nightloom.job_states SET alarm_at = NULL WHERE job = ANY (${jobs}) AND ${ALARM_IS_MISSED} RETURNING job`);
    for (const { job } of missed) await oweWakeup(tx, job, 'retry');
  });
}

/**
 * What is claimed comes due again after the lease, should this process die. A wake-up that was held back, by the gap
 * after the last one or by a failure, lets the others pass. Only the oldest compete, so it cannot starve.
 */
export function claimWakeups(db: Queryable, jobs: string[], limit: number, leaseMs: number): Promise<Wakeup[]> {
  const isDue = sql`owed > sent AND not_before <= now() AND job = ANY (${jobs})`;
  return db.rows(sql`
    WITH due AS MATERIALIZED (
      SELECT job, owner, cause FROM nightloom.wakeups WHERE ${isDue} AND not_before <= (
        SELECT max(not_before) FROM (
          SELECT not_before FROM nightloom.wakeups WHERE ${isDue} ORDER BY not_before LIMIT ${MOST_COMPETING}) oldest)
      ORDER BY owed_since < not_before, not_before LIMIT ${limit} FOR UPDATE SKIP LOCKED
    )
    UPDATE nightloom.wakeups w SET not_before = now() + ${milliseconds(leaseMs)}
    FROM due WHERE (w.job, w.owner, w.cause) = (due.job, due.owner, due.cause)
    RETURNING w.job, w.user_id AS "user", w.cause, w.owed, w.failures`);
}

const isRow = ({ job, user, cause }: Pick<Wakeup, 'job' | 'user' | 'cause'>) =>
  sql`job = ${job} AND owner = ${user ?? ''} AND cause = ${cause}`;

export async function recordSent(db: Queryable, wakeup: Wakeup, gapMs: number): Promise<void> {
  await db.run(sql`
    UPDATE nightloom.wakeups SET sent = greatest(sent, ${wakeup.owed}), sent_at = now(), owed_since = now(),
      failures = 0, not_before = now() + ${milliseconds(gapMs)} WHERE ${isRow(wakeup)}`);
}

export async function recordUnsent(db: Queryable, wakeup: Wakeup, backoffMs: number): Promise<void> {
  await db.run(sql`
    UPDATE nightloom.wakeups SET failures = failures + 1, not_before = now() + ${milliseconds(backoffMs)}
    WHERE ${isRow(wakeup)}`);
}

export async function unsentCauses(db: Queryable, job: string, user: string): Promise<Cause[]> {
  const rows = await db.rows<{ cause: Cause }>(sql`
    SELECT cause FROM nightloom.wakeups WHERE job = ${job} AND owner = ${user} AND owed > sent`);
  return rows.map((row) => row.cause);
}
