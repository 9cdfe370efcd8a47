import { HOUR, MINUTE, SECOND } from '../../../workflows/rules/duration.ts';

export type Part = 'am' | 'pm' | 'small-hours' | 'morning' | 'midday' | 'afternoon' | 'evening' | 'night';

export interface Clock {
  /** As it was written, since `09:30` is a 24-hour clock's and `9:30` need not be. */
  hour: string;
  /** Negative in "a quarter to". */
  minute: number;
  second?: number;
  /** It was written with a colon. */
  digital?: boolean;
  parts: Part[];
}

/** Months and days follow the calendar, and the rest a stopwatch. */
export interface Span {
  months: number;
  days: number;
  ms: number;
}

export type Day =
  | { kind: 'ahead'; months: number; days: number }
  /** Monday is 1. A number counts weeks from this one, and no `week` means the first to come. */
  | { kind: 'weekday'; weekday: number; week?: number | 'this' | 'next' }
  | {
      kind: 'date';
      day: number;
      month?: number;
      year?: number;
      ahead?: 'years' | 'months';
      by?: number;
      weekday?: number;
    };

/** What was said, in no language. It is `vague` where it names a part of the day and no clock. */
export type Phrase = { span: Span } | { day?: Day; clock?: Clock; vague?: boolean };

export const daysAhead = (days: number): Day => ({ kind: 'ahead', months: 0, days });

const UNITS = {
  month: ['months', 1],
  week: ['days', 7],
  day: ['days', 1],
  hour: ['ms', HOUR],
  minute: ['ms', MINUTE],
  second: ['ms', SECOND],
} as const;

export type Unit = keyof typeof UNITS;

/** The sum of such terms as `1.5 hour`, of which `units` must read the whole text, largest first. */
export function spanOf(text: string, units: Record<Unit, string>, amountOf: (text: string) => number, amount: string) {
  const names = Object.keys(UNITS) as Unit[];
  const terms = names.map((name) => `(?:(${amount})${units[name]})?`).join('');
  const [whole, ...amounts] = new RegExp(`^${terms}$`).exec(text) ?? [];
  const span: Span = { months: 0, days: 0, ms: 0 };
  for (const [index, name] of names.entries()) {
    const [[field, size], given] = [UNITS[name], amounts[index]];
    if (given !== undefined) span[field] += amountOf(given) * size;
  }
  const exact = Number.isInteger(span.months) && Number.isInteger(span.days) && Number.isFinite(span.ms);
  return whole && exact ? span : undefined;
}

/** A span of whole days can stand for a day, as in "in 3 days at noon". */
export const dayAfter = (span: Span | undefined): Day | undefined =>
  span?.ms === 0 && span.days + span.months > 0 ? { kind: 'ahead', months: span.months, days: span.days } : undefined;

export function numericDate(text: string): Day | undefined {
  const [, year, , month, day] = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/.exec(text) ?? [];
  return year ? { kind: 'date', year: Number(year), month: Number(month), day: Number(day) } : undefined;
}

/** Every reading of a day and a clock that the halves give together. One of the two halves may be empty. */
export function phrasesOf(
  halves: [string, string][],
  dayOf: (text: string) => Day | undefined,
  clockOf: (text: string) => Clock | undefined,
): { day?: Day; clock?: Clock }[] {
  return halves.flatMap(([dayText, clockText]) => {
    const [day, clock] = [dayOf(dayText), clockOf(clockText)];
    return (day || !dayText) && (clock || !clockText) && (day || clock) ? [{ day, clock }] : [];
  });
}
