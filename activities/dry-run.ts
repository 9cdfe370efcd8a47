import { drainOutbox } from '../platform/db/change-log.ts';
import type { Job } from './job.ts';
import type { Services } from './services.ts';
import { readBacklog, readPage } from './store/items.ts';
import { scopeOf, worklistOf } from './worklist.ts';

const PREVIEWED_ITEMS = 1000;

export interface StepPreview {
  step: string;
  due: number;
  /** What would be removed or hidden, for the first thousand items. */
  changes: { user: string | null; change: string }[];
}

/** What a requested run would find. It asks no model and changes no result. */
export async function dryRun(services: Services, job: Job, user: string | null, since: string | null) {
  await drainOutbox(services.db);
  while (await services.parser.catchUp({ user }));
  const previews: StepPreview[] = [];
  for (const step of job.steps) {
    const scope = await scopeOf(services, job, step, { user, since, explicit: true });
    const preview = await services.db.snapshot(async (tx): Promise<StepPreview> => {
      const list = await worklistOf(job, step, scope, tx);
      const { items, setAside } = await readBacklog(tx, list);
      const changes: StepPreview['changes'] = [];
      const page = { limit: step.preview ? PREVIEWED_ITEMS : 0, busy: [], afterUser: null, freshOnly: false };
      for (const item of await readPage(tx, list, page)) {
        const lines = (await step.preview?.(item, { ...scope, db: tx })) ?? [];
        changes.push(...lines.map((change) => ({ user: item.user, change })));
      }
      return { step: step.name, due: items + setAside, changes };
    });
    previews.push(preview);
  }
  return previews;
}
