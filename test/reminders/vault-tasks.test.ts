import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { todoReminder } from '../../features/reminders/todos/job.ts';
import { vaultTasks } from '../../features/reminders/vault-tasks/job.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { sql } from '../../platform/db/database.ts';
import { inboxOf } from '../fixtures/todo-reminder.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';
import { extract, manyNotes, writeFiles } from '../support/vault.ts';

let app: Awaited<ReturnType<typeof startNightloom>>;
beforeAll(async () => {
  app = await startNightloom({ jobs: [vaultTasks, todoReminder], scheduler: false });
});

const RENT = '- [ ] Pay rent 📅 2020-03-04';

function owner(user: string) {
  const call = (method, path, body?) => app.http(method, `/v1/users/${user}${path}`, body);
  const todos = async (status = 'open') => (await call('GET', `/todos?status=${status}`)).body.items;
  async function settle() {
    for (const job of ['vault-tasks', 'todo-reminder']) expect(await app.run(job)).toMatchObject({ failed: 0 });
    return todos();
  }
  /** Gives the open todos once the notes are read. Null deletes a note. */
  async function save(notes: Record<string, string | null>) {
    for (const [key, body] of Object.entries(notes))
      await (body === null ? call('DELETE', `/notes/${key}`) : call('PUT', `/notes/${key}`, { body }));
    return settle();
  }
  return { call, todos, settle, save, inbox: () => inboxOf(app, user) };
}

test('a first import brings one notice for all that is overdue, and a renamed file keeps its todos', async () => {
  const mei = owner('mei');
  const overdue = Array.from({ length: 21 }, (_, at) => `- [ ] Chore ${at} 📅 2019-01-01`).join('\n');
  const folder = writeFiles(tempFolder(), {
    'A.md': `---\ntags: [a]\n---\n${RENT}\n- [x] Old 📅 2020-01-01\n- [ ] Retire [due:: 2060-01-01]`,
    'Templates/Day.md': RENT,
    ...manyNotes(1100),
    'z.md': overdue,
  });
  const sync = () => syncVault({ db: app.db, extract, user: 'mei', folder });
  await sync();
  const before = await mei.settle();
  expect(before.slice(-2)).toMatchObject([
    { content: 'Pay rent', note: 'A.md', line: 4, due_day: '2020-03-04', remind_at: null },
    { content: 'Retire', line: 6, due_local: 'Thu 2060-01-01', remind_at: '2060-01-01T09:00:00.000Z' },
  ]);
  renameSync(join(folder, 'A.md'), join(folder, 'B.md'));
  await sync();
  expect((await mei.settle()).slice(-2)).toEqual(before.slice(-2).map((todo) => ({ ...todo, note: 'B.md' })));
  expect(await mei.inbox()).toEqual([
    expect.stringMatching(
      /^.*22 overdue: Pay rent and more\n\n- Wed 2020-03-04: Pay rent \(A\.md, line 4\)\n.*other 2 /s,
    ),
  ]);
});

test('a todo follows its line through moves, new words and dates, ticks and deletion, with no second notice', async () => {
  const ana = owner('ana');
  const [{ id }] = await ana.save({ a: RENT });
  expect(await ana.save({ a: `# Bills\n\n${RENT}` })).toMatchObject([{ id, line: 3 }]);
  expect(await ana.save({ a: 'Cut.' })).toEqual([]);
  expect(await ana.save({ b: RENT })).toMatchObject([{ id, note: 'b', line: 1 }]);
  expect(await ana.save({ b: null, c: RENT })).toMatchObject([{ id, note: 'c' }]);
  expect(await ana.save({ c: '- [ ] Pay the rent 📅 2020-03-04' })).toMatchObject([{ id, content: 'Pay the rent' }]);
  expect(await ana.save({ c: '- [ ] Pay the rent 📅 2020-03-05' })).toMatchObject([{ id, due_day: '2020-03-05' }]);
  expect(await ana.save({ c: '- [x] Pay the rent 📅 2020-03-05 ✅ 2020-03-06' })).toEqual([]);
  expect(await ana.todos('done')).toMatchObject([{ id }]);
  expect(await ana.save({ c: '- [ ] Pay the rent 📅 2020-03-05' })).toMatchObject([{ id, remind_at: null }]);
  expect(await ana.save({ c: '- [ ] Pay the rent 📅 2060-03-05' })).toMatchObject([
    { id, reminded_at: null, remind_at: '2060-03-05T09:00:00.000Z' },
  ]);
  await ana.call('DELETE', '/notes/c');
  expect([await ana.todos('all'), (await ana.inbox()).length]).toEqual([[], 1]);
});

