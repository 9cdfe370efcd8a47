import type { ParsedComponents, ParsedResult } from 'chrono-node';
import { DateTime, Info } from 'luxon';

/** Days of the user's calendar, written `2026-03-02`. An end that the question leaves open is undefined. */
export interface NamedPeriod {
  since: string | undefined;
  /** The day after the last. */
  until: string | undefined;
  /** The question's own words for it. */
  said: string;
  /** Such as `2026-03-02` or `2026-03-01 to 2026-03-31`. */
  name: string;
}

type Unit = 'day' | 'week' | 'month' | 'quarter' | 'year';
/** The first day, and the day after the last. */
type Days = [DateTime, DateTime];
type Mention = { start: number; end: number; days: Days };

const MONTHS = Info.months('short', { locale: 'en-US' }).map((name) => name.toLowerCase());
const MONTH = `(?:${[...Info.months('long', { locale: 'en-US' }), ...MONTHS, 'sept'].join('|')})`;
const YEAR = String.raw`(?:19|20)\d\d`;
/** As in the northern half of the world. */
const SEASONS = { spring: 3, summer: 6, autumn: 9, fall: 9, winter: 12, 春: 3, 夏: 6, 秋: 9, 冬: 12 };
const UNITS: Record<string, Unit> = { 天: 'day', 月: 'month', 季度: 'quarter', 年: 'year' };
const STEPS: Record<string, number> = {
  last: -1,
  previous: -1,
  next: 1,
  上上: -2,
  上: -1,
  下: 1,
  前: -2,
  去: -1,
  明: 1,
};
const NUMBERS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ');
const COUNT = String.raw`\d{1,3}|an?|few|couple of|${NUMBERS.join('|')}`;
const HAN_COUNT = String.raw`\d{1,3}|[一两兩二三四五六七八九十几幾]{1,3}`;
const HAN_UNIT = '天|周|週|星期|礼拜|禮拜|月|季度|年';
const HAN_YEAR = String.raw`(?:${YEAR}\s*|[一二][〇零一二三四五六七八九]{3}|[今去前明])年`;
const LEAD =
  'in|during|since|before|after|until|between|throughout|early|late|mid|(?:start|beginning|middle|end|half|weeks?|weekend) of';

function numberOf(written: string): number {
  if (/^\d/.test(written)) return Number.parseInt(written, 10);
  if (/^[a-z]/.test(written)) return { few: 3, 'couple of': 2 }[written] ?? (NUMBERS.indexOf(written) + 1 || 1);
  const digit = (han: string) => ({ 零: 0, 两: 2, 兩: 2, 几: 3, 幾: 3 })[han] ?? '〇一二三四五六七八九'.indexOf(han);
  const [tens = '', ones] = written.split('十').map((han) => Array.from(han, digit).join(''));
  return ones === undefined ? Number(tens) : 10 * Number(tens || 1) + Number(ones);
}
const unitOf = (written: string) => (/^[a-z]/.test(written) ? (written as Unit) : (UNITS[written] ?? 'week'));
const monthOf = (written: string) => MONTHS.indexOf(written.slice(0, 3)) + 1;
const whole = (unit: Unit, day: DateTime): Days => [day.startOf(unit), day.startOf(unit).plus({ [unit]: 1 })];

/** `2026`, `last` or 去年. Undefined where none is given. */
function yearOf(written: string | undefined, today: DateTime): number | undefined {
  const word = written?.replace(/\s*年| year/, '');
  if (word === undefined) return undefined;
  return /^[\d一二]/.test(word) ? numberOf(word) : today.year + (STEPS[word] ?? 0);
}

/** Without a year, the latest such months that have begun, or with `last` that have ended. */
function months(first: number, count: number, year: number | undefined, today: DateTime, which?: string): Days {
  let start = DateTime.utc(year ?? today.year, first);
  const isAhead = () => (which === 'last' ? start.plus({ month: count }) : start) > today;
  if (which === 'next') start = start > today ? start : start.plus({ year: 1 });
  else while (year === undefined && isAhead()) start = start.minus({ year: 1 });
  return [start, start.plus({ month: count })];
}

function weekend(which: string, today: DateTime): Days {
  const saturday = today
    .startOf('week')
    .plus({ day: 5, week: STEPS[which] ?? (which === 'the' && today.weekday < 6 ? -1 : 0) });
  return [saturday, saturday.plus({ day: 2 })];
}

type Rule = [pattern: RegExp, read: (parts: string[], today: DateTime) => Days];
const english = (source: string) => new RegExp(String.raw`(?<![\w./-])(?:${source})(?![\w/]|[.-]\w)`, 'gi');
const chinese = (source: string) => new RegExp(source, 'g');
const lately: Rule[1] = ([count = '1', unit = ''], today) => [
  today.minus({ [unitOf(unit)]: numberOf(count) }),
  today.plus({ day: 1 }),
];
const ago: Rule[1] = ([count = '', unit = ''], today) =>
  whole(unitOf(unit), today.minus({ [unitOf(unit)]: numberOf(count) }));
