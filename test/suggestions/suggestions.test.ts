import { chmodSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { settle } from '../../activities/settling.ts';
import { linkSuggestions } from '../../features/suggestions/job.ts';
import { setEditable } from '../../features/vaults/store.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { preferIndexes, raw, sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder } from '../support/servers.ts';
import { extract, writeFiles } from '../support/vault.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startNightloom({ jobs: [linkSuggestions], scheduler: false });
});

function newUser() {
  const user = `user${++users}`;
  const http = (method, path, body?) => app.http(method, `/v1/users/${user}/${path}`, body);
  async function list(query = '') {
    expect(await app.run('link-suggestions', { user })).toMatchObject({ failed: 0 });
    return (await http('GET', `suggestions?${query}`)).body.items;
  }
  const pairs = async (query?) => (await list(query)).map(({ note, target }) => `${note} > ${target}`);
  return { user, http, list, pairs, write: (notes) => app.write(user, notes) };
}

async function newVault(files, editable = true) {
  const owner = newUser();
  const place = { user: owner.user, folder: writeFiles(join(tempFolder(), 'garden'), files) };
  const sync = () => syncVault({ ...place, db: app.db, extract, defaultZone: 'UTC', settleMs: 1, say() {} });
  await sync();
  if (editable) await setEditable(app.db, place, true);
  const at = (path) => join(place.folder, path);
  const accept = ({ id }) => owner.http('POST', `suggestions/${id}/accept`);
  return { ...owner, ...place, sync, at, accept, read: (path) => readFileSync(at(path), 'utf8') };
}

test('a name without its link is suggested with its sentence, also in older notes, until it is linked', async () => {
  const { write, list, pairs, http } = newUser();
  await write({ 'day.md': 'It rained. Lunch with Priya Nair, then tea! Home.', 'Tea.md': '' });
  expect(await pairs()).toEqual(['day.md > Tea.md']);
  await write({ 'People/Priya Nair.md': 'A colleague.' });
  expect(await list('note=day.md')).toMatchObject([
    { target: 'People/Priya Nair.md', kind: 'mention', text: 'Priya Nair', quote: 'Lunch with Priya Nair, then tea!' },
    { target: 'Tea.md' },
  ]);
  const { next } = (await http('GET', 'suggestions?limit=1')).body;
  expect(await pairs(`cursor=${next}`)).toEqual(['day.md > Tea.md']);

  await http('PUT', 'notes/x1', { body: '', title: 'Lunch' });
  await write({ 'day.md': 'Lunch with Priya Nair, then [[tea]] and more tea.' });
  expect(await pairs()).toEqual(['day.md > People/Priya Nair.md', 'day.md > x1']);
  await http('PUT', 'notes/x1', { body: '', title: 'Supper' });
  await http('PUT', 'notes/People%2FPriya%20Nair.md', { body: 'A colleague.', index_only: true });
  expect(await pairs()).toEqual([]);
});

test('notes on one subject are suggested both ways, until either links to the other', async () => {
  const { write, list, pairs } = newUser();
  await write({
    'a1.md': 'Slept well. The sourdough starter needs rye flour and a warm oven.',
    'c1.md': 'Mended a warm coat.',
  });
  await list();
  await write({ 'b1.md': 'More flour made the starter lively, and the sourdough rose in the oven.' });
  expect(await list('note=a1.md')).toMatchObject([
    { target: 'b1.md', kind: 'related', quote: 'The sourdough starter needs rye flour and a warm oven.' },
  ]);
  expect((await pairs()).sort()).toEqual(['a1.md > b1.md', 'b1.md > a1.md']);
  await write({ 'b1.md': 'More flour made the starter lively, and the sourdough rose in the oven. [[a1]]' });
  expect(await pairs()).toEqual([]);
});

