import { drainOutbox } from '../platform/db/change-log.ts';
import { within } from '../platform/time/deadline.ts';
import { SECOND } from '../workflows/rules/duration.ts';
import type { Services } from './services.ts';

const SETTLE_LIMIT_MS = 3 * SECOND;

/**
 * Logs and parses what has been written, so that a read shows it. False when that takes more than a moment, or fails:
 * the jobs do the same work, so nothing is lost.
 */
export function settle(services: Services, which: { user: string; keys?: string[] }): Promise<boolean> {
  const work = async () => {
    const flooded = await drainOutbox(services.db);
    return !(await services.parser.catchUp(which)) && !flooded;
  };
  return within(SETTLE_LIMIT_MS, work()).catch((error) => {
    services.log.debug({ error }, 'Recent writes could not be parsed before a read.');
    return false;
  });
}
