import fc from 'fast-check';
import { DateTime, IANAZone } from 'luxon';
import { describe, expect, test } from 'vitest';
import { firingsFrom, nextFiring, readCron } from '../../features/reminders/messages/cron.ts';
import { DAY, HOUR, MINUTE } from '../../workflows/rules/duration.ts';

/** Days on which the clocks change: by an hour, by half an hour, at midnight, by two hours and by a whole day. */
const CHANGES = [
  ['America/New_York', '2027-03-14'],
  ['America/New_York', '2027-11-07'],
  ['Europe/Berlin', '2026-10-25'],
  ['Australia/Lord_Howe', '2026-04-05'],
  ['Australia/Lord_Howe', '2026-10-04'],
  ['America/Santiago', '2024-04-07'],
  ['America/Santiago', '2024-09-08'],
  ['America/Havana', '2024-11-03'],
  ['Antarctica/Troll', '2024-03-31'],
  ['Antarctica/Troll', '2024-10-27'],
  ['Pacific/Apia', '2011-12-30'],
];
const STEP = 5 * MINUTE;

/** What the clock shows, every five minutes of the three days around a change. */
const CLOCKS = CHANGES.map(([zone, day]) => {
  const ticks = Array.from({ length: (3 * DAY) / STEP }, (_, index) => Date.parse(day) - DAY + index * STEP);
  return { zone, ticks: ticks.map((at) => ({ at, wall: at + IANAZone.create(zone).offset(at) * MINUTE })) };
});

/** Watches the clock as a cron daemon would, with no arithmetic of zones. */
function watched(ticks, { minutes, hours, weekdays }) {
  const matches = (wall) => {
    const time = new Date(wall);
    const inHour = hours?.includes(time.getUTCHours()) ?? true;
    return minutes.includes(time.getUTCMinutes()) && inHour && (weekdays?.includes(time.getUTCDay()) ?? true);
  };
  let seen = ticks[0].wall;
  return ticks.slice(1).flatMap(({ at, wall }) => {
    let reached = false;
    for (; seen < wall; seen += STEP) reached ||= matches(seen + STEP);
    return (hours ? reached : matches(wall)) ? [at] : [];
  });
}

const some = (values, maxLength) => fc.uniqueArray(fc.constantFrom(...values), { minLength: 1, maxLength });
const rules = fc.record({
  minutes: some([0, 5, 15, 30, 45, 55], 2),
  hours: fc.option(some([0, 1, 2, 3, 4, 12, 23], 3), { nil: undefined, freq: 4 }),
  weekdays: fc.option(some([0, 5, 6], 2), { nil: undefined, freq: 2 }),
});
const cronOf = ({ minutes, hours, weekdays }) => readCron(`${minutes} ${hours ?? '*'} * * ${weekdays ?? '*'}`);

function firings(cron, from, zone, count) {
  const start = DateTime.fromISO(from, { zone }).toJSDate();
  const times = firingsFrom(readCron(cron), start, start, zone, count + 1).slice(1);
  return times.map((time) => DateTime.fromJSDate(time, { zone }).toFormat('MM-dd HH:mm Z'));
}

describe('over a change of the clocks', () => {
  test('the days under test do hold a change', () => {
    const steady = CLOCKS.filter(({ ticks }) => new Set(ticks.map(({ at, wall }) => wall - at)).size !== 2);
    expect(steady.map(({ zone }) => zone)).toEqual([]);
  });

  test('it fires just when one who watches the clock would, from whatever moment it is asked', () => {
    const agrees = fc.property(
      fc.constantFrom(...CLOCKS),
      rules,
      fc.integer({ min: -5 * HOUR, max: 3 * HOUR }),
      (clock, rule, away) => {
        const { zone, ticks } = clock;
        const change = ticks.find(({ at, wall }) => wall - at !== ticks[0].wall - ticks[0].at).at;
        let last = change + away;
        const expected = watched(ticks, rule).filter((at) => at > last);
        for (const at of expected.slice(0, 8)) {
          last = nextFiring(cronOf(rule), new Date(last), zone).getTime();
          expect(new Date(last)).toEqual(new Date(at));
        }
        if (expected.length < 8)
          expect(nextFiring(cronOf(rule), new Date(last), zone).getTime()).toBeGreaterThan(ticks.at(-1).at);
      },
    );
    fc.assert(agrees, { seed: 7, numRuns: 200 });
  });

  test('a daily time is neither skipped nor doubled, and an hourly one keeps its pace', () => {
    const zone = 'America/New_York';
    expect(firings('30 2 * * *', '2027-03-13T12:00', zone, 2)).toEqual(['03-14 03:00 -4', '03-15 02:30 -4']);
    expect(firings('30 1 * * *', '2027-11-06T12:00', zone, 2)).toEqual(['11-07 01:30 -4', '11-08 01:30 -5']);
    expect(firings('@hourly', '2027-11-07T00:30', zone, 3)).toEqual([
      '11-07 01:00 -4',
      '11-07 01:00 -5',
      '11-07 02:00 -5',
    ]);
  });
});

test.each([
  ['30 9 * * MON-FRI', ['03-06 09:30 +8', '03-09 09:30 +8']],
  ['0 8 * * thu', ['03-12 08:00 +8', '03-19 08:00 +8']],
  ['0 8 1 jul *', ['07-01 08:00 +8', '07-01 08:00 +8']],
  ['*/20  *  * * *', ['03-05 12:20 +8', '03-05 12:40 +8']],
  ['0 0 * * 7', ['03-08 00:00 +8', '03-15 00:00 +8']],
  ['0 9 31 * *', ['03-31 09:00 +8', '05-31 09:00 +8']],
  ['0 9 L * *', ['03-31 09:00 +8', '04-30 09:00 +8']],
  ['0 9 * * 5L', ['03-27 09:00 +8', '04-24 09:00 +8']],
  ['0 9 * * 1#1', ['04-06 09:00 +8', '05-04 09:00 +8']],
  ['0 9 10 * sat', ['03-07 09:00 +8', '03-10 09:00 +8']],
  ['0 9 29 2 *', ['02-29 09:00 +8', '02-29 09:00 +8']],
  ['@monthly', ['04-01 00:00 +8', '05-01 00:00 +8']],
])('%s fires at %j', (cron, times) => {
  expect(firings(cron, '2026-03-05T12:00', 'Asia/Shanghai', 2)).toEqual(times);
});

test.each([
  ['', 'five fields'],
  ['0 9 * *', 'five fields'],
  ['* * * * * *', 'five fields'],
  ['@reboot', 'five fields'],
  ['every day at 9 am', 'not valid'],
  ['60 9 * * *', 'not valid'],
  ['*/0 * * * *', 'not valid'],
  ['H 9 * * *', 'not valid'],
  ['0 9 30 2 *', /not valid|no day/],
  ['0 9 31 2,4 *', /not valid|no day/],
  ['1,'.repeat(200), 'at most 200'],
])('%j is refused', (cron, why) => {
  expect(() => readCron(cron)).toThrow(why);
});
