import { beforeAll, describe, expect, it } from 'vitest';
import { Parser } from '../../activities/parser.ts';
import { lintUser } from '../../features/lint/store.ts';
import { conventionsOf, readLogseqConfig } from '../../features/vaults/files/apps.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { shareDatabase, vaultWith } from '../support/vault.ts';

beforeAll(shareDatabase);

async function vault(files) {
  const v = await vaultWith(files);
  const { db, user } = v;
  const lines = async (query) => (await db.rows(query)).map((row) => Object.values(row).join(' > ')).sort();
  async function read() {
    const report = await v.sync();
    await drainOutbox(db);
    const parser = new Parser({ db, settings: { timezone: 'Asia/Shanghai' } } as any);
    while (await parser.catchUp({ user }));
    await lintUser(db, user);
    return report;
  }
  return {
    ...v,
    read,
    lines,
    first: await read(),
    links: () =>
      lines(sql`
        SELECT l.target, n.key FROM nightloom.resolved_links l LEFT JOIN nightloom.notes n ON n.id = l.target_id
        WHERE l.user_id = ${user}`),
    findings: () => lines(sql`SELECT rule, target FROM nightloom.lint_findings WHERE user_id = ${user}`),
    tags: () => lines(sql`SELECT name FROM nightloom.tags WHERE user_id = ${user}`),
    made: () =>
      lines(sql`
        SELECT key, to_char(created_at AT TIME ZONE 'Asia/Shanghai', 'YYYY-MM-DD HH24:MI') FROM nightloom.notes
        WHERE user_id = ${user}`),
  };
}

const tagsOf = (body: string, dialect?) => parseNote({ key: 'a.md', body, conventions: { dialect } }).tags;
const OBSIDIAN = { '.obsidian/app.json': '{}' };

describe('Obsidian', () => {
  const indexes = { 'Index.md': 'Root.', 'tea/Index.md': 'Tea.', 'tea/a.md': '[[Index]] [[./Index]] [x](Index.md)' };

  it('opens the note at the root before the one beside, which plain Markdown prefers', async () => {
    const v = await vault(indexes);
    expect(await v.links()).toEqual(['./Index > tea/Index.md', 'Index > Index.md', 'Index.md > tea/Index.md']);
    v.write(OBSIDIAN);
    await v.read();
    expect(await v.links()).toEqual(['./Index > tea/Index.md', 'Index > Index.md']);
  });

  it('does not open a bare alias, which stays a link and is a finding', async () => {
    const v = await vault({ 'Oolong.md': '---\naliases: [Wulong]\n---\nTea.', 'a.md': '[[Wulong]] [[Oolong|Wulong]]' });
    expect(await v.links()).toEqual(['Oolong > Oolong.md', 'Wulong > Oolong.md']);
    expect(await v.findings()).toEqual(['alias-link > Wulong']);
  });

  it.each(['🇵🇹', 'trip/🇯🇵', '👍🏽', '👩‍🌾', '1️⃣', '❤️', '🏴󠁧󠁢󠁷󠁬󠁳󠁿'])('keeps the tag #%s whole', (tag) => {
    expect(tagsOf(`Off we go #${tag}, soon.`)).toEqual([tag]);
  });

  it.each([
    ['DD-MM-YYYY', 'log/03-04-2024.md'],
    ['MM.DD.YY', 'archive/04.03.24.md'],
    ['YYYY/MMMM/Do dddd', 'log/2024/April/3rd Wednesday.md'],
    ['YYYY/MM/[Day] D.M.YYYY', 'Day 3.4.2024.md'],
    ['GGGG-[W]WW-E', '2024-W14-3.md'],
  ])('dates a daily note by the format %s', (format, key) => {
    expect(conventionsOf({ obsidian: { dailyNotes: [{ format }] }, logseq: undefined }, key)?.day).toBe('2024-04-03');
  });

  it.each([
    ['YYYY/MM/DD', 'log/14.md'],
    ['MM-DD', '04-03.md'],
    ['YYYY-[Day]MM', '2024-Day04.md'],
    ['DD-MM-YYYY', '31-04-2024.md'],
  ])('makes up no day by the format %s for %s', (format, key) => {
    expect(conventionsOf({ obsidian: { dailyNotes: [{ format }] }, logseq: undefined }, key)?.day).toBeUndefined();
  });

  it('dates a stored note again once the format is known, and keeps the days of its edits', async () => {
    const v = await vault({ '03-04-2024.md': 'Sowed peas.' });
    expect(v.first.warnings).toMatchObject([{ message: expect.stringMatching(/day or the month/) }]);
    const { id } = (await v.notes())['03-04-2024.md'];
    await v.db.run(sql`
      INSERT INTO nightloom.note_days (note_id, day, user_id, first, created_at, text)
      VALUES (${id}, '2024-06-01', ${v.user}, false, now(), 'Picked them.')`);
    await v.db.run(sql`UPDATE nightloom.vaults SET imported_at = '2024-01-01' WHERE user_id = ${v.user}`);
    v.write({ '.obsidian/daily-notes.json': '{"format":"DD-MM-YYYY"}' });
    expect(await v.read()).toMatchObject({ added: 0, deleted: 0, warnings: [] });
    expect(await v.made()).toEqual(['03-04-2024.md > 2024-04-03 00:00']);
    expect(
      await v.lines(sql`SELECT day::text, text FROM nightloom.note_days WHERE note_id = ${id} AND day < '2024-07-01'`),
    ).toEqual(['2024-04-03 > Sowed peas.', '2024-06-01 > Picked them.']);
  });

  it('warns of daily-note settings that cannot be read, and imports all the same', async () => {
    const { first } = await vault({ 'a.md': 'A.', '.obsidian/daily-notes.json': '{' });
    expect(first).toMatchObject({ added: 1, held: null, warnings: [{ path: '.obsidian/daily-notes.json' }] });
  });
});

