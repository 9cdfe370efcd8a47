import { DateTime } from 'luxon';
import { Problem } from '../../../platform/problem.ts';
import type { DayOrTime } from '../../../platform/time/periods.ts';
import { chinesePhrases } from './chinese.ts';
import { englishPhrases } from './english.ts';
import type { Clock, Day, Part, Phrase } from './phrase.ts';

export const LONGEST_PHRASE = 100;
export const MOST_YEARS_AWAY = 50;
/** Until this hour, "tonight" may be the night that is under way or the one to come. */
const DAWN_HOUR = 5;
const EXAMPLES = 'Write it like "tomorrow 9am", "in 20 minutes", "明天下午三点" or 2026-03-02T15:00';

const NO_CLOCK = 'names no time of day. Add one, such as 9am, 15:00 or 下午三点';

const ISO = /^(\d{4}-?\d\d-?\d\d)[t ](\d\d(?::?\d\d){1,2}(?:[.,]\d+)?) ?(z|utc|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?$/;

/** From and until which hour each lasts. A night goes on into the next day. */
const HOURS: Record<Exclude<Part, 'am'>, [number, number]> = {
  pm: [12, 24],
  'small-hours': [0, 7],
  morning: [1, 12],
  midday: [11, 15],
  afternoon: [12, 20],
  evening: [16, 24],
  night: [17, 28],
};

class Unclear extends Error {}

function refuse(why: string): never {
  throw new Unclear(why);
}

/** From the start of the day that was named, so 24 and more are in the next. */
function hourOf({ hour: written, minute, second = 0, digital, parts }: Clock): number {
  const hour = Number(written);
  if (hour > 24 || Math.abs(minute) > 59 || second > 59 || (hour === 24 && minute + second > 0)) {
    refuse('is no time of day');
  }
  if (parts.length === 0) {
    if (hour === 0 || hour > 12 || (written.length === 2 && (digital || hour < 10))) return hour;
    refuse('can be before or after noon. Add am or pm, 上午 or 下午, or use the 24-hour clock, as in 09:30 or 21:30');
  }
  const isIn = (at: number, part: Part) => (part === 'am' ? at % 24 < 12 : at >= HOURS[part][0] && at < HOURS[part][1]);
  const readings = hour > 12 ? [hour] : hour === 0 ? [0, 24] : [0, 12, 24].map((half) => half + (hour % 12));
  const found = readings.find((at) => parts.every((part) => isIn(at, part)));
  if (hour === 12 && parts.includes('small-hours')) refuse('can be the start or the end of the day. Write 0点 or 24点');
  return found ?? refuse('names an hour that is not in that part of the day');
}

function dateOf(said: Extract<Day, { kind: 'date' }>, today: DateTime): DateTime {
  const { day, month, year, ahead, by = 0, weekday } = said;
  const first = today.startOf('month');
  const open = year === undefined && ahead === undefined;
  // The 29th of February may be eight years off.
  const steps = open ? [0, 1, 2, 3, 4, 5, 6, 7, 8] : [by];
  const dates = (Number.isNaN(day + (month ?? 0)) ? [] : steps)
    .map((step) => first.plus({ [month === undefined ? 'months' : 'years']: step }))
    .map((base) => DateTime.utc(year ?? base.year, month ?? base.month, day))
    .filter((date) => date.isValid && (!open || date >= today));
  const [date = refuse('names a date that does not exist')] = dates;
  if (weekday && weekday !== date.weekday)
    refuse(`does not add up: ${date.toFormat("yyyy-MM-dd 'is a' cccc", { locale: 'en' })}`);
  return date;
}

/** The days that can be meant, of which the first whose time is yet to come is. */
function daysOf(day: Day | undefined, today: DateTime): DateTime[] {
  if (!day) return [-1, 0, 1].map((days) => today.plus({ days }));
  if (day.kind === 'ahead') return [today.plus({ months: day.months, days: day.days })];
  if (day.kind === 'date') return [dateOf(day, today)];
  const inWeek = (weeks: number) => today.plus({ weeks, days: day.weekday - today.weekday });
  if (typeof day.week === 'number') return [inWeek(day.week)];
  if (day.week === 'next' && day.weekday > today.weekday) {
    refuse(`can be ${inWeek(0).toISODate()} or ${inWeek(1).toISODate()}. Say "this", or "next week", or give the date`);
  }
  if (day.week === 'next') return [inWeek(1)];
  const coming = Number(day.weekday < today.weekday);
  return day.week === 'this' ? [inWeek(coming)] : [inWeek(coming), inWeek(coming + 1)];
}

/** A wall time is held as a time in UTC, where no clock change can move it. */
const wallOf = (time: DateTime) => time.setZone('utc', { keepLocalTime: true });

function instantOf(wall: DateTime, zone: string): DateTime {
  const time = wall.setZone(zone, { keepLocalTime: true });
  const shown = wall.toFormat("yyyy-MM-dd'T'HH:mm", { locale: 'en' });
  if (Number(wallOf(time)) !== Number(wall))
    refuse(`is ${shown}, which the clocks skip in ${zone}. Choose another time`);
  const both = time.getPossibleOffsets().map((each) => shown + each.toFormat('ZZ'));
  return both.length > 1 ? refuse(`comes twice in ${zone}. Write ${both.join(' or ')}`) : time;
}

function timeOf(phrase: Phrase, now: DateTime, zone: string): DateTime {
  if ('span' in phrase) {
    const { months, days, ms } = phrase.span;
    return (months + days > 0 ? now.plus({ months, days }) : now).plus(Math.round(ms));
  }
  const { day, clock = refuse(NO_CLOCK) } = phrase;
  const hours = hourOf(clock);
  if (day?.kind === 'ahead' && clock.parts.includes('night') && hours >= 24 && now.hour < DAWN_HOUR) {
    refuse('can be either of two nights, as it is past midnight. Give the date and the 24-hour time');
  }
  const walls = daysOf(day, wallOf(now).startOf('day')).map((date) =>
    date.plus({ hours, minutes: clock.minute, seconds: clock.second ?? 0 }),
  );
  const isToCome = (wall: DateTime) =>
    wall
      .setZone(zone, { keepLocalTime: true })
      .getPossibleOffsets()
      .some((at) => at > now);
  return instantOf(walls.find(isToCome) ?? (walls.at(-1) as DateTime), zone);
}

function read(text: string, now: DateTime, zone: string): { time: DateTime; allDay?: true } {
  const [iso, date, clock, offset = ''] = ISO.exec(text) ?? [];
  if (iso) {
    const time = DateTime.fromISO(`${date}T${clock}${offset.replace(/z|utc/, 'Z')}`, { zone: 'utc' });
    if (!time.isValid) refuse('names a date or a time that does not exist');
    return { time: offset ? time : instantOf(time, zone) };
  }
  const [phrase, other] = /\p{Script=Han}/u.test(text) ? chinesePhrases(text) : englishPhrases(text);
  if (!phrase || other) refuse(`is not understood. ${EXAMPLES}`);
  if ('span' in phrase || phrase.clock || phrase.vague) return { time: timeOf(phrase, now, zone) };
  return { time: daysOf(phrase.day, wallOf(now).startOf('day'))[0] as DateTime, allDay: true };
}

const unclear = (given: string, why: string) => new Problem('invalid', `The time ${JSON.stringify(given)} ${why}.`);

export const isDay = (iso: string) => !iso.includes('T');

/**
 * The instant, or the day, that a person in `zone` means by ISO 8601, or by plain English or Chinese. Every word must be understood,
 * and a text that can mean two instants is refused with the way to say each. That is why chrono-node is not used: it
 * reads "tomorrow at 3" as 03:00, and 今晚十二点 as noon.
 */
export function readDayOrMoment(given: string, now: Date, zone: string): DayOrTime {
  if (given.length > LONGEST_PHRASE) throw new Problem('invalid', `A time has at most ${LONGEST_PHRASE} characters.`);
  const text = given.normalize('NFKC').toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ').trim();
  try {
    const { time, allDay } = read(text, DateTime.fromJSDate(now, { zone }), zone);
    const near = Math.abs(time.year - now.getUTCFullYear()) <= MOST_YEARS_AWAY;
    if (!near) refuse(`is more than ${MOST_YEARS_AWAY} years away`);
    return allDay ? (time.toISODate() as string) : time.toJSDate();
  } catch (error) {
    if (!(error instanceof Unclear)) throw error;
    throw unclear(given, error.message);
  }
}

export function readMoment(given: string, now: Date, zone: string): Date {
  const read = readDayOrMoment(given, now, zone);
  if (read instanceof Date) return read;
  throw unclear(given, NO_CLOCK);
}

/** For people, as `Tue 2026-03-03`. */
export const writeDay = (day: string, locale = 'en') =>
  DateTime.fromISO(day, { zone: 'utc', locale }).toFormat('ccc yyyy-MM-dd');

/** For people, as `Tue 2026-03-03 09:00 +08:00`. */
export function writeMoment(instant: Date, zone: string, locale = 'en'): string {
  const time = DateTime.fromJSDate(instant, { zone }).setLocale(locale);
  return time.toFormat(`ccc yyyy-MM-dd HH:mm${time.second > 0 ? ':ss' : ''} ZZ`);
}
