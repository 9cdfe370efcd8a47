import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { connect, createServer } from 'node:net';
import pg from 'pg';
import { expect, test, vi } from 'vitest';
import { graphEvolve } from '../../features/graph/job.ts';
import { findIdleLocker } from '../../features/monitoring/health/health-store.ts';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { readUserStatus } from '../../features/monitoring/health/user-status.ts';
import { renderMetrics } from '../../features/monitoring/metrics.ts';
import { todoReminder } from '../../features/reminders/todos/job.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { wire } from '../../workers/wiring.ts';
import { startWatched } from '../support/health.ts';
import { freePort, skipOnPglite, whenFinished } from '../support/servers.ts';

const keysOf = ({ problems }) => problems.map(({ key }) => key);

function onlooker(app, { databaseUrl = app.env.DATABASE_URL, address = app.env.TEMPORAL_ADDRESS }) {
  const temporal = { address, namespace: app.env.TEMPORAL_NAMESPACE, embedded: true };
  const wiring = wire(app.services.settings, app.services.jobs, { databaseUrl, temporal });
  whenFinished(wiring.close);
  return wiring.services;
}

test('a held vault, items set aside and paused reminders are the same problems wherever health is shown', async () => {
  const app = await startWatched([todoReminder]);
  await app.write('mei', { 'a.md': 'Tea.' });
  const { id } = await app.db.one(sql`
    INSERT INTO nightloom.vaults (user_id, folder, held) VALUES ('mei', '/diary', '/diary is gone.') RETURNING id`);
  await app.db.run(sql`
    INSERT INTO nightloom.item_failures (job, step, user_id, item, input_hash, recipe, attempts, set_aside, code, error)
    VALUES ('todo-reminder', 'remind', 'mei', '1', '', '', 3, true, 'error', 'No.')`);
  for (const job of ['todo-reminder', 'watchdog']) await app.services.dispatcher.setPaused(job, true);

  const keys = ['job-paused:todo-reminder', 'items-set-aside:todo-reminder', 'job-paused:watchdog', `vault-held:${id}`];
  const get = async (path) => (await app.http('GET', path)).body;
  const health = await get('/v1/health');
  expect([health.healthy, keysOf(health), keysOf(await get('/v1/overview'))]).toEqual([false, keys, keys]);
  expect(health.problems.at(-1)).toMatchObject({ user: 'mei', mend: 'mei: /diary is gone.' });
  expect((await get('/metrics')).match(/(?<=^nightloom_problem\{key=")[^"]+/gm)).toEqual(keys);

  const told = await app.told();
  expect(told).toHaveLength(keys.length);
  expect(told.join()).not.toMatch(/mei|diary/);

  await app.db.run(sql`UPDATE nightloom.users SET settings = '{"jobs": {"todo-reminder": {"enabled": false}}}'`);
  expect(keysOf(await get('/v1/health'))).not.toContain('items-set-aside:todo-reminder');
});

test("a user's misspelt model is a problem at once, and is told to that user alone", async () => {
  const app = await startWatched([graphEvolve]);
  await app.write('ann', {});
  await app.write('mei', {});
  await app.db.run(sql`
    UPDATE nightloom.users SET settings = '{"graphify": {"auto_evolve": {"model": "qwne:1b"}}}' WHERE id = 'mei'`);
  await app.write('mei', { 'a.md': 'Django uses Python.' });
  await app.run('graph-evolve');
  const pull = expect.stringContaining('ollama pull qwne:1b');
  expect(await readHealth(app.services)).toMatchObject({
    problems: [{ key: 'model-away:qwne:1b', mend: pull }],
    jobs: [{ healthy: false }, { healthy: true }],
  });
  expect(await readUserStatus(app.services, 'mei')).toMatchObject({ model_problem: pull });
  expect(await readUserStatus(app.services, 'ann')).toMatchObject({ model_problem: null });
});

test("another program's idle transaction is named while it holds rows", async ({ skip }) => {
  await skipOnPglite({ skip });
  const app = await startWatched([]);
  await app.write('mei', { a: 'Tea.' });
  const session = new pg.Client({ connectionString: app.env.DATABASE_URL });
  await session.connect();
  whenFinished(() => session.end());
  await session.query('BEGIN; SELECT FROM nightloom.notes');
  expect(await findIdleLocker(app.db, 0)).toBeUndefined();
  await session.query('SELECT FROM nightloom.notes FOR UPDATE');
  expect(await findIdleLocker(app.db, 0)).toMatchObject({ tables: ['nightloom.notes'] });
  expect((await readHealth(app.services)).problems).toEqual([]);
});

test('a full disk is named to a writer and by health, also when it has stopped a server', async () => {
  const app = await startWatched([]);
  const full = expect.stringMatching(/^The disk .* is full/);
  await app.db.run(
    raw(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE TRIGGER no_room BEFORE INSERT ON nightloom.notes EXECUTE FUNCTION no_room()`),
  );
  const { body } = await app.http('PUT', '/v1/users/mei/notes/a', { body: 'Tea.' });
  expect(body).toMatchObject({ status: 503, detail: full });

  const statfs = vi.spyOn(fs, 'statfsSync').mockReturnValue({ blocks: 1e6, bavail: 10, bsize: 4096 } as any);
  syncBuiltinESMExports();
  whenFinished(() => {
    statfs.mockRestore();
    syncBuiltinESMExports();
  });
  const nobody = `127.0.0.1:${await freePort()}`;
  expect((await readHealth(onlooker(app, { address: nobody }))).problems).toMatchObject([{ what: full }]);
  const withoutPostgres = onlooker(app, { databaseUrl: `postgres://${nobody}/none` });
  await expect(readHealth(withoutPostgres)).rejects.toMatchObject({ message: full });
  expect(await renderMetrics(withoutPostgres)).toContain('nightloom_postgres_up 0');
});

test('a Temporal that is too busy to read its Schedules in time is not said to be away', async () => {
  const app = await startWatched([], { temporal: true });
  const [host, port] = app.env.TEMPORAL_ADDRESS.split(':');
  let giveUp: any;
  const gaveUp = new Promise((resolve) => (giveUp = resolve));
  const slow = createServer((client) => {
    client.on('error', () => {});
    gaveUp.then(() => client.pipe(connect(Number(port), host).on('error', () => {})).pipe(client));
  });
  await new Promise((listening) => slow.listen(0, '127.0.0.1', () => listening(null)));
  whenFinished(() => void slow.close());
  const services = onlooker(app, { address: `127.0.0.1:${(slow.address() as any).port}` });
  vi.spyOn(services.log, 'debug').mockImplementation(giveUp);
  expect(await readHealth(services)).toMatchObject({ problems: [], temporal: true, jobs: [{ paused: null }] });
});