const stepped: Rule[1] = ([which = '', unit = ''], today) =>
  whole(unitOf(unit), today.plus({ [unitOf(unit)]: STEPS[which] ?? 0 }));
const OF_YEAR = `(?:,? (?:of )?(${YEAR}|(?:last|this|next) year))`;

/**
 * Chrono reads single days well, but takes a week or a month for one day and any "may" for a month. So longer periods
 * are read here, where a bare month, season or year needs a word beside it that makes it a time. The first rule wins.
 */
const PERIODS: Rule[] = [
  [
    english(`(?<=(?:between|from) )(${MONTH}) (?:and|to|until|through) (${MONTH})${OF_YEAR}?`),
    ([first = '', last = '', year], today) => {
      const [from, to] = [monthOf(first), monthOf(last)];
      const given = yearOf(year, today);
      return months(from, ((to - from + 12) % 12) + 1, given && given - Number(from > to), today);
    },
  ],
  [
    english(String.raw`(${MONTH})\.?${OF_YEAR}`),
    ([month = '', year], today) => months(monthOf(month), 1, yearOf(year, today), today),
  ],
  [english(`(${YEAR})-(0[1-9]|1[0-2])`), ([year, month], today) => months(Number(month), 1, Number(year), today)],
  [
    english(`(last|next|this(?! may)) (${MONTH})`),
    ([which, month = ''], today) => months(monthOf(month), 1, undefined, today, which),
  ],
  [
    new RegExp(String.raw`(?<=\b(?:${LEAD})[ -])(${MONTH})(?![\w'’-])`, 'gi'),
    ([month = ''], today) => months(monthOf(month), 1, undefined, today),
  ],
  [
    english(`(spring|summer|autumn|fall|winter)${OF_YEAR}`),
    ([season, year], today) => months(SEASONS[season as 'fall'], 3, yearOf(year, today), today),
  ],
  [
    english(`(last|this|next|(?<=(?:in|during|over) )the) (spring|summer|autumn|fall|winter)(?! of)`),
    ([which, season], today) => months(SEASONS[season as 'fall'], 3, undefined, today, which),
  ],
  [
    english(`q([1-4])${OF_YEAR}`),
    ([quarter, year], today) => months(3 * Number(quarter) - 2, 3, yearOf(year, today), today),
  ],
  [
    english(`(?:the last|(?:the )?past|last(?= (?:${COUNT}) )) (?:(${COUNT}) )?(day|week|month|year)s?(?! of| before)`),
    lately,
  ],
  [english(`(?:a )?(${COUNT}) (day|week|month|year)s? ago`), ago],
  [
    english('(last|previous|this|next|(?<=(?:over|on|at) )the) weekend(?! of| before| after)'),
    ([which = ''], today) => weekend(which, today),
  ],
  [english('(last|previous|this|next) (week|month|quarter|year)(?! of)'), stepped],
  [english(`(?<=\\b(?:${LEAD}) )(${YEAR})`), ([year], today) => months(1, 12, Number(year), today)],

  [
    chinese(
      `(${HAN_YEAR})?的?\\s*(?<![\\d十])(1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九])\\s*月份?(?:(${HAN_COUNT})[日号號])?`,
    ),
    ([year, month = '', day], today) => {
      const days = months(numberOf(month), 1, yearOf(year, today), today);
      if (!day) return days;
      const date = DateTime.utc(days[0].year, days[0].month, numberOf(day));
      return whole('day', !year && date > today ? date.minus({ year: 1 }) : date);
    },
  ],
  [
    chinese(`(${HAN_YEAR})的?([春夏秋冬])[天季]`),
    ([year, season], today) => months(SEASONS[season as 'fall'], 3, yearOf(year, today), today),
  ],
  [chinese(`(?:最近|过去|過去|近)的?(${HAN_COUNT})[个個]?(${HAN_UNIT})`), lately],
  [chinese(`(?<![\\d〇零一二三四五六七八九])(${HAN_COUNT})[个個]?(${HAN_UNIT})[以之]?前`), ago],
  [chinese('(上上|上|这|這|本|下)[个個]?[周週]末'), ([which = ''], today) => weekend(which, today)],
  [chinese('(上上|上|这|這|本|下)[个個]?(周|週|星期|礼拜|禮拜|月|季度)'), stepped],
  [chinese(`(${HAN_YEAR})`), ([year], today) => months(1, 12, yearOf(year, today), today)],
];

function longerPeriods(text: string, today: DateTime): Mention[] {
  return PERIODS.flatMap(([pattern, read]) =>
    Array.from(text.matchAll(pattern), (match) => {
      const parts = match.slice(1).map((part) => part?.toLowerCase());
      return { start: match.index, end: match.index + match[0].length, days: read(parts, today) };
    }),
  );
}

const WEEKDAY =
  /(mon|tues|wednes|thurs|fri|satur|sun)day|(last|on|this|next) (mon|tue|wed|thu|fri|sat|sun)|[周週期拜]/i;
