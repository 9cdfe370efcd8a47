import { DateTime } from 'luxon';

export interface TimeOfDay {
  hour: number;
  minute: number;
}

/** From `start` up to but not including `end`. It may cross midnight. */
export interface Hours {
  start: TimeOfDay;
  end: TimeOfDay;
}

export function parseTimeOfDay(text: string): TimeOfDay | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text.trim());
  return match ? { hour: Number(match[1]), minute: Number(match[2]) } : undefined;
}

export function formatTimeOfDay({ hour, minute }: TimeOfDay): string {
  return [hour, minute].map((part) => String(part).padStart(2, '0')).join(':');
}

const minutesOf = ({ hour, minute }: TimeOfDay) => hour * 60 + minute;

export function parseHours(text: string): Hours | undefined {
  const [start, end, ...rest] = text.split('-').map(parseTimeOfDay);
  return start && end && rest.length === 0 && minutesOf(start) !== minutesOf(end) ? { start, end } : undefined;
}

export function withinHours(hours: Hours, now: Date, zone: string): boolean {
  const at = minutesOf(DateTime.fromJSDate(now, { zone }));
  const [start, end] = [minutesOf(hours.start), minutesOf(hours.end)];
  return start < end ? at >= start && at < end : at >= start || at < end;
}
