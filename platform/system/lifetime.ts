import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../problem.ts';
import { say } from './terminal.ts';

export interface Lifetime {
  /** Aborts on Ctrl-C, SIGTERM, or when the terminal closes. */
  signal: AbortSignal;
  /** Resolves when `signal` aborts. */
  interrupted: Promise<void>;
  /** Cleans up in reverse order. With `withinMs`, one that hangs does not hold up the rest. */
  defer(cleanup: () => Promise<unknown>, withinMs?: number): void;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Whatever `work` starts is stopped again, however it ends. Further signals are ignored: npm repeats the first. */
export async function withLifetime<T>(work: (lifetime: Lifetime) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const cleanups: (() => Promise<unknown>)[] = [];
  const interrupt = () => controller.abort(new Error('Interrupted. What is left stays owed.'));
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work({
      signal,
      interrupted: new Promise((resolve) => signal.addEventListener('abort', () => resolve())),
      defer: (cleanup, withinMs) =>
        cleanups.push(withinMs ? () => Promise.race([cleanup(), sleep(withinMs)]) : cleanup),
    });
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    for (const cleanup of cleanups.reverse())
      await cleanup().catch((error) => say(`While stopping: ${messageOf(error)}`));
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
