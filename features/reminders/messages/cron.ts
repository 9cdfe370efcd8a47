import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { IANAZone } from 'luxon';
import { messageOf, Problem } from '../../../platform/problem.ts';
import { momentOn } from '../../../platform/time/periods.ts';
import { DAY, MINUTE } from '../../../workflows/rules/duration.ts';

export const LONGEST_CRON = 200;
const FORM = 'Give the minute, hour, day of the month, month and weekday, as in "30 9 * * mon-fri"';
const NAMED = ['@hourly', '@daily', '@weekly', '@monthly', '@yearly'];

/** The library is asked only for wall times, held as times in UTC. The rules for clock changes are those below. */
const wallTimesAfter = (cron: string, wall: number) =>
  CronExpressionParser.parse(cron, { currentDate: wall, tz: 'UTC' });

/** The expression as it is kept. One that is malformed or never fires is refused. */
export function readCron(given: string): string {
  const refusal = (why: string) => new Problem('invalid', `The cron expression ${JSON.stringify(given)} ${why}.`);
  if (given.length > LONGEST_CRON)
    throw new Problem('invalid', `A cron expression has at most ${LONGEST_CRON} characters.`);
  const cron = given.normalize('NFKC').trim().toLowerCase().replace(/\s+/g, ' ');
  if (!NAMED.includes(cron) && cron.split(' ').length !== 5) throw refusal(`does not have five fields. ${FORM}`);
  // The library reads H as a time of its own choosing, anew at every reading.
  if (/(?<![a-z@])h/.test(cron)) throw refusal(`is not valid. ${FORM}`);
  const kept = cron.replace(/(?<![a-z])l(?![a-z])/g, 'L');
  let times: CronExpression;
  try {
    times = wallTimesAfter(kept, 0);
  } catch (error) {
    throw refusal(`is not valid (${messageOf(error)}). ${FORM}`);
  }
  if (!times.hasNext()) throw refusal('names no day that exists');
  return kept;
}

/**
 * The first time after `after` at which it fires. A time that the clocks skip fires when they change, and one that
 * they repeat fires the first time. An expression for every hour keeps its pace through a change instead.
 */
export function nextFiring(cron: string, after: Date, zone: string): Date {
  const offsetAt = (instant: number) => IANAZone.create(zone).offset(instant) * MINUTE;
  const from = after.getTime();
  const times = wallTimesAfter(cron, from + Math.min(offsetAt(from), offsetAt(from + DAY)));
  const hourly = times.fields.hour.values.length === 24;

  function instantsOf(wall: Date): number[] {
    const time = { hour: wall.getUTCHours(), minute: wall.getUTCMinutes() };
    if (!hourly) return [momentOn(wall.toISOString().slice(0, 10), time, zone).getTime()];
    const offsets = [-DAY, DAY].map((away) => offsetAt(Number(wall) + away));
    return offsets
      .filter((offset) => offsetAt(Number(wall) - offset) === offset)
      .map((offset) => Number(wall) - offset);
  }

  // In an hour that is repeated, a later wall time can come before an earlier one's second turn.
  for (let next = Infinity; ; ) {
    const instants = instantsOf(times.next().toDate());
    next = Math.min(next, ...instants.filter((instant) => instant > from));
    if (instants.length > 0 && Math.min(...instants) > from) return new Date(next);
  }
}

/** `first`, and the times that follow it once `now` has passed. */
export function firingsFrom(cron: string, first: Date, now: Date, zone: string, count: number): Date[] {
  const times = [first];
  for (let last = first > now ? first : now; times.length < count; times.push(last))
    last = nextFiring(cron, last, zone);
  return times;
}
