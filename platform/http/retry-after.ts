import { DateTime } from 'luxon';

/** No server can put work off for longer than this. */
export const MAX_RETRY_AFTER_MS = 24 * 60 * 60 * 1000;

/** The wait that a Retry-After header asks for, in seconds or as an HTTP date. Undefined if it asks for neither. */
export function parseRetryAfter(header: string | undefined, now: Date, capMs = MAX_RETRY_AFTER_MS): number | undefined {
  const value = header?.trim() ?? '';
  const waitMs = /^\d+(\.\d+)?$/.test(value)
    ? Math.round(Number(value) * 1000)
    : DateTime.fromHTTP(value).toMillis() - now.getTime();
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, 0), capMs);
}
