import { Problem } from '../problem.ts';

/** Stops waiting after `ms`. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Problem('unavailable', 'No answer came in time.')), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** For a call to Temporal that the caller cannot do without. */
export function throwTemporalUnavailable(cause: unknown): never {
  if (cause instanceof Problem) throw cause;
  throw new Problem('unavailable', 'Temporal does not answer. Try again when it is back.', { cause });
}
