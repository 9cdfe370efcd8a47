import { SECOND } from '../workflows/rules/duration.ts';
import type { Log } from './log.ts';

const AFTER_FAILURE_MS = SECOND;
/** `setTimeout` fires at once when it is given more. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Loop {
  /** Runs a pass now, or straight after the one under way. */
  nudge(): void;
  stop(): Promise<void>;
}

/** Runs one pass at a time. A pass says how long to wait for the next, or null to wait for a nudge. A failed one is run again. */
export function startLoop(
  log: Log,
  name: string,
  pass: () => Promise<number | null>,
  firstInMs: number | null = 0,
): Loop {
  let [stopped, nudged, failing] = [false, false, false];
  let wake = () => {};

  const rest = (ms: number | null) =>
    new Promise<void>((resolve) => {
      const timer = ms === null ? undefined : setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS));
      wake = () => {
        clearTimeout(timer);
        resolve();
      };
      if (stopped || (nudged && !failing)) wake();
    });

  async function run() {
    for (let waitMs: number | null = firstInMs; ; ) {
      await rest(waitMs);
      if (stopped) return;
      nudged = false;
      try {
        waitMs = await pass();
        failing = false;
      } catch (error) {
        if (!failing && !stopped) log.warn({ error }, `The ${name} failed. It keeps trying.`);
        [failing, waitMs] = [true, AFTER_FAILURE_MS];
      }
    }
  }

  const running = run();
  return {
    nudge() {
      nudged = true;
      if (!failing) wake();
    },
    stop() {
      stopped = true;
      wake();
      return running;
    },
  };
}
