import { findJob } from '../../activities/job.ts';
import type { Services } from '../../activities/services.ts';
import { type FailureFilter, listSetAside, releaseSetAside } from '../../activities/store/failures.ts';
import { requireUser } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';

async function checkFilter(services: Services, { job, user }: FailureFilter): Promise<void> {
  if (job !== undefined) findJob(services.jobs, job);
  if (user !== undefined) await requireUser(services, user);
}

export async function listSetAsideItems(services: Services, filter: FailureFilter, query: ListQuery) {
  await checkFilter(services, filter);
  const read = (after = 0, limit: number) => listSetAside(services.db, filter, after, limit);
  return readList(query, idPlace, read, (item) => item.id);
}

/** Gives each item another try. It stays on the list until it succeeds. */
export async function retrySetAsideItems(services: Services, filter: FailureFilter): Promise<{ retried: number }> {
  await checkFilter(services, filter);
  const retried = await services.db.transaction(async (tx) => {
    const released = await releaseSetAside(tx, filter);
    for (const job of services.jobs) {
      const users = released.filter((item) => item.job === job.name).map((item) => item.user);
      if (users.length === 0) continue;
      // A user's own workflow would else sit out its quiet time and its least interval first.
      for (const user of new Set([null, ...(job.keyed?.perUser ? users.sort() : [])])) {
        await oweWakeup(tx, job.name, user === null ? 'retry' : 'request', user);
      }
    }
    return released.length;
  });
  if (filter.id !== undefined && retried === 0) throw new Problem('not_found', `No item ${filter.id} is set aside.`);
  services.nudge();
  return { retried };
}
