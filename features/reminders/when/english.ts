import { Info } from 'luxon';
import {
  type Clock,
  type Day,
  dayAfter,
  daysAhead,
  numericDate,
  type Part,
  type Phrase,
  phrasesOf,
  type Span,
  spanOf,
} from './phrase.ts';

const ONES = 'one two three four five six seven eight nine'.split(' ');
const TEENS = 'ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(' ');
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const NUMBER = new RegExp(
  String.raw`\b(?:(${TENS.join('|')})(?:[- ](${ONES.join('|')}))?|(${[...TEENS, ...ONES].join('|')}))\b`,
  'g',
);

/** Each name in full and by its first three letters, with its number. */
const numbered = (names: string[]) =>
  names.flatMap((name, index) => [name, name.slice(0, 3)].map((form) => [form.toLowerCase(), index + 1] as const));
const MONTHS = new Map([...numbered(Info.months('long', { locale: 'en' })), ['sept', 9]]);
const WEEKDAYS = new Map([
  ...numbered(Info.weekdays('long', { locale: 'en' })),
  ['tues', 2],
  ['thur', 4],
  ['thurs', 4],
]);
const NEAR_DAYS = new Map([
  ['today', 0],
  ['tomorrow', 1],
  ['day after tomorrow', 2],
  ['the day after tomorrow', 2],
]);

const unit = (names: string) => ` ?(?:${names})(?: and | |(?=\\d)|$)`;
const UNITS = {
  month: unit('months?'),
  week: unit('weeks?|wks?|w'),
  day: unit('days?|d'),
  hour: unit('hours?|hrs?|h'),
  minute: unit('minutes?|mins?|m'),
  second: unit('seconds?|secs?|s'),
};

const PART = /\b(?:in the |at )?(morning|afternoon|evening|night)\b/;
const ORDINAL = String.raw`(\d\d?)(?:st|nd|rd|th)?`;
const MONTH_FIRST = new RegExp(String.raw`^([a-z]+) (?:the )?${ORDINAL}(?: (\d{4}))?$`);
const DAY_FIRST = new RegExp(String.raw`^(?:the )?${ORDINAL} (?:of )?([a-z]+)(?: (\d{4}))?$`);
const CLOCK =
  /^(at )?(?:(half|(?:a )?quarter|\d\d?(?: minutes)?) (past|to) )?(\d\d?)(?:([:.])(\d\d)(?::(\d\d))?)?( o'?clock)? ?([ap]m)?$/;

function spanIn(text: string): Span | undefined {
  const [, before, after] = /^(?:(?:in|after) (.+)|(.+) from now)$/.exec(text) ?? [];
  const terms = (before ?? after ?? '')
    .replace(/^(?:a )?half(?: an)? hour$/, '30 minutes')
    .replace(/^(?:a )?quarter of an hour$/, '15 minutes')
    .replace(/^an? /, '1 ')
    .replace(/^(\d+) (?:and a half (\w+)|(\w+) and a half)$/, '$1.5 $2$3');
  return spanOf(terms, UNITS, Number, String.raw`\d{1,6}(?:\.\d\d?)?`);
}

function dateIn(text: string): Day | undefined {
  const [, alone] = /^the (\d\d?)(?:st|nd|rd|th)$/.exec(text) ?? [];
  if (alone) return { kind: 'date', day: Number(alone) };
  const [american, british] = [MONTH_FIRST.exec(text), DAY_FIRST.exec(text)];
  const [name = '', day, year] = british ? [british[2], british[1], british[3]] : (american?.slice(1) ?? []);
  const month = MONTHS.get(name);
  return month ? { kind: 'date', day: Number(day), month, year: year ? Number(year) : undefined } : numericDate(text);
}

function weekdayIn(text: string): Day | undefined {
  const [, weekFirst, which, name = '', weekLast] =
    /^(?:(this|next) week (?:on )?|(this|next) )?([a-z]+)(?: (this|next) week)?$/.exec(text) ?? [];
  const weekday = WEEKDAYS.get(name);
  if (!weekday || (weekLast && (weekFirst || which))) return undefined;
  const week = weekFirst ?? weekLast;
  return { kind: 'weekday', weekday, week: week ? Number(week === 'next') : (which as 'this' | 'next' | undefined) };
}

function dayIn(given: string): Day | undefined {
  const text = given.replace(/^on /, '');
  const near = NEAR_DAYS.get(text);
  if (near !== undefined) return daysAhead(near);
  const [first = '', ...rest] = text.split(' ');
  const dated = WEEKDAYS.has(first) ? dateIn(rest.join(' ')) : undefined;
  if (dated?.kind === 'date') return { ...dated, weekday: WEEKDAYS.get(first) };
  return weekdayIn(text) ?? dateIn(text) ?? dayAfter(spanIn(text));
}

function clockIn(text: string, parts: Part[]): Clock | undefined {
  if (/^(?:at )?(?:12 )?(?:noon|midday)$/.test(text)) return { hour: '12', minute: 0, parts: [...parts, 'pm'] };
  if (/^(?:at )?midnight$/.test(text)) return { hour: '12', minute: 0, parts: [...parts, 'night'] };
  const [, at, amount, way, hour, mark, minute, second = 0, oclock, half] = CLOCK.exec(text) ?? [];
  const said = half ? [...parts, half as Part] : parts;
  // A bare number could as well be a day of the month, and 9.30 a date.
  const isClock = said.length > 0 || mark === ':' || (!mark && (at || oclock || way));
  if (!hour || !isClock || (way && mark) || (amount === 'half' && way === 'to')) return undefined;
  const minutes =
    amount === 'half' ? 30 : amount?.endsWith('quarter') ? 15 : Number.parseInt(amount ?? minute ?? '0', 10);
  return {
    hour,
    minute: way === 'to' ? -minutes : minutes,
    second: Number(second),
    digital: mark === ':',
    parts: said,
  };
}

/** Every way in which the whole text can be read. It is in lower case, with single spaces. */
export function englishPhrases(given: string): Phrase[] {
  const text = given
    .replace(/([ap])\.m\b\.?/g, '$1m')
    .replace(/,|(?<=[a-z])\./g, ' ')
    .replace(/ +/g, ' ')
    .trim()
    .replace(/^by /, '')
    .replace(NUMBER, (_, tens, ones, small) =>
      String(small ? [...ONES, ...TEENS].indexOf(small) + 1 : 20 + 10 * TENS.indexOf(tens) + ONES.indexOf(ones) + 1),
    );
  const span = /^(?:right )?now$/.test(text) ? { months: 0, days: 0, ms: 0 } : spanIn(text);
  if (span) return [{ span }];

  const dated = text.replace(/\btonight\b/, 'today night').replace(/\bthis (?=morning|afternoon|evening)/, 'today ');
  const parts = (PART.exec(dated)?.slice(1) ?? []) as Part[];
  const words = dated.replace(PART, '').split(' ').filter(Boolean);
  const halves = words.flatMap((_, cut): [string, string][] => {
    const [head, tail] = [words.slice(0, cut).join(' '), words.slice(cut).join(' ')];
    return [
      [head, tail],
      [tail, head],
    ];
  });
  // "Midnight on Friday" is the start of Friday to some, and its end to others.
  const unsure = words.includes('midnight') && !parts.includes('night');
  return phrasesOf(halves, dayIn, (clock) => clockIn(clock, parts))
    .filter(({ day }) => !(day && unsure))
    .map((phrase) => ({ ...phrase, vague: !phrase.clock && parts.length > 0 }));
}
