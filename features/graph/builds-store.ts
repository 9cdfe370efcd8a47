import { type Queryable, sql } from '../../platform/db/database.ts';

/** A build may begin before the relay has noted that its request was sent. */
const NOTED_WITHIN = sql`interval '2 seconds'`;

/** What the tables show of a user's workflow, for when it cannot be asked. */
export function buildTraces(db: Queryable, job: string, user: string, workflowId: string) {
  return db.one<{ building: boolean; requested: boolean }>(sql`
    WITH latest AS (SELECT * FROM nightloom.job_runs WHERE workflow_id = ${workflowId} ORDER BY id DESC LIMIT 1)
    SELECT EXISTS (SELECT FROM latest WHERE finished_at IS NULL) AS building,
      EXISTS (
        SELECT FROM nightloom.wakeups WHERE job = ${job} AND owner = ${user} AND cause = 'request'
          AND sent_at - ${NOTED_WITHIN} > greatest('-infinity', (SELECT started_at FROM latest),
            (SELECT last_success_at FROM nightloom.graph_states WHERE user_id = ${user}))) AS requested`);
}
