import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { pluginSync } from '../../features/plugins/job.ts';
import { claimSync, holdClaim } from '../../features/plugins/store.ts';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';

/** It runs the code in its setting `code`. */
const SCRIPTED = `
  const input = JSON.parse(fs.readFileSync(0, 'utf8'));
  const say = (line) => fs.writeSync(1, JSON.stringify(line) + '\\n');
  const put = (key, body = key) => say({ op: 'put', key, body });
  const cursor = (cursor) => say({ op: 'cursor', cursor });
  const hang = () => setInterval(() => {}, 1000);
  eval(input.settings.code);`;
const TOKEN = 'tok-4f9a1c77e2b8';

let [app, folder]: any[] = [];

function install(id, fields = {}) {
  const settings = { code: { type: 'string' }, token: { type: 'string', secret: true }, file: { type: 'path' } };
  const manifest = { id, command: ['node', '-e', SCRIPTED], interval: '1h', time_limit: '10m', settings, ...fields };
  mkdirSync(join(folder, id), { recursive: true });
  writeFileSync(join(folder, id, 'plugin.json'), JSON.stringify(manifest));
  return join(folder, id);
}

const start = (plugins, options = {}) =>
  startNightloom({
    jobs: [pluginSync],
    scheduler: false,
    env: { NIGHTLOOM_PLUGINS: plugins.join(','), NIGHTLOOM_RETRY_DELAY: '1h' },
    ...options,
  });

beforeAll(async () => {
  folder = tempFolder();
  app = await start([
    ...['scripted', 'other', 'mended'].map((id) => install(id)),
    install('hasty', { time_limit: '1s' }),
    install('frequent', { interval: '1s' }),
    install('absent', { command: ['no-such-program'] }),
    packagePath('examples/plugins/journal'),
  ]);
});

function pluginOf(user, id = 'scripted', on = app) {
  const path = `/v1/users/${user}/plugins/${id}`;
  const state = async () => (await on.http('GET', path)).body;
  return {
    path,
    state,
    enable: (settings, token?) => on.http('PUT', path, { settings }, token),
    disable: (query = '') => on.http('DELETE', path + query),
    syncNow: () => on.http('POST', `${path}/sync`),
    synced: (after = null) => until('it has synced', async () => (await state()).last_sync_at !== after),
    failure: () => until('it has failed', async () => (await state()).error),
    async notes() {
      const rows = await on.db.rows(sql`
        SELECT key, body FROM nightloom.notes WHERE user_id = ${user} AND source = ${`plugin:${id}`}`);
      return Object.fromEntries(rows.map(({ key, body }) => [key, body]));
    },
  };
}

test('a plugin gets its settings, cursor and keys, and changes no notes but its own', async () => {
  await app.write('ana', { 'scripted/mine': 'Mine.' });
  const plugin = pluginOf('ana');
  const code = `if (input.cursor === null) { put('a'); put('mine'); cursor('first') }
    else { put('seen', JSON.stringify([input.cursor, input.keys])); for (const key of ['a', 'mine']) say({ op: 'delete', key }) }`;
  await plugin.enable({ code });
  await plugin.synced();
  const first = await plugin.state();
  expect(first).toMatchObject({
    notes: 1,
    error: null,
    warnings: ['A note from elsewhere has this key: scripted/mine'],
  });
  expect(Date.parse(first.next_sync_at) - Date.parse(first.last_sync_at)).toBe(3_600_000);

  expect((await plugin.syncNow()).status).toBe(202);
  await plugin.synced(first.last_sync_at);
  expect(await plugin.notes()).toEqual({ 'scripted/seen': '["first",["a"]]' });
  expect((await plugin.disable('?delete_notes=true')).body).toEqual({ deleted_notes: 1 });
  expect(await app.db.rows(sql`SELECT body FROM nightloom.notes WHERE user_id = 'ana'`)).toEqual([{ body: 'Mine.' }]);
  expect(await plugin.state()).toMatchObject({ enabled: false, settings: {} });
});

