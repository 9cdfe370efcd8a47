import type { Settings } from '../platform/settings.ts';
import type { TimeOfDay } from '../platform/time/time-of-day.ts';
import { DAY, parseDuration } from '../workflows/rules/duration.ts';
import type { Trigger } from '../workflows/rules/run.ts';
import type { Job } from './job.ts';

export interface Timetable {
  intervalsMs: number[];
  at: (TimeOfDay & { weekday?: number }) | null;
  /** Null when it does not run after start-up. */
  startupMs: number | null;
  /** The longest gap between two timed runs. */
  periodMs: number;
}

const BACKSTOPS: Trigger[] = ['request', 'schedule', 'startup'];

/** Whether a run with these triggers also looks for work that nothing has announced. */
export const isBackstop = (triggers: Trigger[]) => triggers.some((trigger) => BACKSTOPS.includes(trigger));

/** When a job runs by the clock. The backstop of a job that listens to writes is added here, so none can lack it. */
export function timetableOf({ triggers }: Job, settings: Settings): Timetable {
  const listens = triggers.write || triggers.append;
  const { every, startup = listens } = triggers;
  const everyMs = typeof every === 'function' ? every(settings) : (parseDuration(every ?? '') ?? 0);
  const intervals = [listens || every === 'sweep' ? settings.sweepIntervalMs : 0, everyMs];
  const intervalsMs = [...new Set(intervals.filter(Boolean))];
  const at = triggers.at?.(settings) ?? null;
  return {
    intervalsMs,
    at,
    startupMs: startup ? Number(startup) * settings.startupDelayMs : null,
    periodMs: Math.min(...intervalsMs, ...(at ? [at.weekday ? 7 * DAY : DAY] : [])),
  };
}
