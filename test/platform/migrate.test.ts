import { writeFileSync } from 'node:fs';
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
