import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, test } from 'vitest';
import { reminderText, taskText, timedText } from '../../features/reminders/timed-text.ts';
import { readMoment } from '../../features/reminders/when/moment.ts';

const ZONE = 'Asia/Shanghai';
/** A Tuesday. */
const NOW = '2026-03-03T10:20:00';
const RUNS = { seed: 7, numRuns: 200 };

function read(text, now = NOW, zone = ZONE) {
  const time = readMoment(text, DateTime.fromISO(now, { zone }).toJSDate(), zone);
  return DateTime.fromJSDate(time, { zone }).toFormat('yyyy-MM-dd HH:mm:ss').replace(/:00$/, '');
}

function outcome(text, now?, zone?) {
  try {
    return read(text, now, zone);
  } catch (error) {
    if (error.kind !== 'invalid') throw error;
    return error.message;
  }
}

const phrases = (text) => text.split('|').map((phrase) => phrase.trim());

const UNDERSTOOD = {
  '2026-03-04 09:00': `tomorrow 9am | Tomorrow at 9 AM | 9am tomorrow | at 9 a.m. tomorrow | tomorrow, 9:00am | 9am
    | tomorrow 09:00 | tomorrow morning at 9 | nine o’clock tomorrow morning | tomorrow at nine in the morning
    | by tomorrow 9am. | wednesday 9am | on Wed. at 9am | this wednesday 9am | March 4 9am | Mar 4th, 2026 at 9am
    | 4 March 9am | the 4th of March at 9am | on the 4th at 9am | Wed, March 4 at 9am | in 1 day at 9am | 2026/3/4 9am
    | 2026-03-04T09:00 | 2026-03-04 09:00:00 | 2026-03-04T01:00:00Z | 2026-03-04T01:00:00.000z | 2026-03-04 01:00 UTC
    | 2026-03-03T20:00-05:00 | 2026-03-04T06:30+0530 | 20260304T010000Z
    | 明天上午九点 | 明天早上9点 | 明早九点 | 明天 上午 9 点 | 明日上午九时 | 明天上午九点整 | 明天早上九点钟 | 明天09:00 | 明天０９：００
    | 明天9am | 明天的上午九点 | 在明天上午九点。 | 周三上午九点 | 星期三早上9点 | 本周三上午9点 | 這個禮拜三早上九點 | 3月4日上午9点
    | 三月四号上午九点 | 2026年3月4日 09:00 | 二〇二六年三月四日上午九点 | 3月4日（周三）上午9点 | 4号上午9点 | 上午九点 | 一天后上午九点`,
  '2026-03-04 15:00': `tomorrow 3pm | tomorrow at 15 | tomorrow 15:00 | tomorrow afternoon at 3 | 3 in the afternoon tomorrow
    | 明天下午三点 | 明天下午3:00 | 明天15点 | 明天十五点 | 明天下午15点 | 明天下午三點 | 2026-03-04 15点 | 周三十五点`,
  '2026-03-03 20:00':
    'tonight at 8 | 8pm | 8 tonight | this evening at eight | today 20:00 | 今晚八点 | 今天晚上8点 | 晚八点 | 20点',
  '2026-03-03 12:00': 'noon | today at noon | 12pm | 12 noon | 12:00 | 中午十二点 | 今天中午12点 | 正午 | 下午12点',
  '2026-03-04 00:00': `midnight | tonight at midnight | midnight tonight | tonight at 12 | 12am | tomorrow 12am | today 24:00
    | 今晚十二点 | 晚上12点 | 今天24点 | 明天零点 | 明天凌晨0点 | 今晚零点`,
  '2026-03-04 01:00': 'tonight at 1 | tonight at 1am | 1 in the morning | 今晚一点 | 今夜一点 | 明天凌晨一点 | 凌晨1点',
  '2026-03-03 13:00': '1pm | 中午一点 | 下午一点 | 周二十三点',
  '2026-03-03 14:00': '下午两点 | 下午二点 | 下午兩點',
  '2026-03-03 15:30':
    '3:30pm | 3.30 pm | half past 3 pm | half past three this afternoon | 下午三点半 | 下午3点30 | 下午三点三十分',
  '2026-03-03 15:15': 'a quarter past 3 in the afternoon | 下午三点一刻 | 下午三点十五',
  '2026-03-03 14:45':
    'quarter to 3pm | 15 minutes to 3pm | 下午两点三刻 | 下午差一刻三点 | 下午三点差一刻 | 下午三点差十五分',
  '2026-03-03 15:05': 'five past 3pm | 下午三点零五 | 下午3点05分 | 下午三点五分',
  '2026-03-03 15:10': '下午三点十分 | 下午三点十',
  '2026-03-03 15:04:05': '15:04:05 | 3:04:05 pm | 今天15:04:05',
  '2026-03-03 10:20': 'now | right now | 现在 | 马上',
  '2026-03-03 10:20:30': 'in 30 seconds | in 30s | 三十秒后 | 半分钟后',
  '2026-03-03 10:35':
    'in 15 minutes | in fifteen mins | in a quarter of an hour | 15 minutes from now | 一刻钟后 | 十五分钟以后 | 过15分钟',
  '2026-03-03 10:45': 'in twenty-five minutes | in twenty five minutes | 二十五分钟之后',
  '2026-03-03 10:50': 'in half an hour | in 30m | after 30 minutes | 半小时后 | 半个钟头后 | 再过半个小时',
  '2026-03-03 11:50': `in an hour and a half | in one and a half hours | in 1.5 hours | in 1h30m | in 1 hour and 30 minutes
    | in 90 min | 一个半小时后 | 1.5小时后 | 1小时30分钟后 | 九十分鐘後`,
  '2026-03-05 10:20': 'in 2 days | two days from now | in 48 hours | 两天后 | 2天以后',
  '2026-03-17 10:20': 'in two weeks | 两周后 | 两个星期后',
  '2026-04-03 10:20': 'in a month | 一个月后',
  '2026-03-05 08:00': 'the day after tomorrow at 8am | 8am in 2 days | thurs 8am | 后天早上八点 | 後天早上8點',
  '2026-03-06 18:00':
    'friday 6pm | this friday at 6pm | friday evening at 6 | 大后天傍晚六点 | 周五晚上六点 | 这周五18点 | 周五18:00',
  '2026-03-07 00:00': 'friday night at midnight | 周五晚上十二点',
  '2026-03-08 18:00': 'sunday 6pm | 周日晚上六点 | 星期天18点 | 这个礼拜天晚上6点',
  '2026-03-09 09:00':
    'monday 9am | next monday 9am | monday next week at 9am | 下周一上午九点 | 下个星期一早上9点 | 周一上午九点',
  '2026-03-10 09:00': 'tuesday 9am | next tuesday 9am | 周二上午九点 | 下周二上午九点',
  '2026-03-13 09:00': 'friday next week 9am | next week on friday at 9am | 下周五上午九点',
  '2026-03-20 09:00': '下下周五上午九点',
  '2026-03-03 09:00':
    'today 9am | this morning at 9 | this tuesday 9am | March 3 at 9am | 今天上午九点 | 今早九点 | 这周二上午九点',
  '2026-04-01 09:00': 'the 1st at 9am | 1号上午九点 | 下个月1号上午9点 | 下月一日上午九点 | 今年4月1日上午9点',
  '2027-01-15 09:00': 'jan 15 9am | 15 January 2027, 9am | 1月15日上午9点 | 明年一月十五号上午九点',
  '2028-02-29 09:00': 'feb 29 9am | 2月29日上午9点',
};

