import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  dayAt,
  latestDue,
  momentOn,
  periodBefore,
  periodOf,
  type Unit,
  usableZone,
} from '../../platform/time/periods.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
const UNITS: Unit[] = ['day', 'week', 'month'];
const SEEDED = { seed: 4, numRuns: 150 };

const at = (time: string) => ({ hour: Number(time.slice(0, 2)), minute: Number(time.slice(3)) });
const plusDays = (day: string, days: number) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

const units = fc.constantFrom(...UNITS);
const days = fc.integer({ min: 0, max: 40_000 }).map((offset) => plusDays('1995-01-01', offset));
const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone'));
const times = fc.record({ hour: fc.integer({ min: 0, max: 23 }), minute: fc.integer({ min: 0, max: 59 }) });
const instants = fc.integer({ min: Date.parse('2020-01-01'), max: Date.parse('2040-01-01') });

/** The periods that fall due one after another as the clock runs, each with the first instant at which it is seen. */
function watch(unit: Unit, time: string, zone: string, from: string, hours: number): string[] {
  const seen: { name: string; since: Date }[] = [];
  for (let ms = 0; ms <= hours * HOUR_MS; ms += 15 * MINUTE_MS) {
    const now = new Date(Date.parse(from) + ms);
    const { name } = latestDue(unit, at(time), now, zone);
    if (name !== seen.at(-1)?.name) seen.push({ name, since: now });
  }
  return seen.slice(1).map(({ name, since }) => `${name} at ${since.toISOString().slice(5, 16)}`);
}

describe('periods', () => {
  test('every day is in exactly one period of each unit', () => {
    fc.assert(
      fc.property(units, days, fc.integer({ min: -35, max: 35 }), (unit, day, distance) => {
        const period = periodOf(unit, day);
        const other = plusDays(day, distance);
        expect(period.firstDay <= day && day <= period.lastDay).toBe(true);
        if (period.firstDay <= other && other <= period.lastDay) expect(periodOf(unit, other)).toEqual(period);
        else expect(periodOf(unit, other).name).not.toBe(period.name);
      }),
      SEEDED,
    );
  });

  test('each period starts the day after the one before it ends, and their names sort in that order', () => {
    fc.assert(
      fc.property(units, days, (unit, day) => {
        const period = periodOf(unit, day);
        const before = periodBefore(unit, period);
        expect(plusDays(before.lastDay, 1)).toBe(period.firstDay);
        expect(before.name < period.name).toBe(true);
        expect(periodBefore(unit, period, 2)).toEqual(periodBefore(unit, before));
      }),
      SEEDED,
    );
  });

  test.each([
    ['week', '2027-01-03', '2026-W53', '2026-12-28', '2027-01-03'],
    ['week', '2027-01-04', '2027-W01', '2027-01-04', '2027-01-10'],
    ['week', '2024-12-30', '2025-W01', '2024-12-30', '2025-01-05'],
    ['day', '2028-02-29', '2028-02-29', '2028-02-29', '2028-02-29'],
    ['month', '2028-02-01', '2028-02', '2028-02-01', '2028-02-29'],
    ['month', '2100-02-01', '2100-02', '2100-02-01', '2100-02-28'],
  ] as const)('the %s of %s is %s', (unit, day, name, firstDay, lastDay) => {
    expect(periodOf(unit, day)).toEqual({ name, firstDay, lastDay });
  });

  test('a zone that does not exist gives way to the fallback', () => {
    expect(usableZone('Asia/Kathmandu', 'UTC')).toBe('Asia/Kathmandu');
    for (const zone of [null, '', 'Mars/Olympus', 'local']) expect(usableZone(zone, 'UTC')).toBe('UTC');
  });
});

