import { type Queryable, sql, table } from '../../../platform/db/database.ts';

export interface Alert {
  /** New each time that the problem comes back. */
  id: number;
  key: string;
  what: string;
}

/** Returns only those that were not open already. */
export function raiseAlerts(tx: Queryable, problems: { key: string; what: string }[]): Promise<Alert[]> {
  return tx.rows(sql`
    INSERT INTO nightloom.alerts (key, what) SELECT key, what FROM ${table(problems, 'key text, what text')} found
    WHERE key NOT IN (SELECT key FROM nightloom.alerts) ON CONFLICT DO NOTHING RETURNING id, key, what`);
}

/** Closes and returns every alert but those with these keys, or raised after the facts were read. */
export function clearAlerts(tx: Queryable, kept: string[], readAt: Date): Promise<Alert[]> {
  return tx.rows(sql`
    DELETE FROM nightloom.alerts WHERE key <> ALL (${kept}::text[]) AND raised_at <= ${readAt} RETURNING id, key, what`);
}

export async function recordExcused(tx: Queryable, jobs: string[]): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.job_states SET excused_at = now() WHERE job IN (
      SELECT job FROM nightloom.job_states WHERE job = ANY (${jobs}::text[]) FOR NO KEY UPDATE SKIP LOCKED)`);
}
