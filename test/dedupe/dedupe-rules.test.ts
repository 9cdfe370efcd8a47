import fc from 'fast-check';
import { expect, test } from 'vitest';
import { comparableText, isBlank, textHash } from '../../features/dedupe/comparable-text.ts';
import { fingerprintOf } from '../../features/dedupe/fingerprints.ts';
import { originalsOf } from '../../features/dedupe/originals.ts';
import { dedupePrompt } from '../../features/dedupe/prompt.ts';
import { MAX_PAIR_BYTES, MOST_NOMINEES, nomineesOf, objectionTo } from '../../features/dedupe/sameness.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';

const SEEDED = { seed: 4, numRuns: 200 };
const hashOf = (body: string, title: string | null = null) => textHash(comparableText({ title, body }));

test.each([
  ['Brew oolong  hot.\r\n', '\nbrew oolong\nhot.'],
  ['用 Rust 写，很快。', '用Rust写， 很快。'],
  ['---\ncreated: 2026-03-02\ntags:\n  - tea\n---\nBrew it hot.', 'Brew it hot.'],
])('%j equals %j', (one, other) => expect(hashOf(one)).toBe(hashOf(other)));

test.each([
  ['Take 1 5 mg pill.', 'Take 15 mg pill.'],
  ['It is 10².', 'It is 102.'],
  ['---\ndate: 2026-03-02\n---\nRan to the lake.', '---\ndate: 2026-03-03\n---\nRan to the lake.'],
  ['See [it](https://a.example).', 'See [it](https://b.example).'],
])('%j does not equal %j', (one, other) => expect(hashOf(one)).not.toBe(hashOf(other)));

test('a title beside the body is part of the text', () => {
  expect(hashOf('Allergic to nuts.', 'Mei')).not.toBe(hashOf('Allergic to nuts.', 'Ana'));
});

test.each([
  '',
  '---\nstatus: new\n---\n \n',
  '# 2026-03-02\n\n## Tasks\n- [ ] \n- [ ] \n\n## Notes\n1. \n\n---\n#daily',
  '# {{title}}\n**Mood:**\nWhat went well?\n<% tp.file.cursor() %>\n<!-- Write here. -->',
  '## 今日计划\n- 天气：\n\n| 时间 | 事项 |\n| --- | --- |\n|  |  |\n\n> [!note] 回顾\n',
  '[[2026-03-01|Yesterday]] | [[2026-03-03]]\n```dataview\nLIST FROM #todo\n```\nTODO',
])('%j is blank', (body) => expect(isBlank(body)).toBe(true));

test.each([
  'Tea.',
  '## Tasks\n- [ ] buy tea',
  'Mood: calm',
  '天气：晴',
  '```sh\nls\n```',
  '| a | b |\n|---|---|\n| 1 | 2 |',
  '{{date}}\nRan to the lake.',
])('%j is not blank', (body) => expect(isBlank(body)).toBe(false));

test.each([
  ['negation', 'Dogs are allowed in the office.', 'Dogs are not allowed in the office.'],
  ['negation', 'The user can eat peanuts.', 'The user can’t eat peanuts.'],
  ['negation', 'The old bridge is safe for trucks.', 'The old bridge is unsafe for trucks.'],
  ['negation', 'Cats are not allowed and dogs are welcome.', 'Cats are allowed and dogs are not welcome.'],
  ['negation', '办公室允许带狗。', '办公室不允许带狗。'],
  ['number', 'The rent is due on the 15th of the month.', 'The rent is due on the 16th of the month.'],
  ['number', 'Take 5 mg of the drug with food.', 'Take 5 g of the drug with food.'],
  ['number', 'The call with the bank starts at 3 pm.', 'The call with the bank starts at 3 am.'],
  ['number', 'Keep the freezer set at -5 degrees.', 'Keep the freezer set at 5 degrees.'],
  ['number', 'The ticket costs $40 at the door.', 'The ticket costs €40 at the door.'],
  ['number', 'Order two boxes of green tea.', 'Order three boxes of green tea.'],
  ['number', 'Mix 2 eggs with 3 apples.', 'Mix 3 eggs with 2 apples.'],
  ['number', '- [x] Renew the passport soon', '- [ ] Renew the passport soon'],
  ['number', '房租要在十五号交给房东。', '房租要在十六号交给房东。'],
  ['date', 'The team meeting is on Monday.', 'The team meeting is on Tuesday.'],
  ['date', 'The team meeting is next Monday.', 'The team meeting is last Monday.'],
  ['date', 'The garden party is in May.', 'The garden party is in June.'],
  ['date', '项目评审会议安排在下周三。', '项目评审会议安排在下周四。'],
  ['name', 'Alice leads the design review.', 'Carol leads the design review.'],
  ['name', 'Send the report to Robert soon.', 'Send the report to Roberts soon.'],
  ['name', 'Will leads the design review.', 'Carol leads the design review.'],
  ['name', 'Go with plan A for the launch.', 'Go with plan B for the launch.'],
  ['name', 'send the design report to bob', 'send the design report to tom'],
  ['name', 'Flights from Oslo to Rome are cheap.', 'Flights from Rome to Oslo are cheap.'],
  ['name', 'The design doc is at https://a.example/x today.', 'The design doc is at https://a.example/y today.'],
  ['name', '张伟负责这个项目的设计评审。', '张强负责这个项目的设计评审。'],
  ['name', '公司的年度会议在北京举行。', '公司的年度会议将于南京举行。'],
  ['name', '用户平时使用苹果手机办公。', '用户平时使用华为手机办公。'],
  ['opposite', 'Take the pills before dinner with water.', 'Take the pills after dinner with water.'],
  ['opposite', 'Turn the garden heating on.', 'Turn the garden heating off.'],
  ['order', 'The cat chased the dog.', 'The dog chased the cat.'],
  ['order', 'I owe Bob money.', 'Bob owes me money.'],
  ['order', 'Alice paid Bob.', 'Alice was paid by Bob.'],
  ['order', 'If it rains, we stay.', 'If we stay, it rains.'],
  ['order', '张三借钱给李四。', '李四借钱给张三。'],
  ['order', '从北京飞往上海的航班。', '从上海飞往北京的航班。'],
  ['unlike', 'Brew oolong in a small pot.', 'Oolong grows on high, misty hills.'],
])('a difference of %s keeps %j from %j', (kind, one, other) => {
  // Which guard speaks first is no promise, but the pair must be alike enough to reach them.
  const objection = objectionTo(one, other);
  expect(objection).not.toBeNull();
  expect(objection === 'unlike').toBe(kind === 'unlike');
});

