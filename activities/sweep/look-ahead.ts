import type { Ahead, Page } from '../../workflows/contract.ts';
import type { Job, Step } from '../job.ts';
import type { Services } from '../services.ts';
import type { Run } from '../store/runs.ts';
import { nextPage } from './pages.ts';

export const isLast = ({ items, more, halt }: Page) => items.length === 0 && !more && !halt;

/** Passes over the steps that have nothing due, which spares the workflow an activity for each. */
export async function lookAhead(
  services: Services,
  { job, run, steps }: { job: Job; run: Run; steps: Step[] },
  afterUser: string | null,
): Promise<Ahead> {
  const idle: string[] = [];
  for (const step of steps) {
    // A query that fails does so again when its step has its turn, and is then held against that step alone.
    const page = await nextPage(services, { job, step, run }, { busy: [], afterUser }).catch(() => null);
    if (!page || !isLast(page)) return { idle, first: page && { step: step.name, page } };
    idle.push(step.name);
  }
  return { idle, first: null };
}
