import type { Scope } from '../../activities/job.ts';
import { signalGapMs } from '../../platform/settings.ts';
import type { Rest } from './openings-store.ts';

/** Keeps the model off a note that is being typed. A first result comes soon; a better one can wait for quiet. */
export function restOf({ settings, explicit }: Scope): Rest | null {
  return explicit ? null : { firstMs: signalGapMs(settings), againMs: settings.evolve.quietMs };
}
