import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { type Job, usesModel } from '../activities/job.ts';
import { jobActivities, modelActivities, ownQueueOf } from '../activities/registry.ts';
import type { Services } from '../activities/services.ts';
import { COMMAND_SLOTS, NETWORK_SLOTS } from '../activities/slots.ts';
import type { Log } from '../platform/log.ts';
import { packagePath } from '../platform/package-root.ts';
import { Problem } from '../platform/problem.ts';
import { jobQueue, MODEL_QUEUE, WORKFLOW_QUEUE } from '../workflows/contract.ts';
import { HEARTBEAT_EVERY_MS } from '../workflows/rules/time-limits.ts';
import { sealedPayloads } from './servers/temporal-seal.ts';
import { connectionOptions, type TemporalTarget } from './temporal-client.ts';

const JOB_SLOTS = 4;
const CACHED_WORKFLOWS = 500;
/**
 * A workflow's task has 10 s from when it is taken, and they all share one thread. A worker that took many at once
 * after another's death would replay them all too slowly, lose them to that limit, and begin again.
 */
const WORKFLOW_SLOTS = 8;
/**
 * How long a task waits for the worker that has its workflow in memory. Any other must replay it first, so too short a
 * wait makes busy workers pass workflows back and forth. A dead worker's workflows wait this long.
 */
const STICKY_WAIT = '5s';

/**
 * Commands and requests come on top, so that they never keep their job from planning. A job with a workflow for each
 * user gets none for requests, since its slots also bound how many of those workflows work at once.
 */
function slotsOf({ steps, keyed }: Job): number {
  const has = (executor: string) => steps.some((step) => step.executor === executor);
  return JOB_SLOTS + (has('command') ? COMMAND_SLOTS : 0) + (has('network') && !keyed?.perUser ? NETWORK_SLOTS : 0);
}

export interface WorkerChoice {
  jobs: Job[];
  /** All of them when it is missing. */
  queues?: string[];
  ticks: boolean;
}

export interface Workers {
  queues: string[];
  /** Rejects if a worker stops by itself. */
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

let installed = false;

/** The SDK warns of every retry in an outage, which Nightloom reports once in its own words. */
function installRuntime(log: Log): void {
  if (installed) return;
  installed = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta }) => {
      const loud = level === 'ERROR' || /workflow (task failed|activation)|nondeterminism/i.test(message);
      log[loud ? 'warn' : 'debug']({ error: meta?.error, workflow: meta?.workflowId, queue: meta?.taskQueue }, message);
    }),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
}

export function queuesOf(services: Services, { jobs, ticks }: WorkerChoice): WorkerOptions[] {
  const activities = (taskQueue: string, activities: object, slots: number): WorkerOptions => ({
    taskQueue,
    activities,
    maxConcurrentActivityTaskExecutions: slots,
    maxConcurrentActivityTaskPolls: Math.min(2, slots),
    maxHeartbeatThrottleInterval: HEARTBEAT_EVERY_MS,
  });
  return [
    {
      taskQueue: WORKFLOW_QUEUE,
      workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') },
      maxCachedWorkflows: CACHED_WORKFLOWS,
      maxConcurrentWorkflowTaskExecutions: WORKFLOW_SLOTS,
      stickyQueueScheduleToStartTimeout: STICKY_WAIT,
    },
    ...(jobs.some(usesModel) ? [activities(MODEL_QUEUE, modelActivities(services), services.settings.modelSlots)] : []),
    ...jobs.map((job) => activities(jobQueue(job.name), jobActivities(services, job, { ticks }), slotsOf(job))),
    ...jobs.flatMap((job) => ownQueueOf(services, job) ?? []).map((own) => activities(own.name, own.activities, 1)),
  ];
}

export async function startWorkers(services: Services, target: TemporalTarget, choice: WorkerChoice): Promise<Workers> {
  const known = queuesOf(services, choice);
  const unknown = choice.queues?.find((name) => !known.some(({ taskQueue }) => taskQueue === name));
  if (unknown) {
    throw new Problem(
      'usage',
      `There is no queue named "${unknown}". The queues are ${known.map(({ taskQueue }) => taskQueue).join(', ')}.`,
    );
  }
  const chosen = known.filter(({ taskQueue }) => choice.queues?.includes(taskQueue) ?? true);

  installRuntime(services.log);
  const connection = await NativeConnection.connect(connectionOptions(target));
  const dataConverter = sealedPayloads(target.key);
  const workers = await Promise.all(
    chosen.map((options) => Worker.create({ ...options, connection, namespace: target.namespace, dataConverter })),
  );
  const runs = workers.map((worker) => worker.run());
  const ended = Promise.race(runs);
  ended.catch(() => {});
  return {
    queues: chosen.map(({ taskQueue }) => taskQueue),
    ended,
    async stop() {
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled(runs);
      await connection.close();
    },
  };
}
