import { DateTime, IANAZone } from 'luxon';
import { z } from 'zod';
import type { TimeOfDay } from './time-of-day.ts';

export const calendarDay = z.iso.date().refine((day) => !day.startsWith('0000'), 'There is no year 0');

export type Unit = 'day' | 'week' | 'month';

/** Days are written `2026-03-02`. They are a calendar's, and no instants, so no zone or clock change can move one. */
export interface Period {
  /** `2026-03-02`, `2026-W10` or `2026-03`. */
  name: string;
  firstDay: string;
  lastDay: string;
}

const NAME_FORMATS = { day: 'yyyy-MM-dd', week: "kkkk-'W'WW", month: 'yyyy-MM' };
const YEAR_1_MS = Date.parse('0001-01-01');
const LONGEST_SETBACK_MS = 3 * 3_600_000;

const dateOf = (day: string) => DateTime.fromISO(day, { zone: 'utc', locale: 'en' });
const dayOf = (time: DateTime) => time.toISODate() ?? '';

/** A zone that was written by plain SQL may be anything. */
export function usableZone(zone: string | null, fallback: string): string {
  return zone !== null && IANAZone.create(zone).isValid ? zone : fallback;
}

export function dayAt(instant: Date, zone: string): string {
  return dayOf(DateTime.fromJSDate(instant, { zone }));
}

/** Weeks are ISO weeks, from Monday. */
export function periodOf(unit: Unit, day: string): Period {
  const first = dateOf(day).startOf(unit);
  return { name: first.toFormat(NAME_FORMATS[unit]), firstDay: dayOf(first), lastDay: dayOf(first.endOf(unit)) };
}

export function periodBefore(unit: Unit, { firstDay }: Period, steps = 1): Period {
  return periodOf(unit, dayOf(dateOf(firstDay).minus({ [unit]: steps })));
}

/** The first instant of a day at which the clock shows `time` or later. For a skipped time, that is the clock change. */
export function momentOn(day: string, { hour, minute }: TimeOfDay, zone: string): Date {
  const { year, month, day: date } = dateOf(day);
  let moment = DateTime.fromObject({ year, month, day: date, hour, minute }, { zone });
  // Luxon moves a skipped 02:30 to 03:30, which would put it behind 03:00.
  const skipped = moment.day !== date || moment.hour !== hour || moment.minute !== minute;
  while (skipped && moment.minus({ minute: 1 }).offset === moment.offset) moment = moment.minus({ minute: 1 });
  return new Date(Math.min(...moment.getPossibleOffsets().map((possible) => possible.toMillis())));
}

/** An instant, or a day such as `2026-03-02`, which is the user's own. */
export type DayOrTime = Date | string;

export const readDayOrTime = (iso: string): DayOrTime => (iso.includes('T') ? new Date(iso) : iso);

/** A day stands for its first instant. East of Greenwich, the year 1 would begin before any time that can be stored. */
export function instantOf(given: DayOrTime, zone: string): Date {
  if (given instanceof Date) return given;
  return new Date(Math.max(momentOn(given, { hour: 0, minute: 0 }, zone).getTime(), YEAR_1_MS));
}

/** The newest period that has closed and whose result is due: that is at `time` on the day after its last. */
export function latestDue(unit: Unit, time: TimeOfDay, now: Date, zone: string): Period {
  // A clock that is set back over midnight shows yesterday again, though today has begun.
  let current = periodOf(unit, dayAt(new Date(now.getTime() + LONGEST_SETBACK_MS), zone));
  while (momentOn(current.firstDay, time, zone) > now) current = periodBefore(unit, current);
  return periodBefore(unit, current);
}

/** For a person, or for an agent. A summary longer than a day's is made from the shorter ones. */
export const DIGEST_KINDS = {
  'daily-review': { unit: 'day', catchUp: 14, madeFrom: [] },
  'weekly-review': { unit: 'week', catchUp: 8, madeFrom: [] },
  'daily-summary': { unit: 'day', catchUp: 14, madeFrom: [] },
  'weekly-summary': { unit: 'week', catchUp: 8, madeFrom: ['daily-summary'] },
  'monthly-summary': { unit: 'month', catchUp: 3, madeFrom: ['daily-summary', 'weekly-summary'] },
} as const satisfies Record<string, { unit: Unit; catchUp: number; madeFrom: readonly string[] }>;
