import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';

export async function hasMarker(db: Queryable, marker: string): Promise<boolean> {
  return (await db.first(sql`SELECT FROM nightloom.system_configs WHERE key = ${marker}`)) !== undefined;
}

/** What is left of a step once the marker is there: its hopeless items, which stay in sight and can be asked for. */
export async function leftovers(db: Queryable, job: string, step: string, due: () => Sql | Promise<Sql>): Promise<Sql> {
  const failed = sql`SELECT item FROM nightloom.item_failures WHERE job = ${job} AND step = ${step}`;
  if (!(await db.first(sql`${failed} LIMIT 1`))) return sql`SELECT '' AS item WHERE false`;
  return sql`SELECT * FROM (${await due()}) due WHERE item::text IN (${failed})`;
}

/** False while a transaction that has fired `nightloom.reopen_backfill` is open: its rows cannot be seen yet. */
export async function tryLockMarker(tx: Queryable, job: string): Promise<boolean> {
  const { locked } = await tx.one<{ locked: boolean }>(sql`
    SELECT pg_try_advisory_xact_lock(hashtextextended('nightloom:marker:' || ${job}, 0)) AS locked`);
  return locked;
}

export async function leaveMarker(tx: Queryable, job: string, marker: string): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.system_configs (key, value) VALUES (${marker}, jsonb_build_object('backfill', ${job}::text))
    ON CONFLICT DO NOTHING`);
}

export async function dropOtherMarkers(db: Queryable, job: string, marker: string): Promise<void> {
  await db.run(sql`DELETE FROM nightloom.system_configs WHERE value ->> 'backfill' = ${job} AND key <> ${marker}`);
}
