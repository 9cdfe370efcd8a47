import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { listVaults } from '../../features/vaults/store.ts';
import { sql } from '../../platform/db/database.ts';
import { vaultFileOf } from '../../platform/db/source-notes.ts';
import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { tempFolder, whenFinished } from '../support/servers.ts';
import { manyNotes, shareDatabase, vaultWith, writeFiles } from '../support/vault.ts';

// Root may read any file, so a denial has to be staged.
const disk = vi.hoisted(() => ({ denied: new Set<string>(), opened: [] as string[] }));
vi.mock('node:fs/promises', async (original) => {
  const fs = await original<any>();
  const guarded =
    (name: string) =>
    (path: string, ...rest: unknown[]) => {
      if (name === 'open') disk.opened.push(path);
      if (!disk.denied.has(String(path).replace(/\/$/, ''))) return fs[name](path, ...rest);
      return Promise.reject(Object.assign(new Error('denied'), { code: 'EACCES' }));
    };
  return { ...fs, open: guarded('open'), readdir: guarded('readdir') };
});

beforeAll(shareDatabase);
const onLinux = process.platform === 'linux';
const paths = (problems: { path: string }[]) => problems.map(({ path }) => path).sort();

describe('importing', () => {
  it('brings in notes with their dates, and the names of attachments', async () => {
    const v = await vaultWith({ 'tea/2024-03-02.md': 'a\r\nb', 'B.MD': 'b', 'img/Cup.png': 'x', 'b.md~': 'x' });
    expect(await v.sync()).toMatchObject({ first: true, notes: 2, added: 2, attachments: 1, held: null });
    const note = (await v.notes())['tea/2024-03-02.md'];
    expect(note).toMatchObject({ body: 'a\nb', created_at: new Date('2024-03-01T16:00Z') });
    const attachment = await v.db.one<any>(sql`SELECT * FROM nightloom.attachments WHERE user_id = ${v.user}`);
    expect(attachment.names).toEqual(['img/cup.png', 'cup.png']);
    expect(await vaultFileOf(v.db, attachment.source, 'B.MD')).toBe(v.at('B.MD'));
    expect(await vaultFileOf(v.db, 'api', 'B.MD')).toBeUndefined();
    rmSync(v.at('img'), { recursive: true });
    expect(await v.sync()).toMatchObject({ first: false, attachments: 0 });
  });

  it('writes nothing for a touch, or for the same text saved another way', async () => {
    const v = await vaultWith({ 'a.md': 'a\n', 'b.md': 'b\n' });
    await v.sync();
    const before = await v.notes();
    utimesSync(v.at('a.md'), new Date(), new Date());
    v.write({ 'b.md': '\ufeffb\r\n' });
    expect(await v.sync()).toMatchObject({ changed: 0 });
    expect(await v.notes()).toEqual(before);
  });

  it('reads only changed files, even if size and modification time stay the same', async () => {
    const v = await vaultWith({ 'a.md': 'one', 'b.md': 'two' });
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    whenFinished(() => clock.mockRestore());
    utimesSync(v.at('a.md'), 1e9, 1e9);
    await v.sync();
    v.write({ 'a.md': 'uno' });
    utimesSync(v.at('a.md'), 1e9, 1e9);
    disk.opened.length = 0;
    await v.sync();
    expect(new Set(disk.opened)).toEqual(new Set([v.at('a.md')]));
    expect((await v.notes())['a.md'].body).toBe('uno');
  });

  it("dates an edit by the file, unless the front matter's date moved with it", async () => {
    const v = await vaultWith({ 'a.md': '---\nupdated: 2020-01-01\n---\none' });
    await v.sync();
    const { created_at } = (await v.notes())['a.md'];
    v.write({ 'a.md': '---\nupdated: 2020-01-01\n---\ntwo' });
    utimesSync(v.at('a.md'), 1.7e9, 1.7e9);
    await v.sync();
    expect((await v.notes())['a.md']).toMatchObject({ created_at, updated_at: new Date(1.7e12) });
    v.write({ 'a.md': '---\nupdated: 2024-05-05 08:00\n---\nthree' });
    await v.sync();
    expect((await v.notes())['a.md']).toMatchObject({ created_at, updated_at: new Date('2024-05-05T00:00Z') });
  });

  it('finishes an import that died half way, and calls that the first', async () => {
    const v = await vaultWith(manyNotes(250));
    await expect(v.sync({ onProgress: () => expect.fail('killed') })).rejects.toThrow('killed');
    const stored = (await v.keys()).length;
    expect(stored).toSatisfy((count) => count > 0 && count < 250);
    expect(await v.sync()).toMatchObject({ first: true, added: 250 - stored, notes: 250 });
  });

  it('lets two importers run at once and adds each note once', async () => {
    const v = await vaultWith(manyNotes(450));
    const [one, two] = await Promise.all([v.sync(), v.sync()]);
    expect([one.added + two.added, one.notes, two.notes]).toEqual([450, 450, 450]);
    expect([...one.refused, ...two.refused]).toEqual([]);
  });

  it('says a warning once, sums up a flood, and keeps them all for status', async () => {
    const legacy = iconv.encode('知识图谱', 'gbk');
    const v = await vaultWith(Object.fromEntries(Object.keys(manyNotes(14)).map((key) => [key, legacy])));
    await v.sync();
    expect((await v.sync()).warnings).toHaveLength(14);
    expect(v.said).toHaveLength(11);
    expect(v.said[0]).toMatch(/note0\.md: .*GB18030/);
    expect(v.said[10]).toMatch(/4 more/);
    const status = (await listVaults(v.db)).find(({ user }) => user === v.user);
    expect([status?.notes, status?.problems.length]).toEqual([14, 14]);
  });

  it('stops with advice when the folder was never there', async () => {
    const v = await vaultWith({});
    await expect(v.sync({ folder: v.at('typo') })).rejects.toMatchObject({ kind: 'usage' });
  });
});