it('dates again what an earlier release stored, and moves nothing for a new zone', async () => {
  const v = await vault({ 'log/2024/04/03.md': 'Sowed peas.', '2024-04-04.md': 'Rain.' });
  const dated = await v.notes();
  await v.db.run(sql`
    UPDATE nightloom.notes SET created_at = '2025-01-01', updated_at = '2025-01-01' WHERE id = ${dated['log/2024/04/03.md'].id}`);
  await v.db.run(
    sql`UPDATE nightloom.vault_files SET stamp = 'earlier' WHERE note_id = ANY (${Object.values(dated).map(({ id }) => id)})`,
  );
  await v.sync({ defaultZone: 'UTC' });
  const [after, day] = [await v.notes(), new Date('2024-04-03Z')];
  expect(after['log/2024/04/03.md']).toMatchObject({
    id: dated['log/2024/04/03.md'].id,
    created_at: day,
    updated_at: day,
  });
  expect(after['2024-04-04.md']).toEqual(dated['2024-04-04.md']);
});

describe('Logseq', () => {
  const CONFIG = '{:file/name-format :triple-lowbar\n ;; :journal/page-title-format "yyyy"\n}';

  it('links by namespaces, titles, aliases and journal names, and tags by properties', async () => {
    const v = await vault({
      'logseq/config.edn': CONFIG,
      'logseq/bak/pages/x/2024-04-03T08_00_00.000Z.Desktop.md': '- Old',
      'journals/2024_04_03.md': '- [[tea/green]] [[Why?]] [a cup]([[Brewing]]) [that](((64f0))) #[[to read]]',
      'pages/tea___green.md':
        'tags:: [[loose leaf]], hot drinks, #japan\nalias:: [[Sencha]]\n\n- See [[Apr 3rd, 2024]]',
      'pages/Why%3F.md': '- title:: Why?\n- [[Sencha]]\n  tags:: asked',
      'pages/b.md': 'title:: Brewing\n\n- Steep.',
    });
    expect(await v.links()).toEqual([
      'Apr 3rd, 2024 > journals/2024_04_03.md',
      'Brewing > pages/b.md',
      'Sencha > pages/tea___green.md',
      'Why? > pages/Why%3F.md',
      'tea/green > pages/tea___green.md',
    ]);
    expect(await v.tags()).toEqual(['asked', 'hot drinks', 'japan', 'loose leaf', 'to read']);
    expect([v.first.notes, await v.findings()]).toEqual([4, []]);
  });

  it.each([
    [
      '{:journals-directory "days" :journal/file-name-format "dd-MM-yyyy" :journal/page-title-format "EEE, d.MM.yyyy"}',
      'days/03-04-2024.md',
      { day: '2024-04-03', name: 'Wed, 3.04.2024' },
    ],
    ['{:journal/page-title-format "yyyy年MM月dd日"}', 'journals/2024_04_03.md', { name: '2024年04月03日' }],
    ['{}', 'pages/tea.green%2Fcold.md', { name: 'tea/green/cold' }],
  ])('follows the settings %s', (config, key, conventions) => {
    expect(conventionsOf({ obsidian: undefined, logseq: readLogseqConfig(config) }, key)).toMatchObject(conventions);
  });

  it('keeps its own bookkeeping out of the text', () => {
    const body = `- DONE Prune\n  id:: 64f0\n  :LOGBOOK:\n  CLOCK: [2024-04-03]\n  :END:\n  place:: [[Shed]]
- #+BEGIN_QUERY\n  {:query [[?b]]}\n  #+END_QUERY`;
    const { chunks, links } = parseNote({ key: 'a.md', body, conventions: { dialect: 'logseq' } });
    expect(chunks.join(' ').replace(/\s+/g, ' ')).toBe('- DONE Prune place:: [[Shed]] -');
    expect(links.map(({ target }) => target)).toEqual(['Shed']);
  });

  it("leaves another app's `key:: value` alone, except for `index_only`", () => {
    const parsed = parseNote({ key: 'a.md', body: 'title:: T\ntags:: a\nindex-only:: true\n\nText' });
    expect(parsed).toMatchObject({ title: null, tags: [], indexOnly: true });
  });

  it('drops the backups that were once imported, however many, without a hold', async () => {
    const v = await vault({ 'logseq/config.edn': CONFIG, 'pages/a.md': '- New' });
    await v.db.run(sql`
      INSERT INTO nightloom.notes (user_id, source, key, body)
      SELECT user_id, source, 'logseq/' || folder || '/pages/a/' || n || '.md', '- Old'
      FROM nightloom.notes, generate_series(1, 10) n, unnest('{bak,version-files}'::text[]) folder WHERE user_id = ${v.user}`);
    expect(await v.sync()).toMatchObject({ deleted: 20, notes: 1, held: null });
  });
});

