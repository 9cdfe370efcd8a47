import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { beforeAll, expect, it, vi } from 'vitest';
import { reasonOf } from '../../features/vaults/files/files.ts';
import { whenFinished } from '../support/servers.ts';
import { manyNotes, shareDatabase, vaultWith } from '../support/vault.ts';

beforeAll(shareDatabase);

it.each([
  [14, 'left empty'],
  [3, 'left empty'],
  [14, 'gone'],
])('holds the loss of a subfolder of %i notes that is %s, until it is back', async (count, how) => {
  const v = await vaultWith({ ...manyNotes(17), ...manyNotes(count, 'work/disk/d') });
  await v.sync();
  const before = await v.notes();
  renameSync(v.at('work/disk'), `${v.folder}-away`);
  if (how === 'left empty') mkdirSync(v.at('work/disk'));
  expect(await v.sync()).toMatchObject({ deleted: 0, held: expect.stringMatching(`work/.*\\(${count}\\).*--force`) });
  rmSync(v.at('work/disk'), { recursive: true, force: true });
  renameSync(`${v.folder}-away`, v.at('work/disk'));
  expect(await v.sync()).toMatchObject({ held: null, added: 0 });
  expect(await v.notes()).toEqual(before);
});

it('goes on holding a subfolder that is written into, deletes elsewhere meanwhile, and yields to force', async () => {
  const v = await vaultWith({ ...manyNotes(17), ...manyNotes(4, 'disk/d') });
  await v.sync();
  rmSync(v.at('disk'), { recursive: true });
  mkdirSync(v.at('disk'));
  await v.sync();
  v.write({ 'disk/new.md': 'new' });
  rmSync(v.at('note0.md'));
  expect(await v.sync()).toMatchObject({ added: 1, deleted: 1 });
  expect(await v.sync()).toMatchObject({ deleted: 0, held: expect.stringContaining('disk/ (4)') });
  expect(await v.sync({ force: true })).toMatchObject({ deleted: 4, held: null });
});

it('deletes a small folder, and what a rule names, without asking', async () => {
  const v = await vaultWith({ ...manyNotes(20), ...manyNotes(4, 'old/o'), ...manyNotes(12, 'drafts/d') });
  await v.sync();
  rmSync(v.at('old'), { recursive: true });
  v.write({ '.nightloomignore': 'drafts/' });
  expect(await v.sync()).toMatchObject({ deleted: 16, held: null });
});

it.each(['*', '*.md', '/**'])('changes nothing while a stray %s leaves out every note', async (rule) => {
  const v = await vaultWith({ 'a.md': 'a', 'sub/b.md': 'b' });
  await v.sync();
  const before = await v.notes();
  v.write({ '.nightloomignore': rule });
  expect((await v.sync()).held).toContain('.nightloomignore');
  rmSync(v.at('.nightloomignore'));
  expect((await v.sync()).held).toBeNull();
  expect(await v.notes()).toEqual(before);
});

it('keeps most notes from models, and deletes none, while a rule that leaves them out waits', async () => {
  const v = await vaultWith({ 'a.md': 'a', ...manyNotes(3) });
  const hidden = async () => Object.values(await v.notes()).filter((note) => note.index_only).length;
  await v.sync();
  v.write({ '.nightloomignore': 'note*' });
  expect([(await v.sync()).held, await hidden()]).toEqual([expect.stringContaining('most notes'), 3]);
  rmSync(v.at('.nightloomignore'));
  expect([(await v.sync()).notes, await hidden()]).toEqual([4, 0]);
});

it("names macOS's privacy rules where they are what denies a folder", () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  whenFinished(() => platform.mockRestore());
  const reason = (code) => reasonOf(Object.assign(new Error('denied'), { code }));
  expect(reason('EPERM')).toMatch(/~\/Documents.*launchd.*Full Disk Access/);
  expect(reason('EACCES')).toBe('permission denied');
});
