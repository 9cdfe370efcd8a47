import { DateTime, Info } from 'luxon';

export type WrittenDate = Date | 'ambiguous' | 'impossible' | 'unknown';
type Day = { year: number; month: number; day: number; rest: string };

export const MONTHS = Info.months('long', { locale: 'en' }).map((name) => name.toLowerCase());
const WEEKDAY = /\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?,?|(?:星期|周|週)[一二三四五六日天]/g;
const YEAR_FIRST = /^(\d{4}) ?[-/._年] ?(\d\d?) ?[-/._月] ?(\d\d?)(?!\d) ?日?(.*)$/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)((?:[t ]?\d{4}.*| .*)?)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)(.*)$/;
const MONTH_NAME_FIRST = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})(?!\d)(.*)$/;
const MONTH_NAME_SECOND = /^(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3,9})[.,]?[ -](\d{4})(?!\d)(.*)$/;
const YEAR_AND_MONTH_NAME = /^(\d{4})[ ._-]([a-z]{3,9})[ ._-](\d\d?)(?!\d)(.*)$/;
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
  const spelled = YEAR_AND_MONTH_NAME.exec(text);
  if (spelled) return day(spelled[1], month(spelled[2]), spelled[3], spelled[4]);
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
