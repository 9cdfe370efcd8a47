import { type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import type { JobDay, ModelDay, Report } from './daily-report.ts';

type Bounds = { from: Date; to: Date };

export interface StoredReport {
  report: Report;
  generatedAt: Date;
}

export function readDatabaseAge(db: Queryable) {
  return db.one<{ now: Date; databaseMadeAt: Date }>(sql`
    SELECT now(), updated_at AS "databaseMadeAt" FROM nightloom.system_configs WHERE key = 'database_id'`);
}

export function daysWithoutReport({ first, last }: { first: string; last: string }): Sql {
  return sql`
    SELECT to_char(given, 'YYYY-MM-DD') AS item, given::timestamptz AS dated
    FROM generate_series(${first}::timestamp, ${last}::timestamp, interval '1 day') given
    WHERE NOT EXISTS (SELECT FROM nightloom.reports WHERE day = given::date)`;
}

export const UNFILED_REPORTS = sql`
  SELECT to_char(day, 'YYYY-MM-DD') AS item FROM nightloom.reports WHERE NOT filed`;

/** By the change log, which knows when a note arrived whatever date it claims. Each key counts once. */
export function countChanges(db: Queryable, { from, to }: Bounds) {
  return db.one<Report['content'] & { notes_deleted: number }>(sql`
    WITH touched AS MATERIALIZED (
      SELECT user_id, key, bool_or(op = 'put') AS put, bool_or(op = 'delete') AS deleted,
        bool_or(added_at < ${from}) AS older
      FROM nightloom.sync_operations WHERE logged_at >= ${from} AND logged_at < ${to}
      GROUP BY user_id, key, CASE WHEN key IS NULL THEN seq END
    ), before AS (
      SELECT user_id, key, max(seq) FILTER (WHERE op = 'put') = max(seq) AS existed
      FROM nightloom.sync_operations JOIN touched USING (user_id, key) WHERE logged_at < ${from} GROUP BY user_id, key
    )
    SELECT count(*) FILTER (WHERE put AND (older OR existed) IS NOT TRUE) AS notes_added,
      count(*) FILTER (WHERE put AND (older OR existed)) AS notes_changed, count(*) FILTER (WHERE deleted) AS notes_deleted,
      count(DISTINCT user_id) AS users
    FROM touched LEFT JOIN before USING (user_id, key)`);
}

/** A run belongs to the day on which it began. */
export function sumRuns(db: Queryable, { from, to }: Bounds): Promise<JobDay[]> {
  return db.rows(sql`
    WITH runs AS (SELECT * FROM nightloom.job_runs WHERE started_at >= ${from} AND started_at < ${to})
    SELECT job, count(*) AS runs, count(*) FILTER (WHERE outcome = 'failed') AS failed_runs,
      count(*) FILTER (WHERE outcome = 'deferred') AS deferred_runs,
      sum(processed) AS processed, sum(failed) AS failed, sum(rescued) AS rescued,
      coalesce(array_agg(DISTINCT code) FILTER (WHERE code IS NOT NULL), '{}') AS codes,
      (SELECT coalesce(jsonb_object_agg(name, total), '{}') FROM (
        SELECT name, sum(amount::numeric) AS total FROM runs same, jsonb_each_text(same.counts) each (name, amount)
        WHERE same.job = runs.job GROUP BY name) totals WHERE total <> 0) AS counts
    FROM runs GROUP BY job ORDER BY job`);
}

/** Calls are recorded by the hour, and an hour belongs to the day in which it began. */
export function sumModelCalls(db: Queryable, { from, to }: Bounds): Promise<ModelDay[]> {
  return db.rows(sql`
    SELECT job, model, sum(calls)::bigint AS calls, sum(failures)::bigint AS failures,
      sum(prompt_tokens)::bigint AS prompt_tokens, sum(answer_tokens)::bigint AS answer_tokens,
      sum(call_ms)::bigint AS call_ms, sum(wait_ms)::bigint AS wait_ms
    FROM nightloom.model_usage WHERE hour >= ${from} AND hour < ${to} GROUP BY job, model ORDER BY job, model`);
}

export async function saveReport(tx: Queryable, report: Report): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.reports (day, report) VALUES (${report.date}, ${JSON.stringify(report)}) ON CONFLICT DO NOTHING`);
}

export async function recordFiled(tx: Queryable, day: string): Promise<void> {
  await tx.run(sql`UPDATE nightloom.reports SET filed = true WHERE day = ${day}`);
}

const AS_STORED = sql`report, generated_at AS "generatedAt"`;

export function findReport(db: Queryable, day: string): Promise<StoredReport | undefined> {
  return db.first(sql`SELECT ${AS_STORED} FROM nightloom.reports WHERE day = ${day}`);
}

/** Newest first. */
export function listReports(db: Queryable, before: string | undefined, limit: number): Promise<StoredReport[]> {
  return db.rows(sql`
    SELECT ${AS_STORED} FROM nightloom.reports WHERE day < ${before ?? 'infinity'} ORDER BY day DESC LIMIT ${limit}`);
}
