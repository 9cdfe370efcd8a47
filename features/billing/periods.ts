import { DateTime } from 'luxon';

export const INTERVALS = ['month', 'year'] as const;
export type Interval = (typeof INTERVALS)[number];

const MONTHS: Record<Interval, number> = { month: 1, year: 12 };

const inUtc = (instant: Date) => DateTime.fromJSDate(instant, { zone: 'utc' });

/** Always counted from the anchor, so that a short month moves no later one. */
const boundary = (anchor: Date, months: number) => inUtc(anchor).plus({ months }).toJSDate();

function calendarMonths(from: Date, to: Date): number {
  return 12 * (to.getUTCFullYear() - from.getUTCFullYear()) + to.getUTCMonth() - from.getUTCMonth();
}

/**
 * The period that a payment made now buys. It follows on from the last one, unless a later monthly boundary is nearer
 * to now: the months in between were missed, and nobody pays for them.
 */
export function periodBought(anchor: Date, paidUntil: Date, interval: Interval, now: Date) {
  const distance = (months: number) => Math.abs(Number(boundary(anchor, months)) - Number(now));
  let start = Math.max(calendarMonths(anchor, paidUntil), calendarMonths(anchor, now) - 1);
  while (distance(start + 1) < distance(start)) start++;
  return { from: boundary(anchor, start), until: boundary(anchor, start + MONTHS[interval]) };
}
