import { DateTime, Info } from 'luxon';

export type WrittenDate = Date | 'ambiguous' | 'impossible' | 'unknown';
type Day = { year: number; month: number; day: number; rest: string };

const MONTHS = Info.months('long', { locale: 'en' }).map((name) => name.toLowerCase());
const WEEKDAY = /\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?,?|(?:星期|周|週)[一二三四五六日天]/g;
const YEAR_FIRST = /^(\d{4}) ?[-/._年] ?(\d\d?) ?[-/._月] ?(\d\d?)(?!\d) ?日?(.*)$/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)((?:[t ]?\d{4}.*| .*)?)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)(.*)$/;
const MONTH_NAME_FIRST = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})(?!\d)(.*)$/;
const MONTH_NAME_SECOND = /^(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3,9})[.,]?[ -](\d{4})(?!\d)(.*)$/;
const TIME =
  /^(上午|下午)? ?(\d\d?)[:.]?(\d\d)(?:[:.]?(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(z|utc|gmt)? ?(?:([+-]\d\d?):?(\d\d)?)?(?: \(.*\))?$/;

function readDay(text: string): Day | 'ambiguous' | undefined {
  const day = (year = '', month: string | number = '', date = '', rest = '') => ({
    year: Number(year),
    month: Number(month),
    day: Number(date),
    rest,
  });
  const month = (name = '') => MONTHS.findIndex((full) => full.startsWith(name)) + 1;

  const ordered = YEAR_FIRST.exec(text) ?? COMPACT.exec(text);
  if (ordered) return day(ordered[1], ordered[2], ordered[3], ordered[4]);
  const american = MONTH_NAME_FIRST.exec(text);
  if (american) return day(american[3], month(american[1]), american[2], american[4]);
  const british = MONTH_NAME_SECOND.exec(text);
  if (british) return day(british[3], month(british[2]), british[1], british[4]);

  const [, first, , second, year, rest] = YEAR_LAST.exec(text) ?? [];
  if (!year) return undefined;
  if (Number(first) > 12 || Number(first) === Number(second)) return day(year, second, first, rest);
  return Number(second) > 12 ? day(year, first, second, rest) : 'ambiguous';
}

/** Reads a date as people and their editors write it. One without an offset is in `zone`. */
export function readWrittenDate(written: string, zone: string): WrittenDate {
  if (written.length > 100) return 'unknown';
  const text = written
    .normalize('NFKC')
    .toLowerCase()
    .replace(WEEKDAY, '')
    .replace(/[[\]"']|\(\)/g, '')
    .replace(/\p{Pd}/gu, '-')
    .replace(/\s+/g, ' ')
    .trim();
  if (/^1\d{9}$/.test(text) && !text.startsWith('19')) return new Date(Number(text) * 1000);
  if (/^\d{13}$/.test(text)) return new Date(Number(text));

  const found = readDay(text);
  if (typeof found !== 'object') return found ?? 'unknown';
  const { rest, ...day } = found;
  const clock = rest.replace(/^[t,_ -]*(?:at )?/, '');
  const time = clock ? TIME.exec(clock) : [];
  if (!time) return 'unknown';

  const [, chineseHalf, hour = 0, minute = 0, second = 0, fraction = '', half = chineseHalf, utc, hours, minutes] =
    time;
  const afternoon = half === 'pm' || half === '下午';
  const date = DateTime.fromObject(
    {
      ...day,
      hour: half && Number(hour) <= 12 ? (Number(hour) % 12) + (afternoon ? 12 : 0) : Number(hour),
      minute: Number(minute),
      second: Number(second),
      millisecond: Number(fraction.padEnd(3, '0').slice(0, 3)),
    },
    { zone: hours ? `UTC${hours}:${minutes ?? '00'}` : utc ? 'UTC' : zone },
  );
  return date.isValid && day.year >= 1000 && day.year < 9999 ? date.toJSDate() : 'impossible';
}

const SEPARATED_IN_NAME =
  /(?<!\d)(?:(?:19|20)\d\d(?:([-._])\d\d?\1\d\d?|年\d\d?月\d\d?日)|\d\d?([-.])\d\d?\2(?:19|20)\d\d)(?!\d)/;
/** Any run of digits might be an id, so only one that looks like a day, or a day and a time, counts. */
const COMPACT_IN_NAME =
  /(?<![\da-z])(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){1,2})?(?![\da-z])/i;
const SPELLED_IN_NAME = /^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?(?:st|nd|rd|th)?,? \d{4}\b/i;

/** The date in the last part of a key, as it is written. */
export function dateInName(key: string): string | undefined {
  const name = key.slice(key.lastIndexOf('/') + 1).normalize('NFKC');
  return (SEPARATED_IN_NAME.exec(name) ?? COMPACT_IN_NAME.exec(name) ?? SPELLED_IN_NAME.exec(name))?.[0];
}

/** That date as `2026-03-02`, if it is a real one. */
export function dayInName(key: string): string | null {
  const date = readWrittenDate(dateInName(key) ?? '', 'UTC');
  return date instanceof Date ? date.toISOString().slice(0, 10) : null;
}
