import { type Queryable, sql } from './database.ts';

export async function deleteConfig(db: Queryable, key: string): Promise<void> {
  await db.run(sql`DELETE FROM nightloom.system_configs WHERE key = ${key}`);
}

/** Rows have come that no backfill has seen. Each looks again, and leaves its marker again. */
export async function reopenBackfills(tx: Queryable): Promise<void> {
  await tx.run(sql`
    SELECT pg_advisory_xact_lock_shared(hashtextextended('nightloom:marker:' || job, 0)) FROM nightloom.job_states`);
  await tx.run(sql`DELETE FROM nightloom.system_configs WHERE value ->> 'backfill' IS NOT NULL`);
}

export async function databaseId(db: Queryable): Promise<string> {
  return (await db.one<{ value: string }>(sql`SELECT value FROM nightloom.system_configs WHERE key = 'database_id'`))
    .value;
}
