import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { cuesOf, findNames, likeness, namesOf } from '../../features/suggestions/names.ts';
import { readNote } from '../../features/suggestions/reading.ts';
import { linkSplice, tagsSplice } from '../../features/suggestions/splices.ts';
import { decodeText, spliceBytes, spliced } from '../../platform/text/decode-text.ts';
import { scoreLinks } from '../../scripts/eval/link-scores.ts';

function found(body: string, ...names: string[]) {
  const places = findNames(
    readNote({ key: 'a.md', body }),
    names.map((name) => ({ name, origin: 'file' as const })),
  );
  return [...places.values()].flat().map(({ start, end }) => body.slice(start, end));
}

test.each([
  '`Oolong`',
  '```\r\nOolong\r\n```\r\n',
  'Text.\n\n    Oolong',
  '---\nkind: Oolong\n---\n',
  'https://tea.example/Oolong',
  'www.Oolong.example Oolong@tea.example Oolong.png',
  '[[Tea|an Oolong]] [an Oolong](https://tea.example) ![Oolong](a.png)',
  '[Oolong][1]\n\n[1]: https://tea.example "Oolong"',
  '<a href="x">Oolong</a> <!-- Oolong --> %% Oolong %% $Oolong$ #Oolong',
  '# Oolong',
  'Oolongish my_Oolong',
])('%j mentions nothing', (body) => {
  expect(found(body, 'Oolong')).toEqual([]);
  expect(found(`${body}\n\nI like **oolongs**.`, 'Oolong')).toEqual(['oolongs']);
});

test('the longest name has a place, within one sentence, and capitals tell a short name from a word', () => {
  expect(found('Green tea, not green. Tea!', 'Tea', 'Green tea')).toEqual(['Green tea', 'Tea']);
  expect(found('Will will aid AID.', 'Will', 'AID')).toEqual(['Will', 'AID']);
  expect(found('我用微信读书看书。', '微信', '📖微信读书')).toEqual(['微信读书']);
  expect(found('At the cafe\u0301 today.', 'Café')).toEqual(['cafe\u0301']);
});

test('a date and a word of grammar are no names, and a name also counts without its number', () => {
  const names = (key) => namesOf({ key, title: null, heading: null, aliases: ['the'] }).map(({ name }) => name);
  expect(names('2026-03-02.md')).toEqual([]);
  expect(names('z/202603021200 Slow reading.md')).toEqual(['202603021200 Slow reading', 'Slow reading']);
});

test.each([
  ['priya niar', 'Priya Nair', true],
  ['priya', 'Priya Nair', true],
  ['write_ahead logs', 'Write-ahead log', true],
  ['idempotance', 'Idempotence', true],
  ['zurich', 'Zürich', true],
  ['知识图普', '知识图谱', true],
  ['chapter 3', 'Chapter 4', false],
  ['bear', 'Beer', false],
  ['machine learning', 'Learning', false],
])('a link to %s may have meant %s: %s', (written, name, alike) => {
  expect(likeness(written, name) > 0).toBe(alike);
  if (alike) expect(cuesOf(written).some((cue) => cuesOf(name).includes(cue))).toBe(true);
});

test.each([
  ['See green tea.', { text: 'green tea' }, 'See [[green tea]].'],
  ['`sencha` is sencha', { text: 'sencha' }, '`sencha` is [[Green tea|sencha]]'],
  ['| sencha | 2 |', { text: 'sencha' }, '| [[Green tea\\|sencha]] | 2 |'],
  ['[a](a.md) sencha', { text: 'sencha' }, '[a](a.md) [sencha](../tea/Green%20tea.md)'],
  ['![[Gren tea#Kinds|kinds]]', { mends: 'Gren tea' }, '![[Green tea#Kinds|kinds]]'],
  ['[it](Gren.md)', { mends: 'Gren.md' }, '[it](../tea/Green%20tea.md)'],
  ['Text.\r\n', {}, 'Text.\r\n\r\n[[Green tea]]\r\n'],
  ['```\nnever closed', {}, undefined],
])('a link is written into %j as the note writes links', (body, what, edited) => {
  const target = { key: 'tea/Green tea.md', name: 'Green tea' };
  const splice = linkSplice({ key: 'days/1.md', body }, target, { text: null, mends: null, ...what });
  expect(splice && spliced(body, splice)).toBe(edited);
});

