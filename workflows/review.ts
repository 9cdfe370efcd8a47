import type { RunResult } from './rules/run.ts';
import { sweep } from './sweep.ts';

/**
 * A lane whose items are the calendar periods that lack a result. Postgres knows which those are, so it runs as any
 * sweep does, and can share a lane with one.
 */
export function review(...carried: Parameters<typeof sweep>): Promise<RunResult | null> {
  return sweep(...carried);
}
