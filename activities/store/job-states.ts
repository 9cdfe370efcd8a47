import { LOG_END } from '../../platform/db/change-log.ts';
import { type Queryable, sql } from '../../platform/db/database.ts';
import type { Run } from './runs.ts';

export async function registerJobs(db: Queryable, jobs: string[]): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.job_states (job, heard_seq) SELECT job, ${LOG_END} FROM unnest(${jobs}::text[]) job ORDER BY 1
    ON CONFLICT DO NOTHING`);
}

export async function recordSuccess(tx: Queryable, job: string): Promise<void> {
  await tx.run(sql`UPDATE nightloom.job_states SET last_success_at = clock_timestamp() WHERE job = ${job}`);
}

/** The job has been told of all that the change log holds, so none of it can later count as rescued. */
export async function recordHeard(db: Queryable, job: string, seq?: number): Promise<void> {
  await db.run(sql`
    UPDATE nightloom.job_states SET heard_seq = greatest(heard_seq, ${seq ?? LOG_END}) WHERE job = ${job}`);
}

/** Changes new to this job that a backstop had to find, or whose wake-up was sent before `unwokenAt` and never came. */
export async function countRescued(tx: Queryable, run: Run, unwokenAt: Date | null): Promise<number> {
  const { rescued } = await tx.one<{ rescued: number }>(sql`
    SELECT count(*) AS rescued FROM nightloom.sync_operations
    WHERE seq > (SELECT heard_seq FROM nightloom.job_states WHERE job = ${run.job}) AND seq <= ${run.seq}
      AND ${run.user === null ? sql`true` : sql`user_id = ${run.user}`}
      AND (rescued OR seq <= (
        SELECT sent FROM nightloom.wakeups
        WHERE job = ${run.job} AND owner = '' AND cause = 'write' AND sent_at < ${unwokenAt}))`);
  return rescued;
}
