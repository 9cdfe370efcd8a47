import { expect, test } from 'vitest';
import { describeQuery, parseQuery } from '../../features/search/query.ts';

// A Thursday in Shanghai, and still Wednesday in UTC.
const parse = (text, zone = 'Asia/Shanghai') => parseQuery(text, { now: new Date('2026-05-13T20:00:00Z'), zone });

test.each([
  ['yesterday', '2026-05-13'],
  ['the day before yesterday', '2026-05-12'],
  ['what broke last night?', '2026-05-13'],
  ['this morning', '2026-05-14'],
  ['last Tuesday', '2026-05-12'],
  ['lunch on Friday', '2026-05-08'],
  ['3 days ago', '2026-05-11'],
  ['2026-03-04', '2026-03-04'],
  ['March 4 2026', '2026-03-04'],
  ['on 4th of June', '2025-06-04'],
  ['on 8 May, 2023', '2023-05-08'],
  ['the week before August 3, 2023', '2023-07-27 to 2023-08-02'],
  ['from March 4 to March 9', '2026-03-04 to 2026-03-09'],
  ['trips in July', '2025-07-01 to 2025-07-31'],
  ['in may', '2026-05-01 to 2026-05-31'],
  ['last May', '2025-05-01 to 2025-05-31'],
  ['the last week of August 2023', '2023-08-01 to 2023-08-31'],
  ['between November and February 2024', '2023-11-01 to 2024-02-29'],
  ['since March', '2026-03-01 or later'],
  ['before 2024', '2023-12-31 or earlier'],
  ['in 2023', '2023-01-01 to 2023-12-31'],
  ['last week', '2026-05-04 to 2026-05-10'],
  ['last weekend', '2026-05-09 to 2026-05-10'],
  ['two months ago', '2026-03-01 to 2026-03-31'],
  ['in the past 3 days', '2026-05-11 to 2026-05-14'],
  ['last summer', '2025-06-01 to 2025-08-31'],
  ['2026年3月4日', '2026-03-04'],
  ['二〇二五年十二月二十一日', '2025-12-21'],
  ['去年3月4号的会议', '2025-03-04'],
  ['我昨天做了什么', '2026-05-13'],
  ['前天', '2026-05-12'],
  ['上周二', '2026-05-05'],
  ['三天前', '2026-05-11'],
  ['上个月', '2026-04-01 to 2026-04-30'],
  ['七月去了哪里', '2025-07-01 to 2025-07-31'],
  ['最近两周', '2026-04-30 to 2026-05-14'],
  ['去年', '2025-01-01 to 2025-12-31'],
  ['3月以来', '2026-03-01 or later'],
])('%s is %s', async (text, name) => expect((await parse(text)).period?.name).toBe(name));

test.each([
  ...['May I see the plan', 'what did May say', 'a protest march', 'March', 'this may fail', "in May's garden"],
  ...['a letter from April', 'step 2 may fail', 'we march 5 miles', 'the cat sat in the sun', 'where is it now'],
  ...['2.1.4', '10.0.3.12', '1/2 cup', 'port 2024', 'OPS-2024-11', 'for 3 days', 'at 5pm', '"Yesterday" chords'],
  ...['the fall of Rome', '2026-02-30', '2月30日', '三个月的计划', '一周一次', '目前天气'],
])('%s names no time', async (text) => expect((await parse(text)).period).toBeUndefined());

test("a day is the user's own", async () => {
  expect((await parse('yesterday', 'UTC')).period).toMatchObject({ since: '2026-05-12', until: '2026-05-13' });
});

test.each([
  ['what did I do yesterday?', ''],
  ['What happened in July', ''],
  ['我昨天做了什么', ''],
  ['dentist in July', 'dentist'],
])('the topic of %s is "%s"', async (text, topic) => expect((await parse(text)).topic).toBe(topic));

test('operators are taken out of the text, and told back', async () => {
  const query = await parse('"green tea" -milk -"ice cubes" tag:#drink -tag:old path:"my notes/" yesterday bre');
  expect(query).toMatchObject({ text: 'green tea yesterday bre', topic: 'green tea bre', lastWord: 'bre' });
  expect(describeQuery(query)).toBe(
    '“yesterday” as 2026-05-13, the phrase “green tea”, without “milk”, without “ice cubes”, tagged drink, not tagged old, in my notes/',
  );
});

test.each([
  'well-known',
  'it was -5 outside',
  'push --force',
  'ls -l',
  'a 27" or 32" screen',
  'an "open quote',
  'tag:',
])('%s is plain words', async (text) => {
  const query = await parse(text);
  expect([query.text, describeQuery(query)]).toEqual([text, null]);
});
