import { setTimeout as sleep } from 'node:timers/promises';
import { asyncLocalStorage } from '@temporalio/activity';
import { ActivityFailure, CancelledFailure, msToNumber, TimeoutFailure } from '@temporalio/common';

const RETRY_MS = 50;
const DEFAULT_PRIORITY = 3;

/** Task queues with slots, priorities, retries and a limit on the wait. They know no heartbeats and no fairness keys. */
export function activityQueues(carry) {
  const pollers = new Set<any>();
  const waiting = new Set<any>();

  function dispatch() {
    for (const task of [...waiting].sort((a, b) => a.priority - b.priority)) {
      const poller = [...pollers].find(
        ({ taskQueue, running, slots }) => taskQueue === task.queue && running.size < slots,
      );
      if (poller) task.take(poller);
    }
  }

  function attempt(name, args, options, info, closed: AbortSignal) {
    return new Promise((resolve, reject) => {
      const cancellation = new AbortController();
      const cancel = (reason) => cancellation.abort(new CancelledFailure(reason));
      const abandon = () => {
        leave();
        cancel('NOT_FOUND');
      };
      const giveUp = () => {
        leave();
        reject(new TimeoutFailure('activity ScheduleToStart timeout', undefined, 'SCHEDULE_TO_START'));
      };
      const timer = options.scheduleToStartTimeout && setTimeout(giveUp, msToNumber(options.scheduleToStartTimeout));
      function leave() {
        clearTimeout(timer);
        waiting.delete(task);
      }
      const task = {
        queue: options.taskQueue,
        priority: options.priority?.priorityKey ?? DEFAULT_PRIORITY,
        take({ activities, running }) {
          leave();
          const context: any = { info, cancellationSignal: cancellation.signal, heartbeat() {} };
          const ended = asyncLocalStorage
            .run(context, async () => carry(await activities[name](...structuredClone(args))))
            .then(resolve, reject)
            .finally(() => {
              closed.removeEventListener('abort', abandon);
              running.delete(ended);
              setImmediate(dispatch);
            });
          running.set(ended, cancel);
        },
      };
      closed.addEventListener('abort', abandon);
      waiting.add(task);
      setImmediate(dispatch);
    });
  }

  return {
    isPolled: (queue) => [...pollers].some(({ taskQueue }) => taskQueue === queue),

    async run(name, args, options, { workflowId, runId }, closed: AbortSignal) {
      const scheduledTimestampMs = Date.now();
      const carried = carry(args);
      for (let number = 1; !closed.aborted; number++) {
        const times = { scheduledTimestampMs, currentAttemptScheduledTimestampMs: Date.now() };
        const info = { ...times, attempt: number, activityType: name, workflowExecution: { workflowId, runId } };
        try {
          return await attempt(name, carried, options, info, closed);
        } catch (error) {
          carry(error.message);
          if (error.nonRetryable || error instanceof TimeoutFailure)
            throw new ActivityFailure('Activity task failed', name, '', undefined, undefined, error);
        }
        await sleep(RETRY_MS * Math.min(number, 10));
      }
    },

    /** Stopping cancels what is under way, which the next poller then retries. */
    poll({ taskQueue, activities, maxConcurrentActivityTaskExecutions: slots }: any) {
      const poller = { taskQueue, activities, slots, running: new Map() };
      pollers.add(poller);
      setImmediate(dispatch);
      return async () => {
        pollers.delete(poller);
        for (const cancel of poller.running.values()) cancel('WORKER_SHUTDOWN');
        await Promise.all(poller.running.keys());
      };
    },
  };
}
