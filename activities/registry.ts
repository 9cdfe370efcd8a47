import { Problem } from '../platform/problem.ts';
import { activityName, recheck } from '../workflows/contract.ts';
import { guarded } from './guard.ts';
import { type Activities, allSteps, type Job } from './job.ts';
import type { Services } from './services.ts';
import { sweepActivities } from './sweep/activities.ts';
import { stepActivity } from './sweep/items.ts';

function named(services: Services, job: Job, activities: Activities): Activities {
  return Object.fromEntries(
    Object.entries(activities).map(([short, activity]) => {
      const name = activityName(job.name, short);
      return [name, guarded(services, name, activity)];
    }),
  );
}

function stepActivities(services: Services, job: Job, onModelQueue: boolean): Activities {
  const steps = allSteps(job).filter(({ executor }) => (executor === 'model') === onModelQueue);
  return Object.fromEntries(steps.map((step) => [step.name, stepActivity(services, job, step)]));
}

/** For the job's own queue. */
export function jobActivities(services: Services, job: Job, options: { ticks: boolean }): Activities {
  const groups = [
    sweepActivities(services, job, options),
    stepActivities(services, job, false),
    job.keyed?.activities(services, job) ?? {},
  ];
  const taken = groups.flatMap(Object.keys).find((name, index, names) => names.indexOf(name) !== index);
  if (taken) throw new Problem('usage', `The job ${job.name} has two activities named ${taken}. Rename one.`);
  return named(services, job, Object.assign({}, ...groups));
}

export function ownQueueOf(services: Services, job: Job): { name: string; activities: Activities } | undefined {
  const queue = job.keyed?.perUser?.ownQueue?.(services, job);
  return queue && { ...queue, activities: named(services, job, queue.activities) };
}

/** For the model's queue. Whoever polls it may be handed any job's call. */
export function modelActivities(services: Services): Activities {
  return Object.assign({}, ...services.jobs.map((job) => named(services, job, stepActivities(services, job, true))));
}

/** Has a deleted user's workflows look for their user, at which they end. */
export async function endWorkflowsOf({ jobs, dispatcher }: Services, user: string): Promise<void> {
  await Promise.all(
    jobs.filter((job) => job.keyed?.perUser).map((job) => dispatcher.signalUser(job.name, user, recheck)),
  );
}
