import fc from 'fast-check';
import { expect, test } from 'vitest';
import { retryOf } from '../../features/notifications/delivery.ts';
import { CHANNELS, inboxText } from '../../features/notifications/notification.ts';
import { DAY, HOUR } from '../../workflows/rules/duration.ts';

const seeded = { seed: 8, numRuns: 100 };
const untried = { failures: 0, waitedMs: 0, setAside: false };

test('a passing failure is retried for a day and at most an hour more, whatever the first wait is', () => {
  fc.assert(
    fc.property(fc.constantFrom(...CHANNELS), fc.integer({ min: 1, max: HOUR }), (channel, baseMs) => {
      const standing = { ...untried, channel };
      for (; ; standing.failures++) {
        const { setAside, waitMs } = retryOf(standing, { code: 'http_503', permanent: false }, baseMs);
        if (setAside) break;
        standing.waitedMs += waitMs;
      }
      expect(standing.waitedMs).toBeGreaterThanOrEqual(DAY);
      expect(standing.waitedMs).toBeLessThan(DAY + HOUR);
    }),
    seeded,
  );
});

test('no wait is shorter than Retry-After, and the whole channel keeps it', () => {
  fc.assert(
    fc.property(fc.constantFrom(...CHANNELS), fc.nat(DAY), fc.nat(40), (channel, retryAfterMs, failures) => {
      const failure = { code: 'http_429', permanent: false, retryAfterMs };
      const retry = retryOf({ ...untried, channel, failures }, failure, 1000);
      expect(retry.waitMs).toBeGreaterThanOrEqual(Math.max(retryAfterMs, 1000));
      expect(retry).toMatchObject({ leads: true, retryAfterMs });
    }),
    seeded,
  );
});

test('a text past the limit is cut at a whole character and says so', () => {
  expect(inboxText('茶'.repeat(40_000))).toBe(`${'茶'.repeat(33_333)}\n\n[Cut here: the limit is 100000 bytes.]`);
  expect(inboxText('a\0b')).toBe('a\ufffdb');
});