test('a crash keeps what came before the last cursor, drops the rest, and resumes there', async () => {
  const plugin = pluginOf('bo');
  const code = `if (input.cursor) put('resumed', input.cursor);
    else { put('saved'); cursor('one'); put('unsaved'); process.kill(process.pid, 'SIGKILL') }`;
  await plugin.enable({ code });
  expect(await plugin.failure()).toBe('The plugin ended by SIGKILL.');
  expect(await plugin.notes()).toEqual({ 'scripted/saved': 'saved' });
  await plugin.syncNow();
  await plugin.synced();
  expect(await plugin.notes()).toEqual({ 'scripted/saved': 'saved', 'scripted/resumed': 'one' });
  expect((await plugin.state()).error).toBeNull();
});

test('each way of failing gives its reason and saves nothing', async () => {
  const cases = [
    ['hasty', `put('a'); hang()`, 'It took more than 1s.'],
    ['scripted', `put('a'); console.log('Starting'); hang()`, "Line 2 of the plugin's output is not JSON"],
    ['other', `put('a'); console.log('x'.repeat(2 ** 26)); hang()`, 'more than 32 MB in one line'],
    ['absent', '1', 'The plugin could not be started'],
  ];
  for (const [id, code] of cases) await pluginOf('cy', id).enable({ code });
  for (const [id, , reason] of cases) {
    expect(await pluginOf('cy', id).failure()).toContain(reason);
    expect(await pluginOf('cy', id).notes()).toEqual({});
  }
  await until('no scratch is left', () => readdirSync(join(app.env.NIGHTLOOM_HOME, 'plugin-scratch')).length === 0);
});

test('a plugin that hangs for many users holds up no other, and writes nothing once it is off', async () => {
  const [started, release] = [join(folder, 'started'), join(folder, 'release')];
  const code = `fs.appendFileSync('${started}', 'x');
    const waiting = setInterval(() => fs.existsSync('${release}') && (put('late'), cursor('1'), clearInterval(waiting)), 20)`;
  const hanging = [1, 2, 3, 4, 5, 6, 7].map((number) => pluginOf(`waiter${number}`));
  for (const plugin of hanging) await plugin.enable({ code });
  await until('two hang', () => readFileSync(started, 'utf8') === 'xx');
  const other = pluginOf('waiter1', 'other');
  await other.enable({ code: `put('a')` });
  await other.synced();

  for (const plugin of hanging) await plugin.disable();
  writeFileSync(release, '');
  await until(
    'the run has ended',
    async () => !(await app.db.first(sql`SELECT FROM nightloom.job_runs WHERE outcome IS NULL`)),
  );
  expect(await app.db.rows(sql`SELECT FROM nightloom.notes WHERE key = 'scripted/late'`)).toEqual([]);
  expect(readFileSync(started, 'utf8')).toBe('xx');
});

test('a later start, or other settings, shut out a sync that is still running', async () => {
  const [plugin, at] = [pluginOf('di'), { user: 'di', plugin: 'scripted' }];
  await plugin.enable({ code: `cursor('1')` });
  await plugin.synced();
  const [earlier, later] = [await claimSync(app.db, at), await claimSync(app.db, at)];
  await plugin.enable({ code: `cursor('1')` });
  expect([await holdClaim(app.db, earlier), await holdClaim(app.db, later)]).toEqual([false, true]);
  await plugin.enable({ code: `put('cursor', String(input.cursor))` });
  expect(await holdClaim(app.db, later)).toBe(false);
  await expect.poll(plugin.notes).toEqual({ 'scripted/cursor': 'null' });
});

test('a secret reaches the plugin and nothing else', async () => {
  const plugin = pluginOf('eve');
  const code = `const { token } = input.settings; say({ op: 'warning', message: 'Old: ' + token }); cursor('1');
    console.error('Refused: ' + token); process.exit(3)`;
  const answer = await plugin.enable({ code, token: TOKEN });
  expect(await plugin.failure()).toBe('The plugin ended with status 3. It said: Refused: [secret]');
  expect(await plugin.state()).toMatchObject({ settings: { code }, secrets: ['token'], warnings: ['Old: [secret]'] });
  const records = await app.db.rows(sql`SELECT reason FROM nightloom.job_runs`);
  expect(JSON.stringify([answer.body, (await app.http('GET', '/v1/users/eve/plugins')).body, records])).not.toContain(
    TOKEN,
  );
  expect((await plugin.enable({ code: '1' })).body.secrets).toEqual([]);
});

