import { beforeAll, expect, test } from 'vitest';
import { dedupe } from '../../features/dedupe/job.ts';
import { searchNotes } from '../../features/search/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { until } from '../support/servers.ts';

// No job indexes here, so every search must bring the index up to date by itself.
let app: Awaited<ReturnType<typeof startNightloom>>;
beforeAll(async () => {
  app = await startNightloom({ jobs: [dedupe], model: { models: [] }, scheduler: false });
});

const indexed = (user) => until('all is indexed', async () => !(await user.search('x')).notice.includes('not indexed'));

test('a note is found at once, by its owner alone, for as long as it holds the word', async () => {
  const [mei, ana] = [searcher(app, 'mei'), searcher(app, 'ana')];
  await ana.put('own', 'Nothing.');
  await mei.put('a', '# 笔记\n\n用Temporal让知识图谱自动进化。');
  expect(await mei.search('图谱')).toMatchObject({
    items: [{ key: 'a', title: '笔记', snippet: '笔记 用Temporal让知识图谱自动进化。', matched: ['keywords'] }],
    next: null,
    mode: 'keywords',
    notice: expect.stringContaining('keywords alone'),
  });
  expect([await mei.keys('temporal'), await ana.keys('temporal')]).toEqual([['a'], []]);

  await mei.put('a', 'Oolong.', { title: 'Brewing', tags: ['kitchen'], index_only: true });
  const found = () => Promise.all(['图谱', 'oolong', 'brew', 'kitchen'].map((q) => mei.keys(q)));
  expect(await found()).toEqual([[], ['a'], ['a'], ['a']]);
  await app.http('DELETE', '/v1/users/mei/notes/a');
  expect(await found()).toEqual([[], [], [], []]);
});

test("a long note's snippet never begins inside its front matter", async () => {
  const user = searcher(app, 'lengthy');
  const [properties, filler] = ['key: value\n'.repeat(300), 'Nothing to see. '.repeat(1500)];
  await user.put('a', `---\n${properties}alias: Wulong\n---\nA rolled tea. ${filler}\n\nIt ends in charcoal.`);
  expect((await user.search('wulong')).items[0].snippet).toMatch(/^A rolled tea\./);
  expect((await user.search('charcoal')).items[0].snippet).toContain('It ends in charcoal.');
});

test('plain SQL indexes nothing, and its notes are found under a new key or user too', async () => {
  await app.write('sql', { quince: 'Jelly.' });
  await app.write('heir', {});
  expect(await app.db.rows(sql`SELECT FROM nightloom.note_terms WHERE user_id = 'sql'`)).toEqual([]);
  expect(await searcher(app, 'sql').keys('jelly')).toEqual(['quince']);
  await app.db.run(sql`UPDATE nightloom.notes SET user_id = 'heir', key = 'medlar' WHERE user_id = 'sql'`);
  expect(await searcher(app, 'sql').keys('jelly')).toEqual([]);
  expect(await searcher(app, 'heir').keys('medlar jelly')).toEqual(['medlar']);
});

test('more words, rarer words and titles rank higher, and importance and recency break ties', async () => {
  const user = searcher(app, 'rank');
  await user.put('new', 'Green leaves.', { updated_at: '2026-02-01' });
  await user.put('dear', 'Green hills.', { updated_at: '2020-01-01', importance: 3 });
  await user.put('old', 'Green fields.', { updated_at: '2026-01-01' });
  await user.put('titled', 'Green doors.', { title: 'Green' });
  await user.put('both', 'Green oolong.');
  await user.put('rare', 'Dark oolong.');
  const order = ['both', 'rare', 'titled', 'dear', 'new', 'old'];
  expect(await user.keys('the green oolong')).toEqual(order);

  const first = await user.search('green oolong', '&limit=4');
  const second = await user.search('green oolong', `&limit=4&cursor=${first.next}`);
  expect([[...first.items, ...second.items].map(({ key }) => key), second.next]).toEqual([order, null]);
});

test('tags, a project and dates narrow a search', async () => {
  const user = searcher(app, 'filter');
  await user.put('a', 'Tea #drink/hot', { tags: ['Home'], project: 'shop', updated_at: '2026-01-01' });
  await user.put('b', 'Tea #drink', { updated_at: '2026-02-01' });
  await user.put('c', 'Tea #drinks', { updated_at: '2026-03-01' });
  for (const [filter, keys] of Object.entries({
    'tag=%23Drink': ['a', 'b'],
    'tag=drink&tag=home': ['a'],
    'tag=%25': [],
    'project=shop': ['a'],
    'since=2026-02-01': ['b', 'c'],
    'since=2026-01-02&until=2026-03-01': ['b'],
  })) {
    expect([filter, (await user.keys('tea', `&${filter}`)).sort()]).toEqual([filter, keys]);
  }
});

