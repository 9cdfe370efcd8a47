import type { Job } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import { keyedWorkflowId, laneWorkflowId, type ScheduleState, userWorkflowId } from '../../../workflows/contract.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { longestDue } from './health-store.ts';

const ANSWER_LIMIT_MS = 3 * SECOND;
/** A stuck workflow does nothing, so it soon is among those that have been behind for longest. */
const LOOKED_AT = 25;

function ask<T>({ clock, log }: Services, question: () => Promise<T>): Promise<T | undefined> {
  return clock
    .within(ANSWER_LIMIT_MS, () => new Error('No answer.'), new AbortController().signal, question)
    .catch((error) => void log.debug({ error }, 'Temporal did not answer a health check.'));
}

/** Undefined when Temporal does not answer in time. */
export function readSchedule(services: Services, job: Job): Promise<ScheduleState | 'gone' | undefined> {
  return ask(services, async () => (await services.dispatcher.schedule(job.name)) ?? 'gone');
}

/** Reading Schedules is real work for Temporal, which a busy machine does late. Only silence to a ping is an outage. */
export async function temporalAnswers({ dispatcher }: Services, schedules: unknown[]): Promise<boolean> {
  return schedules.some((schedule) => schedule !== undefined) || dispatcher.ping();
}

/** A lane's workflow is put down to its first job, so that it makes one problem. */
export function findStuck(services: Services, job: Job, usersBehind: string[]): Promise<string[] | undefined> {
  const leadsLane = services.jobs.find(({ lane }) => lane === job.lane) === job;
  const ids = [
    ...(leadsLane ? [laneWorkflowId(job.lane)] : []),
    ...usersBehind.slice(0, LOOKED_AT).map((user) => userWorkflowId(job.name, user)),
  ];
  return ask(services, async () => {
    const keys = job.keyed?.due ? await longestDue(services.db, job.keyed.due, LOOKED_AT) : [];
    ids.push(...keys.map((key) => keyedWorkflowId(job.name, key)));
    return ids.length > 0 ? services.dispatcher.stuckWorkflows(ids) : [];
  });
}
