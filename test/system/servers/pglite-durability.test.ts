import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase, sql } from '../../../platform/db/database.ts';
import { pgliteEngine } from '../../../workers/servers/pglite-engine.ts';
import { tempFolder, whenFinished } from '../../support/servers.ts';

/** Writes down each file that has been synced, by its inode, which a rename keeps. */
const recorder = (journal) => `
  const fs = require('node:fs');
  const record = (fd) => fs.appendFileSync(${JSON.stringify(journal)}, fs.fstatSync(fd).ino + '\\n');
  const { fsyncSync, promises: { open } } = fs;
  fs.fsyncSync = (fd) => (fsyncSync(fd), record(fd));
  fs.promises.open = async (...args) => {
    const file = await open(...args);
    const sync = file.sync.bind(file);
    return Object.assign(file, { sync: () => sync().then(() => record(file.fd)) });
  };
  require('node:module').syncBuiltinESMExports();`;

test('PGlite syncs a new database, its log before it acknowledges a write, and its tables at a checkpoint', async () => {
  const home = tempFolder();
  const [journal, preload, data] = ['synced', 'recorder.cjs', 'pglite'].map((name) => join(home, name));
  writeFileSync(preload, recorder(journal));
  const { launch, url } = await pgliteEngine(home);
  await launch.prepare();
  const server = spawn(launch.command, ['--require', preload, ...launch.args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  whenFinished(() => server.kill('SIGKILL') && once(server, 'exit'));
  await once(server.stdout, 'data');
  const db = openDatabase(url);
  whenFinished(db.close);

  const wasSynced = (path) =>
    readFileSync(journal, 'utf8')
      .split('\n')
      .includes(`${statSync(join(data, path)).ino}`);
  const made = ['..', '.', 'PG_VERSION', ...readdirSync(join(data, 'base/1')).map((name) => `base/1/${name}`)];
  expect(made.filter((path) => !wasSynced(path) && !path.endsWith('.init'))).toEqual([]);

  await db.run(sql`CREATE TABLE kept (n int)`);
  const { log, table } = await db.one<any>(
    sql`SELECT pg_walfile_name(pg_current_wal_lsn()) AS log, pg_relation_filepath('kept') AS table`,
  );
  writeFileSync(journal, '');
  await db.run(sql`INSERT INTO kept VALUES (7)`);
  expect([wasSynced(`pg_wal/${log}`), wasSynced(table)]).toEqual([true, false]);
  await db.run(sql`CHECKPOINT`);
  expect(wasSynced(table)).toBe(true);
});
