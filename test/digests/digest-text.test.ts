import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { digestText, literal, oneLine, wikilink } from '../../features/digests/digest-text.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';

const cite = (id) => `[[note${id}]]`;
const digest = (more = {}, facts = {}): any => ({
  language: 'en',
  statements: [
    { section: 'next_steps', text: 'Order more.', noteIds: [2] },
    { section: 'points', text: 'Brewed oolong.', noteIds: [1, 2, 1] },
    { section: 'questions', text: 'How hot?', noteIds: [1] },
  ],
  topics: ['tea'],
  facts: { notes: 2, newNotes: 1, leftOut: { notes: 0, percent: 0 }, missingParts: [], ...facts },
  ...more,
});

test('a daily review has its four sections, and each statement its citations', () => {
  const text = digestText('daily-review', '2026-03-02', digest({}, { connected: [{ noteId: 9, viaNoteId: 1 }] }), cite);
  expect(text.split('\n\n')).toEqual([
    ...['# Daily review 2026-03-02', '2 notes, 1 new.'],
    ...['## Worked on', '- Brewed oolong. [[note1]] [[note2]]'],
    ...['## Open questions', '- How hot? [[note1]]'],
    ...['## Next steps', '- Order more. [[note2]]'],
    ...['## Connected older notes', '- [[note9]], through [[note1]]'],
  ]);
});

test('a weekly review sets the counts against the week before', () => {
  const weekBefore = { notes: 5, grownTags: [{ name: 'tea', notes: 2, before: 0 }] };
  const text = digestText('weekly-review', '2026-W10', digest({}, { weekBefore }), cite);
  expect(text).toContain('## What grew\n\n- 2 notes, against 5 the week before\n- tea: 2 notes, against 0 the week');
  expect(text).toContain('## Left hanging\n\n- Order more. [[note2]]\n- How hot? [[note1]]');
});

test('a summary says what was left out and which parts are missing, in Chinese for a Chinese reader', () => {
  const facts = { leftOut: { notes: 3, percent: 40 }, missingParts: ['2026-03-03'] };
  const textIn = (language) => digestText('weekly-summary', '2026-W10', digest({ language }, facts), cite);
  expect(textIn('de')).toMatch(/40% of the text .* 3 notes went unread.*2026-03-03.*## Points.*## Topics\n\n- tea/s);
  expect(textIn('zh-TW')).toMatch(/^# 每周摘要.*40%.*3 篇.*2026-03-03.*## 要点/s);
});

test('whatever a statement holds, it is shown as that text and is no link, tag or heading', () => {
  const markdown = new MarkdownIt({ html: true });
  const pieces = [
    ...'\n\\[]()!<>#*_`~-+|&;=%$ a1.',
    '[[x]]',
    '![[x]]',
    '<b>',
    '&amp;',
    '---',
    '    ',
    'https://a.example',
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 12 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, (text) => {
      fc.pre(oneLine(text) !== '');
      const body = `- ${literal(text)}`;
      expect(markdown.render(body)).toBe(`<ul>\n<li>${markdown.utils.escapeHtml(oneLine(text))}</li>\n</ul>\n`);
      expect(parseNote({ key: 'a.md', body })).toMatchObject({ links: [], tags: [], headings: [] });
    }),
    { seed: 4, numRuns: 500 },
  );
});

test('ordinary text is not cluttered with escapes', () => {
  const text = 'Moved snake_case names to C# (50% done), R&D: a = b > 2.';
  expect(literal(text)).toBe(text);
});

test('a key that would break out of a wikilink is cited as text', () => {
  expect(wikilink('tea/乌龙 茶.md')).toBe('[[tea/乌龙 茶]]');
  for (const key of ['a]] ![[b.md', 'a\n# b.md', 'C# notes.md', '<img src=x>', 'a|b']) {
    expect(parseNote({ key: 'a.md', body: wikilink(key) })).toMatchObject({ links: [], headings: [] });
  }
});
