import { SECOND } from '../../workflows/rules/duration.ts';

const TICK_MS = SECOND;
/** A gap between two ticks that is longer than this was a sleep. */
const SLEEP_MS = 5 * SECOND;

export interface TimeLimit {
  signal: AbortSignal;
  clear(): void;
}

/** Time as this process lived it: it stands still while the machine sleeps or the process is stopped. */
export class AwakeClock {
  #awakeMs = 0;
  #sleeps = 0;
  #wall = Date.now();
  #steady = performance.now();
  readonly #timer = setInterval(() => this.now(), TICK_MS).unref();

  now(): number {
    const [wall, steady] = [Date.now(), performance.now()];
    // On some systems the steady clock stops in a sleep, and on others it does not.
    if (Math.max(wall - this.#wall, steady - this.#steady) > SLEEP_MS) this.#sleeps++;
    else this.#awakeMs += steady - this.#steady;
    [this.#wall, this.#steady] = [wall, steady];
    return this.#awakeMs;
  }

  /** How many times it has slept. What failed while this changed may have failed for no other reason. */
  sleeps(): number {
    this.now();
    return this.#sleeps;
  }

  /** Aborts with `reason` after `ms` awake. */
  limit(ms: number, reason: () => Error): TimeLimit {
    const controller = new AbortController();
    const end = this.now() + ms;
    const check = () => {
      const left = end - this.now();
      if (left > 0) timer = setTimeout(check, left);
      else controller.abort(reason());
    };
    let timer = setTimeout(check, ms);
    return { signal: controller.signal, clear: () => clearTimeout(timer) };
  }

  /** Gives up on `work` at the limit or when `outer` aborts, whether or not `work` heeds its signal. */
  async within<T>(ms: number, reason: () => Error, outer: AbortSignal, work: (signal: AbortSignal) => Promise<T>) {
    const limit = this.limit(ms, reason);
    const ended = new AbortController();
    const signal = AbortSignal.any([outer, limit.signal]);
    try {
      signal.throwIfAborted();
      const aborted = new Promise<never>((_, reject) => {
        signal.addEventListener('abort', () => reject(signal.reason), { signal: ended.signal });
      });
      return await Promise.race([aborted, work(signal)]);
    } finally {
      limit.clear();
      ended.abort();
    }
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
