import { expect, test } from 'vitest';
import { MAX_RETRY_AFTER_MS, parseRetryAfter } from '../../platform/http/retry-after.ts';

test.each([
  [' 120 ', 120_000],
  ['0', 0],
  ['Mon, 02 Mar 2026 10:01:00 GMT', 60_000],
  ['Monday, 02-Mar-26 10:01:00 GMT', 60_000],
  ['Mon Mar  2 10:01:00 2026', 60_000],
  ['Sun, 01 Mar 2026 10:00:00 GMT', 0],
  ['9'.repeat(30), MAX_RETRY_AFTER_MS],
  ['-5', undefined],
  ['soon', undefined],
  [undefined, undefined],
])('Retry-After %j means a wait of %s ms', (header, waitMs) => {
  expect(parseRetryAfter(header, new Date('2026-03-02T10:00:00Z'))).toBe(waitMs);
});