test.each([
  ['Text', '---\ntags:\n  - tea\n---\nText'],
  ['---\n---\nText', '---\ntags:\n  - tea\n---\nText'],
  ['---\r\ntitle: A # so\r\n---\r\n', '---\r\ntitle: A # so\r\ntags:\r\n  - tea\r\n---\r\n'],
  ['---\ntags:\n- a # so\nb: c\n---\n', '---\ntags:\n- a # so\n- tea\nb: c\n---\n'],
  ['---\ntags: [a, "b"]\n---\n', '---\ntags: [a, "b", tea]\n---\n'],
  ['---\ntags: []\n---\n', '---\ntags: [tea]\n---\n'],
  ['---\ntags:\nb: c\n---\n', '---\ntags:\n  - tea\nb: c\n---\n'],
  ['---\ntags: a b\n---\n', '---\ntags: a b tea\n---\n'],
  ['---\ntags: "a"\n---\n', '---\ntags: "a, tea"\n---\n'],
  ['---\ntitle: A\nText', undefined],
])('a tag is added to %j in its own style', (body, edited) => {
  const splice = tagsSplice(body, ['tea']);
  expect(splice && spliced(body, splice)).toBe(edited);
});

test('an edit keeps every other byte, and its inverse gives the file back, however it was saved', () => {
  const french = 'Le thé préféré de ma grand-mère était très parfumé, déjà à Noël, près de la forêt. ';
  const chinese = '我们今天下午在茶馆里讨论了乌龙茶的制作方法和历史。';
  const saved = fc.constantFrom(
    ...['utf-8', 'utf-16le', 'utf-16be'].map((encoding) => [encoding, '\ufeff', french + chinese]),
    ['utf-8', '', chinese],
    ['windows-1252', '', french],
    ['gbk', '', chinese],
  );
  const ends = fc.array(fc.constantFrom('\n', '\r\n', '\r\r\n'), { minLength: 3, maxLength: 3 });
  const property = fc.property(saved, ends, fc.nat(2), ([encoding, mark, line], lineEnds, edited) => {
    const file = (word) =>
      iconv.encode(mark + lineEnds.map((end, at) => line + (at === edited ? word : 'x') + end).join(''), encoding);
    const start = decodeText(file('word')).text.indexOf('word');
    expect(spliceBytes(file('word'), { start, end: start + 4, text: '[[word]]' })).toEqual(file('[[word]]'));
    expect(spliceBytes(file('[[word]]'), { start, end: start + 8, text: 'word' })).toEqual(file('word'));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
  expect(spliceBytes(iconv.encode(french.repeat(3), 'windows-1252'), { start: 0, end: 0, text: '茶' })).toBeUndefined();
});

test("the measure counts a first suggestion as right only where it was the author's link", async () => {
  const files = { 'Oolong.md': 'A [[Kettle]].', 'Kettle.md': 'Oolong wants [[Water|something]].', 'Water.md': '' };
  expect((await scoreLinks(files)).all).toMatchObject({ hits: 1, of: 2 });
});

test.each([
  ['- Steep.', 'tags:: tea, hot drinks\n\n- Steep.'],
  ['title:: Cup\n\n- Steep.\n  tags:: step', 'title:: Cup\ntags:: tea, hot drinks\n\n- Steep.\n  tags:: step'],
  ['- title:: Cup\n  tags:: mine\n- Steep.', '- title:: Cup\n  tags:: mine, tea, hot drinks\n- Steep.'],
])("tags go into the properties of Logseq's page %j", (body, edited) => {
  const { start, end, text } = tagsSplice(body, ['tea', 'hot drinks'], 'logseq');
  expect(body.slice(0, start) + text + body.slice(end)).toBe(edited);
});