const REFUSED = {
  'before or after noon': `at 3 | tomorrow at 9 | tomorrow 9:30 | 3 o'clock | half past 3 | friday at 12 | 明天三点 | 明天9点 | 十点半
    | 明天3:30 | 十二点 | 周二十点`,
  'no time of day': `tomorrow | friday | tomorrow morning | tonight | March 4 | 2026-03-04 | 明天 | 下周五 | 3月4日 | 25:00 | 09:60
    | 24:30 | 明天25点 | 下午三点六十分`,
  'not in that part of the day':
    '15am | 0pm | tomorrow morning at 3pm | this afternoon at 10 | 上午十五点 | 下午十点 | 中午八点 | 凌晨九点',
  'does not exist': `feb 30 9am | 2026-02-29T09:00 | 2026-13-01 9am | 2026-03-04T25:00Z | the 32nd at 9am | 2月30日上午9点 | 13月1日上午9点
    | 下个月31号上午9点 | 三四号上午九点`,
  'is a Wednesday': 'friday march 4 9am | 3月4日周五上午9点',
  'can be 2026-03-06 or 2026-03-13': 'next friday 9am',
  'start or the end of the day': '明天凌晨12点',
  'years away': '9999-01-01T00:00Z | 0000-01-01T00:00Z | in 999999 months | in 999999 weeks',
  'not understood': `| soon | later | 9 | 15 | 1772500000 | 3/4/2026 9am | 04.03.2026 09:00 | 9.30 | tomorrow 9am or 10am | not tomorrow 9am
    | call Ana tomorrow 9am | tomorrow 9am EST | tomorrow 9am UTC+2 | tomorrow 9-10am | every day at 9am | tomorow 9am | yesterday 9am
    | last friday 9am | next week | next month 9am | 20 minutes | 20 minutes ago | in a few minutes | in a couple of hours | in -5 minutes
    | in 1.5 days | in 5 minutes 2 hours | in 2 hours at 9am | in 1,5 hours | in 5 minutes and | half 3 pm | midnight tomorrow | friday at midnight
    | tomorrow friday 9am | around 9am | 2026-03-04T09:00+25:00 | constructor 9am | morning
    | 明天下午 | 明天下午三点开会 | 明天下午三四点 | 明天下午三点左右 | 明天下午三点以后 | 明天下午三点到五点 | 明天下午三点多 | 下午三点五 | 每天上午九点
    | 昨天下午三点 | 上周五下午三点 | 下周 | 周末上午九点 | 月底 | 过一会儿 | 几分钟后 | 十几分钟后 | 两三天后 | 十分钟 | 十分钟前 | 半天后 | 一个半月后
    | 不是明天下午三点 | 农历三月初四上午九点 | 26年3月4日上午9点 | 周八上午九点 | 明天下午1 5点`,
};

