import type { RunResult } from './rules/run.ts';
import { sweep } from './sweep.ts';

/**
 * A sweep that runs until it has once succeeded whole. Its marker is in Postgres, which then says that nothing is
 * due, so it runs as any sweep does, and can share a lane with one.
 */
export function backfill(...carried: Parameters<typeof sweep>): Promise<RunResult | null> {
  return sweep(...carried);
}