it("reads Notion's property lines, and only those under the title of its own files", async () => {
  const page = (id: string) => `${id} ${id.repeat(32)}.md`;
  const v = await vault({
    [page('a')]: '# A\r\n\r\nStatus: Done\r\nCreated time: April 3, 2024 9:05 PM\r\nTags: long walk\r\n\r\nTags: prose',
    [page('b')]: '# B\n\nDate: April 3, 2024 1:00 AM → April 5, 2024 2:00 AM (GMT+2)\nTags: Maps, Kit',
    '2024-01-01.md': '# C\n\nCreated: April 3, 2024\nTags: other',
  });
  expect(await v.made()).toEqual([
    '2024-01-01.md > 2024-01-01 00:00',
    `${page('a')} > 2024-04-03 21:05`,
    `${page('b')} > 2024-04-03 07:00`,
  ]);
  expect(await v.tags()).toEqual(['Kit', 'Maps', 'long walk']);
});

it.each([
  ['#green tea# #home/spare room# #quick', ['green tea', 'home/spare room', 'quick']],
  ["See #mum's recipes#, and #salt & pepper#.", ["mum's recipes", 'salt & pepper']],
  ['#one and #two', ['one', 'two']],
  ['#todo learn C# soon', ['todo']],
  ['#todo read notes#part', ['todo']],
  ['#a\nb#', ['a']],
])("reads Bear's closed tags in %j", (body, tags) => expect(tagsOf(body)).toEqual(tags));

it("reads Bear's tags as Obsidian does in a vault of Obsidian's", () => {
  expect(tagsOf('#green tea#', 'obsidian')).toEqual(['green']);
});