describe('a phrase of time', () => {
  test.each(Object.entries(UNDERSTOOD))('is read as %s', (time, all) => {
    const misread = phrases(all).filter((phrase) => outcome(phrase) !== time);
    expect(misread.map((phrase) => [phrase, outcome(phrase)])).toEqual([]);
  });

  test.each(Object.entries(REFUSED))('is refused with "%s"', (why, all) => {
    const others = phrases(all).filter((phrase) => !outcome(phrase).includes(why));
    expect(others.map((phrase) => [phrase, outcome(phrase)])).toEqual([]);
  });

  test('is refused once a word that it does not know is put anywhere in it', () => {
    const known = fc.constantFrom(...Object.values(UNDERSTOOD).flatMap(phrases));
    const stray = fc.constantFrom(' not ', ' or ', ' ish ', ' before ', '不', '左右', '每', '前');
    const spoiled = fc.property(known, stray, fc.nat(), (phrase, word, place) => {
      const cut = place % (phrase.length + 1);
      expect(outcome(phrase.slice(0, cut) + word + phrase.slice(cut))).toContain('not understood');
    });
    fc.assert(spoiled, { ...RUNS, numRuns: 1000 });
  });

  test('is read or refused, whatever it is made of', () => {
    const pieces = phrases(Object.values({ ...UNDERSTOOD, ...REFUSED }).join('|')).flatMap((phrase) =>
      /\p{sc=Han}/u.test(phrase) ? [...phrase] : phrase.split(/(?= )/),
    );
    const jumble = fc.array(fc.constantFrom(...new Set(pieces)), { maxLength: 6 });
    fc.assert(
      fc.property(jumble, (some) => void expect(outcome(some.join(''))).toMatch(/^(\d{4}-|The time|A time)/)),
      { ...RUNS, numRuns: 1000 },
    );
    expect(outcome('9'.repeat(1e6))).toBe('A time has at most 100 characters.');
  });

  test('means the same instant in ISO, English and Chinese, in any zone', () => {
    const zones = fc.constantFrom('America/New_York', 'Asia/Kathmandu', 'Australia/Lord_Howe', 'Pacific/Kiritimati');
    const minutes = fc.integer({ min: 29_500_000, max: 31_000_000 });
    const same = fc.property(zones, minutes, (zone, minute) => {
      const time = DateTime.fromMillis(minute * 60_000, { zone, locale: 'en' });
      const half =
        time.hour === 0
          ? '凌晨0'
          : `${time.hour < 12 ? '上午' : time.hour < 18 ? '下午' : '晚上'}${time.toFormat('h')}`;
      const forms = ["yyyy-MM-dd'T'HH:mm", "cccc, MMMM d, yyyy 'at' h:mm a", `yyyy年M月d日'${half}'点m分`];
      const expected = time.getPossibleOffsets().length > 1 ? 'comes twice' : time.toFormat('yyyy-MM-dd HH:mm');
      for (const form of forms) expect(outcome(time.toFormat(form), NOW, zone)).toContain(expected);
      expect(readMoment(time.toISO(), new Date(minute * 60_000), 'UTC')).toEqual(time.toJSDate());
    });
    fc.assert(same, RUNS);
  });

  test('follows the wall clock over a change for days, and a stopwatch for hours', () => {
    const eve = (text) => outcome(text, '2027-03-13T09:00', 'America/New_York');
    expect(['tomorrow 9am', 'in 1 day', 'in 24 hours'].map(eve)).toEqual([
      '2027-03-14 09:00',
      '2027-03-14 09:00',
      '2027-03-14 10:00',
    ]);
    expect(eve('tomorrow 2:30am')).toContain('the clocks skip');
    expect(eve('2027-11-07T01:30')).toContain('Write 2027-11-07T01:30-04:00 or 2027-11-07T01:30-05:00');
  });

  test('does not guess which night "tonight" is after midnight', () => {
    expect(outcome('今晚一点', '2026-03-04T00:30')).toContain('either of two nights');
    expect(['晚上一点', '1am'].map((text) => read(text, '2026-03-04T00:30'))).toEqual(
      Array(2).fill('2026-03-04 01:00'),
    );
  });
});

