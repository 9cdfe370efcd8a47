import { expect, test } from 'vitest';
import { dialectParser } from '../../platform/markdown/dialect.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';

const marksIn = (text) =>
  dialectParser()
    .parse(text, {})
    .flatMap(({ children }) => children ?? [])
    .map(({ type, content }) => [type, content]);

test.each([
  ['[[Tea]] and ![[Pot]]', ['Tea', 'Pot']],
  ['[[Tea [draft] 2]]', ['Tea [draft] 2']],
  ['[[1]](https://example.com)', []],
  ['`[[Code]]` and $[[x]]$, but $5 for [[Tea]] or $6', ['Tea']],
  ['[^1]: [[Source]]', ['Source']],
])('the page and the graph find the same links in %j', (body, targets) => {
  expect(marksIn(body).flatMap(([type, content]) => (type === 'wikilink' ? content : []))).toEqual(targets);
  expect(parseNote({ key: 'a.md', body }).links.map(({ target }) => target)).toEqual(targets);
});

test("a footnote's text and mathematics stay as they were typed", () => {
  expect(marksIn('[^1]: Boiling\n\n$$a * \\$2 * b$$')).toEqual([
    ['footnote', '1'],
    ['text', ' Boiling'],
    ['math', 'a * \\$2 * b'],
  ]);
});
