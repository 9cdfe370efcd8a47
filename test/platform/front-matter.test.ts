import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { fileStem, linkName, linkNames } from '../../platform/markdown/link-names.ts';
import { tagKey } from '../../platform/markdown/tags.ts';

const read = (yaml) => readFrontMatter(`---\n${yaml}\n---\nText`);

describe('front matter', () => {
  it.each([
    ['title: 2026-05-26', { title: '2026-05-26' }],
    ['title: 1.10', { title: '1.10' }],
    ['title: >\n  Two\n  lines', { title: 'Two lines' }],
    ['title:\ntags:\naliases: ~', { title: null, tags: [], aliases: [] }],
    ['name: &n Tea\ntitle: *n', { title: 'Tea' }],
    ['meta:\n  title: Inner', { title: null }],
    ['tags: a, b c', { tags: ['a', 'b c'] }],
    ['tags: "#a #b"', { tags: ['a', 'b'] }],
    ['Tags:\n- C\n- C++\n- C#\n- c\n- 2024\n-', { tags: ['C', 'C++', 'C#', '2024'] }],
    ['aliases: ["Smith, J.", 茶]', { aliases: ['Smith, J.', '茶'] }],
    ['date: 2020-01-01\ncreated: 2019-02-03 10:00', { created: '2019-02-03 10:00' }],
    ['date created: 2022-06-09\ndate modified: 2023-03-14', { created: '2022-06-09', updated: '2023-03-14' }],
    ['other: a: b\ntitle: Fine', { title: 'Fine' }],
    ['index_only: yes', { indexOnly: true }],
    ['index_only: false # for now', { indexOnly: false }],
    ['{"index_only": true, "title": "T"}', { indexOnly: true, title: 'T' }],
  ])('reads %j without a warning', (yaml, expected) => {
    expect(read(yaml)).toMatchObject({ ...expected, warnings: [] });
  });

  it.each([
    ['title: *x*', { title: '*x*' }],
    ['title: a: b\ntags: [x]', { title: 'a: b', tags: ['x'] }],
    ['title: "Open\ntags: [x]', { title: 'Open', tags: ['x'] }],
    ['title: One\ntitle: Two', { title: 'One' }],
    ['tags:\n\t- a\n\t- b', { tags: ['a', 'b'] }],
    ['tags: [a, b', { tags: ['a', 'b'] }],
    ['tags: #a #b', { tags: ['a', 'b'] }],
    ['index_only: perhaps', { indexOnly: true }],
  ])('salvages %j with a warning', (yaml, expected) => {
    expect(read(yaml)).toMatchObject({ ...expected, warnings: [expect.any(String)] });
  });

  it.each([
    '---\ntitle: "open\n\tindex_only: TRUE\n[\n---\nText',
    '---\ntitle: Never closed\n\nindex_only: true\nText',
    '\n---\nindex_only: true\n---\nText',
    '---\nindex_only: false\nindex_only: true\n---\n',
    `---\n${'a: b\n'.repeat(100_000)}index_only: true\n---\n`,
  ])('honours index_only in broken front matter (%#)', (body) => {
    expect(readFrontMatter(body).indexOnly).toBe(true);
  });

  it('finds the text after a byte-order mark, any line end and either closing fence', () => {
    for (const end of ['\n', '\r\n', '\r']) {
      for (const fence of ['---', '...']) {
        const body = ['\uFEFF---', 'title: T', fence, 'Text'].join(end);
        const { title, bodyOffset } = readFrontMatter(body);
        expect([title, body.slice(bodyOffset)]).toEqual(['T', 'Text']);
      }
    }
  });

  it('leaves prose between two rules in the text', () => {
    expect(readFrontMatter('---\nJust words.\n---\nMore').bodyOffset).toBe(0);
  });

  it('does not expand an alias bomb', () => {
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`);
    expect(read(`k0: &k0 x\n${levels.join('\n')}\ntags: *k30\ntitle: T`).title).toBe('T');
  });

  it('survives any nesting', () => {
    const indented = Array.from({ length: 190 }, (_, n) => `${' '.repeat(n)}a:`).join('\n');
    for (const nested of ['[a, '.repeat(4000), `\n${'- '.repeat(9000)}`, 'a: '.repeat(6000), `\n${indented}`]) {
      expect(read(`title: T\ntags: ${nested}`).title).toBe('T');
    }
  });

  it('keeps a sound title whatever follows it', () => {
    const piece = fc.constantFrom(
      'tags:',
      'aliases: ',
      ' ',
      '\t',
      '\n',
      '- ',
      '[',
      '{',
      '"',
      '*a',
      '&a ',
      '!',
      '|',
      '\0',
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        expect(read(`title: T\nx: ${pieces.join('')}`).title).toBe('T');
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe('names', () => {
  it('calls a file by every ending of its path', () => {
    expect(linkNames('A/B/Tea.md')).toEqual(['a/b/tea', 'b/tea', 'tea']);
    expect(linkNames('img/P.png')).toEqual(['img/p.png', 'p.png']);
    expect(['A/Tea.MD', 'pref-1', 'v1.2'].map(fileStem)).toEqual(['Tea', 'pref-1', 'v1.2']);
  });

  it('ignores letter case and Unicode form', () => {
    expect(linkName('CAFE\u0301.markdown')).toBe(linkName('caf\u00e9'));
    expect(['#C', 'C++', 'C#', 'Ｃ'].map(tagKey)).toEqual(['c', 'c++', 'c#', 'c']);
  });
});
