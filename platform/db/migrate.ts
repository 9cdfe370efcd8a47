import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../problem.ts';
import { type Database, lock, type Queryable, raw, sql } from './database.ts';

export interface Migration {
  name: string;
  text: string;
}

const nameOf = (file: string) => file.replace(/\.sql$/, '');

export async function readMigrations(folder: string): Promise<Migration[]> {
  const files = (await readdir(folder)).sort();
  return Promise.all(
    files.map(async (file) => ({ name: nameOf(file), text: await readFile(join(folder, file), 'utf8') })),
  );
}

export async function appliedMigrations(db: Queryable): Promise<string[]> {
  const { found } = await db.one<{ found: boolean }>(
    sql`SELECT to_regclass('nightloom.migrations') IS NOT NULL AS found`,
  );
  const rows = found ? await db.rows<{ name: string }>(sql`SELECT name FROM nightloom.migrations ORDER BY name`) : [];
  return rows.map((row) => row.name);
}

/** Search's queries need it. */
const OLDEST_POSTGRES = 15;

export async function checkPostgresVersion(db: Queryable): Promise<void> {
  const { major } = await db.one<{ major: number }>(
    sql`SELECT current_setting('server_version_num')::int / 10000 AS major`,
  );
  if (major >= OLDEST_POSTGRES) return;
  throw new Problem(
    'usage',
    `Nightloom needs Postgres ${OLDEST_POSTGRES} or newer, and DATABASE_URL names Postgres ${major}. Upgrade that server, or name another.`,
  );
}

async function missingOf(db: Queryable, known: string[]): Promise<string[]> {
  const applied = await appliedMigrations(db);
  const unknown = applied.find((name) => !known.includes(name));
  if (unknown) {
    throw new Problem('usage', `This database was written by a newer Nightloom (migration ${unknown}). Upgrade.`);
  }
  return known.filter((name) => !applied.includes(name));
}

/** Applies what is missing, all or nothing. Processes that start together take turns. */
export async function migrate(db: Database, folder: string): Promise<void> {
  await checkPostgresVersion(db);
  const known = (await readdir(folder)).map(nameOf);
  if ((await missingOf(db, known)).length === 0) return;

  const migrations = await readMigrations(folder);
  await db.unhurried.transaction(async (tx) => {
    await lock(tx, 'migrate');
    // IF NOT EXISTS would go by this connection's cache, which an advisory lock does not refresh. Reading the table does.
    if (!(await tx.first(sql`SELECT FROM pg_namespace WHERE nspname = 'nightloom'`)))
      await tx.run(sql`CREATE SCHEMA nightloom`);
    await tx.run(sql`
      CREATE TABLE IF NOT EXISTS nightloom.migrations (
        id serial PRIMARY KEY, name varchar(255) NOT NULL, run_on timestamp NOT NULL
      )`);
    const missing = await missingOf(tx, known);
    for (const { name, text } of migrations.filter(({ name }) => missing.includes(name))) {
      await tx.run(raw(text));
      await tx.run(sql`INSERT INTO nightloom.migrations (name, run_on) VALUES (${name}, now())`);
    }
  });
}