test("a user's token gives no path, and turns on only what is installed", async () => {
  await app.write('fay', {});
  const { token } = (await app.http('POST', '/v1/users/fay/tokens')).body;
  const plugin = pluginOf('fay');
  expect((await plugin.enable({ file: folder }, token)).body).toMatchObject({
    status: 403,
    detail: expect.stringContaining('operator'),
  });
  expect((await plugin.enable({ cod: '1' }, token)).status).toBe(400);
  expect((await pluginOf('fay', 'git').enable({}, token)).status).toBe(404);
  expect((await pluginOf('fay', '..%2Fscripted').enable({}, token)).status).toBe(400);
  expect((await app.http('GET', '/v1/plugins', undefined, token)).status).toBe(403);
  expect((await plugin.enable({ file: folder })).status).toBe(200);
  expect((await plugin.enable({ code: '1' }, token)).body.settings).toEqual({ code: '1' });
});

test('a bad manifest fails its plugin alone, and needs no restart once it is mended', async () => {
  const plugin = pluginOf('gus', 'mended');
  await plugin.enable({ code: `put('a')` });
  await plugin.synced();
  const { last_sync_at } = await plugin.state();
  install('mended', { interval: 'often' });
  await app.run('plugin-sync', { user: 'gus' });
  const failures = await app.db.rows(sql`SELECT error FROM nightloom.item_failures WHERE user_id = 'gus'`);
  expect(failures).toEqual([{ error: expect.stringContaining('interval: Expected a duration') }]);
  const { items } = (await app.http('GET', '/v1/plugins')).body;
  expect(items.filter(({ error }) => error).map(({ id }) => id)).toEqual(['mended']);

  install('mended');
  await app.run('plugin-sync', { user: 'gus' });
  expect(await plugin.state()).toMatchObject({ error: null, last_sync_at: expect.not.stringMatching(last_sync_at) });
});

test("the manifest's interval brings the next sync by itself, after a failure too", async () => {
  const plugin = pluginOf('hal', 'frequent');
  await plugin.enable({
    code: `const n = Number(input.cursor) + 1; put('n', '' + n); cursor('' + n); process.exit(n === 2 ? 1 : 0)`,
  });
  await until('it has run three times', async () => (await plugin.notes())['frequent/n'] >= 3);
  await plugin.disable();
});

test('a restart keeps the timing, and a plugin that is no longer installed does not run', async () => {
  const log = join(folder, 'log');
  const settings = { code: `fs.appendFileSync('${log}', 'x')` };
  const first = await start([install('kept'), install('removed')]);
  for (const id of ['kept', 'removed']) await pluginOf('ida', id, first).enable(settings);
  for (const id of ['kept', 'removed']) await pluginOf('ida', id, first).synced();
  const before = await pluginOf('ida', 'kept', first).state();
  await first.stop();

  const second = await start([join(folder, 'kept')], { on: first });
  await second.services.dispatcher.wake('plugin-sync', { trigger: 'startup' });
  const failure = await until('it fails', () => second.db.first(sql`SELECT item, error FROM nightloom.item_failures`));
  expect(failure).toEqual({ item: 'removed', error: expect.stringContaining('not installed') });
  expect(await pluginOf('ida', 'kept', second).state()).toEqual(before);
  expect(readFileSync(log, 'utf8')).toBe('xx');
});

test('the command line turns the example on, with a path from where it is run', async () => {
  appendFileSync(join(folder, 'diary.txt'), 'Tea.\nUnfinished');
  const { status, stdout } = await nightloom(
    ['plugins', 'enable', 'journal', '--user', 'jo', 'file=diary.txt'],
    app.env,
    { cwd: folder },
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining(`file=${folder}/diary.txt`)]);
  await pluginOf('jo', 'journal').synced();
  expect(await pluginOf('jo', 'journal').notes()).toEqual({ 'journal/1.md': 'Tea.' });
});