test('a project and an importance are kept when left out, cleared by null, and logged as a change', async () => {
  const user = searcher(app, 'fields');
  const logged = async () =>
    (await app.db.rows(sql`SELECT FROM nightloom.sync_operations WHERE user_id = 'fields'`)).length;
  await user.put('a', 'Tea', { project: 'shop', importance: 7 });
  expect([await user.put('a', 'Tea'), await logged()]).toMatchObject([{ project: 'shop', importance: 7 }, 1]);
  await app.db.run(sql`UPDATE nightloom.notes SET importance = 9 WHERE user_id = 'fields'`);
  expect([(await user.search('tea')).items, await logged()]).toMatchObject([[{ importance: 9 }], 2]);
  expect(await user.put('a', 'Tea', { project: null, importance: null })).toMatchObject({
    project: null,
    importance: 0,
  });
  expect(await user.put('a', 'Tea', { importance: 101 })).toMatchObject({ status: 400 });
});

test("duplicates drop out, but a vault's stay with a label unless an agent asks", async () => {
  const user = searcher(app, 'twice');
  const body = 'The spare key is under the flower pot.';
  await user.put('first', body, { importance: 5 });
  await user.put('again', body, { tags: ['house'] });
  await app.db.run(
    sql`INSERT INTO nightloom.notes (user_id, key, body, source) VALUES ('twice', 'file', ${body}, 'vault:1')`,
  );
  await app.run('dedupe', { user: 'twice' });

  expect((await user.search('spare')).items).toMatchObject([
    { key: 'first', importance: 7, is_duplicate: false },
    { key: 'file', is_duplicate: true, duplicate_of: 'first' },
  ]);
  const { items } = await searchNotes(app.services, 'twice', { query: 'spare', forAgent: true });
  expect(items).toMatchObject([{ key: 'first' }]);
  expect(await user.keys('spare', '&tag=house')).toEqual(['again']);
});

test('a word at the end of a large note is found and quoted', async () => {
  const user = searcher(app, 'large');
  await user.put('book', `${'Nothing much happens in this chapter.\n\n'.repeat(3000)}At last the Cities fell.`);
  await indexed(user);
  expect((await user.search('city')).items).toMatchObject([{ snippet: expect.stringContaining('the Cities fell.') }]);
});

test('among many notes with a common word, the best, the newest and the filtered are all found', async () => {
  const user = searcher(app, 'many');
  await app.write('many', Object.fromEntries(Array.from({ length: 2100 }, (_, n) => [n, `Tea number ${n}.`])));
  await indexed(user);
  await app.db.run(sql`UPDATE nightloom.notes SET title = 'Tea' WHERE user_id = 'many' AND key = '900'`);
  await app.db.run(sql`UPDATE nightloom.notes SET project = 'shop' WHERE user_id = 'many' AND key = '901'`);
  await user.put('newest', 'Tea number one.');
  expect(await user.keys('tea', '&limit=2')).toEqual(['900', 'newest']);
  expect(await user.keys('tea', '&project=shop')).toEqual(['901']);
  expect(await user.keys('tea number 777', '&limit=1')).toEqual(['777']);
});

test('a bad request is refused with its cause, and an odd query is only text', async () => {
  const user = searcher(app, 'odd');
  await user.put('a', 'Tea');
  for (const [q, more, cause] of [
    [' ', '', /blank/],
    ['x'.repeat(2001), '', /2000 characters/],
    ['tea', '&since=soon', /since/],
    ['tea', '&since=2026-02-01&until=2026-01-01', /after/],
    ['tea', '&cursor=nonsense', /cursor/],
    ['tea', '&tag=a'.repeat(21), /20 tags/],
  ] as const) {
    expect(await user.ask(q, more)).toMatchObject({ status: 400, body: { detail: expect.stringMatching(cause) } });
  }
  expect([await user.keys(`"tea' & | !(:* \\ \0`), await user.keys('?!')]).toEqual([['a'], []]);
  expect((await searcher(app, 'nobody').ask('tea')).status).toBe(404);
});

test('the command prints what it found, and its notice apart', async () => {
  await searcher(app, 'cli').put('tea.md', 'Oolong likes hot water.', { tags: ['drink'], updated_at: '2026-03-02' });
  expect(await nightloom(['search', 'hot', 'oolong', '--user', 'cli', '--tag', 'drink'], app.env)).toMatchObject({
    status: 0,
    stdout: 'tea.md  2026-03-02\n  Oolong likes hot water.\n',
    stderr: expect.stringContaining('keywords alone'),
  });
});
