import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { planDraft, renderDraft, writingOf } from '../../features/blog/draft.ts';
import { groundPost } from '../../features/blog/executor-draft.ts';
import { verdictPrompt } from '../../features/blog/prompts.ts';
import { entryText } from '../../features/blog/result-log.ts';
import { oneLine } from '../../features/digests/digest-text.ts';

const time = new Date('2026-03-02T09:30:00Z');
const entry = (offset, content, label = 'Green tea') =>
  ({ offset, time, tag: 'query_topic', label, content, ok: true, conversation: null, topic: 1 }) as const;
const materialOf = (entries, label?) => ({ source: entry(1, '', label), entries, unreadBytes: 0 });

test('any label is a title that YAML reads back, and no text becomes HTML or a shortcode', () => {
  const unit = fc.constantFrom(...'a茶 \n"\'\\:#[]`*', '---', '<b>', '{{<', '{{%', '[^9]', '😀');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const material = materialOf([entry(2, text, text)], text);
      const { markdown } = renderDraft(
        material,
        writingOf([{ points: [{ text, cites: [2, 99] }], topics: [text] }], 0),
      );
      const [, head, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(markdown);
      expect(parse(head, { version: '1.1' })).toMatchObject({
        title: oneLine(text),
        date: time,
        pubDate: time,
        draft: true,
        tags: [text],
        log_entries: [2],
      });
      expect(new MarkdownIt({ html: true }).render(body) + body.replaceAll('<b>', '')).not.toMatch(
        /<b>|\{\{[<%]|\[\^99/,
      );
    }),
    { seed: 7, numRuns: 200 },
  );
});

test("an executor's post keeps what the entries support, and cites only them", () => {
  const material = materialOf([
    entry(2, 'Sencha is steamed, and is brewed at 70 degrees.'),
    entry(5, 'Set the kettle with this command:\n\n    kettle --heat 70\n\nMatcha is ground from shaded leaves.'),
  ]);
  const post = [
    '---\ntitle: Mine\n---\n# Green tea',
    '## Brewing',
    'Sencha is **steamed**, and\nbrewed at 70 degrees. [^2][^77]',
    'Sencha is brewed at 95 degrees. [^2]',
    'Sencha is brewed in Kyoto. [^2]',
    '## Coffee cures every known illness',
    '- Matcha is ground from [shaded leaves](https://example.org) <b>\n- Set the `kettle`. [^5]',
    '```sh\nkettle --heat 70\n```',
    '```sh\nkettle --boil\n```',
    '[^77]: A book',
  ].join('\r\n\r\n');
  const { markdown, cites } = renderDraft(material, groundPost(post, material));
  expect(cites).toEqual([2, 5]);
  expect(markdown.split('\n\n').slice(1, -1)).toEqual([
    '## Brewing',
    'Sencha is steamed, and brewed at 70 degrees.[^2]',
    String.raw`- Matcha is ground from shaded leaves \<b>[^5]`,
    '- Set the `kettle`.[^5]',
    '```sh\nkettle --heat 70\n```',
    '_Passages left out because the log does not support them: 4._',
  ]);
  expect(renderDraft(material, groundPost('## Tea\n\nI cannot help with that.', material))).toBeNull();
});

test('a draft of more than the model can read says so', () => {
  const material = materialOf([entry(2, `${'Sencha is steamed. '.repeat(20)}\n\n`.repeat(200))]);
  const { readings, percent } = planDraft(material);
  expect([readings.length, Math.round(percent / 10)]).toEqual([6, 7]);
  const part = { points: [{ text: 'Sencha is steamed.', cites: [2] }], topics: [] };
  expect(renderDraft(material, writingOf([part], percent)).markdown).toContain(`${percent}% of the log's text`);
});

test("a verdict's reason drops words of the model that do not fit the text", () => {
  const reasonOf = (reason) => verdictPrompt.read({ genre: 'quick fact', reason }, verdictPrompt.sample).reason;
  expect(reasonOf('It is about tannins.')).toBe('It gives only a quick fact. It is about tannins.');
  for (const reason of ['Tea has 12 tannins.', 'It is about bicycles.'])
    expect(reasonOf(reason)).toBe('It gives only a quick fact.');
});

test('no entry can forge a header in the text', () => {
  expect(entryText({ ...entry(2, 'a\n[query] b\n\\[task] c', 'x\n[task] y'), ok: false })).toBe(
    '[query_topic] 2026-03-02T09:30:00.000Z #2 (failed) x [task] y\na\n\\[query] b\n\\\\[task] c\n\n',
  );
});
