import { expect, test } from 'vitest';
import { canonicalZone, timeZone } from '../../platform/user-settings.ts';
import { readSettings } from '../../workers/settings.ts';

test('a zone in any case gets its proper spelling', () => {
  for (const zone of [
    ...Intl.supportedValuesOf('timeZone').filter((_, index) => index % 10 === 0),
    'UTC',
    'Etc/GMT-8',
  ]) {
    expect([zone.toLowerCase(), zone.toUpperCase()].map((given) => timeZone.parse(given))).toEqual([zone, zone]);
  }
  expect(readSettings({ NIGHTLOOM_TIMEZONE: 'asia/shanghai' }).timezone).toBe('Asia/Shanghai');
});

test('another name for a zone is kept, and has a spelling that Temporal takes', () => {
  for (const zone of ['Europe/Kyiv', 'Asia/Kolkata', 'US/Pacific', 'CET']) expect(timeZone.parse(zone)).toBe(zone);
  expect(canonicalZone(timeZone.parse('us/pacific'))).toBe('America/Los_Angeles');
});

test.each(['BST', 'cst', 'IST', '+08:00', 'SystemV/AST4', 'Mars/Olympus', ''])('%j is refused', (zone) => {
  expect(timeZone.safeParse(zone).error?.message).toContain('Expected a time zone');
});