describe('the latest period that is due', () => {
  test('has closed, and the one after it is not due yet, in any zone', () => {
    fc.assert(
      fc.property(units, times, instants, zones, (unit, time, ms, zone) => {
        const due = latestDue(unit, time, new Date(ms), zone);
        const next = periodOf(unit, plusDays(due.lastDay, 1));
        expect(due.lastDay < dayAt(new Date(ms), zone)).toBe(true);
        expect(momentOn(next.firstDay, time, zone).getTime()).toBeLessThanOrEqual(ms);
        expect(momentOn(plusDays(next.lastDay, 1), time, zone).getTime()).toBeGreaterThan(ms);
      }),
      SEEDED,
    );
  });

  const clockChanges = fc.constantFrom(
    ['America/New_York', '2027-03-14T07:00Z'],
    ['America/New_York', '2027-11-07T06:00Z'],
    ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
    ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
    ['America/Havana', '2027-03-14T05:00Z'],
    ['America/Havana', '2027-11-07T05:00Z'],
    ['America/Santiago', '2027-04-04T03:00Z'],
    ['America/Nuuk', '2027-03-28T01:00Z'],
    ['Antarctica/Troll', '2027-10-31T01:00Z'],
    ['America/St_Johns', '2010-11-07T02:31Z'],
  );
  const places = fc.oneof(
    fc.tuple(zones, instants),
    clockChanges.map(([zone, change]) => [zone, Date.parse(change) - 4 * HOUR_MS] as const),
  );

  test('never goes back, skips or repeats as time passes, in any zone', () => {
    const steps = fc.array(fc.integer({ min: 1, max: 4 * 60 }), { minLength: 15, maxLength: 15 });
    fc.assert(
      fc.property(units, times, places, steps, (unit, time, [zone, start], minutes) => {
        let ms = start;
        let last = latestDue(unit, time, new Date(ms), zone);
        for (const step of minutes) {
          ms += step * MINUTE_MS;
          const due = latestDue(unit, time, new Date(ms), zone);
          expect([due.name, periodBefore(unit, due).name]).toContain(last.name);
          last = due;
        }
      }),
      SEEDED,
    );
  });

  test('a later time of day never falls due before an earlier one, even while the clocks change', () => {
    const nightly = fc.constantFrom('00:00', '00:30', '01:00', '01:45', '02:00', '02:15', '02:30', '03:00', '23:30');
    fc.assert(
      fc.property(clockChanges, nightly, nightly, ([zone, change], one, other) => {
        const day = dayAt(new Date(change), zone);
        const moments = [one, other].sort().map((time) => momentOn(day, at(time), zone).getTime());
        expect(moments).toEqual(moments.toSorted((a, b) => a - b));
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });

  test.each([
    ['New York skips 02:30', 'America/New_York', '02:30', '2027-03-13', '2027-03-13 at 03-14T07:00'],
    ['New York has 01:30 twice', 'America/New_York', '01:30', '2027-11-06', '2027-11-06 at 11-07T05:30'],
    ['Lord Howe skips 02:15', 'Australia/Lord_Howe', '02:15', '2027-10-01T18:00Z', '2027-10-02 at 10-02T15:30'],
    ['Lord Howe has 01:45 twice', 'Australia/Lord_Howe', '01:45', '2027-04-02T18:00Z', '2027-04-03 at 04-03T14:45'],
    ['Santiago skips midnight', 'America/Santiago', '00:00', '2027-09-04', '2027-09-04 at 09-05T04:00'],
    ['Havana has midnight twice', 'America/Havana', '00:00', '2027-11-06', '2027-11-06 at 11-07T04:00'],
    ["St John's goes back over midnight", 'America/St_Johns', '00:00', '2010-11-06', '2010-11-06 at 11-07T02:30'],
    ['Kolkata is off the hour', 'Asia/Kolkata', '08:00', '2027-06-01', '2027-06-01 at 06-02T02:30'],
    ['Kathmandu is off the hour', 'Asia/Kathmandu', '08:00', '2027-06-01', '2027-06-01 at 06-02T02:15'],
    ['it is 29 February', 'UTC', '08:00', '2028-02-29', '2028-02-29 at 03-01T08:00'],
  ])('a day falls due once when %s', (_, zone, time, from, expected) => {
    expect(watch('day', time, zone, from.includes('T') ? from : `${from}T12:00Z`, 26)).toEqual([expected]);
  });

  test('week 53 falls due on the first Monday of the new year', () => {
    expect(watch('week', '08:00', 'Asia/Shanghai', '2026-12-31T12:00Z', 96)).toEqual(['2026-W53 at 01-04T00:00']);
  });

  test("a leap year's February waits for its 29th day", () => {
    expect(watch('month', '04:00', 'UTC', '2028-02-28T12:00Z', 48)).toEqual(['2028-02 at 03-01T04:00']);
  });

  test('a day that a zone leaves out holds up none after it', () => {
    const due = (now: string) => latestDue('day', at('08:00'), new Date(now), 'Pacific/Apia').name;
    expect(due('2011-12-29T23:00-10:00')).toBe('2011-12-28');
    expect(due('2011-12-31T08:00+14:00')).toBe('2011-12-30');
  });
});
