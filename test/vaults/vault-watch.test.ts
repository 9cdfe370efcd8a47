import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { beforeAll, expect, it, vi } from 'vitest';
import { type Database, sql } from '../../platform/db/database.ts';
import { until, whenFinished } from '../support/servers.ts';
import { manyNotes, shareDatabase, vaultWith } from '../support/vault.ts';

const spy = vi.hoisted(() => ({ listed: [] as string[], watchers: [] as any[] }));
vi.mock('../../features/vaults/files/listing.ts', async (original) => {
  const listing = await original<any>();
  const listFolder = async (folder: string, rules: unknown) => {
    const result = await listing.listFolder(folder, rules);
    spy.listed.push(folder);
    return result;
  };
  return { ...listing, listFolder };
});
vi.mock('chokidar', async (original) => {
  const { watch } = await original<any>();
  return { watch: (...args: unknown[]) => spy.watchers[spy.watchers.push(watch(...args)) - 1] };
});

beforeAll(shareDatabase);
const walksOf = (folder: string) => spy.listed.filter((listed) => listed === folder).length;

it('takes a save by rename and a new note without walking the folder', async () => {
  const v = await vaultWith(manyNotes(3));
  const watch = await v.watch();
  v.write({ 'note0.md.new': 'saved', 'fresh.md': 'fresh' });
  renameSync(v.at('note0.md.new'), v.at('note0.md'));
  await until('both are in', () => watch.total('changed') === 1 && watch.total('added') === 1);
  expect((await v.notes())['note0.md'].body).toBe('saved');
  expect(walksOf(v.folder)).toBe(1);
});

it('makes one update of a slow save, whether it deletes or empties the file first', async () => {
  const v = await vaultWith(manyNotes(3));
  const watch = await v.watch({ settleMs: 1000 });
  const { id } = (await v.notes())['note0.md'];
  rmSync(v.at('note0.md'));
  v.write({ 'note1.md': '' });
  await until('the half-done saves were seen', () => walksOf(v.folder) > 1);
  v.write({ 'note0.md': 'zero', 'note1.md': 'one' });
  await until('the saves are in', () => watch.total('changed') >= 2);
  expect(await v.notes()).toMatchObject({ 'note0.md': { id, body: 'zero' }, 'note1.md': { body: 'one' } });
  expect([watch.total('changed'), watch.total('added'), watch.total('deleted')]).toEqual([2, 0, 0]);
});

it('follows a renamed folder, and hears edits inside it afterwards', async () => {
  const v = await vaultWith(manyNotes(3, 'old/n'));
  const watch = await v.watch();
  const { id } = (await v.notes())['old/n0.md'];
  renameSync(v.at('old'), v.at('new'));
  await until('the notes moved', () => watch.total('moved') === 3);
  v.write({ 'new/n0.md': 'edited' });
  await until('the edit is in', () => watch.total('changed') === 1);
  expect((await v.notes())['new/n0.md']).toMatchObject({ id, body: 'edited' });
});

it('deletes the last notes of a tiny vault', async () => {
  const v = await vaultWith(manyNotes(2));
  const watch = await v.watch();
  for (const key of await v.keys()) rmSync(v.at(key));
  await until('both are deleted', () => watch.total('deleted') === 2);
  expect(await v.keys()).toEqual([]);
});

it('sits out an unplugged disk, even if it was started with force', async () => {
  const v = await vaultWith(manyNotes(2));
  const watch = await v.watch({ force: true });
  renameSync(v.folder, `${v.folder}-away`);
  mkdirSync(v.folder);
  await until('it was held twice', () => watch.reports.filter(({ held }) => held).length > 1);
  expect(v.said).toEqual([expect.stringMatching(/looks empty/)]);
  rmSync(v.folder, { recursive: true });
  renameSync(`${v.folder}-away`, v.folder);
  await until('the hold is lifted', () => watch.reports.at(-1)?.held === null);
  v.write({ 'later.md': 'later' });
  await until('it watches again', () => watch.total('added') === 1);
  expect(watch.total('deleted')).toBe(0);
});

it('watches a folder once it is no longer ignored', async () => {
  const v = await vaultWith({ 'a.md': 'a', 'sub/b.md': 'b', '.nightloomignore': 'sub' });
  const watch = await v.watch();
  rmSync(v.at('.nightloomignore'));
  await until('its note is in', () => watch.total('added') === 1);
  v.write({ 'sub/b.md': 'edited' });
  await until('its edit is in', () => watch.total('changed') === 1);
  expect((await v.notes())['sub/b.md'].body).toBe('edited');
});

it('reports a database outage once, and catches up unprompted', async () => {
  const v = await vaultWith({ 'a.md': 'a' });
  let failuresLeft = 0;
  const transaction: Database['transaction'] = (work) =>
    failuresLeft-- > 0 ? Promise.reject(new Error('Connection terminated')) : v.db.transaction(work);
  const watch = await v.watch({ db: { ...v.db, transaction } });
  failuresLeft = 2;
  v.write({ 'a.md': 'edited' });
  await until('the edit is in', () => watch.total('changed') === 1);
  expect(watch.errors).toHaveLength(1);
});

it('explains a limit on watches, and finds what it missed', async () => {
  const v = await vaultWith({ 'a.md': 'a' });
  const watch = await v.watch();
  spy.watchers.at(-1).emit('error', Object.assign(new Error('limit'), { code: 'ENOSPC' }));
  await spy.watchers.at(-1).close();
  v.write({ 'a.md': 'edited' });
  await until('the edit is in', () => watch.total('changed') === 1);
  expect(String(watch.errors)).toMatch(/max_user_watches/);
});

it.each(['on request', 'on a timer', 'on waking'])('rescans %s for what no event told', async (when) => {
  const v = await vaultWith({ 'a.md': 'a' });
  const watch = await v.watch(when === 'on a timer' ? { rescanEveryMs: 50 } : {});
  await v.db.run(sql`UPDATE nightloom.notes SET body = 'drifted' WHERE user_id = ${v.user}`);
  if (when === 'on request') watch.rescan();
  if (when === 'on waking') {
    const { now } = Date;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 600_000);
    whenFinished(() => clock.mockRestore());
  }
  await until('the note is mended', () => watch.total('changed') === 1);
  expect((await v.notes())['a.md'].body).toBe('a');
});
