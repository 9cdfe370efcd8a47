import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitMessage } from '../../features/notifications/channels/split-message.ts';

test('a text of 4,096 units is one part, one unit more makes two, and a blank text makes none', () => {
  expect(splitMessage('茶'.repeat(4096))).toHaveLength(1);
  expect(splitMessage('茶'.repeat(4097)).map((part) => part.length)).toEqual([4096, 1]);
  expect(splitMessage(' \n'.repeat(5000))).toEqual([]);
});

test.each([
  ['paragraph', 'one two three\n\n', 'a\nb c d e f'],
  ['line', 'one two three\n', 'a b c d e f'],
  ['word', 'hi\n\none two three ', 'fourteen'],
  ['Chinese clause', '茶之为饮发乎神农氏而已。', '闻于鲁周公齐有晏婴汉有扬雄'],
])('a cut falls at the end of a %s when there is nothing better nearby', (_kind, first, second) => {
  expect(splitMessage(first + second, 20)).toEqual([first, second]);
});

test('a fenced block too long for a part is cut between its lines', () => {
  const parts = splitMessage(`\`\`\`\n${'let a = 1;\n'.repeat(1000)}\`\`\``);
  expect(parts.map((part) => part.slice(-3))).toEqual(['1;\n', '1;\n', '```']);
});

test('graphemes, links, code and emphasis stay whole wherever the limit falls', () => {
  const graphemes = ['👩‍👩‍👧‍👦', '🇨🇳', 'e\u0301', '𠮷', '\r\n'];
  const markup = [
    'https://example.org/a_b?c=(d) ',
    '[a [b] c](https://example.org/x_(y))',
    '![an image](a b.png)',
    '![[Tea note#A b|the tea]]',
    '`a b c`',
    '``a ` b``',
    '**bold and *more* text**',
    '***all of it***',
    '*one **two**\nthree*',
    '_a b c_',
    '~~a b c~~',
    '==a b c==',
    '\n```js\na b\n\nc d\n```\n',
    '\n~~~~\na\n\n~~~\n\nb\n~~~~\n',
  ];
  const piece = fc.oneof(
    fc.constantFrom(...graphemes, '茶', ' ', '\n\n'),
    fc.constantFrom(...markup).chain((span) => fc.constantFrom(` ${span} `, `茶${span}茶`)),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), fc.integer({ min: 40, max: 90 }), (pieces, limit) => {
      const parts = splitMessage(pieces.join(''), limit);
      for (const whole of [...graphemes, ...markup].map((span) => span.trim()).filter(Boolean)) {
        const count = (text) => text.split(whole).length - 1;
        expect(parts.reduce((sum, part) => sum + count(part), 0)).toBe(count(pieces.join('')));
      }
    }),
    { seed: 1, numRuns: 400 },
  );
});

test('any text comes out in order, within the limit, with no blank part and no half of a surrogate pair', () => {
  const unit = fc.constantFrom(...'a茶🍵 \n*_`[]()\u0301', '```', ' '.repeat(30), '\u{e0100}'.repeat(20), 'http://');
  const visible = (text) => text.replace(/\s/g, '');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 80, size: 'max' }), fc.integer({ min: 2, max: 40 }), (text, limit) => {
      const parts = splitMessage(text, limit);
      expect(visible(parts.join(''))).toBe(visible(text));
      expect(parts.filter((part) => part.length > limit || !part.trim() || !part.isWellFormed())).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
