import type { Queryable } from '../../platform/db/database.ts';
import type { Job } from '../job.ts';
import type { Services } from '../services.ts';
import { readBacklog } from '../store/items.ts';
import { hasMarker, leaveMarker, tryLockMarker } from '../store/markers.ts';
import type { Run } from '../store/runs.ts';
import { scopeOf, worklistOf } from '../worklist.ts';

/**
 * Leaves a backfill's marker if no item waits for a try, which a hopeless one never does. The items of a user who has
 * turned the job off count too, since it may be turned on again.
 */
export async function markIfWhole(tx: Queryable, services: Services, job: Job, run: Run): Promise<void> {
  const marker = await job.marker?.(services.settings, tx);
  if (marker === undefined || run.user !== null || run.since !== null) return;
  if ((await hasMarker(tx, marker)) || !(await tryLockMarker(tx, job.name))) return;
  for (const step of job.steps) {
    const list = await worklistOf(job, step, await scopeOf({ ...services, db: tx }, job, step, run), tx);
    const { readyInMs } = await readBacklog(tx, { ...list, switches: null });
    if (readyInMs !== null) return;
  }
  await leaveMarker(tx, job.name, marker);
}