describe('files that cannot come in', () => {
  it('refuses a file over 5 MB, before or after decoding, and keeps its note', async () => {
    const v = await vaultWith({ 'a.md': 'small' });
    await v.sync();
    const grows = Buffer.from(`\ufeff${'茶'.repeat(2_000_000)}`, 'utf16le');
    v.write({ 'a.md': 'x'.repeat(MAX_NOTE_BYTES + 1), 'grows.md': grows, 'fits.md': 'x'.repeat(MAX_NOTE_BYTES) });
    expect(paths((await v.sync()).refused)).toEqual(['a.md', 'grows.md']);
    expect(await v.keys()).toEqual(['a.md', 'fits.md']);
    expect((await v.notes())['a.md'].body).toBe('small');
  });

  it('takes neither an unreadable file nor an unreadable folder for a deletion', async () => {
    const v = await vaultWith({ 'a.md': 'a', 'sub/b.md': 'b', 'sub/c.png': '', 'd.md': 'd' });
    await v.sync();
    disk.denied.add(v.at('a.md')).add(v.at('sub'));
    const report = await v.sync();
    expect(report).toMatchObject({ notes: 3, deleted: 0, attachments: 1 });
    expect(paths(report.refused)).toEqual(['a.md', 'sub']);
  });

  it.runIf(onLinux)('names links, pipes, undecodable names and names that collide', async () => {
    const v = await vaultWith({ 'caf\u00e9.md': 'composed', 'cafe\u0301.md': 'decomposed', 'the\u0301.md': 'tea' });
    symlinkSync(v.folder, v.at('loop'));
    symlinkSync(v.at('caf\u00e9.md'), v.at('link.md'));
    execFileSync('mkfifo', [v.at('pipe.md')]);
    writeFileSync(Buffer.concat([Buffer.from(v.at('x')), Buffer.from([0xff]), Buffer.from('.md')]), 'x');
    const report = await v.sync();
    expect(paths(report.refused)).toEqual(['cafe\u0301.md', 'link.md', 'pipe.md', 'x\ufffd.md']);
    expect(paths(report.warnings)).toEqual(['loop']);
    expect(await v.notes()).toMatchObject({ 'caf\u00e9.md': { body: 'composed' }, 'th\u00e9.md': { body: 'tea' } });
  });

  it("neither overwrites nor deletes another source's notes", async () => {
    const v = await vaultWith({ 'a.md': 'a' });
    await v.sync();
    await v.db.run(sql`INSERT INTO nightloom.notes (user_id, key, body) VALUES (${v.user}, 'b.md', 'by SQL')`);
    v.write({ 'b.md': 'by file' });
    expect(paths((await v.sync()).refused)).toEqual(['b.md']);
    rmSync(v.at('b.md'));
    await v.sync({ force: true });
    expect((await v.notes())['b.md'].body).toBe('by SQL');
  });
});

