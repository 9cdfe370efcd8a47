import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_CLAIMS } from '../../features/graph/extraction/grounding.ts';
import { graphPrompt } from '../../features/graph/extraction/prompt.ts';
import { MAX_QUOTE_CHARS } from '../../features/graph/extraction/quotes.ts';
import { answerFormat, promptVersion, readAnswer } from '../../models/answer.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { fold } from '../../platform/text/fold.ts';
import { defaultAnswer } from '../support/scripted-answers.ts';

function read(chunk, names, triples = []) {
  const entities = names.map((name) => ({ name, kind: 'tool' }));
  const relations = triples.map(([source, relation, target]) => ({ source, relation, target }));
  return readAnswer(graphPrompt, JSON.stringify({ entities, relations }), chunk);
}
const labels = (chunk, names) => read(chunk, names).entities.map(({ label }) => label);
const failure = (code) => expect.objectContaining({ name: 'BadAnswer', code });

describe('entities', () => {
  test('an entity takes its spelling and its quote from the text, and an invented one is dropped', () => {
    expect(read('We tried much. **Redis** won! Then lunch.', ['redis', 'REDIS', 'Memcached']).entities).toEqual([
      { key: 'redis', label: 'Redis', kind: 'tool', quote: '**Redis** won!' },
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

describe('a common noun', () => {
  const kept = (chunk, relations = []) => {
    const entities = ['Mei', 'oolong'].map((name) => ({ name, kind: 'concept' }));
    return graphPrompt.read({ entities, relations }, chunk);
  };
  const related = (relation) => [{ source: 'Mei', relation, target: 'oolong' }];

  test('that is mentioned in passing goes, with its relations', () => {
    expect(kept('Mei bought oolong.', related('uses'))).toMatchObject({ entities: [{ key: 'mei' }], relations: [] });
  });

  test.each([
    ['Mei bought oolong, and oolong is dear.'],
    ['Mei bought [[oolong]].'],
    ['Mei bought *oolong*.'],
    ['## On oolong\nMei bought some.'],
    ['mei bought oolong.'],
    ['She bought oolong.'],
    ['Mei uses oolong.', related('uses')],
  ])('stays in %j', (chunk, relations) => {
    expect(kept(chunk, relations).entities.at(-1).key).toBe('oolong');
  });
});

describe('relations', () => {
  test.each([
    ['**[[Django]]** is built on [[Python]].', 'Django uses Python', 'Django uses Python'],
    ['Python is used by Django.', 'Django uses Python', 'Django uses Python'],
    ['Django uses Python.', 'Python uses Django', 'Django uses Python'],
    ['Guido created Python.', 'Guido created_by Python', 'Python created_by Guido'],
    ['Python was designed in 1991 by Guido.', 'Python created_by Guido', 'Python created_by Guido'],
    ['We saw Lyon, France.', 'Lyon located_in France', 'Lyon located_in France'],
    ['故宫位于北京。', '北京 located_in 故宫', '故宫 located_in 北京'],
    ['Django, Python. So Django needs Python.', 'Django depends_on Python', 'Django depends_on Python'],
    ['Django uses Python.', 'Django created_by Python', 'Django related_to Python'],
    ['Django <!-- uses --> Ruby.', 'Django uses Ruby', 'Django related_to Ruby'],
    ['We met Mei. Lunch was in Oslo.', 'Mei located_in Oslo', 'Mei related_to Oslo'],
    ['Django does not use Ruby.', 'Django uses Ruby', 'Django related_to Ruby'],
    ['Oslo is the capital of Norway.', 'Oslo is_a Norway', 'Oslo related_to Norway'],
    ['Джанго использует Питон.', 'Джанго uses Питон', 'Джанго uses Питон'],
  ])('of %j, the claim %j is kept as %j', (chunk, claim, expected) => {
    const { relations } = read(chunk, [], [claim.split(' ')]);
    expect(relations.map(({ source, relation, target }) => `${source} ${relation} ${target}`)).toEqual([
      fold(expected),
    ]);
  });

  const quotes = (chunk) => read(chunk, [], [['Django', 'uses', 'Python']]).relations.map(({ quote }) => quote);

  test.each([
    ['First. Django uses Python. Last.', 'Django uses Python.'],
    ['Django is big. It uses Python. Last.', 'Django is big. It uses Python.'],
    ['- [ ] Python powers\n  Django\n- more', 'Python powers\n  Django'],
    ['很好。Django使用Python。对。', 'Django使用Python。'],
    ['Django is old.\n\nPython too. So: Django uses Python.', 'So: Django uses Python.'],
  ])('%j is quoted as %j', (chunk, quote) => {
    expect(quotes(chunk)).toEqual([quote]);
  });

  test.each([
    'Django is big.\n\nPython is old.',
    'Django is big.\r\n \r\nPython is old.',
    '> Django is big.\n>\n> Python is old.',
    'Django is big. Lunch was good. Python is old.',
    '- Django\n- Python',
    '# Django\nPython is old.',
    '| Django |\n| Python |',
    `Django ${'and more '.repeat(40)}Python`,
  ])('%j relates nothing', (chunk) => {
    expect(quotes(chunk)).toEqual([]);
  });

  test('an end that was not listed becomes an entity, and a repeated or reversed relation counts once', () => {
    const triples = [
      ['Django', 'Depends on', 'python'],
      ['django', 'depends_on', 'Python'],
      ['Python', 'uses', 'Django'],
    ];
    expect(read('Django needs Python.', ['Django'], triples)).toMatchObject({
      entities: [
        { key: 'django', kind: 'tool' },
        { key: 'python', kind: 'concept' },
      ],
      relations: [{ source: 'django', relation: 'depends_on', target: 'python' }],
    });
  });

  test.each([
    ['Django', 'adores', 'Redis Cluster'],
    ['Django', 'uses', 'django'],
    ['Django', 'uses', 'Ruby'],
    ['Redis Cluster', 'part_of', 'Redis'],
  ])('%s %s %s is dropped', (...triple) => {
    expect(read('Django, yes Django, uses Redis Cluster.', ['Django'], [triple]).relations).toEqual([]);
  });
});

describe('answers', () => {
  test('naming nothing is a result, and naming only absent things is not', () => {
    expect(read('Hello.', [])).toEqual({ entities: [], relations: [] });
    expect(() => read('Hello.', ['Paris'])).toThrow(failure('ungrounded'));
    expect(() => read('Hello.', [], [['Paris', 'uses', 'Rome']])).toThrow(failure('ungrounded'));
  });

  test.each(['', 'Sure!', '{"entities":[', 'null', '{}', '{"entities":["Redis"],"relations":[]}'])(
    '%j is malformed',
    (text) => {
      expect(() => readAnswer(graphPrompt, text, 'Redis')).toThrow(failure('malformed'));
    },
  );

  test('a fence, an unknown kind and too many items do not fail an answer', () => {
    const names = Array.from({ length: MAX_CLAIMS + 5 }, (_, n) => `Tool${n}`);
    const answer = JSON.stringify({ entities: names.map((name) => ({ name, kind: 'gizmo' })), relations: [] });
    const { entities } = readAnswer(graphPrompt, `\`\`\`json\n${answer}\n\`\`\``, names.join(' '));
    expect(entities.map(({ kind }) => kind)).toEqual(Array(MAX_CLAIMS).fill('concept'));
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
    const triples = fc.array(fc.tuple(name, fc.constant('uses'), name));
    let related = 0;
    const property = fc.property(
      fc.array(piece, { size: 'medium' }),
      fc.array(name),
      triples,
      (pieces, listed, stated) => {
        const chunk = `Oslo\n\n${pieces.join('')}`;
        const { entities, relations } = read(chunk, ['Oslo', ...listed], stated);
        const keys = entities.map(({ key }) => key);
        expect(new Set(keys).size).toBe(keys.length);
        const cited = [
          ...entities.map(({ quote, key }) => [quote, key]),
          ...relations.flatMap(({ quote, source, target }) => [source, target].map((key) => [quote, key])),
        ];
        for (const [quote, key] of cited) {
          expect(keys).toContain(key);
          expect(chunk).toContain(quote);
          expect(fold(quote).replaceAll('ς', 'σ')).toContain(key.replaceAll('ς', 'σ'));
          expect(quote.length).toBeLessThanOrEqual(MAX_QUOTE_CHARS);
          expect(quote).not.toMatch(/\n\s*\n|\0|\p{Cs}/u);
        }
        related += relations.length;
      },
    );
    fc.assert(property, { seed: 7, numRuns: 400 });
    expect(related).toBeGreaterThan(50);
  });
});

describe('the graph prompt', () => {
  test('the largest chunk and the longest answer fit the context at a token for each byte', () => {
    const chatTemplateTokens = 200;
    const bytes = Buffer.byteLength(graphPrompt.system + graphPrompt.render('x'.repeat(5000)));
    expect(bytes + graphPrompt.maxAnswerTokens + chatTemplateTokens).toBeLessThanOrEqual(CONTEXT_TOKENS);
  });

  test('its format bounds every list and every string, so that a looping model ends', () => {
    const { properties } = answerFormat(graphPrompt);
    expect(Object.keys(properties)).toEqual(['entities', 'relations']);
    for (const { maxItems, items } of Object.values(properties)) {
      expect(maxItems).toBeGreaterThan(0);
      expect(items.required).toEqual(Object.keys(items.properties));
      for (const field of Object.values(items.properties))
        expect(field.enum?.length ?? field.maxLength).toBeGreaterThan(0);
    }
  });

  test.each([
    ['Slept badly. Rain again.', [0, 3, 3]],
    ['Ada Lovelace met Charles Babbage in London in June.', [3, 5, 2]],
    ['故宫位于北京。', [0, 3, 2]],
    [[...'ABCDEFGH'].map((letter) => `We met ${letter}x and talked until late. `.repeat(2)).join(''), [5, 10, 6]],
  ])('its format for %j asks for as much as the text holds', (chunk, expected) => {
    const { entities, relations } = answerFormat(graphPrompt, chunk).properties;
    expect([entities.minItems, entities.maxItems, relations.maxItems]).toEqual(expected);
  });

  test('its version follows the instructions, the schema and the rendering', () => {
    const changes = [{}, {}, { system: 'x' }, { schemaFor: () => graphPrompt.schema }, { render: () => 'x' }];
    expect(new Set(changes.map((change) => promptVersion({ ...graphPrompt, ...change }))).size).toBe(4);
  });

  test('the scripted model relates names in English and Chinese', () => {
    const chunk = 'The cache is warm. Django depends on Python.\n\n「织机」使用「丝线」。';
    const answer = defaultAnswer(answerFormat(graphPrompt), graphPrompt.render(chunk));
    const { entities, relations } = readAnswer(graphPrompt, JSON.stringify(answer), chunk);
    expect(entities.map(({ label }) => label)).toEqual(['Django', 'Python', '织机', '丝线']);
    expect(relations.map(({ relation }) => relation)).toEqual(['depends_on', 'uses']);
  });
});
