import {
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  isCancellation,
  scheduleActivity,
  TimeoutFailure,
} from '@temporalio/workflow';
import { activityName, type GateLimits, jobQueue, MODEL_QUEUE, type QueuedItem } from './contract.ts';
import type { Halt } from './rules/run.ts';
import { activityLimitMs, type Executor, HEARTBEAT_TIMEOUT_MS } from './rules/time-limits.ts';

/** Only outages reach Temporal's retries, so they have no end. An activity counts an item's failures itself. */
export function activityOptions(taskQueue: string, executor: Executor): ActivityOptions {
  return {
    taskQueue,
    startToCloseTimeout: activityLimitMs(executor),
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { initialInterval: '500ms', maximumInterval: '5s' },
  };
}

export function callJob<Result>(job: string, activity: string, executor: Executor, input: unknown): Promise<Result> {
  return scheduleActivity(activityName(job, activity), [input], activityOptions(jobQueue(job), executor));
}

/** Gives nothing when no worker takes it in time, so that a job which nobody serves does not hold its lane. */
export function callIfServed<Result>(job: string, activity: string, input: unknown): Promise<Result | undefined> {
  const limited = { ...activityOptions(jobQueue(job), 'sql'), scheduleToStartTimeout: HEARTBEAT_TIMEOUT_MS };
  return scheduleActivity<Result>(activityName(job, activity), [input], limited).catch((error) => {
    if (error instanceof ActivityFailure && error.cause instanceof TimeoutFailure) return undefined;
    throw error;
  });
}

/** The job's own activities, which Temporal shows as `<job>.<activity>`. */
export function activitiesOf<Activities extends object>(job: string): Activities {
  return new Proxy({} as Activities, {
    get: (_, activity: string) => (input: unknown) => callJob(job, activity, 'sql', input),
  });
}

/** One item through the model gate. Too long a wait for a slot defers the run. */
export async function callGate(
  at: { job: string; step: string; runId: number; gate: GateLimits },
  { priority, fairnessKey, ...item }: QueuedItem,
): Promise<Halt | null> {
  try {
    return await scheduleActivity(activityName(at.job, at.step), [{ runId: at.runId, items: [item] }], {
      ...activityOptions(MODEL_QUEUE, 'model'),
      scheduleToStartTimeout: at.gate.queueTimeoutMs,
      priority: { priorityKey: priority, fairnessKey },
    });
  } catch (error) {
    return haltOf(error);
  }
}

/** One item of a `command` or `network` step, under its own time limit. */
export function callItem(
  at: { job: string; step: string; runId: number; executor: Executor },
  { priority, fairnessKey, limitMs, ...item }: QueuedItem,
): Promise<Halt | null> {
  return scheduleActivity<Halt | null>(activityName(at.job, at.step), [{ runId: at.runId, items: [item], limitMs }], {
    ...activityOptions(jobQueue(at.job), at.executor),
    startToCloseTimeout: activityLimitMs(at.executor, limitMs),
  }).catch(haltOf);
}

/** What an activity's failure means for its run. Anything else, such as a cancellation, is thrown on. */
export function haltOf(error: unknown): Halt {
  if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
  const { cause } = error;
  if (cause instanceof TimeoutFailure) return { outcome: 'deferred', code: 'model_overloaded' };
  return { outcome: 'failed', code: (cause instanceof ApplicationFailure && cause.type) || 'error' };
}
