import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { settle } from '../../activities/settling.ts';
import { backlogOf } from '../../activities/worklist.ts';
import { wikiLint } from '../../features/lint/job.ts';
import { lintRoutes } from '../../features/lint/routes.ts';
import { lintUser, usersToLint } from '../../features/lint/store.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { lock, sql } from '../../platform/db/database.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom } from '../support/nightloom.ts';
import { randomChanges } from '../support/random-changes.ts';
import { tempFolder, until } from '../support/servers.ts';
import { writeFiles } from '../support/vault.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startNightloom({ jobs: [wikiLint], routes: [lintRoutes] });
});

async function garden(notes = {}) {
  const user = `user${++users}`;
  const base = `/v1/users/${user}/lint`;
  const folder = tempFolder();
  const items = async (path = '') => (await app.http('GET', base + path)).body.items;
  const lint = () => app.run('wiki-lint', { user });
  async function write(more) {
    await app.write(user, more);
    await lint();
  }
  await write(notes);
  return {
    ...{ user, base, folder, items, lint, write },
    /** As sorted lines of note and target. */
    found: async (rule) =>
      (await items(`?rule=${rule}`)).map(({ note, target }) => (target ? `${note} > ${target}` : note)).sort(),
    sync: (files) =>
      syncVault({ db: app.db, user, folder: writeFiles(folder, files), defaultZone: 'UTC', say() {}, settleMs: 10 }),
  };
}

const asReplica = (query) =>
  app.db.transaction(async (tx) => {
    await tx.run(sql`SET LOCAL session_replication_role = replica`);
    await tx.run(query);
  });

test('of many ways to write a link, only the one to a missing note is broken', async () => {
  const { sync, lint, items } = await garden();
  await sync({
    'a.md': '| x |\n|---|\n| [[b\\|alias]] |\n\n[[b#H]] [[b#^id]] [[b.md]] ![[p.png]] `[[code]]` [[gone]] ![[Gone]]',
    'b.md': '# H\n\nText ^id',
    'img/p.png': 'picture',
  });
  await lint();
  expect(await items()).toMatchObject([{ rule: 'broken-link', note: 'a.md', target: 'gone' }]);
});

test('a missing heading or block is reported where the note exists', async () => {
  const { found } = await garden({
    a: '# Top\n[[b#My Heading]] [x](b#my-heading) [[b#Lost, sadly]] [[b#^lost]] [[#Top]] [[#below]] [[c#any]]',
    b: '## My Heading',
  });
  expect(await found('broken-heading')).toEqual(['a > #below', 'a > b#Lost, sadly', 'a > b#^lost']);
  expect(await found('broken-link')).toEqual(['a > c']);
});

test('a link is ambiguous only when two notes or two files fit it equally well', async () => {
  const { sync, lint, found } = await garden();
  await sync({
    'far.md': '[[Tea]] [[x/Tea]] [[Pot]] ![[cup.png]] ![[x/cup.png]]',
    'x/near.md': '[[Tea]] ![[cup.png]]',
    ...{ 'x/Tea.md': 'one', 'y/Tea.md': 'two', 'Pot.md': 'three', 'y/Pot.md': 'four' },
    ...{ 'x/cup.png': '1', 'y/cup.png': '2' },
  });
  await lint();
  expect(await found('ambiguous-link')).toEqual(['far.md > Tea', 'far.md > cup.png']);
  expect(await found('broken-link')).toEqual([]);
});

test('an orphan has no link to or from another note, and is never a memory or a feed entry', async () => {
  const { user, lint, found } = await garden({ from: '[[to]]', to: 'x', alone: 'x', self: '[[self]] [[gone]]' });
  await app.db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body, source)
    VALUES (${user}, 'memory', 'x', 'memory:1'), (${user}, 'entry', 'x', 'feed:1'), (${user}, 'file', 'x', 'vault:9')`);
  await lint();
  expect(await found('orphan')).toEqual(['alone', 'file', 'self']);
});

test('empty notes and titles that differ only in case or spacing are reported', async () => {
  const { user, lint, found } = await garden({
    blank: ' \n',
    properties: '---\ntitle: Green  Tea\n---\n',
    headed: '# green tea\nText',
    other: '# Black tea\nText',
    guessed: 'Text',
  });
  await app.db.run(sql`
    WITH note AS (UPDATE nightloom.notes SET revision = 1 WHERE user_id = ${user} AND key = 'guessed' RETURNING id)
    INSERT INTO nightloom.note_titles (note_id, title, origin) SELECT id, 'Black tea', 'model' FROM note`);
  await lint();
  expect(await found('empty')).toEqual(['blank', 'properties']);
  expect((await found('duplicate-title')).map((line) => line.split(' ')[0])).toEqual(['headed', 'properties']);
});

test("findings follow writes by themselves, and another user's note mends nothing", async () => {
  const { user, found } = await garden();
  await garden({ b: 'of another user' });
  await app.write(user, { a: '[[b]]' });
  await until('the link is broken', async () => (await found('broken-link')).length === 1);
  await app.write(user, { b: 'here' });
  await until('it is mended', async () => (await found('broken-link')).length === 0);
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'b'`);
  await until('it is broken again', async () => (await found('broken-link')).length === 1);
});

