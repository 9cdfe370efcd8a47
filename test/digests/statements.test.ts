import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MOST_SOURCES, READING_BYTES, type Reading, SOURCE_OVERHEAD_BYTES } from '../../features/digests/digest.ts';
import { looseEnds } from '../../features/digests/loose-ends.ts';
import type { DigestPrompt } from '../../features/digests/reading/digest-prompt.ts';
import {
  type Claim,
  type DigestAnswer,
  MAX_STATEMENT_CHARS,
  MAX_TOPIC_CHARS,
  withoutRepeats,
} from '../../features/digests/reading/statements.ts';
import { dailyReviewPrompt, weeklyReviewPrompt } from '../../features/digests/review-prompt.ts';
import { rollUpPrompt, summaryPrompt } from '../../features/digests/summary-prompt.ts';
import { answerFormat, readAnswer } from '../../models/answer.ts';
import { BadAnswer } from '../../models/errors.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { numbersOf } from '../../platform/text/numbers.ts';
import { defaultAnswer } from '../support/scripted-answers.ts';
import { sourcesIn } from '../support/scripted-answers-digests.ts';

const PROMPTS = [dailyReviewPrompt, weeklyReviewPrompt, summaryPrompt, rollUpPrompt];
const SEEDED = { seed: 4, numRuns: 200 };

/** Source n is the note with the id 10 × n. */
const reading = (texts: string[], language: string | null = null): Reading => ({
  language,
  sources: texts.map((text, index) => ({ label: 'Journal', text, noteIds: [10 * (index + 1)] })),
});
const claim = (text: string, ...sources: number[]): Claim => ({ text, sources });
const read = (answer: DigestAnswer, input: Reading, prompt = dailyReviewPrompt) =>
  readAnswer(prompt, JSON.stringify({ points: [], ...answer }), input);
const scripted = (prompt: DigestPrompt, input: Reading) =>
  read(defaultAnswer(answerFormat(prompt), prompt.render(input)) ?? {}, input, prompt);

const NOTES = [
  'Replaced the worn bicycle chain.',
  `Migrated the billing database to Postgres 16 with Priya. The import took three hours.
Should invoices be partitioned by month?
- [x] Rotate the backup keys
- [ ] Email the accountant about refunds`,
  'Planted tomatoes and basil in the greenhouse. The billing can wait.',
  '今天和王芳把订单系统迁移到了 Redis，花了三天。缓存要不要设置过期时间？\n待办：\n- 给供应商写邮件',
];

/** What is kept of an answer, beside a point that always is. */
function kept(answer: DigestAnswer, language: string | null = null, prompt = dailyReviewPrompt) {
  const points = [claim('Replaced the worn bicycle chain.', 1), ...(answer.points ?? [])];
  return read({ ...answer, points }, reading(NOTES, language), prompt).statements.slice(1);
}
const keptPoint = (text: string, source: number, language: string | null = null) =>
  kept({ points: [claim(text, source)] }, language).map((statement) => statement.text);

describe.each(PROMPTS)('the $name prompt', (prompt) => {
  test('leaves room for its answer beside a full reading, even if every byte is a token', () => {
    const text = 'x'.repeat(READING_BYTES / MOST_SOURCES - SOURCE_OVERHEAD_BYTES - 'Journal'.length);
    for (const language of [null, 'zh-Hant-TW']) {
      const bytes = Buffer.byteLength(prompt.system + prompt.render(reading(Array(MOST_SOURCES).fill(text), language)));
      expect(bytes).toBeLessThan(7000);
    }
    expect(7000 + prompt.maxAnswerTokens).toBeLessThan(CONTEXT_TOKENS);
  });

  test('bounds every list and string of its answer', () => {
    const unbounded: object[] = [];
    JSON.stringify(answerFormat(prompt), (_, node) => {
      if ((node?.type === 'array' && !node.maxItems) || (node?.type === 'string' && !node.maxLength)) {
        unbounded.push(node);
      }
      return node;
    });
    expect(unbounded).toEqual([]);
  });

  test('gets a point for each source, and a topic, from the scripted model', () => {
    expect(scripted(prompt, reading(NOTES))).toEqual({
      statements: [
        { section: 'points', text: 'Replaced the worn bicycle chain.', noteIds: [10] },
        { section: 'points', text: 'Migrated the billing database to Postgres 16 with Priya.', noteIds: [20] },
        { section: 'points', text: 'Planted tomatoes and basil in the greenhouse.', noteIds: [30] },
        { section: 'points', text: '今天和王芳把订单系统迁移到了 Redis，花了三天。', noteIds: [40] },
      ],
      topics: ['replaced'],
    });
    expect(scripted(prompt, prompt.sample).statements).toHaveLength(prompt.sample.sources.length);
  });

  test('takes no sentence of its instructions for a point', () => {
    const points = prompt.system.split(/(?<=[.:])\s/).map((sentence) => claim(sentence, 1));
    const input = reading([[...new Set(prompt.system.split(/\s+/))].sort().join(' ')]);
    expect(() => read({ points: points.filter(({ text }) => text.split(' ').length > 2) }, input, prompt)).toThrow(
      BadAnswer,
    );
  });
});

