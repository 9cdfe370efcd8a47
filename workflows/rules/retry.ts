import { DAY, MINUTE } from './duration.ts';

const ATTEMPTS_BEFORE_SET_ASIDE = 3;
const LONGEST_BACKOFF_MS = 15 * MINUTE;

/** The wait after `setbacks` earlier ones in a row. */
export function backoffMs(baseMs: number, setbacks: number, longestMs = LONGEST_BACKOFF_MS): number {
  return Math.min(baseMs * 2 ** Math.min(setbacks, 30), Math.max(baseMs, longestMs));
}

/**
 * - `item`: the item is at fault.
 * - `answer`: the model gave no usable answer. From the second time on, it has been shown to answer other input.
 * - `nobody`: the machine slept, or somebody held a lock.
 * - `input`: the item can never succeed as it is.
 */
export type Blame = 'item' | 'answer' | 'nobody' | 'input';

/** Sets an item aside at once. It is tried again only when it changes or is asked for, and holds up no backfill. */
export class Hopeless extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export interface Verdict {
  attempts: number;
  setAside: boolean;
  /** Null when no retry comes by itself. */
  retryInMs: number | null;
}

/** `before` is the number of attempts used so far, and is missing if the item has never failed. */
export function afterFailure(blame: Blame, before: number | undefined, baseMs: number): Verdict {
  if (blame === 'input') return { attempts: (before ?? 0) + 1, setAside: true, retryInMs: null };
  if (blame === 'answer' && before === undefined) return { attempts: 0, setAside: false, retryInMs: 0 };
  const attempts = { nobody: before ?? 0, item: (before ?? 0) + 1, answer: Math.max(before ?? 0, 1) + 1 }[blame];
  const setAside = attempts >= ATTEMPTS_BEFORE_SET_ASIDE;
  return { attempts, setAside, retryInMs: setAside ? DAY : backoffMs(baseMs, Math.max(0, attempts - 1)) };
}
