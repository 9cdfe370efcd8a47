import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { openDatabase, sql } from '../../../platform/db/database.ts';
import { migrate } from '../../../platform/db/migrate.ts';
import { packagePath } from '../../../platform/package-root.ts';
import { startPostgres } from '../../../workers/servers/postgres.ts';
import { isRoot } from '../../../workers/servers/programs.ts';
import { databaseEngine, tempFolder, until, whenFinished } from '../../support/servers.ts';
import { bystander, callElsewhere, isRunning } from './processes.ts';

/** The machine's own conda must not be found once PATH is empty. */
vi.mock('../../../workers/servers/conda-folders.ts', () => ({ usualFolders: () => [] }));

afterEach(() => vi.unstubAllEnvs());

function connect(url) {
  const db = openDatabase(url);
  whenFinished(db.close);
  return db;
}

async function start(home, options = {}) {
  const said = [];
  const server = await startPostgres({ home, say: (line) => said.push(line), ...options });
  whenFinished(server.stop);
  return { server, said, db: connect(server.url) };
}

function withoutConda() {
  for (const name of ['PATH', 'MAMBA_EXE', 'CONDA_EXE']) vi.stubEnv(name, '');
  vi.stubEnv('NIGHTLOOM_CACHE', tempFolder());
}

describe.runIf((await databaseEngine()) === 'postgres')('Postgres from conda-forge', () => {
  test('it is durable, private and quiet about notes, in a deep home with an awkward name', async () => {
    const home = join(tempFolder(), `my "notes", 笔记 100% ${'deep'.repeat(30)}`);
    const { server, db } = await start(home);
    expect(
      await db.one(sql`SELECT current_setting('fsync') AS fsync, current_setting('listen_addresses') AS tcp,
        lower('É茶') AS folded, EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS vector`),
    ).toEqual({ fsync: 'on', tcp: '', folded: 'é茶', vector: true });
    await expect(db.run(sql`SELECT ${'my secret'}::int`)).rejects.toThrow('my secret');

    const sockets = new URL(server.url).searchParams.get('host');
    expect([statSync(sockets).mode & 0o077, statSync(home).mode & 0o077]).toEqual([0, 0]);
    expect(statSync(sockets).uid).not.toBe(0);
    await expect(start(home)).rejects.toThrow(`Process ${process.pid} already runs Postgres`);
    await server.stop();
    expect([isRunning(server.pid), existsSync(sockets)]).toEqual([false, false]);
    const log = readFileSync(join(home, 'logs/postgres.log'), 'utf8');
    expect(log).toContain('database system is shut down');
    expect(log).not.toContain('secret');
  });

  test('killed under a busy backend, it comes back at the same address with its rows', async () => {
    const { server, db, said } = await start(join(tempFolder(), 'a home'), { disposable: true });
    await db.run(sql`CREATE TABLE kept AS SELECT 7 AS n`);
    const busy = db.run(sql`DO $$ BEGIN LOOP END LOOP; END $$`).catch(() => 'ended');
    await until('it is busy', () => db.first(sql`SELECT FROM pg_stat_activity WHERE query LIKE 'DO %'`));
    const killed = server.pid;
    process.kill(killed, 'SIGKILL');
    await until('it is back', () => said.includes('Postgres is back.'));
    expect(await busy).toBe('ended');
    expect(await db.one(sql`SELECT n FROM kept`)).toEqual({ n: 7 });
    expect(server.pid).not.toBe(killed);
  });

  test('it outlasts Ctrl-C, and what kill -9 leaves is cleared without harm to a reused pid', async () => {
    const home = tempFolder();
    const owner = callElsewhere(
      'servers/postgres.js',
      `startPostgres({ home: ${JSON.stringify(home)}, say, disposable: true })`,
    );
    const left = await owner.result();
    await owner.pressCtrlC();
    await connect(left.url).run(sql`CREATE TABLE kept AS SELECT 7 AS n`);
    await owner.kill();
    const files = ['run/postgres.json', 'postgres/postmaster.pid'].map((name) => join(home, name));
    const stale = files.map((file) => readFileSync(file, 'utf8'));

    const { server } = await start(home);
    expect(isRunning(left.pid)).toBe(false);
    await server.stop();

    const { uid, gid } = statSync(join(home, 'postgres'));
    const innocent = bystander(isRoot ? { uid, gid } : {});
    for (const [i, file] of files.entries()) {
      writeFileSync(file, stale[i].replace(new RegExp(`\\b${left.pid}\\b`), String(innocent)));
    }
    const { db } = await start(home);
    expect(await db.one(sql`SELECT n FROM kept`)).toEqual({ n: 7 });
    expect(isRunning(innocent)).toBe(true);
  });
});

test('a home that Postgres made never falls back to an empty PGlite', async () => {
  const home = tempFolder();
  mkdirSync(join(home, 'postgres'));
  withoutConda();
  await expect(start(home)).rejects.toThrow('needs Postgres from conda-forge');
});

test('without conda, PGlite migrates, keeps ten connections apart, survives kill -9 and stays the engine', async () => {
  const home = tempFolder();
  withoutConda();
  const { server, db, said } = await start(home);
  expect([server.engine, said]).toEqual(['pglite', []]);
  await Promise.all([1, 2].map(() => migrate(db, packagePath('platform/db/migrations'))));
  await db.pool.query('CREATE EXTENSION IF NOT EXISTS vector; CREATE TABLE kept (n int PRIMARY KEY)');

  const numbers = Array.from({ length: 60 }, (_, n) => n);
  await Promise.all(
    numbers.map(async (n) => {
      expect(await db.one(sql`SELECT ${n}::int AS n`)).toEqual({ n });
      await expect(db.one(sql`SELECT ${`no ${n}`}::int`)).rejects.toThrow(`"no ${n}"`);
      const writing = db.transaction(async (tx) => {
        await tx.run(sql`INSERT INTO kept VALUES (${n})`);
        if (n % 2) await tx.run(sql`INSERT INTO kept VALUES (${n})`);
      });
      await (n % 2 ? expect(writing).rejects.toMatchObject({ code: '23505' }) : writing);
    }),
  );
  const large = '茶'.repeat(1 << 20);
  expect((await db.one<any>(sql`SELECT ${large}::text AS text`)).text === large).toBe(true);

  const vanishing = await db.pool.connect();
  await vanishing.query('BEGIN; INSERT INTO kept VALUES (-1)');
  vanishing.release(true);
  const kept = async (from) => (await from.rows(sql`SELECT n FROM kept ORDER BY n`)).map((row) => row.n);
  const even = numbers.filter((n) => n % 2 === 0);
  expect(await kept(db)).toEqual(even);

  process.kill(server.pid, 'SIGKILL');
  await until('it is back', () => said.includes('Postgres is back.'));
  expect(await kept(db)).toEqual(even);
  const open = await db.pool.connect();
  await open.query('BEGIN; INSERT INTO kept VALUES (-2)');
  await server.stop();
  open.release(true);
  expect(readFileSync(join(home, 'logs/postgres.log'), 'utf8')).toContain('PGlite is shut down');
  vi.unstubAllEnvs();
  expect(await kept((await start(home)).db)).toEqual(even);
  expect(readFileSync(join(home, 'logs/postgres.log'), 'utf8')).not.toContain('"no ');
});