describe('moves', () => {
  it('keeps the id through a rename, a copy and delete, a change of case, and a move with an edit', async () => {
    const v = await vaultWith({ 'd/a.md': 'same', 'd/b.md': 'same', 'c.md': 'c', 'e.md': 'e', 'f.md': 'f' });
    await v.sync();
    const before = await v.notes();
    cpSync(v.at('d'), v.at('z'), { recursive: true });
    rmSync(v.at('d'), { recursive: true });
    renameSync(v.at('c.md'), v.at('C.md'));
    renameSync(v.at('e.md'), v.at('edited.md'));
    rmSync(v.at('f.md'));
    v.write({ 'edited.md': 'e, edited', 'unrelated.md': 'may get the inode of f' });
    expect(await v.sync()).toMatchObject({ moved: 4, changed: 1, added: 1, deleted: 1 });
    const after = await v.notes();
    const ids = (notes: typeof before, keys: string[]) => keys.map((key) => notes[key].id);
    expect(ids(after, ['z/a.md', 'z/b.md', 'C.md', 'edited.md'])).toEqual(
      ids(before, ['d/a.md', 'd/b.md', 'c.md', 'e.md']),
    );
  });

  it('adopts a vault that moved, and not a copy of one that is still there', async () => {
    const v = await vaultWith(manyNotes(3));
    await v.sync();
    const before = await v.notes();
    const folder = join(tempFolder(), 'elsewhere');
    cpSync(v.folder, folder, { recursive: true });
    expect((await v.sync({ folder })).held).toMatch(/still there/);
    rmSync(v.folder, { recursive: true });
    expect(await v.sync({ folder })).toMatchObject({ held: null, first: false, notes: 3 });
    expect(await v.notes()).toEqual(before);
  });

  it('gives a user several vaults', async () => {
    const v = await vaultWith({ 'a.md': 'a' });
    await v.sync();
    await v.sync({ folder: writeFiles(join(tempFolder(), 'work'), { 'b.md': 'b' }) });
    await v.sync();
    expect(await v.keys()).toEqual(['a.md', 'b.md']);
  });
});