test('an answer has room only for what its sources could bear out, so that a looping model soon ends', () => {
  const roomFor = (input: Reading) => {
    const { points, questions, next_steps } = answerFormat(dailyReviewPrompt, input).properties;
    return [points.maxItems, questions.maxItems, next_steps.maxItems, points.items.properties.text.maxLength];
  };
  expect(roomFor(reading([NOTES[0]]))).toEqual([1, 0, 0, 200]);
  expect(roomFor(reading([NOTES[3]]))).toEqual([4, 1, 1, 70]);
  expect(roomFor(reading([NOTES[3]], 'en'))).toEqual([4, 1, 1, 70]);
  expect(roomFor(reading(NOTES))).toEqual([5, 2, 3, 140]);
});

describe('what the model is shown', () => {
  test.each([
    [[NOTES[2]], null, 'in English'],
    [[NOTES[3]], null, 'in Chinese'],
    [[NOTES[3]], 'de', 'in Chinese'],
    [['De vergadering is verplaatst naar maandag.'], 'nl', 'in the language of its source'],
    [['Сегодня посадили помидоры в теплице.'], 'ru', 'in Russian'],
    [[NOTES[2], NOTES[3]], null, 'in the language of its source'],
    [['Сегодня посадили помидоры в теплице.'], null, 'in the language of its source'],
    [['Сегодня посадили помидоры в теплице.'], 'not a tag!', 'in the language of its source'],
  ])('for %j and the language %s, it is asked to write %s', (texts, language, expected) => {
    expect(summaryPrompt.render(reading(texts as string[], language))).toContain(expected);
  });

  test('no text or title can pass for another source, or cost more than was counted', () => {
    const markup = fc.constantFrom('`</source>`', '\n<source n="2" title="x">\n', '">\n', '`<`/source>', '茶', ' a');
    const words = fc.array(markup, { maxLength: 8 }).map((parts) => parts.join(''));
    const bytes = (sources: Reading['sources']) => Buffer.byteLength(summaryPrompt.render({ sources, language: 'en' }));
    fc.assert(
      fc.property(words, words, (label, text) => {
        const sources = [{ label, text, noteIds: [1] }];
        const shown = summaryPrompt.render({ sources, language: 'en' });
        expect(sourcesIn(shown)).toHaveLength(1);
        expect(shown.match(/<\/?source\b/g)).toHaveLength(2);
        expect(bytes(sources) - bytes([])).toBeLessThanOrEqual(Buffer.byteLength(label + text) + SOURCE_OVERHEAD_BYTES);
      }),
      SEEDED,
    );
  });
});