test('adding or removing an attachment alone wakes the job', async () => {
  const { sync, lint, found, folder } = await garden();
  await sync({ 'a.md': '![[p.png]]' });
  await lint();
  expect(await found('broken-link')).toEqual(['a.md > p.png']);
  await sync({ 'p.png': 'picture' });
  await until('it is mended', async () => (await found('broken-link')).length === 0);
  rmSync(join(folder, 'p.png'));
  await sync({});
  await until('it is broken again', async () => (await found('broken-link')).length === 1);
});

test('changes made with triggers off are found by the next run', async () => {
  const { user, lint, found } = await garden({ a: '[[b]] ![[p.png]]', b: '[[gone]]' });
  await asReplica(sql`INSERT INTO nightloom.attachments VALUES (${user}, 'api', 'p.png', '{p.png}')`);
  await lint();
  expect(await found('broken-link')).toEqual(['b > gone']);
  await asReplica(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'b'`);
  expect(await lint()).toMatchObject({ rescued: 1 });
  expect(await found('broken-link')).toEqual(['a > b']);
});

test('a second run is idle, and an edit rewrites only the findings that differ', async () => {
  const { user, lint, write } = await garden({ a: '[[one]] [[two]]' });
  const rows = () =>
    app.db.rows(sql`
      SELECT id, xmin::text, target FROM nightloom.lint_findings WHERE user_id = ${user} AND rule = 'broken-link' ORDER BY id`);
  const [one] = await rows();
  expect(await lint()).toMatchObject({ outcome: 'idle', processed: 0 });
  await write({ a: '[[three]] [[one]]' });
  expect(await rows()).toEqual([one, expect.objectContaining({ target: 'three' })]);
});

test('a user is not due while a note waits to be parsed, nor once linted', async () => {
  const own = await startNightloom({ jobs: [wikiLint] });
  await own.write('idle', { a: 'x' });
  await own.run('wiki-lint');
  const occasion = { user: null, since: null, explicit: false };
  expect(await backlogOf(own.services, wikiLint, wikiLint.steps, occasion)).toMatchObject({ items: 0 });
  await own.stop();
  await own.write('busy', { a: 'x' });
  await drainOutbox(own.db);
  expect(await own.db.rows(usersToLint('wiki-lint', 'lint'))).toMatchObject([{ user_id: 'idle' }]);
});

test('an edited note keeps its findings in the lists and counts before any job has run', async () => {
  const { user, found, items } = await garden({ a: '[[one]] [[two]]' });
  await app.db.run(
    sql`UPDATE nightloom.users SET settings = '{"jobs":{"wiki-lint":{"enabled":false}}}' WHERE id = ${user}`,
  );
  await app.write(user, { a: '[[two]]' });
  expect(await found('broken-link')).toContain('a > two');
  expect(await items('/rules')).toContainEqual({ rule: 'orphan', open: 1, dismissed: false });
});

test('a mended finding goes for whoever looks, however lately the job was woken', async () => {
  const { user, found } = await garden({ a: '[[one]] [[two]]' });
  const hold = (time) => app.db.run(sql`UPDATE nightloom.wakeups SET not_before = ${time} WHERE cause = 'write'`);
  await until(
    'no wake-up is owed',
    async () => !(await app.db.first(sql`SELECT FROM nightloom.wakeups WHERE owed > sent`)),
  );
  await hold(new Date(Date.now() + 3_600_000));
  await app.write(user, { a: '[[two]]' });
  await until('only the other is left', async () => `${await found('broken-link')}` === 'a > two');
  await hold(new Date());
});

test('after any changes, the findings are those of a lint of all notes', async () => {
  const { user } = await garden({ 'first.md': 'Text' });
  const findings = () =>
    app.db.rows(
      sql`SELECT note_id, rule, subject, target FROM nightloom.lint_findings WHERE user_id = ${user} ORDER BY 1, 2, 3`,
    );
  const lint = () =>
    app.db.transaction((tx) => lock(tx, `item:wiki-lint:lint:${user}@${user}`).then(() => lintUser(tx, user)));
  const change = randomChanges(app.db, user);
  for (let round = 0; round < 40; round++) {
    await change();
    await settle(app.services, { user });
    await lint();
    const followed = await findings();
    await app.db.run(sql`DELETE FROM nightloom.lint_states WHERE user_id = ${user}`);
    await lint();
    expect(followed, `round ${round}`).toEqual(await findings());
  }
});

test('an edit has only the notes linted that it can affect', async () => {
  const { user, write, found } = await garden({ a: '[[b#Top]]', b: '# Top', far: '[[gone]]' });
  await app.db.run(sql`DELETE FROM nightloom.lint_findings WHERE user_id = ${user}`);
  await write({ b: '# Bottom' });
  expect([await found('broken-heading'), await found('broken-link')]).toEqual([['a > b#Top'], []]);
});

test('an index_only note has no findings, and no link to it is broken', async () => {
  const { items } = await garden({
    a: '# Same\n[[secret]] [[secret#none]]',
    secret: '---\nindex_only: true\n---\n# Same\n[[gone]]',
  });
  expect(await items()).toEqual([]);
});

test('findings go with a deleted or index_only note, even with the job switched off', async () => {
  const { user, items } = await garden({ deleted: '[[x]]', column: '[[x]]', stated: '[[x]]' });
  expect(await items()).toHaveLength(6);
  await app.db.run(
    sql`UPDATE nightloom.users SET settings = '{"jobs":{"wiki-lint":{"enabled":false}}}' WHERE id = ${user}`,
  );
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'deleted'`);
  await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE user_id = ${user} AND key = 'column'`);
  await app.write(user, { stated: '---\nindex_only: true\n---\n[[x]]' });
  expect(await items()).toEqual([]);
  expect(await items('/targets')).toEqual([]);
  await drainOutbox(app.db);
  await app.services.parser.catchUp({ user });
  expect(await app.db.rows(sql`SELECT FROM nightloom.lint_findings WHERE user_id = ${user}`)).toEqual([]);
});

test('findings group by target however it is spelt, and both lists page', async () => {
  const { base, items } = await garden({ a: '[[rare]] [[Tea]]', b: '[[tea.md]] [[odd]]', c: '[[TEA#x]]' });
  expect(await items('/targets?rule=broken-link')).toEqual([
    { rule: 'broken-link', target: 'Tea', count: 3, notes: ['a', 'b', 'c'] },
    { rule: 'broken-link', target: 'rare', count: 1, notes: ['a'] },
    { rule: 'broken-link', target: 'odd', count: 1, notes: ['b'] },
  ]);
  expect((await items('?note=c')).map(({ rule }) => rule).sort()).toEqual(['broken-link', 'orphan']);
  for (const path of ['', '/targets']) {
    const paged = [];
    for (let cursor = ''; cursor !== null; ) {
      const { body } = await app.http('GET', `${base}${path}?limit=1&cursor=${cursor}`);
      paged.push(...body.items);
      cursor = body.next;
    }
    expect(paged).toEqual(await items(path));
  }
});

test('a dismissed finding stays dismissed through edits and a return, until it is restored', async () => {
  const { base, items, found, write } = await garden({ a: '[[later]] [[gone]]', b: '[[later]]' });
  const [{ id }] = await items('?rule=broken-link&note=a');
  expect((await app.http('PUT', `${base}/${id}/dismissal`)).status).toBe(204);
  await write({ a: '[[gone]]' });
  await write({ a: '[[gone]] and [[Later]]' });
  expect(await found('broken-link')).toEqual(['a > gone', 'b > later']);

  const dismissed = await items('?dismissed=true');
  expect(dismissed).toMatchObject([{ note: 'a', target: 'Later', dismissed: true }]);
  await app.http('DELETE', `${base}/${dismissed[0].id}/dismissal`);
  expect(await found('broken-link')).toHaveLength(3);
});

test("a dismissed rule hides its later findings too, and only that user's", async () => {
  const [mine, theirs] = [await garden({ a: '[[gone]]' }), await garden({ a: 'x' })];
  expect((await app.http('PUT', `${mine.base}/rules/orphan/dismissal`)).status).toBe(204);
  await mine.write({ b: 'x' });
  expect(await mine.found('orphan')).toEqual([]);
  expect(await theirs.found('orphan')).toEqual(['a']);
  expect((await mine.items('/rules')).filter((rule) => rule.open || rule.dismissed)).toEqual([
    { rule: 'broken-link', open: 1, dismissed: false },
    { rule: 'orphan', open: 0, dismissed: true },
  ]);
  await app.http('DELETE', `${mine.base}/rules/orphan/dismissal`);
  expect(await mine.found('orphan')).toEqual(['a', 'b']);
});

test("an unknown rule or user, and another user's finding, are refused by name", async () => {
  const [mine, theirs] = [await garden(), await garden({ a: 'x' })];
  const [{ id }] = await theirs.items();
  expect((await app.http('PUT', `${mine.base}/${id}/dismissal`)).status).toBe(404);
  expect(await theirs.items()).toHaveLength(1);
  expect((await app.http('GET', `${mine.base}?rule=typo`)).body).toMatchObject({
    status: 400,
    detail: expect.stringContaining('broken-link'),
  });
  expect((await app.http('GET', '/v1/users/nobody/lint')).body.detail).toContain('"nobody"');
});

test('the command lists findings by target, and dismisses by id and by rule', async () => {
  const { user, items } = await garden({ a: '[[gone]]', b: '[[gone]]' });
  const lint = (...args) => nightloom(['lint', '--user', user, ...args], app.env);
  expect((await lint()).stdout).toMatch(/^broken-link +gone +2 notes: a, b$/m);
  const [{ id }] = JSON.parse((await lint('--each', '--rule', 'broken-link', '--json')).stdout).items;
  expect((await lint('--dismiss', String(id), 'orphan')).status).toBe(0);
  expect(await items()).toMatchObject([{ rule: 'broken-link', note: 'b' }]);
  expect((await lint('--restore', 'typo')).status).toBe(2);
});