test('what is finished or deleted in Nightloom stays so, until the note gives it another date', async () => {
  const lin = owner('lin');
  const both = `${RENT}\n- [ ] Call Bo 📅 2020-03-05`;
  const [rent, call] = await lin.save({ a: both });
  const refusal = await lin.call('PATCH', `/todos/${rent.id}`, { due_at: 'tomorrow' });
  expect(refusal).toMatchObject({ status: 409, body: { detail: expect.stringContaining('line 1 of "a"') } });
  await lin.call('PATCH', `/todos/${rent.id}`, { done: true });
  await lin.call('DELETE', `/todos/${call.id}`);
  expect(await lin.save({ a: `More.\n\n${both}` })).toEqual([]);
  expect(await lin.save({ a: '', b: both })).toEqual([]);
  await lin.save({ c: both });
  expect([await lin.save({ b: '' }), (await lin.todos('all')).length, (await lin.inbox()).length]).toEqual([[], 1, 1]);
  expect(await lin.save({ c: '- [ ] Pay rent 📅 2060-04-04' })).toMatchObject([{ due_day: '2060-04-04' }]);
});

test('a task is reminded of by name with no request, and nothing of it is left once its note is index-only', async () => {
  const kim = owner('kim');
  const body = `- [ ] See the doctor [due:: ${new Date(Date.now() + 600_000).toISOString()}]\n- [ ] Tests 📅 2060-01-01`;
  await kim.call('PUT', '/notes/secret', { body: RENT, index_only: true });
  await kim.call('PUT', '/notes/a', { body });
  await until('it is sent', async () => (await kim.inbox()).length > 0);
  expect(await kim.inbox()).toEqual([expect.stringMatching(/^Reminder: See the doctor\n.*\(a, line 1\)$/s)]);
  await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE user_id = 'kim'`);
  expect([await kim.todos('all'), await kim.inbox()]).toEqual([[], []]);
  await kim.settle();
  expect(await app.db.rows(sql`SELECT FROM nightloom.note_tasks WHERE text ~ 'doctor'`)).toEqual([]);
});

test("a day and a note's time are in the user's zone, and move with it", async () => {
  const joe = owner('joe');
  await joe.call('PUT', '', { timezone: 'Asia/Shanghai' });
  await joe.call('POST', '/todos', { content: 'Day', due_at: '2060-01-02' });
  await joe.call('POST', '/todos', { content: 'Instant', due_at: '2060-01-05 9am' });
  const times = (todos) => todos.map(({ due_at, remind_at }) => `${remind_at.slice(8, 16)} ${due_at.slice(8, 16)}`);
  expect(times(await joe.save({ a: '- TODO Call\n  SCHEDULED: <2060-01-01 Thu 10:00>' }))).toEqual([
    '01T01:45 01T02:00',
    '02T01:00 02T15:59',
    '05T00:45 05T01:00',
  ]);
  await joe.call('PUT', '', { timezone: 'America/New_York' });
  expect(times(await joe.settle())).toEqual(['01T14:45 01T15:00', '02T14:00 03T04:59', '05T00:45 05T01:00']);
});

test('a todo may have no date, comes last then, and can gain and lose one', async () => {
  const bo = owner('bo');
  const { call } = await mcpOverHttp(`${app.url}/v1/users/bo/mcp`, app.token);
  const first = (await bo.call('POST', '/todos', { content: 'Some day' })).body;
  expect(first).toMatchObject({ due_at: null, due_day: null, due_local: null, remind_at: null, note: null });
  await call('add_todo', { content: 'Another day' });
  const dated = await call('add_todo', { content: 'Tea', due_at: 'March 5 2060' });
  const listed = [];
  for (let cursor = ''; cursor !== null; ) {
    const { items, next } = (await bo.call('GET', `/todos?limit=1${cursor && `&cursor=${cursor}`}`)).body;
    listed.push(items[0].content);
    cursor = next;
  }
  expect(listed).toEqual(['Tea', 'Some day', 'Another day']);
  expect(await call('update_todo', { id: dated.id, due_at: 'none' })).toMatchObject({ due_at: null, remind_at: null });
  expect(await call('update_todo', { id: first.id, due_at: '2060-03-05' })).toMatchObject({ due_day: '2060-03-05' });
  expect((await bo.call('PATCH', `/todos/${first.id}`, { due_at: null })).body).toEqual(first);
});