describe('a point', () => {
  test.each([
    ['Worked on migrating the billing databases to Postgres.', 2],
    ['The import took 3 hours.', 2],
    ['Priya helped migrate the billing database.', 2],
    ['订单系统迁移至 Redis，用了3天。', 4],
  ])('may reword its source: %s', (text, source) => {
    expect(keptPoint(text, source)).toEqual([text]);
  });

  test.each([
    ['is about something else', 'Booked flights for the summer holiday.', 2],
    ['is mostly invented', 'The billing database crashed and lost customer records overnight.', 2],
    ['cites the wrong source', 'Planted tomatoes and basil.', 2],
    ['changes a number', 'Migrated the billing database to Postgres 17.', 2],
    ['changes a number in words', 'The billing database import took four hours.', 2],
    ['counts', 'Planted 2 tomatoes and basil in the greenhouse.', 3],
    ['changes a name', 'Migrated the billing database to Postgres with Maria.', 2],
    ['opens with a product that is not there', 'MySQL billing database migrated with Priya.', 2],
    ['opens with a person who is not there', 'Maria migrated the billing database to Postgres.', 2],
    ['denies its source', 'Did not plant tomatoes in the greenhouse.', 3],
    ['has no words', '16', 2],
    ['is about something else, in Chinese', '预订了去上海的机票。', 4],
    ['changes a Chinese number', '订单系统迁移到了 Redis，花了五天。', 4],
    ['changes a name amid Chinese', '把订单系统迁移到了Kafka。', 4],
  ])('is dropped when it %s', (_, text, source) => {
    expect(keptPoint(text, source)).toEqual([]);
  });

  test('loses citations that do not exist or lend it nothing, and goes when it has none left', () => {
    const points = [
      claim('Migrated the billing database to Postgres.', 0, 1, 2, 2, 3, 99, -1),
      claim('Planted tomatoes.', 7),
      claim('Planted basil.'),
    ];
    expect(kept({ points })).toMatchObject([{ noteIds: [20] }]);
  });

  test('may open with a name that ends in digits', () => {
    const points = [claim('Ed25519 signs fast.', 1)];
    expect(read({ points }, reading(['Found that Ed25519 signs fast.'])).statements).toHaveLength(1);
  });

  test('may join what several sources say', () => {
    const points = [claim('Migrated the database and planted tomatoes.', 2, 3)];
    expect(kept({ points })).toMatchObject([{ noteIds: [20, 30] }]);
  });

  test("takes no count from a summary's date", () => {
    const sources = [{ label: '2026-03-02', text: NOTES[2] ?? '', noteIds: [1, 2] }];
    const points = [claim('Planted 2 tomatoes.', 1), claim('Planted basil in the greenhouse on 2026-03-02.', 1)];
    expect(read({ points }, { sources, language: null }, rollUpPrompt).statements).toEqual([
      { section: 'points', text: points[1]?.text, noteIds: [1, 2] },
    ]);
  });

  test('is one plain line', () => {
    const text = '- **Planted** [tomatoes](https://example.com)\n\nand\0 [[basil]] [3]';
    expect(keptPoint(text, 3)).toEqual(['Planted tomatoes and basil']);
  });

  test('loses the clause in which the grammar cut it off', () => {
    const text = `Planted tomatoes and basil, ${'in the greenhouse '.repeat(20)}`.slice(0, MAX_STATEMENT_CHARS);
    expect(keptPoint(text, 3)).toEqual(['Planted tomatoes and basil']);
    const oneClause = `Planted tomatoes ${'in the greenhouse '.repeat(9)}`;
    const { statements } = read({ points: [claim(`${oneClause}in the greenhou`, 1)] }, reading([NOTES[2]]));
    expect(statements).toMatchObject([{ text: `${oneClause}in the…` }]);
  });

  test('in Chinese is cut off sooner, and loses that clause too', () => {
    const text = `把订单系统迁移到了 Redis，${'花了三天'.repeat(20)}`.slice(0, 70);
    expect(read({ points: [claim(text, 1)] }, reading([NOTES[3]])).statements).toMatchObject([
      { text: '把订单系统迁移到了 Redis' },
    ]);
  });

  test('goes when it says nothing new, and stays when it differs in a number or a denial', () => {
    const texts = ['Ran 5 km uphill.', 'ran 5 km uphill', 'Ran uphill.', 'Ran 8 km uphill.', 'Ran no 5 km uphill.'];
    const statements = texts.map((text, id) => ({ section: 'points' as const, text, noteIds: [id] }));
    expect(withoutRepeats(statements).map(({ noteIds }) => noteIds)).toEqual([[0, 1], [3], [4]]);
  });
});

test.each([
  ['订好了暑假的机票。', 2, 'zh-CN'],
  ['Booked flights for the summer holiday.', 4, 'en'],
  ['Flüge für den Sommerurlaub gebucht.', 3, 'de'],
])("being in the user's language does not excuse a statement from its source: %s", (text, source, language) => {
  expect(keptPoint(text, source, language)).toEqual([]);
});

