import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  WorkflowFailedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { CronExpressionParser } from 'cron-parser';
import { createDispatcher } from '../../workers/dispatcher.ts';
import { queuesOf } from '../../workers/temporal-workers.ts';
import { status, userWorkflowId, WORKFLOW_QUEUE } from '../../workflows/contract.ts';
import { activityQueues } from './in-process-activities.ts';
import { runWorkflow } from './in-process-workflows.ts';

/** They can be read, paused and triggered. None fires by itself, so no timed run surprises a test. */
function schedules(start) {
  const kept = new Map();

  function nextTime({ intervals, calendars, timezone: tz }) {
    const cron = ({ minute, hour, dayOfWeek }) => `${minute} ${hour} * * ${dayOfWeek?.slice(0, 3) ?? '*'}`;
    return new Date(
      Math.min(
        ...intervals.map(({ every }) => Math.ceil(Date.now() / every) * every),
        ...calendars.map((at) => CronExpressionParser.parse(cron(at), { tz }).next().getTime()),
      ),
    );
  }

  return {
    async create({ scheduleId, ...wanted }) {
      if (kept.has(scheduleId)) throw new ScheduleAlreadyRunning('Schedule already exists', scheduleId);
      kept.set(scheduleId, { ...wanted, state: { paused: false } });
    },
    getHandle(id) {
      function found() {
        if (!kept.has(id)) throw new ScheduleNotFoundError('Schedule not found', id);
        return kept.get(id);
      }
      return {
        // A spec is read back in another form than it was given in, so it is left out, and every start-up updates it.
        describe: async () => ({ ...found(), spec: {}, info: { nextActionTimes: [nextTime(found().spec)] } }),
        update: async (change) => void kept.set(id, change(found())),
        pause: async (note) => void Object.assign(found(), { state: { paused: true, note } }),
        unpause: async (note) => void Object.assign(found(), { state: { paused: false, note } }),
        delete: async () => void (found() && kept.delete(id)),
        async trigger() {
          const { workflowType, workflowId, args } = found().action;
          start(workflowType, { workflowId: `${workflowId}-${performance.now()}`, args });
        },
      };
    },
  };
}

/**
 * Stands in for a Temporal server and its workers, so that the real workflows and activities run in this process for
 * little more than their queries cost. It outlives a service, as a server does. It keeps no history, and no other
 * process can reach it: a test of either asks for `temporal: true`.
 */
export function inProcessTemporal() {
  const runs = new Map();
  const payloads: string[] = [];
  const bugs = [];

  /** Whatever crosses Temporal does so as JSON. */
  function carry(value) {
    if (value === undefined) return undefined;
    payloads.push(JSON.stringify(value));
    return JSON.parse(payloads.at(-1));
  }

  const queues = activityQueues(carry);
  const servesWorkflows = () => queues.isPolled(WORKFLOW_QUEUE);
  const isOpen = (id) => runs.get(id)?.status === 'RUNNING';

  function start(type, { workflowId, args = [], memo }: any) {
    const server = { start, handle, carry, bugs, servesWorkflows, runActivity: queues.run };
    runs.set(carry(workflowId), runWorkflow(server, { type, workflowId, args: carry(args), memo }));
    return runs.get(workflowId);
  }

  function handle(workflowId) {
    function found(exists = runs.has(workflowId)) {
      if (!exists) throw new WorkflowNotFoundError(`workflow not found for ID: ${workflowId}`, workflowId, undefined);
      return runs.get(workflowId);
    }
    return {
      signal: async (signal, ...args) => found(isOpen(workflowId)).signal(signal.name ?? signal, carry(args)),
      query: async (query) => carry(await found().query(query.name ?? query)),
      terminate: async () => found(isOpen(workflowId)).terminate(),
      async describe() {
        const { runId, memo, status } = found();
        return { workflowId, runId, memo, status: { name: status }, raw: {} };
      },
      async result() {
        let end = await found().ended;
        while (end.next) end = await end.next.ended;
        if (end.error) throw new WorkflowFailedError('Workflow execution failed', end.error, undefined);
        return end.result;
      },
    };
  }

  function open(type, options) {
    if (!isOpen(options.workflowId)) start(type, options);
    return handle(options.workflowId);
  }

  const client: any = {
    schedule: schedules(start),
    workflow: {
      getHandle: handle,
      start: async (type, options) => open(type, options),
      signalWithStart: (type, options) => open(type, options).signal(options.signal, ...options.signalArgs),
    },
  };

  return {
    client,
    /** All that a history would hold. */
    payloads,

    connect({ services, temporal }) {
      temporal.call = async (work) => work(client);
      Object.assign(services.dispatcher, createDispatcher(temporal, services.jobs), {
        isPolled: async (queue) => queues.isPolled(queue),
        userStatus: async (job, user) =>
          isOpen(userWorkflowId(job, user)) ? handle(userWorkflowId(job, user)).query(status) : undefined,
      });
    },

    async startWorkers(services, _, choice) {
      const served = queuesOf(services, choice);
      const stops = served.map(queues.poll);
      for (const run of runs.values()) run.activate();
      return {
        queues: served.map(({ taskQueue }) => taskQueue),
        ended: new Promise(() => {}),
        stop: async () => void (await Promise.all(stops.map((stop) => stop()))),
      };
    },

    close() {
      for (const run of runs.values()) run.terminate();
      if (bugs.length > 0) throw new Error('A workflow threw, which would leave it stuck.', { cause: bugs[0] });
    },
  };
}