describe('the text that is sent', () => {
  const reader = { zone: ZONE, language: null };
  const plannedAt = new Date('2026-03-04T00:45:00Z');
  const sentAfter = (ms) => ({ plannedAt, at: new Date(plannedAt.getTime() + ms) });
  const todo = { id: 12, content: 'Buy tea', due_at: new Date('2026-03-04T01:00:00Z') };

  test('says that it is late only after five seconds', () => {
    expect(timedText('Stretch', sentAfter(5000), reader)).toBe('Stretch');
    expect(timedText('Stretch', sentAfter(6000), reader)).toBe(
      '[6s late: this was planned for Wed 2026-03-04 08:45 +08:00]\nStretch',
    );
  });

  test("gives a todo's id, due time and content, in the user's language", () => {
    expect(reminderText(todo, sentAfter(0), reader)).toBe(
      'Reminder: Buy tea\nTodo 12 is due Wed 2026-03-04 09:00 +08:00.',
    );
    expect(reminderText(todo, sentAfter(3_600_000), { ...reader, language: 'zh-CN' })).toBe(
      '提醒：Buy tea\n[迟到 1h：原定于 周三 2026-03-04 08:45 +08:00]\n待办 12 已于 周三 2026-03-04 09:00 +08:00 到期。',
    );
  });

  test('tells of a task that printed nothing', () => {
    const task = { messageId: 3, executor: 'backup', prompt: 'Back\nup' };
    expect(taskText(task, { outcome: 'done', output: '', reason: null }, sentAfter(0), reader)).toBe(
      'Task 3, run by backup: Back up\n\nIt ended well and printed nothing.',
    );
  });
});
