import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_NAMES } from '../../features/graph/extraction/grounding.ts';
import { namesPrompt, relationsPrompt } from '../../features/graph/extraction/prompt.ts';
import { readChunk } from '../../features/graph/extraction/reading.ts';
import { MAX_QUOTE_CHARS } from '../../features/graph/names/quotes.ts';
import { answerFormat, promptVersion, readAnswer } from '../../models/answer.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { fold } from '../../platform/text/fold.ts';

const read = (chunk, names) => readAnswer(namesPrompt, JSON.stringify({ names }), chunk);
const labels = (chunk, names) => read(chunk, names).entities.map(({ label }) => label);
const failure = (code) => expect.objectContaining({ name: 'BadAnswer', code });

describe('entities', () => {
  test('an entity takes its spelling and its quote from the text, and an invented one is dropped', () => {
    expect(read('We tried much. **Redis** won! Then lunch.', ['redis', 'REDIS', 'Memcached']).entities).toEqual([
      { key: 'redis', label: 'Redis', kind: 'entity', quote: '**Redis** won!', foundBy: 'model' },
    ]);
  });

  test.each([
    ['我们用知识图谱整理笔记。', '图谱', '图谱'],
    ['我们用Redis做缓存。', 'redis', 'Redis'],
    ['서울에서 만나요'.normalize('NFD'), '서울', '서울'.normalize('NFD')],
    ['At the Cafe\u0301 again', 'café', 'Cafe\u0301'],
    ['Use ＡＰＩ keys', 'api', 'ＡＰＩ'],
    ['We met Ada\nLovelace there', 'ada  lovelace', 'Ada Lovelace'],
    ['Written in C++, mostly', '"C++"', 'C++'],
    ['See [[Cache|the hot tier]] first', 'hot tier', 'hot tier'],
    ['We asked April about it', 'April', 'April'],
    ['The WHO said so', 'WHO', 'WHO'],
  ])('%j holds %j', (chunk, name, label) => {
    expect(labels(chunk, [name])).toEqual([label]);
  });

  test.each([
    ['A party', 'art'],
    ['A cafe\u0301', 'cafe'],
    ['Written in C++', 'C'],
    ['See https://example.com/redis now', 'redis'],
    ['See [the docs](notes/redis.md)', 'redis'],
    ['Shown %% redis %% here', 'redis'],
    ['See [[Redis|the cache]]', 'Redis'],
    ['They won', 'they'],
    ['With $N$ machines', 'N'],
    ['我们赢了', '我们'],
    ['In 2024 or so', '2024'],
    ['On 22 August 1861 it rained', '22 August 1861'],
    ['In the 1990s it rained', '1990s'],
    ['去年，公司迁到了上海，生意很好。', '公司迁到了上海'],
    ['Cats chase mice.', 'Cats chase mice.'],
    ['天气很好，我出门了', '天气很好，我出门了'],
    ['Ada\n\nLovelace', 'Ada Lovelace'],
  ])('%j does not yield %j', (chunk, name) => {
    expect(labels(`${chunk}\n\nOslo`, [name, 'Oslo'])).toEqual(['Oslo']);
  });

  test('the quote comes from prose, not from an address that holds the name earlier', () => {
    const { entities } = read('See https://example.com/redis now.\n\nRedis is fast.', ['Redis']);
    expect(entities[0].quote).toBe('Redis is fast.');
  });
});

describe('answers', () => {
  test('naming nothing is a result, and naming only absent things is not', () => {
    expect(read('Hello.', [])).toEqual({ entities: [], relations: [] });
    expect(() => read('Hello.', ['Paris'])).toThrow(failure('ungrounded'));
  });

  test.each(['', 'Sure!', '{"names":[', 'null', '{}', '{"names":[1]}'])('%j is malformed', (text) => {
    expect(() => readAnswer(namesPrompt, text, 'Redis')).toThrow(failure('malformed'));
  });

  test('a fence and too many items do not fail an answer', () => {
    const names = Array.from({ length: MAX_NAMES + 5 }, (_, n) => `Tool${n}`);
    const answer = `\`\`\`json\n${JSON.stringify({ names })}\n\`\`\``;
    expect(readAnswer(namesPrompt, answer, names.join(' ')).entities).toHaveLength(MAX_NAMES);
  });

  test('whatever is claimed of whatever text, each quote is a storable slice that holds its names', () => {
    const names = [
      'Redis',
      'redis',
      'art',
      'party',
      '图谱',
      '𠮷野家',
      'Cafe\u0301',
      'café',
      'ΟΔΟΣ',
      'İzmir',
      'ﬁle',
      'it',
    ];
    const glue = [' ', ' ', ', ', '. ', '。', '\n', '\n\n', '\r\n', '\n- ', '\n> ', '**', '[[', ']]', '\0', '\ud83d'];
    const piece = fc.constantFrom(...names, ...glue, '😀'.repeat(90), 'word '.repeat(40), ' https://a.test/');
    const name = fc.oneof(
      fc.constantFrom(...names),
      fc.constantFrom(...names),
      fc.string({ unit: piece, maxLength: 3 }),
    );
    let found = 0;
    const property = fc.property(fc.array(piece, { size: 'medium' }), fc.array(name), (pieces, listed) => {
      const chunk = `Oslo\n\n${pieces.join('')}`;
      const entities = read(chunk, ['Oslo', ...listed]).entities;
      expect(new Set(entities.map(({ key }) => key)).size).toBe(entities.length);
      for (const { quote, key } of [...entities, ...readChunk(chunk).entities]) {
        expect(chunk).toContain(quote);
        expect(fold(quote).replaceAll('ς', 'σ')).toContain(key.replaceAll('ς', 'σ'));
        expect(quote.length).toBeLessThanOrEqual(MAX_QUOTE_CHARS);
        expect(quote).not.toMatch(/\n\s*\n|\0|\p{Cs}/u);
      }
      found += entities.length - 1;
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
    expect(found).toBeGreaterThan(50);
  });
});

describe('the prompt for names', () => {
  test('the largest chunk and the longest answer fit the context at a token for each byte', () => {
    const chatTemplateTokens = 200;
    const bytes = Buffer.byteLength(namesPrompt.system + namesPrompt.render('x'.repeat(5000)));
    expect(bytes + namesPrompt.maxAnswerTokens + chatTemplateTokens).toBeLessThanOrEqual(CONTEXT_TOKENS);
  });

  test('its format bounds every list and every string, so that a looping model ends', () => {
    expect(answerFormat(namesPrompt).properties.names).toMatchObject({ maxItems: 8, items: { maxLength: 60 } });
  });

  test('its version follows the instructions, the schema and the rendering', () => {
    const changes = [{}, {}, { system: 'x' }, { schemaFor: () => relationsPrompt.schema }, { render: () => 'x' }];
    expect(new Set(changes.map((change) => promptVersion({ ...namesPrompt, ...change }))).size).toBe(4);
  });
});
