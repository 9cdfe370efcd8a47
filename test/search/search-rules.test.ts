import fc from 'fast-check';
import { expect, test } from 'vitest';
import { queryWords, termOf, termsOfNote } from '../../features/search/search-terms.ts';
import { quoteMatch } from '../../features/search/snippets.ts';
import { BATCH, firstBatch, unitVector } from '../../models/embedding.ts';

const SEEDED = { seed: 7723, numRuns: 150 };
const finds = (query, body) => {
  const { terms } = termsOfNote({ user: 'mei', names: [], body });
  const words = queryWords(query);
  return words.length > 0 && words.every((word) => terms.includes(termOf('mei', word)));
};
const quote = (text, query) => quoteMatch(text, new Map(queryWords(query).map((word) => [word, 1])));

test.each([
  ['图谱', '知识图谱自动进化'],
  ['茶', '乌龙茶很好'],
  ['temporal', '用Temporal做调度'],
  ['用Temporal', '我们用Temporal做调度'],
  ['ｇｐｔ４', '试了GPT4模型'],
  ['cafe', 'Le Cafe\u0301'],
  ['한국', '한국어'.normalize('NFD')],
  ['deploying', 'It was deployed.'],
  ['the cities', 'One city'],
  ['the who', 'The Who played.'],
  ['c++', 'Written in C++.'],
  ['ECONNRESET', '```\nError: ECONNRESET\n```'],
  ['x', "x'); DROP TABLE notes; --"],
  ['bialystok', 'Białystok'],
  ['tromso', 'TROMSØ'],
  ['fussball', 'Fußball'],
  ['coeur', 'Le cœur'],
  ['kirmizi', 'Kırmızı'],
  ['еж', 'Ёж'],
  ['שלום', 'שָׁלוֹם'],
  ['مدرسه', 'الْمَدْرَسَة'],
  ['اسلام', 'إسلام'],
  ['creme brulee', 'Cr&egrave;me&nbsp;br&#251;l&#xE9;e'],
  ['绿茶', '&#32511;&#33590;'],
  ['buy mouse', 'Bought two mice.'],
  ['the children went', 'A child goes'],
  ['user profile', 'Call `loadUserProfile`.'],
  ['http server', 'An HTTPServer'],
  ['page_size', 'options.pageSize'],
  ['192.168.1.7', 'See http://192.168.1.7:8080/admin.'],
  ['3.12.1', 'python-3.12.1.tar.gz'],
  ['example.org', 'Write to ana@example.org.'],
  ['email', 'An e-mail'],
  ['12500', 'It cost $12,500.'],
  ['oneill', 'Ask O’Neill.'],
  ['neill', "Ask O'Neill."],
  ['kauai', 'Kauaʻi'],
  ["when will Ana's train leave", 'The train of Ana leaves.'],
  ['IT budget', 'The budget for IT'],
  ['WHERE IS THE KEY', 'A key'],
])('%s is found in %s', (query, body) => expect(finds(query, body)).toBe(true));

test.each([
  ['图谱', '地图，谱曲'],
  ['c++', 'Written in C.'],
  ['plan', 'A plane'],
  ['AAAA', `![](data:image/png;base64,${'AAAA/'.repeat(100)})`],
  ['192.168.1.7', '192.168.7.1'],
  ['1.12', '11.2, 12 and 1'],
  ['page_size', 'The size of a page'],
  ['ana@example.org', 'ana@example.com or bo@example.org'],
  ['IT budget', 'It is over budget.'],
  ['call Will', 'I will call.'],
  ['vitamin D', 'Vitamin C'],
  ['vitamin A', 'A vitamin'],
  ['watering can', 'Watering'],
  ['used', 'Tell us.'],
  ['win', "It won't."],
  ['amp', 'Salt &amp; pepper'],
  ['мои', 'мой'],
  ['かき', 'かぎ'],
])('%s is not found in %s', (query, body) => expect(finds(query, body)).toBe(false));

test('any stretch of Chinese finds its text', () => {
  const han = fc.string({ unit: fc.constantFrom(...'知识图谱的自动𠮷化'), minLength: 1 });
  const other = fc.string({ unit: fc.constantFrom(...'进a1 。') });
  fc.assert(
    fc.property(other, han, other, (before, query, after) => finds(query, before + query + after)),
    SEEDED,
  );
});

test('two users share no term', () => {
  const [ana, mei] = ['ana', 'mei'].map((user) => termsOfNote({ user, names: ['Tea'], body: 'Green tea' }).terms);
  expect(ana.filter((term) => mei.includes(term))).toEqual([]);
});

test('a passage is a bounded slice that holds the match, and a snippet one line of it', () => {
  const text = fc.string({
    unit: fc.constantFrom('word ', '茶', '😀', '\n\n', '. ', '**', '-'.repeat(30)),
    size: 'large',
  });
  fc.assert(
    fc.property(text, text, (before, after) => {
      const body = `x${before} quince ${after}`;
      const { passage, snippet } = quote(body, 'quince');
      expect([body.includes(passage), passage.length <= 1200, snippet.length <= 202]).toEqual([true, true, true]);
      expect(snippet).toContain('quince');
      expect(snippet).not.toMatch(/\n|\p{Cs}/u);
    }),
    SEEDED,
  );
});

test('a snippet shows where most of the words meet, without markup or front matter', () => {
  const filler = 'Nothing to see. '.repeat(100);
  const body = `---\ntitle: Green\n---\nGreen fields. ${filler}\n\nWe drank **green** [[drinks/Tea|tea]]. ${filler}`;
  expect(quote(body, 'green tea').snippet).toMatch(/^….*We drank green tea\. .*…$/);
  expect(quote('## Kinds\n> - Green\n\t* Black', 'green').snippet).toBe('Kinds Green Black');
  expect(quote(body, 'absent').snippet).toMatch(/^Green fields\./);
  expect(quote('See [this](https://example.com/oolong).', 'oolong').snippet).toContain('oolong');
});

test('a match in the front matter alone gives the opening as its snippet', () => {
  const properties = '---\naliases: [Wulong]\n---\n';
  expect(quote(`${properties}A rolled tea.`, 'wulong')).toEqual({
    passage: `${properties}A rolled tea.`,
    snippet: 'A rolled tea.',
  });
  expect(quote(properties, 'wulong').snippet).toBe('');
});

test('a batch is bounded in number and bytes, and never empty', () => {
  const batchOf = (count, bytes) => firstBatch(Array(count).fill({ text: 'x'.repeat(bytes) })).length;
  expect([batchOf(40, 10), batchOf(40, 5000), batchOf(2, 2 * BATCH.bytes)]).toEqual([16, 2, 1]);
  expect([unitVector([0, -2]), unitVector([0, 0]), unitVector([])]).toEqual([[0, -1], undefined, undefined]);
});
