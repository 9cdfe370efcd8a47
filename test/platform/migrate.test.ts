import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase, sql } from '../../platform/db/database.ts';
import { appliedMigrations, checkPostgresVersion, migrate } from '../../platform/db/migrate.ts';
import { privateDatabase, tempFolder, whenFinished } from '../support/servers.ts';

test('migrations are applied once, all or nothing, and Postgres has no warning to log', async () => {
  const db = openDatabase((await privateDatabase({ migrated: false })).url);
  whenFinished(db.close);
  const warnings = [];
  db.pool.on('connect', (client) =>
    client.on('notice', ({ severity, message }) => severity === 'WARNING' && warnings.push(message)),
  );
  const folder = tempFolder();
  writeFileSync(join(folder, '1_tea.sql'), 'CREATE TABLE nightloom.tea AS SELECT 1 AS n;');
  writeFileSync(join(folder, '2_more.sql'), 'SELECT 1 / 0;');
  await expect(migrate(db, folder)).rejects.toThrow('division by zero');
  expect(await appliedMigrations(db)).toEqual([]);

  writeFileSync(join(folder, '2_more.sql'), 'UPDATE nightloom.tea SET n = n + 1;');
  await Promise.all([1, 2, 3].map(() => migrate(db, folder)));
  expect(await appliedMigrations(db)).toEqual(['1_tea', '2_more']);
  expect(await db.one(sql`SELECT n FROM nightloom.tea`)).toEqual({ n: 2 });
  expect(warnings).toEqual([]);
});

test('a Postgres older than 15 is refused by its version, before anything is changed', async () => {
  const version = (major): any => ({ one: async () => ({ major }) });
  await expect(migrate(version(14), tempFolder())).rejects.toThrow(/needs Postgres 15 or newer.*Postgres 14/);
  await expect(checkPostgresVersion(version(15))).resolves.toBeUndefined();
});

test("an upgrade from 0.1.0 owes lost reviews and wake-ups again, ends the operator's sessions and watches nothing", async () => {
  const db = openDatabase((await privateDatabase({ migrated: false })).url);
  whenFinished(db.close);
  const [all, released] = [join(import.meta.dirname, '../../platform/db/migrations'), tempFolder()];
  cpSync(all, released, { recursive: true, filter: (path) => path === all || path < join(all, '0030') });
  await migrate(db, released);
  await db.run(sql`
    INSERT INTO nightloom.users (id) VALUES ('mei');
    INSERT INTO nightloom.vaults (user_id, folder) VALUES ('mei', '/once');
    INSERT INTO nightloom.digests (user_id, kind, period, first_day, last_day, fingerprint, stale, result)
    SELECT 'mei', 'daily-review', period, now(), now(), '', stale, result::jsonb
    FROM (VALUES ('done', false, '{}'), ('lost', false, NULL), ('owed', true, NULL)) given (period, stale, result);
    INSERT INTO nightloom.tokens (user_id, hash) VALUES ('mei', 'token');
    INSERT INTO nightloom.sessions VALUES ('operator', 'link', NULL, 'infinity'), ('mei', 'cookie', 1, 'infinity');
    INSERT INTO nightloom.job_states (job) VALUES ('graph-evolve');
    INSERT INTO nightloom.user_heads VALUES ('mei', 7, now());
    INSERT INTO nightloom.wakeups (job, cause, owed, sent) VALUES ('wiki-lint', 'write', 7, 7), ('rss', 'request', 1, 1)`);
  await migrate(db, all);
  const column = async (query) => (await db.rows(query)).map((row) => Object.values(row).join(' '));
  expect(await column(sql`SELECT period, stale, version FROM nightloom.digests ORDER BY 1`)).toEqual([
    'done false 1',
    'lost true 2',
    'owed true 1',
  ]);
  expect(await column(sql`SELECT token_id IS NOT NULL AS own FROM nightloom.sessions`)).toEqual(['true']);
  expect(await column(sql`SELECT watched FROM nightloom.vaults`)).toEqual(['false']);
  expect(await column(sql`SELECT job FROM nightloom.wakeups WHERE owed > sent ORDER BY 1`)).toEqual([
    'graph-evolve',
    'wiki-lint',
  ]);
});
