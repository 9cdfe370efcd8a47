import {
  isGrpcServiceError,
  QueryRejectedError,
  ScheduleNotFoundError,
  WorkflowClient,
  WorkflowNotFoundError,
} from '@temporalio/client';
import type { Job } from '../activities/job.ts';
import { findJob } from '../activities/job.ts';
import { Problem } from '../platform/problem.ts';
import {
  type Dispatcher,
  keyedWorkflowId,
  laneWorkflowId,
  recheck,
  scheduleId,
  status,
  userWorkflowId,
  WORKFLOW_QUEUE,
  wake,
} from '../workflows/contract.ts';
import { SECOND } from '../workflows/rules/duration.ts';
import { pseudonym } from './servers/temporal-seal.ts';
import type { Temporal } from './temporal-client.ts';

/** A worker's long poll lasts a minute, and Temporal lists it for five after that. */
const POLLED_WITHIN_MS = 75 * SECOND;
const STUCK_AT_ATTEMPT = 3;
const FAILED_PRECONDITION = 9;
const QUEUE_TYPES = { workflow: 1, activity: 2 };

type Kind = abstract new (...args: never[]) => Error;

const absentIf =
  (...kinds: Kind[]) =>
  (error: unknown) => {
    if (kinds.some((kind) => error instanceof kind)) return undefined;
    throw error;
  };

/** A Schedule is a workflow of Temporal's own, which refuses to be read while its task is being retried after a crash. */
function awayIfNotReady(error: Error): never {
  if (!isGrpcServiceError(error.cause) || error.cause.code !== FAILED_PRECONDITION) throw error;
  throw new Problem('unavailable', 'Temporal cannot read the Schedule yet. Try again in a moment.', { cause: error });
}

export function createDispatcher({ call, ping, target }: Temporal, jobs: readonly Job[]): Dispatcher {
  const sealKey = target.key;

  function temporalId(id: string): string {
    const job = jobs.find(({ name, keyed }) => keyed?.perUser && id.startsWith(`${name}:`));
    return sealKey && job ? `${job.name}:${pseudonym(sealKey, id)}` : id;
  }

  return {
    temporalId,

    fairnessKey: (user) => pseudonym(sealKey ?? '', user ?? ''),

    ping,

    async wake(name, { trigger, replyTo, ...given }) {
      const job = findJob(jobs, name);
      const request = {
        ...given,
        job: name,
        order: jobs.indexOf(job),
        triggers: [trigger],
        replyTo: replyTo ? [replyTo] : [],
      };
      const lane = { workflowId: laneWorkflowId(job.lane), taskQueue: WORKFLOW_QUEUE };
      await call(({ workflow }) =>
        workflow.signalWithStart(job.shape, { ...lane, signal: wake, signalArgs: [request] }),
      );
    },

    async signalUser(job, user, signal) {
      const type = findJob(jobs, job).keyed?.workflow;
      if (!type) throw new Error(`${job} has no workflow for each user.`);
      const target = {
        workflowId: temporalId(userWorkflowId(job, user)),
        taskQueue: WORKFLOW_QUEUE,
        args: [{ job, user }],
      };
      await call(({ workflow }) => workflow.signalWithStart(type, { ...target, signal: signal.name, signalArgs: [] }));
    },

    async wakeKeyed(job, key) {
      const type = findJob(jobs, job).keyed?.workflow;
      if (!type) throw new Error(`${job} has no keyed workflow.`);
      const target = { workflowId: keyedWorkflowId(job, key), taskQueue: WORKFLOW_QUEUE, args: [{ job, key }] };
      await call(({ workflow }) => workflow.signalWithStart(type, { ...target, signal: recheck, signalArgs: [] }));
    },

    userStatus: (job, user) =>
      call(({ connection, options: { namespace } }) =>
        new WorkflowClient({ connection, namespace, queryRejectCondition: 'NOT_OPEN' })
          .getHandle(temporalId(userWorkflowId(job, user)))
          .query(status)
          .catch(absentIf(WorkflowNotFoundError, QueryRejectedError)),
      ),

    async schedule(job) {
      const found = await call(({ schedule }) => schedule.getHandle(scheduleId(job)).describe())
        .catch(awayIfNotReady)
        .catch(absentIf(ScheduleNotFoundError));
      if (!found) return undefined;
      const { paused, note = null } = found.state;
      return { paused, note, nextRunAt: paused ? null : (found.info.nextActionTimes[0] ?? null) };
    },

    async setPaused(job, paused) {
      await call(({ schedule }) => {
        const handle = schedule.getHandle(scheduleId(job));
        return paused ? handle.pause('Paused through Nightloom') : handle.unpause('Resumed through Nightloom');
      }).catch((cause) => {
        if (!(cause instanceof ScheduleNotFoundError)) throw cause;
        throw new Problem('not_found', `${job} has no Schedule. \`nightloom up\` makes it when the scheduler is on.`, {
          cause,
        });
      });
    },

    async isPolled(name) {
      const { pollers } = await call(({ workflowService, options: { namespace } }) =>
        workflowService.describeTaskQueue({
          namespace,
          taskQueue: { name },
          taskQueueType: name === WORKFLOW_QUEUE ? QUEUE_TYPES.workflow : QUEUE_TYPES.activity,
        }),
      );
      return pollers.some(
        ({ lastAccessTime }) => Number(lastAccessTime?.seconds) * SECOND > Date.now() - POLLED_WITHIN_MS,
      );
    },

    async stuckWorkflows(ids) {
      const described = await call(({ workflow }) =>
        Promise.all(
          ids.map((id) => workflow.getHandle(temporalId(id)).describe().catch(absentIf(WorkflowNotFoundError))),
        ),
      );
      return described.flatMap((found) =>
        found?.status.name === 'RUNNING' && (found.raw.pendingWorkflowTask?.attempt ?? 0) >= STUCK_AT_ATTEMPT
          ? found.workflowId
          : [],
      );
    },
  };
}
