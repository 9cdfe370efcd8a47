import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { dropVault } from '../../features/vaults/store.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { sql } from '../../platform/db/database.ts';
import { instantOf } from '../../platform/time/periods.ts';
import { startApiAlone } from '../support/api-alone.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { searcher } from '../support/searches.ts';
import { tempFolder } from '../support/servers.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startApiAlone({ NIGHTLOOM_TIMEZONE: 'Asia/Tokyo' });
});

async function walker(timezone) {
  const id = `walker-${++users}`;
  const moveTo = (zone) => app.http('PUT', `/v1/users/${id}`, { timezone: zone });
  await moveTo(timezone);
  const [user, folder] = [searcher(app, id), tempFolder()];
  return {
    ...user,
    id,
    folder,
    moveTo,
    between: async (since, until) => (await user.keys('walk', `&${new URLSearchParams({ since, until })}`)).sort(),
    async save(files: Record<string, string>) {
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      await syncVault({ db: app.db, user: id, folder, defaultZone: 'Asia/Tokyo', settleMs: 10, say() {} });
    },
  };
}

const DIARY = { '2025-04-09.md': 'A walk at dawn.', '2025-04-10.md': 'A wet walk.', '2025-04-11.md': 'A short walk.' };

test.each(['Asia/Shanghai', 'America/Los_Angeles', null])(
  'a day is the same for a file and a filter in %s',
  async (zone) => {
    const user = await walker(zone);
    await user.save(DIARY);
    await user.put('by-api', 'A late walk.', { created_at: '2025-04-10' });
    await user.put('private', 'A secret walk.', { created_at: '2025-04-10', index_only: true });
    const ofTheDay = ['2025-04-10.md', 'by-api', 'private'];
    expect(await user.between('2025-04-10', '2025-04-11')).toEqual(ofTheDay);

    const { call } = await mcpOverHttp(`${app.url}/v1/users/${user.id}/mcp`, app.token);
    const { items } = await call('list_memories', { since: '2025-04-10', until: '2025-04-11' });
    expect(items.map(({ key }) => key).sort()).toEqual(ofTheDay);
    const { memories } = await call('get_summary', { period: '2025-04-10' });
    expect(memories.map(({ key }) => key).sort()).toEqual(['2025-04-10.md', 'by-api']);
  },
);

test('a daily note stays in its day when a box is ticked, and also counts for today', async () => {
  const user = await walker('Asia/Shanghai');
  await user.save({ '2025-04-10.md': '- [ ] Walk the dog' });
  expect(await user.between('2025-05-01', '9000-01-01')).toEqual([]);
  await user.save({ '2025-04-10.md': '- [x] Walk the dog' });
  expect(await user.between('2025-04-01', '2025-05-01')).toEqual(['2025-04-10.md']);
  expect(await user.between('2025-04-01T00:00:00Z', '2025-05-01T00:00:00Z')).toEqual(['2025-04-10.md']);
  expect(await user.between('2025-05-01', '9000-01-01')).toEqual(['2025-04-10.md']);
  expect(await user.between('2025-05-01', '2025-06-01')).toEqual([]);
});

test('a note belongs to the day in its name, whatever else dates it, until it is renamed', async () => {
  const user = await walker('Asia/Shanghai');
  const planned = '---\ncreated: 2025-03-01\n---\nA planned walk.';
  await user.save({ '2025-04-10.md': planned });
  await user.put('Daily/2025-04-10.md', 'A walk, written up late.');
  await user.put('Diary/2025-04-10.md', 'A secret walk.', { index_only: true });
  const ofTheDay = ['2025-04-10.md', 'Daily/2025-04-10.md', 'Diary/2025-04-10.md'];
  expect(await user.between('2025-04-10', '2025-04-11')).toEqual(ofTheDay);
  expect(await user.between('2025-04-10T00:00:00+08:00', '2025-04-11T00:00:00+08:00')).toEqual(ofTheDay);
  expect(await user.between('2025-03-01', '2025-03-02')).toEqual(['2025-04-10.md']);
  const { call } = await mcpOverHttp(`${app.url}/v1/users/${user.id}/mcp`, app.token);
  const { memories } = await call('get_summary', { period: '2025-04-10' });
  expect(memories.map(({ key }) => key).sort()).toEqual(ofTheDay.slice(0, 2));

  rmSync(join(user.folder, '2025-04-10.md'));
  await user.save({ '2025-04-12.md': planned });
  expect(await user.between('2025-04-10', '2025-04-11')).toEqual(ofTheDay.slice(1));
  expect(await user.between('2025-04-12', '2025-04-13')).toEqual(['2025-04-12.md']);
});

test('a search says when a vault is held or has missed its scan, until it is dropped', async () => {
  const user = await walker(null);
  const notice = async () => (await app.http('GET', `/v1/users/${user.id}/search?q=walk`)).body.notice ?? '';
  await user.save(DIARY);
  expect(await notice()).not.toMatch(/vault/);
  await app.db.run(sql`UPDATE nightloom.vaults SET scanned_at = now() - interval '2 hours' WHERE user_id = ${user.id}`);
  expect(await notice()).toMatch(/vault is not being watched/);
  for (const name of Object.keys(DIARY)) rmSync(join(user.folder, name));
  await user.save({});
  expect(await notice()).toMatch(/vault is on hold/);
  await dropVault(app.db, { user: user.id, folder: realpathSync(user.folder) }, { deleteNotes: false });
  await app.db.run(sql`UPDATE nightloom.vaults SET scanned_at = now() - interval '2 hours' WHERE user_id = ${user.id}`);
  expect(await notice()).not.toMatch(/vault/);
});

test('an edit keeps its day after a later one', async () => {
  const user = await walker('Asia/Shanghai');
  await user.put('log', 'A walk.', { created_at: '2025-01-05' });
  await user.put('log', 'A walk.\n\nThen a swim.', { updated_at: '2025-02-05' });
  await user.put('log', 'A walk.\n\nThen a swim.\n\nThen a nap.', { updated_at: '2025-03-05' });
  expect(await user.between('2025-02-05', '2025-02-06')).toEqual(['log']);
  expect(await user.between('2025-02-06', '2025-03-05')).toEqual([]);
});

test('a change of zone moves no daily note to another day', async () => {
  const user = await walker('Asia/Shanghai');
  await user.save(DIARY);
  await user.search('walk');
  await user.moveTo('America/Los_Angeles');
  expect(await user.between('2025-04-10', '2025-04-11')).toEqual(['2025-04-10.md']);
});

test("a grant until a day ends as that day begins in the user's zone", async () => {
  const { id } = await walker('America/New_York');
  await app.http('PUT', '/v1/plans/pro', { price: 900, currency: 'EUR' });
  const { body } = await app.http('POST', `/v1/users/${id}/subscription/grant`, { plan: 'pro', until: '2150-01-10' });
  expect(body.subscription.paid_until).toBe('2150-01-10T05:00:00.000Z');
});

test.each([
  ['2025-04-10', 'Asia/Shanghai', '2025-04-09T16:00:00.000Z'],
  // The clocks went from 23:59 to 01:00.
  ['2018-11-04', 'America/Sao_Paulo', '2018-11-04T03:00:00.000Z'],
  ['0001-01-01', 'Asia/Shanghai', '0001-01-01T00:00:00.000Z'],
])('%s begins in %s at %s', (day, zone, instant) => {
  expect(instantOf(day, zone).toISOString()).toBe(instant);
});
