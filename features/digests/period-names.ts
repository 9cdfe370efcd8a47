import { DateTime } from 'luxon';
import { type Period, periodBefore, periodOf, type Unit } from '../../platform/time/periods.ts';

const RELATIVE = new Map<string, [Unit, number]>([
  ['today', ['day', 0]],
  ['yesterday', ['day', 1]],
  ['this week', ['week', 0]],
  ['last week', ['week', 1]],
  ['this month', ['month', 0]],
  ['last month', ['month', 1]],
]);

export const PERIOD_NAMES = `a day (2026-03-02), an ISO week (2026-W10), a month (2026-03), or one of: ${[...RELATIVE.keys()].join(', ')}`;

/** Undefined for what the calendar lacks, such as `2026-02-30` or a year's 54th week. */
export function periodNamed(text: string, today: string): (Period & { unit: Unit }) | undefined {
  const relative = RELATIVE.get(text.trim().toLowerCase().replace(/[_-]/, ' '));
  if (relative) {
    const [unit, steps] = relative;
    return { unit, ...periodBefore(unit, periodOf(unit, today), steps) };
  }
  const name = text.trim().toUpperCase();
  const day = /^[1-9]\d{3}-/.test(name) && DateTime.fromISO(name, { zone: 'utc' }).toISODate();
  if (!day) return undefined;
  return (['day', 'week', 'month'] as const)
    .map((unit) => ({ unit, ...periodOf(unit, day) }))
    .find((period) => period.name === name && period.lastDay.length === day.length);
}