test('a dismissal outlasts edits, moves and a return of either note, and can be taken back', async () => {
  const { user, write, list, pairs, http } = newUser();
  await write({ 'day.md': 'Oolong.', 'Oolong.md': '' });
  const [{ id }] = await list();
  expect((await newUser().http('POST', `suggestions/${id}/dismiss`)).status).toBe(404);
  expect((await http('POST', `suggestions/${id}/dismiss`)).status).toBe(204);
  await app.db.run(sql`UPDATE nightloom.notes SET key = 'monday.md' WHERE user_id = ${user} AND key = 'day.md'`);
  await write({ 'monday.md': 'More oolong.' });
  expect(await pairs()).toEqual([]);
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user}`);
  await write({ 'days/monday.md': 'More oolong.', 'tea/Oolong.md': '' });
  expect(await pairs()).toEqual([]);
  await http('POST', `suggestions/${(await list('dismissed=true'))[0].id}/restore`);
  expect(await pairs()).toEqual(['days/monday.md > tea/Oolong.md']);
});

test('one edit reads no more rows in a vault of ten times the size', async () => {
  async function rowsReadAmong(size: number) {
    const { user, write, list } = newUser();
    const notes = Array.from({ length: size }, (_, n) => [`Topic${n}.md`, `On Topic${n + 1}, and common words.`]);
    await write(Object.fromEntries(notes));
    await list();
    await app.http('PUT', '/v1/jobs/link-suggestions/pause');
    await write({ 'Topic1.md': 'On Topic5 and Topic6, and common words.', 'Topic New.md': '[[Topik7]]' });
    await settle(app.services, { user });
    // Else the plans would depend on whether autovacuum has come by.
    await app.db.run(sql`ANALYZE`);
    const rows = await app.db.transaction(async (tx) => {
      const readSoFar = sql`SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::int AS rows FROM pg_stat_xact_user_tables`;
      const before = await tx.one(readSoFar);
      const context: any = { db: tx, services: { db: { snapshot: (work) => work(tx) } }, commit: (work) => work(tx) };
      await preferIndexes(tx);
      for (const step of linkSuggestions.steps) {
        const due = await tx.rows(sql`SELECT item FROM (${await step.due(context)}) due WHERE user_id = ${user}`);
        for (const { item } of due) await step.run({ user, id: item } as any, context);
      }
      return (await tx.one(readSoFar)).rows - before.rows;
    });
    await app.http('DELETE', '/v1/jobs/link-suggestions/pause');
    expect(await list('note=Topic1.md')).toHaveLength(2);
    return rows;
  }
  const [small, large] = [await rowsReadAmong(60), await rowsReadAmong(600)];
  expect(small).toBeGreaterThan(0);
  expect(large).toBeLessThan(1.2 * small);
});

test('a broken link suggests the note that it meant, one that comes later or was renamed too', async () => {
  const vault = await newVault({
    'day.md': 'Met [[Priya Niar|her]] about [[Old plan]], [[Nobody]].',
    'Old plan.md': 'Dig.',
  });
  expect(await vault.list()).toEqual([]);
  writeFileSync(vault.at('Priya Nair.md'), 'A colleague.');
  renameSync(vault.at('Old plan.md'), vault.at('Roadmap.md'));
  await vault.sync();
  const mendings = await vault.list();
  expect(mendings.map(({ mends }) => mends)).toEqual(['Old plan', 'Priya Niar']);
  for (const mending of mendings) await vault.accept(mending);
  expect(vault.read('day.md')).toBe('Met [[Priya Nair|her]] about [[Roadmap]], [[Nobody]].');
});

test('accepting needs the permission, changes only those bytes, and is undone in any order', async () => {
  const before = '\ufeffOolong and Sencha.\r\nEnd\n';
  const vault = await newVault({ 'day.md': before, 'a/Oolong.md': '', 'Sencha.md': '' }, false);
  chmodSync(vault.at('day.md'), 0o640);
  const suggestions = await vault.list();
  expect(suggestions[0].editable).toBe(false);
  expect(await vault.accept(suggestions[0])).toMatchObject({ status: 403 });
  expect(vault.read('day.md')).toBe(before);

  await setEditable(app.db, vault, true);
  const edits = [];
  for (const suggestion of suggestions) edits.push((await vault.accept(suggestion)).body);
  expect(vault.read('day.md')).toBe('\ufeff[[Oolong]] and [[Sencha]].\r\nEnd\n');
  expect(statSync(vault.at('day.md')).mode & 0o777).toBe(0o640);
  expect(await vault.sync()).toMatchObject({ changed: 0, added: 0, deleted: 0 });
  expect(await vault.list()).toEqual([]);

  for (const { id } of edits) expect((await vault.http('POST', `edits/${id}/undo`)).status).toBe(204);
  expect(vault.read('day.md')).toBe(before);
  expect((await vault.http('GET', 'edits')).body.items).toEqual([]);
  expect(readdirSync(vault.folder).sort()).toEqual(['Sencha.md', 'a', 'day.md']);
});

test('a file that has changed, or whose folder has become a link, is left alone', async () => {
  const vault = await newVault({ 'a.md': 'Oolong.', 'sub/b.md': 'Oolong!', 'Oolong.md': '' });
  const suggestions = await vault.list();
  const outside = join(tempFolder(), 'sub');
  writeFileSync(vault.at('a.md'), 'Oolong, I said.');
  renameSync(vault.at('sub'), outside);
  symlinkSync(outside, vault.at('sub'));
  expect(suggestions).toHaveLength(2);
  for (const suggestion of suggestions) expect((await vault.accept(suggestion)).status).toBe(409);
  expect([vault.read('a.md'), vault.read('sub/b.md')]).toEqual(['Oolong, I said.', 'Oolong!']);
  expect((await vault.http('GET', 'notes/a.md')).body.body).toBe('Oolong.');
});

test('an edit that reached the file and not the database is not doubled, and can be undone', async () => {
  const vault = await newVault({ 'a.md': 'Oolong.', 'b.md': 'Oolong!', 'Oolong.md': '' });
  const [retried, left] = (await vault.list()).sort((a, b) => a.note.localeCompare(b.note));
  await app.db.run(
    raw(`CREATE FUNCTION public.die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'Killed.'; END $$;
      CREATE CONSTRAINT TRIGGER die AFTER UPDATE OF body ON nightloom.notes INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION public.die()`),
  );
  for (const suggestion of [retried, left]) expect((await vault.accept(suggestion)).status).toBe(500);
  await app.db.run(raw('DROP FUNCTION public.die CASCADE'));

  expect((await vault.accept(retried)).status).toBe(200);
  await vault.sync();
  expect([vault.read('a.md'), vault.read('b.md')]).toEqual(['[[Oolong]].', '[[Oolong]]!']);
  for (const { id } of (await vault.http('GET', 'edits')).body.items) await vault.http('POST', `edits/${id}/undo`);
  expect([vault.read('a.md'), vault.read('b.md')]).toEqual(['Oolong.', 'Oolong!']);
});

test("a note's automatic tags are written into its front matter, and become its own", async () => {
  const { user, write, http } = newUser();
  await write({ day: 'Text' });
  expect((await http('POST', 'notes/day/tags/accept')).status).toBe(409);
  await app.db.run(sql`
    WITH tag AS (INSERT INTO nightloom.tags (user_id, key, name) VALUES (${user}, 'tea', 'tea') RETURNING id)
    INSERT INTO nightloom.note_tags SELECT n.id, tag.id, 'auto' FROM nightloom.notes n, tag WHERE user_id = ${user}`);
  const { id } = (await http('POST', 'notes/day/tags/accept')).body;
  expect((await http('GET', 'notes/day')).body).toMatchObject({
    body: '---\ntags:\n  - tea\n---\nText',
    tags: [{ name: 'tea', source: 'user' }],
  });
  await http('POST', `edits/${id}/undo`);
  expect((await http('GET', 'notes/day')).body.body).toBe('Text');
});
