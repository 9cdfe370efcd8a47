import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractDocument } from '../../features/documents/formats/extract.ts';
import { htmlToMarkdown } from '../../features/documents/formats/html.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';
import { parseBoundedJson } from '../../platform/text/bounded-json.ts';
import { xlsx } from '../support/documents.ts';

const parsed = (yaml) => parseNote({ key: 'a.md', body: `---\n${yaml}\n---\nText` });

test("YAML that overflows its parser's stack costs no other property", () => {
  expect(parsed(`title: Tea\naliases:\n  - [${'":'.repeat(8000)}`)).toMatchObject({ title: 'Tea', chunks: ['Text'] });
});

test('a tag is left out by its own length, however short it folds', () => {
  const { tags, warnings } = parsed(`tags: [tea, ${'ａ'.repeat(200)}]`);
  expect([tags, warnings]).toEqual([['tea'], ['Left out tags longer than 500 bytes.']]);
});

test('HTML may nest 500 deep, and leave a thousand paragraphs and fonts open', () => {
  expect(htmlToMarkdown(`${'<div>'.repeat(500)}Tea`)).toBe('Tea');
  expect(() => htmlToMarkdown(`${'<div>'.repeat(501)}Tea`)).toThrow('nested too deeply');
  expect(htmlToMarkdown('<p><font size=2>Tea'.repeat(1000)).split('\n\n')).toHaveLength(1000);
});

test('a number format that no spreadsheet would take counts as none', async () => {
  const bytes = xlsx({ Prices: [[[1.5, `0.00"${'x'.repeat(1000)}"`]]] });
  expect(await extractDocument({ format: 'xlsx', bytes })).toMatchObject({
    markdown: expect.stringContaining('| 1.5 |'),
  });
});

test("only JSON's own brackets count toward its depth, whatever its strings hold", () => {
  const text = fc.string({ unit: fc.constantFrom(...'\\"[]{},a') });
  const property = fc.property(fc.array(text), (texts) => {
    const nested = (depth) =>
      `${JSON.stringify(texts).slice(0, -1)}${texts.length ? ',' : ''}${'['.repeat(depth - 1)}${']'.repeat(depth)}`;
    expect(parseBoundedJson(nested(100))).toEqual(JSON.parse(nested(100)));
    expect(() => parseBoundedJson(nested(101))).toThrow('more than 100 deep');
  });
  fc.assert(property, { seed: 1 });
});
