import { DateTime } from 'luxon';
import { momentOn } from '../../../platform/time/periods.ts';
import { REMINDER_LEAD_MS } from '../timed-text.ts';
import { isDay } from '../when/moment.ts';

/** A todo without a time of day is reminded of in the morning, and is overdue once its day has ended. */
const [MORNING, DAY_END] = [
  { hour: 9, minute: 0 },
  { hour: 23, minute: 59 },
];

export interface Due {
  due_at: Date | null;
  /** A day, or a time as a note gives it. It moves with the user's zone, as an instant does not. */
  due_stated: string | null;
  /** It may have passed. */
  remind_at: Date | null;
}

export const NO_DATE: Due = { due_at: null, due_stated: null, remind_at: null };

export function dueAtInstant(instant: Date) {
  return { due_at: instant, due_stated: null, remind_at: new Date(+instant - REMINDER_LEAD_MS) };
}

/** `stated` is a day or a time in ISO 8601. */
export function dueAsStated(stated: string, zone: string) {
  const times = isDay(stated)
    ? { due_at: momentOn(stated, DAY_END, zone), remind_at: momentOn(stated, MORNING, zone) }
    : dueAtInstant(DateTime.fromISO(stated, { zone }).toJSDate());
  return { ...times, due_stated: stated };
}