describe('rules', () => {
  it("leaves out hidden files, ignored ones, Obsidian's excluded files and templates", async () => {
    const out = ['.trash/a.md', 'x/.b.md', 'drafts/c.md', 'Archive/d.md', 'e.secret.md', 'Tpl/f.md', 'tp/g.md'];
    const v = await vaultWith({
      ...Object.fromEntries([...out, 'drafts/keep.md', 'Tpl2/h.md'].map((key) => [key, key])),
      '.nightloomignore': '\ufeffdrafts/*\r\n!drafts/keep.md\r\n',
      '.obsidian/app.json': JSON.stringify({ userIgnoreFilters: ['archive/', '/\\.secret\\./', '/(/'] }),
      '.obsidian/templates.json': '{"folder": "/Tpl"}',
      '.obsidian/plugins/templater-obsidian/data.json': '{"templates_folder": "tp/"}',
    });
    expect(paths((await v.sync()).warnings)).toEqual(['.obsidian/app.json']);
    expect(await v.keys()).toEqual(['Tpl2/h.md', 'drafts/keep.md']);
    v.write({ '.nightloomignore': 'drafts' });
    expect(await v.sync()).toMatchObject({ deleted: 1, notes: 1 });
  });

  it('applies index-only patterns to unchanged files, and remembers the flag', async () => {
    const v = await vaultWith({
      'diary/a.md': 'a',
      'money/b.md': 'b',
      'c.md': '---\nindex_only: true\n---\n',
      'd.md': 'd',
    });
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    whenFinished(() => clock.mockRestore());
    const hidden = async () =>
      Object.entries(await v.notes())
        .flatMap(([key, n]) => (n.index_only ? [key] : []))
        .sort();
    await v.sync();
    v.write({ '.nightloom-index-only': 'money/' });
    await v.sync({ indexOnly: ['./diary'] });
    await v.sync({ indexOnly: [] });
    expect(await hidden()).toEqual(['c.md', 'diary/a.md', 'money/b.md']);
    await v.sync({ indexOnly: [''] });
    expect(await hidden()).toEqual(['c.md', 'money/b.md']);
    expect(v.said.join()).toMatch(/No longer index-only.*diary/);
  });

  it.each(['.nightloomignore', '.nightloom-index-only', '.obsidian/app.json'])(
    'exposes and deletes nothing while %s is unreadable',
    async (file) => {
      const v = await vaultWith({
        ...{ 'a.md': 'a', 'b.md': 'b', 'private.md': 'p', 'ignored.md': 'i', 'excluded.md': 'e' },
        '.nightloomignore': 'ignored.md',
        '.nightloom-index-only': 'private.md',
        '.obsidian/app.json': '{"userIgnoreFilters": ["excluded"]}',
      });
      await v.sync();
      disk.denied.add(v.at(file));
      v.write({ 'private.md': 'edited' });
      rmSync(v.at('b.md'));
      expect((await v.sync()).held).toContain(file);
      expect(await v.keys()).toEqual(['a.md', 'b.md', 'private.md']);
      expect((await v.notes())['private.md']).toMatchObject({ body: 'edited', index_only: true });
    },
  );
});

describe('a folder in doubt', () => {
  it('deletes nothing when it is missing or empty, until forced', async () => {
    const v = await vaultWith({ 'a.md': 'a' });
    await v.sync();
    rmSync(v.folder, { recursive: true });
    expect(await v.sync({ force: true })).toMatchObject({ notes: 1, held: expect.stringMatching(/is missing/) });
    mkdirSync(v.folder);
    expect(await v.sync()).toMatchObject({ notes: 1, held: expect.stringMatching(/looks empty.*--force/) });
    expect(await v.sync({ force: true })).toMatchObject({ notes: 0, deleted: 1, held: null });
  });

  it.each(['at another path', 'in its place', 'poured into it'])(
    'changes nothing for other notes %s',
    async (where) => {
      const v = await vaultWith({ 'README.md': 'mine', ...manyNotes(3, 'mine') });
      await v.sync();
      const before = await v.notes();
      if (where === 'in its place') rmSync(v.folder, { recursive: true });
      if (where === 'poured into it') for (const key of Object.keys(before)) rmSync(v.at(key));
      const folder = where === 'at another path' ? join(tempFolder(), 'garden') : v.folder;
      writeFiles(folder, { 'README.md': 'theirs', ...manyNotes(2, 'theirs') });
      expect((await v.sync({ folder })).held).toMatch(/another folder.*--force/);
      expect(await v.notes()).toEqual(before);
      await v.sync({ folder, force: true });
      expect(await v.keys()).toEqual(['README.md', 'theirs0.md', 'theirs1.md']);
    },
  );

  it('goes on holding a mass deletion however many notes are added', async () => {
    const v = await vaultWith({ ...manyNotes(12, 'old/n'), ...manyNotes(8) });
    await v.sync();
    rmSync(v.at('old'), { recursive: true });
    v.write(manyNotes(8, 'new'));
    expect(await v.sync()).toMatchObject({ added: 8, deleted: 0 });
    expect(await v.sync()).toMatchObject({ notes: 28, held: expect.stringMatching(/Most notes/) });
    expect(await v.sync({ force: true })).toMatchObject({ deleted: 12, held: null });
  });
});
