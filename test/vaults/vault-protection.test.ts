import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { batchesOf } from '../../features/plugins/protocol.ts';
import { listVaults } from '../../features/vaults/store.ts';
import { deleteSourceNotes, protectSuccessors, putSourceNotes } from '../../platform/db/source-notes.ts';
import { pass } from '../../plugins/pass.ts';
import { whenFinished } from '../support/servers.ts';
import { shareDatabase, vaultWith } from '../support/vault.ts';

beforeAll(shareDatabase);

const RULES = '.nightloom-index-only';
const readable = async (v) =>
  Object.entries<any>(await v.notes())
    .flatMap(([key, note]) => (note.index_only ? [] : key))
    .sort();
const statusOf = async (v) => (await listVaults(v.db)).find(({ user }) => user === v.user);

describe('a private note', () => {
  async function diary(rules = 'diary/') {
    const v = await vaultWith({
      'diary/a.md': 'Secret A.',
      'diary/b.md': 'Secret B.',
      'open.md': 'Open.',
      [RULES]: rules,
    });
    await v.sync();
    return v;
  }

  it('stays private when its folder is renamed, and so is what is written there later', async () => {
    const v = await diary();
    renameSync(v.at('diary'), v.at('diary 2026'));
    expect((await v.sync()).warnings.map(({ path }) => path).sort()).toEqual(['diary 2026/a.md', 'diary 2026/b.md']);
    v.write({ 'diary 2026/a.md': 'Secret A, edited.', 'diary 2026/may/c.md': 'Secret C.', 'new.md': 'New.' });
    await v.sync();
    expect(await readable(v)).toEqual(['new.md', 'open.md']);
    expect((await statusOf(v)).unmatched_patterns).toEqual(['diary/']);
  });

  it('stays private through a copy, a second move, and a deletion with a return elsewhere', async () => {
    const v = await diary();
    cpSync(v.at('diary/a.md'), v.at('copy.md'));
    rmSync(v.at('diary/b.md'));
    await v.sync();
    renameSync(v.at('copy.md'), v.at('moved.md'));
    v.write({ 'back.md': 'Secret B.' });
    await v.sync();
    rmSync(v.at('moved.md'));
    await v.sync();
    v.write({ 'moved.md': 'Secret A, edited while away.' });
    expect(await v.sync()).toMatchObject({ notes: 4 });
    expect(await readable(v)).toEqual(['open.md']);
  });

  it('stays private when a plugin renames it', async () => {
    const v = await vaultWith({});
    await v.sync();
    const source = { user: v.user, source: 'plugin:git' };
    await putSourceNotes(v.db, source, [{ key: 'diary/a.md', body: 'Secret.', indexOnly: true }]);
    await putSourceNotes(v.db, source, [
      { key: 'journal/a.md', body: 'Secret.' },
      { key: 'open.md', body: 'Open.' },
    ]);
    await deleteSourceNotes(v.db, source, ['diary/a.md']);
    await putSourceNotes(v.db, source, [{ key: 'journal/a.md', body: 'Secret, edited.' }]);
    expect(await readable(v)).toEqual(['open.md']);
  });

  it('stays private when it is moved and edited at once, into a new file', async () => {
    const [loan, visit] = ['I told nobody about the loan from my uncle.', '今天去医院复查，结果不太好。'];
    const files = { 'diary/loan.md': loan, 'diary/visit.md': visit, 'diary/may.md': 'Old.', 'diary/june.md': 'Away.' };
    const v = await vaultWith({ ...files, 'a.md': 'A.', 'b.md': 'B.', 'c.md': 'C.', 'd.md': 'D.', [RULES]: 'diary/' });
    await v.sync();
    v.write({
      'money.md': `# Money\n${loan.replace('uncle', 'aunt')} It is due in May.`,
      'a.md': `A. ${visit}下周再去。`,
      'journal/may.md': 'Written anew.',
      'tea.md': 'I told everybody that oolong is rolled.',
    });
    rmSync(v.at('diary'), { recursive: true });
    expect(await v.sync()).toMatchObject({ deleted: 4 });
    v.write({ 'later/june.md': 'Back, and edited.' });
    await v.sync();
    expect(await readable(v)).toEqual(['b.md', 'c.md', 'd.md', 'tea.md']);
  });

  it('stays private when a plugin renames and edits it, from the batch that brings the new key', async () => {
    const v = await vaultWith({});
    await v.sync();
    const source = { user: v.user, source: 'plugin:git' };
    await putSourceNotes(v.db, source, [{ key: 'diary/a.md', body: 'I owe my uncle money.', indexOnly: true }]);
    const notes = [
      { key: 'debts.md', body: 'I owe my uncle more money.' },
      { key: 'open.md', body: 'Open.' },
    ];
    const entries = notes.map((note) => ({ ...note, bytes: 1 }));
    const puts = async () => notes.map((note) => ({ op: 'put' as const, ...note }));
    const output = [];
    for await (const line of pass({ cursor: null, keys: ['diary/a.md'] } as any, '2', entries, puts)) {
      output.push(Buffer.from(`${JSON.stringify(line)}\n`));
    }
    const { value: first } = await batchesOf(output).next();
    await putSourceNotes(v.db, source, first.puts);
    await protectSuccessors(v.db, source, first.puts, first.leaving);
    expect(await readable(v)).toEqual(['open.md']);
  });

  it('is lifted by a pattern that names its new place, and by no broader change', async () => {
    const v = await diary();
    renameSync(v.at('diary/a.md'), v.at('a.md'));
    renameSync(v.at('diary'), v.at('journal'));
    for (const rules of ['diary/', '!*.md', '*', '']) {
      v.write({ [RULES]: rules });
      await v.sync();
    }
    expect(await readable(v)).toEqual(['open.md']);
    v.write({ [RULES]: '!/a.md\njournal/' });
    expect((await v.sync()).warnings).toEqual([]);
    expect(await readable(v)).toEqual(['a.md', 'open.md']);
    rmSync(v.at(RULES));
    await v.sync();
    expect(await readable(v)).toEqual(['a.md', 'journal/b.md', 'open.md']);
  });
});

