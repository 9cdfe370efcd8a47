import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { carriedTables } from '../../features/transfer/store/ownership.ts';
import { quoted, readTables, storedColumns, withoutTriggers } from '../../features/transfer/store/schema.ts';
import { openDatabase, raw, sql, table } from '../../platform/db/database.ts';
import { startPostgres } from '../../workers/servers/postgres.ts';
import { prepareDatabase } from '../../workers/wiring.ts';
import { up } from './processes.ts';
import { shortNotes } from './short-notes.ts';

export const NOTES_EACH = 100;
/** It stands in the first user's name and at the front of every id. A copy has its own number in that place. */
const STAMP = '987654321';
export const FIRST_USER = `user-${STAMP}`;

/** Rows of a user's that an export leaves behind. */
const ALSO_COPIED = ['job_runs', 'wakeups', 'idle_users'];
/** What is unique or covers the user, and is not made from the stamp. */
const OWN_VALUES = {
  'job_runs.key': 'gen_random_uuid()::text',
  'note_texts.version': `(SELECT version FROM nightloom.note_versions
    WHERE note_id = replace(t.note_id::text, '${STAMP}', copy)::bigint)`,
};
const BULK_SETTINGS = `wal_level = minimal
max_wal_senders = 0
max_wal_size = 16GB
maintenance_work_mem = 512MB
autovacuum = off
`;

/** On the home's own Postgres, without Nightloom. */
async function withDatabase(home: string, work) {
  const server = await startPostgres({ home, say: console.error, engine: 'postgres', disposable: true });
  const db = openDatabase(server.url);
  try {
    await work(db);
  } finally {
    await db.close();
    await server.stop();
  }
}

export const writeShortNotes = (db, user: string, count: number) => writeNotes(db, user, shortNotes(count));

async function writeNotes(db, user: string, notes) {
  await db.run(sql`INSERT INTO nightloom.users (id) VALUES (${user})`);
  await db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body, created_at, updated_at)
    SELECT ${user}, key, body, written, written FROM ${table(notes, 'key text, body text, written timestamptz')} given`);
}

/** A home with one user, for whom every job has done all that is due. */
export async function firstUser(home: string, env, notes = shortNotes(NOTES_EACH)) {
  await withDatabase(home, async (db) => {
    await prepareDatabase(db);
    await db.run(sql`
      SELECT setval(format('%I.%I', schemaname, sequencename), ${`${STAMP}00000`}) FROM pg_sequences
      WHERE schemaname = 'nightloom' AND data_type = 'bigint'::regtype`);
    await writeNotes(db, FIRST_USER, notes);
  });
  await up(home, ['--once'], { ...env, NIGHTLOOM_SKIP_IDLE_FROM: '0' }).finished();
  rmSync(join(home, 'temporal'), { recursive: true, force: true });
}

/** Users' rows lie mingled, as if all had been writing at once, which is the worst order for reading one user's. */
async function copyRows(tx, each, users: number) {
  const columns = storedColumns(each);
  await tx.run(
    raw(
      `CREATE TEMP TABLE template ON COMMIT DROP AS SELECT ${columns.map(({ name }) => quoted(name))} FROM ${each.path}`,
    ),
  );
  const values = [];
  for (const { name, type } of columns) {
    const value = `t.${quoted(name)}`;
    const stamped = await tx.first(raw(`SELECT FROM template t WHERE strpos(${value}::text, '${STAMP}') > 0`));
    values.push(
      OWN_VALUES[`${each.name}.${name}`] ?? (stamped ? `replace(${value}::text, '${STAMP}', copy)::${type}` : value),
    );
  }
  const owned = columns.some(({ name }) => name === 'user_id') ? 't.user_id IS NOT NULL' : 'true';
  // Building an index afterwards takes a fraction of the time that keeping it up does.
  await tx.run(sql`UPDATE pg_index SET indisready = false, indisvalid = false WHERE indrelid = ${each.path}::regclass`);
  await tx.run(
    raw(`INSERT INTO ${each.path} (${columns.map(({ name }) => quoted(name))}) OVERRIDING SYSTEM VALUE
      SELECT ${values} FROM (SELECT t.*, generate_series(1, ${users - 1})::text AS copy FROM template t WHERE ${owned}) t;
      REINDEX TABLE ${each.path}`),
  );
}

/** Copies the first user's rows until there are this many users. */
export async function multiply(home: string, users: number, say = (_: string) => {}) {
  const settings = join(home, 'postgres', 'postgresql.auto.conf');
  writeFileSync(settings, BULK_SETTINGS);
  await withDatabase(home, async (db) => {
    const all = await readTables(db, 'nightloom');
    for (const each of new Set([...carriedTables(all), ...all.filter(({ name }) => ALSO_COPIED.includes(name))])) {
      await db.unhurried.transaction(async (tx) => {
        await tx.run(sql`SET LOCAL session_replication_role = replica`);
        await withoutTriggers(tx, [each], () => copyRows(tx, each, users));
      });
      await db.pool.query({ text: `VACUUM (ANALYZE) ${each.path}`, query_timeout: 3_600_000 });
      say(each.name);
    }
  });
  writeFileSync(settings, '');
}
