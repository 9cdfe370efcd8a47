import { expect, test } from 'vitest';
import { beginTranslation, goOnTranslating } from '../../features/digests/reading/translation.ts';
import { translationPrompt } from '../../features/digests/reading/translation-prompt.ts';

const ENGLISH = 'Migrated the billing database to Postgres 16 with Priya.';
const CHINESE = '和 Priya 把账单数据库迁移到了 Postgres 16。';

function begin(texts, language) {
  const statements = texts.map((text, id) => ({ section: 'points', text, noteIds: [id] }));
  const sources = texts.map((text, id) => ({ label: 'Journal', text, noteIds: [id] }));
  return beginTranslation({ statements, topics: [] }, sources, language);
}

/** What stands in the end, when the model gives these answers on each leg. */
function after(texts, language, ...legs) {
  let progress = begin(texts, language);
  while (progress.trip) progress = goOnTranslating(progress.findings, progress.trip, legs.shift());
  expect(legs).toEqual([]);
  return progress.findings.statements.map(({ text }) => text);
}

test.each([
  [ENGLISH, 'zh-CN', CHINESE, 'Moved the billing database to Postgres 16 with Priya.'],
  [CHINESE, 'en', ENGLISH, '与 Priya 一起把账单数据库迁移到 Postgres 16。'],
  [
    'Planted tomatoes in the greenhouse.',
    'de',
    'Tomaten im Gewächshaus gepflanzt.',
    'Planted tomatoes in a greenhouse',
  ],
])('a translation that comes back saying the same is kept: %s', (text, language, out, back) => {
  expect(after([text], language, [out], [back])).toEqual([out]);
});

test.each([
  ['another matter', '订好了 16 日的机票。', 'Booked flights for the summer holiday.'],
  ['a denial', CHINESE, 'Never migrated the billing database to Postgres 16 with Priya.'],
  ['a lost number', CHINESE, 'Migrated the billing database to Postgres with Priya.'],
  ['a new name', `玛丽亚${CHINESE}`, 'Migrated the billing database to Postgres 16 with Priya and Maria.'],
  ['a part of it', '迁移到了 Postgres 16。', 'Migrated to 16.'],
  ['nothing', CHINESE, ''],
])('one that comes back as %s is not', (_, out, back) => {
  expect(after([ENGLISH], 'zh', [out], [back])).toEqual([ENGLISH]);
});

test.each([
  ENGLISH,
  '',
  '把账单数据库迁移到了 Postgres 17。',
  '和 Maria 迁移了 16 个数据库。',
  `没有${CHINESE}`,
  '迁移了账单数据库。',
  `{"zh":"${CHINESE}"}`,
  `["${CHINESE}"]`,
  `<sentence>${CHINESE}</sentence>`,
])('one that is plainly wrong costs no second call: %j', (out) =>
  expect(after([ENGLISH], 'zh', [out])).toEqual([ENGLISH]),
);

test.each([
  [
    'The budget for the new kitchen was approved.',
    '新厨房的预算被拒绝了。',
    'The budget for the new kitchen was rejected.',
  ],
  ['The rent went from 900 to 950.', '租金从 950 变成 900。', 'The rent went from 950 to 900.'],
  ['Anna owes Bob 50 for the tickets.', 'Bob 欠 Anna 50 元票钱。', 'Bob owes Anna 50 for the tickets.'],
])('nor is one that turns the same words round: %s', (text, out, back) => {
  expect(after([text], 'zh', [out], [back])).toEqual([text]);
});

test('an answer that is still in the language of the notes is counted as no translation', () => {
  const { findings, trip } = begin(['Planted tomatoes in the greenhouse.'], 'de');
  const progress = goOnTranslating(findings, trip, ['Planted tomatoes; burned greenhouse.']);
  expect(progress).toMatchObject({ findings: { untranslated: 1 }, trip: null });
});

test("each statement stands or falls alone, and one in the user's language is left as it is", () => {
  const texts = ['给番茄浇了水。', 'Replaced the worn chain of the bicycle.', ENGLISH];
  const kept = after(texts, 'zh', ['Replaced the chain.', CHINESE], [ENGLISH]);
  expect(kept).toEqual([texts[0], texts[1], CHINESE]);
});

test('the way back does not see the original', () => {
  const { findings, trip } = begin([ENGLISH], 'zh');
  const question = translationPrompt.render(goOnTranslating(findings, trip, [CHINESE]).trip.sentences);
  expect(question).toContain(CHINESE);
  expect(question).toContain('into English');
  expect(question).not.toContain('billing');
});

test.each([
  [ENGLISH, null],
  [ENGLISH, 'en-GB'],
  [ENGLISH, 'not a tag!'],
  [CHINESE, 'zh-Hans'],
  ['Tomaten gepflanzt.', 'de'],
  ['Сегодня посадили помидоры в теплице.', 'en'],
])('%s costs no call for a user whose language is %s', (text, language) => {
  expect(begin([text], language).trip).toBeNull();
});