test.each([
  ['The user prefers dark roast coffee.', 'User likes dark roast coffee'],
  ['Dogs are not allowed in the office.', "Dogs aren't allowed in the office!"],
  ['On Monday Alice reviews three designs.', 'Alice will review 3 designs on Monday.'],
  ['Before a release, run the whole test suite.', 'Run the whole test suite before a release.'],
  ['我每天早上喝一杯乌龙茶。', '每天早上我都会喝一杯乌龙茶'],
  ['备用钥匙放在门口的花盆下面。', '备用钥匙就在门口花盆的下面。'],
])('%j and %j are left to the model', (one, other) => {
  expect(objectionTo(one, other)).toBeNull();
  const [ours, theirs] = [one, other].map((text) => fingerprintOf(text, []).keywords);
  expect(ours.filter((keyword) => theirs.includes(keyword))).not.toEqual([]);
});

const WORDS = 'the a cat dog Mei Oslo not 5 two Monday runs to from by before after 茶 不 三 张 喝 . ,'.split(' ');
const sentence = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 12 });

test('a pair is objected to whichever text comes first', () => {
  const pairs = sentence.chain((words) => fc.tuple(fc.constant(words), fc.shuffledSubarray(words)));
  fc.assert(
    fc.property(pairs, ([one, other]) => {
      expect(objectionTo(one.join(' '), other.join(' '))).toBe(objectionTo(other.join(' '), one.join(' ')));
    }),
    SEEDED,
  );
});

test('one more negation, number, date or name is objected to wherever it stands', () => {
  const added = fc.constantFrom('never', '没', '17', '八', 'Friday', '明天', 'Zanzibar');
  fc.assert(
    fc.property(sentence, added, fc.nat(12), (words, word, at) => {
      expect(objectionTo(words.join(' '), words.toSpliced(at, 0, word).join(' '))).not.toBeNull();
    }),
    SEEDED,
  );
});

test('the longest pair fits the context whole, and a longer one is never asked about', () => {
  const half = 'tea '.repeat(MAX_PAIR_BYTES / 8);
  const bytes = Buffer.byteLength(dedupePrompt.system + dedupePrompt.render([half, half]));
  expect(objectionTo(half, half)).toBeNull();
  expect(bytes + dedupePrompt.maxAnswerTokens).toBeLessThan(CONTEXT_TOKENS - 100);
  expect(objectionTo(half, `${half}tea tea.`)).toBe('length');
});

test('a note asks about a few of the oldest candidates that pass', () => {
  const candidates = ['Rain falls.', ...Array.from('!?;,:', (mark) => `Brew the tea hot${mark}`)].map((text) => ({
    text,
  }));
  expect(nomineesOf('Brew the tea hot.', candidates)).toEqual(candidates.slice(1, 1 + MOST_NOMINEES));
});

test('every duplicate goes straight to an older original that it equals or was compared with', () => {
  const hash = fc.constantFrom(...'abcdef');
  fc.assert(
    fc.property(fc.array(hash, { maxLength: 12 }), fc.array(fc.tuple(hash, hash), { maxLength: 6 }), (hashes, same) => {
      const marks = originalsOf(
        hashes.map((hash, id) => ({ id, hash })),
        same,
      );
      const alike = (one: number, other: number) =>
        hashes[one] === hashes[other] ||
        same.some((pair) => pair.includes(hashes[one]) && pair.includes(hashes[other]));
      for (const [id, original] of marks) {
        expect([original < id, marks.has(original), alike(id, original)]).toEqual([true, false, true]);
      }
      const originals = [...hashes.keys()].filter((id) => !marks.has(id));
      expect(originals.filter((id) => originals.some((other) => other !== id && alike(id, other)))).toEqual([]);
    }),
    SEEDED,
  );
});
