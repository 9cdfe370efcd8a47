import { CHINESE } from './chinese.ts';
import { preference } from './state.ts';

/** The English text is its own key, so one that lacks a translation does not compile. */
export type Phrase = keyof typeof CHINESE;

export const languageChoice = preference('language');

let locale = 'en';
let timeZone: string | undefined;

/** The page's own choice wins, then the user's language, then the browser's. */
export function speak(user: { language?: string | null; timezone?: string } = {}): void {
  const wanted = languageChoice.get() || user.language || navigator.language;
  const english = /^en-[A-Z]{2}$/.test(navigator.language) ? navigator.language : 'en';
  locale = /^zh\b/i.test(wanted) ? 'zh-CN' : english;
  timeZone = user.timezone;
  document.documentElement.lang = locale;
}

export const number = (amount: number) => amount.toLocaleString(locale);

/** `{name}` is filled in, and `{note|notes}` follows `n`. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text = locale === 'zh-CN' ? CHINESE[phrase] : phrase;
  return text.replace(/\{(\w+)(?:\|(\w+))?\}/g, (_, name: string, plural?: string) => {
    if (plural) return values.n === 1 ? name : plural;
    const value = values[name] ?? '';
    return typeof value === 'number' ? number(value) : value;
  });
}

/** For a name that the server chose, and that the page may not know. */
export const named = (names: Record<string, Phrase>, name: string) =>
  Object.hasOwn(names, name) ? t(names[name] as Phrase) : name;

export const formatDate = (at: string | Date, options: Intl.DateTimeFormatOptions) =>
  new Date(at).toLocaleString(locale, { timeZone, ...options });

/** For a day without a time, such as `2026-03-02`. */
export const dayText = (day: Date | string, options: Intl.DateTimeFormatOptions) =>
  formatDate(day, { timeZone: 'UTC', ...options });

export const dateOf = (at: string) => formatDate(at, { dateStyle: 'medium' });

/** A day, a week or a month, such as `2026-W52`, as its dates. */
export function periodText(period: string): string {
  const [, year, week] = /^(\d{4})-W(\d\d)$/.exec(period) ?? [];
  if (!week) return dayText(period, period.length > 7 ? { dateStyle: 'long' } : { year: 'numeric', month: 'long' });
  // The first week is the one with 4 January in it.
  const monday = 7 * Number(week) - 3 - ((new Date(`${year}-01-04`).getUTCDay() + 6) % 7);
  const day = (after: number) => Date.UTC(Number(year), 0, monday + after);
  return new Intl.DateTimeFormat(locale, { timeZone: 'UTC', dateStyle: 'long' }).formatRange(day(0), day(6));
}

export const withWeeksAsDates = (text: string) => text.replace(/\b\d{4}-W\d\d$/, periodText);

/** Today in the user's zone, as `2026-03-02`. */
export const today = () => new Date().toLocaleDateString('sv', { timeZone });

export function moment(at: string): string {
  const yearOf = (time: string | Date) => formatDate(time, { year: 'numeric' });
  const year = yearOf(at) === yearOf(new Date()) ? undefined : 'numeric';
  return formatDate(at, { year, month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
}

export function relative(at: string): string {
  const minutes = (Date.parse(at) - Date.now()) / 60_000;
  const size = Math.abs(minutes);
  const format = new Intl.RelativeTimeFormat(locale, { style: 'short', numeric: size < 1 ? 'auto' : 'always' });
  if (size < 1) return format.format(0, 'second');
  if (size < 90) return format.format(Math.round(minutes), 'minute');
  return size < 2160
    ? format.format(Math.round(minutes / 60), 'hour')
    : format.format(Math.round(minutes / 1440), 'day');
}

/** A note's title, else its file's name. */
export const titleOf = ({ key, title }: { key: string; title?: string | null }) =>
  title ?? (key.replace(/^.*\/|\.md$/gi, '') || key);