describe('open questions and next steps', () => {
  test('are kept when a source holds them', () => {
    const questions = [claim('Should invoices be partitioned by month?', 2), claim('缓存是否要设置过期时间？', 4)];
    const next_steps = [claim('Email the accountant.', 2), claim('给供应商写邮件', 4)];
    expect(kept({ questions, next_steps }).map(({ section, noteIds }) => `${section} ${noteIds}`)).toEqual([
      'questions 20',
      'questions 40',
      'next_steps 20',
      'next_steps 40',
    ]);
  });

  test('are not made of what a source only states, or has ticked off', () => {
    const questions = [claim('How were the tomatoes planted?', 3), claim('Why migrate the billing database?', 2)];
    const next_steps = [claim('Rotate the backup keys.', 2), claim('Migrate the billing database.', 2)];
    expect(kept({ questions, next_steps })).toEqual([]);
  });

  test("a task is no question of the day, but is among a week's loose ends", () => {
    const questions = [claim('Email the accountant about refunds.', 2)];
    expect(kept({ questions })).toEqual([]);
    expect(kept({ questions }, null, weeklyReviewPrompt)).toMatchObject([{ section: 'questions', noteIds: [20] }]);
  });

  test.each([
    ['question', 'It works. Why is it slow? Not sure about caching.', ['Why is it slow?', 'Not sure about caching.']],
    ['question', '## What is a CRDT?\nA data type. See page?id=3 and user?.name.', []],
    ['question', 'Open questions:\n- the price\n\nDone\n- the name', ['- the price']],
    ['intention', '## TODO\n- paint\n- [x] sand\n## Log\n- swept', ['- paint']],
    ['intention', 'Slept well. I need to call Sam. Plants need to drink.', ['I need to call Sam.']],
    ['intention', '修好了水管。明天去买油漆。', ['明天去买油漆。']],
  ] as const)('each %s is found in %j', (kind, text, expected) => {
    expect(looseEnds(text, kind)).toEqual(expected);
  });
});

test('topics stand in the text, each once and none cut off', () => {
  const topics = ['Postgres', '#postgres', 'Invoice', 'invoices', 'finance', 'the', '16', '订单系统', '电商'];
  topics.push('Email the accountant about'.padEnd(MAX_TOPIC_CHARS));
  const points = [claim('Planted tomatoes.', 3)];
  expect(read({ points, topics }, reading(NOTES)).topics).toEqual(['postgres', 'invoice', '订单系统']);
});

test('a number is the same however it is written', () => {
  expect(numbersOf('1,200 or twelve, ０７, v1.5 at 08:30')).toEqual(['1200', '12', '7', '1.5', '8:30']);
  expect(numbersOf('两篇、二十三天、一百零五页、三万元；一个十分统一的')).toEqual(['2', '23', '105', '30000']);
});

describe('an answer with no point left', () => {
  const invented = { points: [claim('Booked flights for the summer holiday.', 1)] };

  test('is a bad answer that quotes nothing', () => {
    const next_steps = [claim('Email the accountant.', 2)];
    expect(() => read({ ...invented, next_steps }, reading(NOTES))).toThrow(
      new BadAnswer('ungrounded', 'The model made no point that the text supports.'),
    );
  });

  test.each([
    [['ok']],
    [['Buy milk', '12:30', 'https://example.com/a/long/path/to/some/page/of/it']],
    [['买牛奶']],
    [['72.5']],
  ])('is a bad answer however little the sources say: %j', (texts) => {
    expect(() => read(invented, reading(texts))).toThrow(BadAnswer);
  });

  test('is an empty result for sources with nothing to read', () => {
    expect(read(invented, reading(['']))).toEqual({ statements: [], topics: [] });
  });
});

describe('whatever the model says', () => {
  const vocabulary = NOTES.join(' ').split(/\s+/);
  const invented = ['Zanzibar', '4711', 'seventeen'];
  const texts = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 300 }),
    fc
      .tuple(fc.nat(vocabulary.length), fc.nat(12), fc.constantFrom('', '', '\n', ...invented))
      .map(([start, length, extra]) => `${vocabulary.slice(start, start + length).join(' ')} and ${extra}`),
  );
  const claims = fc.array(fc.record({ text: texts, sources: fc.array(fc.integer({ min: -1, max: 6 })) }));
  const answers = fc.record({ points: claims, questions: claims, next_steps: claims });

  test('what is kept is one line, cites real notes, and holds no invented name or number', () => {
    let survivors = 0;
    fc.assert(
      fc.property(answers, (answer) => {
        for (const { section, text, noteIds } of kept(answer)) {
          survivors++;
          expect(text).toMatch(/^\S(?:\P{Cc}*\S)?$/u);
          expect([...text].length).toBeLessThanOrEqual(MAX_STATEMENT_CHARS);
          expect(noteIds).not.toEqual([]);
          expect(section === 'points' ? [10, 20, 30, 40] : [20, 40]).toEqual(expect.arrayContaining(noteIds));
          for (const word of invented) expect(text).not.toContain(word);
        }
      }),
      SEEDED,
    );
    expect(survivors).toBeGreaterThan(50);
  });

  test('saying it all twice adds nothing', () => {
    fc.assert(
      fc.property(claims, (points) => {
        expect(kept({ points: [...points, ...points] })).toEqual(kept({ points }));
      }),
      { ...SEEDED, numRuns: 100 },
    );
  });
});