describe('a pattern', () => {
  const FILES = { 'my [old] money/a.md': 'a', 'open.md': 'open' };
  const spellings = {
    plain: () => 'my [old] money',
    absolute: (v) => `${v.folder}/my [old] money/`,
    'through a link': (v) => {
      symlinkSync(v.folder, `${v.folder}-link`);
      return `${v.folder}-link/my*/*.md`;
    },
    'from the home folder': (v) => {
      vi.stubEnv('HOME', dirname(v.folder));
      whenFinished(() => vi.unstubAllEnvs());
      return '~/garden/my*';
    },
    'quoted and indented': () => '  "My [old] Money/" ',
    'with a backslash': () => 'my*\\a.md',
  };

  it.each(Object.keys(spellings))('is understood when it is %s, in the file and as a flag', async (name) => {
    for (const inFile of [true, false]) {
      const v = await vaultWith(FILES);
      const pattern = spellings[name](v);
      if (inFile) v.write({ [RULES]: `# A comment\n\n${pattern}\n` });
      await v.sync(inFile ? {} : { indexOnly: [pattern] });
      expect([await readable(v), (await statusOf(v)).unmatched_patterns]).toEqual([['open.md'], []]);
    }
  });

  it('may be given from the working directory, begin with #, or name an empty folder', async () => {
    const v = await vaultWith({ 'money/a.md': 'a', '#inbox/b.md': 'b', 'open.md': 'open' });
    mkdirSync(v.at('later'));
    const cwd = vi.spyOn(process, 'cwd').mockReturnValue(dirname(v.folder));
    whenFinished(() => cwd.mockRestore());
    await v.sync({ indexOnly: ['garden/money/', '#inbox', 'later/'] });
    expect(await readable(v)).toEqual(['open.md']);
  });

  it('is refused by name if it is given and matches nothing, before anything is read or replaced', async () => {
    const v = await vaultWith({ 'money/a.md': 'a' });
    const refusal = { kind: 'usage', message: expect.stringContaining('"monye/" or "/elsewhere/money/"') };
    await expect(v.sync({ indexOnly: ['money/', 'monye/', '/elsewhere/money/'] })).rejects.toMatchObject(refusal);
    expect(await statusOf(v)).toBeUndefined();
    await v.sync({ indexOnly: ['money/'] });
    await expect(v.sync({ indexOnly: ['monye/'] })).rejects.toThrow('monye/');
    await v.sync();
    expect(await readable(v)).toEqual([]);
  });

  it('is only reported if it was stored before, even when it is given again', async () => {
    const v = await vaultWith({ 'money/a.md': 'a' });
    await v.sync({ indexOnly: ['money/'] });
    renameSync(v.at('money'), v.at('cash'));
    expect(await v.sync({ indexOnly: ['money/'] })).toMatchObject({ moved: 1 });
    expect([await readable(v), (await statusOf(v)).unmatched_patterns]).toEqual([[], ['money/']]);
  });
});