const NEAR_DAY = /yesterday|to(day|morrow|night)|last night|this (morning|afternoon|evening)|[昨今明前后後][天日晚早]/i;
const CALENDAR_DAY = new RegExp(String.raw`(?<![a-z])${MONTH}(?![a-z])|\d{4}-\d\d-\d\d`, 'i');
/** In 目前天气, "the weather at present", the middle two are no word. */
const STRADDLED = /[目以之提]前天|[以之然最][后後]天|[说說证證聪聰]明[天日]|[周週]一[次遍回]/;

/** Chrono would also take a version, a fraction, "sat", "now" or a length of time, and it drops the 去年 before a month. */
function isDay({ text, start }: ParsedResult, question: string): boolean {
  if (/^(\d+ (may|march)|(may|march) \d+)$/.test(text))
    return question.trim() === text || question.includes(`on ${text}`);
  if (!/\p{L}/u.test(text)) return /^\d{4}([-/.])\d\d?\1\d\d?$|^\d\d?([-/.])\d\d?\2(19|20)\d\d$/.test(text);
  if (/月|weekend|weekday/i.test(text) || STRADDLED.test(question)) return false;
  return WEEKDAY.test(text) || NEAR_DAY.test(text) || (start.isCertain('day') && CALENDAR_DAY.test(text));
}

async function singleDays(text: string, today: DateTime): Promise<Mention[]> {
  const languages = await Promise.all([
    import('chrono-node/en'),
    ...(/\p{sc=Han}/u.test(text) ? [import('chrono-node/zh/hans'), import('chrono-node/zh/hant')] : []),
  ]);
  // Chrono reckons in the host's zone, so it is told the user's day as if that were the host's.
  const noon = new Date(today.year, today.month - 1, today.day, 12);
  // It would make one day of "the week before May 3".
  const anchors = text.replace(/\b(\w+day|week|weekend|month) (before|after)\b/gi, (words) => '"'.repeat(words.length));
  const results = languages.flatMap(({ casual }) => casual.parse(anchors, noon));
  const dayOf = (parts: ParsedComponents) =>
    DateTime.utc(parts.get('year') ?? 0, parts.get('month') ?? 0, parts.get('day') ?? 0);
  return results
    .filter((result) => isDay(result, text))
    .map(({ index, text: said, start, end }) => {
      const isAhead = dayOf(start) > today && !start.isCertain('year') && !/next|this|coming|[下这這本]/i.test(said);
      const back = isAhead ? { [start.isCertain('day') ? 'year' : 'week']: 1 } : {};
      const days: Days = [
        dayOf(start).minus(back),
        dayOf(end ?? start)
          .minus(back)
          .plus({ day: 1 }),
      ];
      return { start: index, end: index + said.length, days };
    });
}

const BEFORE =
  /\b(?:(?:the )?(\w*day|week|weekend|month) (?=before|after))?(since|after|before|until|in|on|during|from|between|over) (?:the )?$/i;
const AFTER = /^(?:[以之](前|后|後)|以[来來])/;
const JOINT = /^\s*(?:and|or|to|until|through|[-–~到至和])\s*$/i;

/** The period that a question names, and where. Where its words leave a choice, it lies in the past. */
export async function readPeriod(text: string, day: string) {
  const today = DateTime.fromISO(day, { zone: 'utc' });
  const mentions: Mention[] = [];
  for (const mention of [...(await singleDays(text, today)), ...longerPeriods(text, today)]) {
    const overlaps = mentions.some(({ start, end }) => start < mention.end && mention.start < end);
    if (!overlaps && mention.days.every((bound) => bound.isValid && bound.year > 1000 && bound.year < 3000))
      mentions.push(mention);
  }
  const [first, second] = mentions.sort((a, b) => a.start - b.start);
  if (!first) return undefined;
  const last = second && JOINT.test(text.slice(first.end, second.start)) ? second : first;
  const [from, to] = [DateTime.min(first.days[0], last.days[0]), DateTime.max(first.days[1], last.days[1])];

  const [before, after] = [BEFORE.exec(text.slice(0, first.start)), AFTER.exec(text.slice(last.end))];
  const side = after
    ? ({ 前: 'before', 后: 'after', 後: 'after' }[after[1] ?? ''] ?? 'since')
    : before?.[2]?.toLowerCase();
  const span = before?.[1]?.toLowerCase();
  const reach = span && { [span === 'day' || span === 'month' ? span : 'week']: 1 };
  const bounds = {
    since: [from, undefined],
    until: [undefined, to],
    before: [reach ? from.minus(reach) : undefined, from],
    after: [to, reach ? to.plus(reach) : undefined],
  }[side ?? ''] ?? [from, to];
  const [since, until, lastDay] = [...bounds, bounds[1]?.minus({ day: 1 })].map(
    (bound) => bound?.toISODate() ?? undefined,
  );
  const [start, end] = [before?.index ?? first.start, last.end + (after?.[0].length ?? 0)];
  const name =
    since && lastDay
      ? [...new Set([since, lastDay])].join(' to ')
      : since
        ? `${since} or later`
        : `${lastDay} or earlier`;
  const period: NamedPeriod = { since, until, said: text.slice(start, end).trim(), name };
  return { period, start, end };
}
