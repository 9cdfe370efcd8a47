import { DAY, HOUR } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';
import { NETWORK_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import type { Channel } from './notification.ts';

export const INBOX_AGE_MS = 90 * DAY;
export const SET_ASIDE_AGE_MS = 7 * DAY;
/** Short of an item's limit, so that there is time left to record a timeout. */
export const SEND_LIMIT_MS = (2 / 3) * NETWORK_LIMIT_MS;

const PATIENCE_MS = DAY;
const LONGEST_BACKOFF_MS = HOUR;

export interface Standing {
  channel: Channel;
  failures: number;
  waitedMs: number;
  setAside: boolean;
}

export interface SendFailure {
  code: string;
  permanent: boolean;
  retryAfterMs?: number;
}

export interface Retry {
  setAside: boolean;
  waitMs: number;
  retryAfterMs: number | null;
  /** The channel's other messages wait for this one. */
  leads: boolean;
}

export function retryOf(standing: Standing, failure: SendFailure, baseMs: number): Retry {
  const { code, permanent, retryAfterMs = null } = failure;
  if (permanent || standing.setAside || standing.waitedMs >= PATIENCE_MS) {
    return { setAside: true, waitMs: 0, retryAfterMs, leads: false };
  }
  // A chat keeps its order. A webhook that answers with an error may choke on this one message alone.
  const alone = standing.channel === 'webhook' && code.startsWith('http_') && retryAfterMs === null;
  const waitMs = Math.max(backoffMs(baseMs, standing.failures, LONGEST_BACKOFF_MS), retryAfterMs ?? 0);
  return { setAside: false, waitMs, retryAfterMs, leads: !alone };
}
