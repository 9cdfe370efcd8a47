import { findExecutor, mostStarts, runExecutor, stepLimitMs } from '../../../activities/executors.ts';
import { defineJob, type StepContext } from '../../../activities/job.ts';
import { COMMAND_SLOTS } from '../../../activities/slots.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { readerOf } from '../../../platform/db/readers.ts';
import type { NamedExecutor } from '../../../platform/executors.ts';
import type { Settings } from '../../../platform/settings.ts';
import { HEARTBEAT_EVERY_MS } from '../../../workflows/rules/time-limits.ts';
import { appendEntry } from '../../blog/index.ts';
import { notify } from '../../notifications/index.ts';
import { MESSAGE_JOB, TASK_JOB, type TaskResult, taskText } from '../timed-text.ts';
import { dueTasks, findOpenTask, recordEnd, recordStart, type Task } from './tasks-store.ts';

/** One user's tasks leave room for the others'. */
const TASKS_PER_USER = COMMAND_SLOTS / 2;

const INTERRUPTED: TaskResult = { outcome: 'interrupted', output: '', reason: null };
const NOT_ALLOWED: TaskResult = {
  outcome: 'failed',
  output: '',
  reason: 'The operator no longer allows its executor.',
};

const executorOf = (settings: Settings, { user, executor }: Task) =>
  findExecutor(settings, { user, job: MESSAGE_JOB }, executor);

/** A job of its own, so that no task holds the lane in which messages fire. */
export const scheduledTask = defineJob({
  name: TASK_JOB,
  summary: 'Runs the tasks that scheduled messages have started, and sends their results.',
  triggers: { every: 'sweep', startup: true },
  supports: MESSAGE_JOB,

  steps: [
    {
      name: 'run',
      executor: 'command',
      due: () => dueTasks(TASKS_PER_USER),

      async limitMs(item, { db, settings }) {
        const task = await findOpenTask(db, item.id);
        return stepLimitMs(task && executorOf(settings, task));
      },

      async run(item, context) {
        const { db, settings, services, commit } = context;
        const task = await findOpenTask(db, item.id);
        if (!task) return;
        const result = await attempt(task, context);
        await commit((tx) => storeResult(tx, settings, task, result));
        services.nudge();
      },
    },
  ],
});

async function attempt(task: Task, context: StepContext): Promise<TaskResult> {
  const executor = executorOf(context.settings, task);
  if (!executor) return task.starts > 0 ? INTERRUPTED : NOT_ALLOWED;
  const mayStart = await recordStart(context.db, task.id, mostStarts(executor));
  return mayStart ? runUntilCancelled(task, executor, context) : INTERRUPTED;
}

async function runUntilCancelled(task: Task, executor: NamedExecutor, context: StepContext): Promise<TaskResult> {
  const cancelled = new AbortController();
  // An outage of Postgres is no reason to end the command.
  const look = async () => (await findOpenTask(context.db, task.id).catch(() => task)) ?? cancelled.abort();
  const watch = setInterval(look, HEARTBEAT_EVERY_MS);
  try {
    const signal = AbortSignal.any([context.signal, cancelled.signal]);
    const { output, failure } = await runExecutor(context.services, executor, { ...task, signal });
    return { outcome: failure ? 'failed' : 'done', output, reason: failure?.reason ?? null };
  } catch (error) {
    if (cancelled.signal.aborted) return INTERRUPTED;
    throw error;
  } finally {
    clearInterval(watch);
  }
}

/** All that follows from a task's end, in the transaction that ends it. */
async function storeResult(tx: Queryable, settings: Settings, task: Task, result: TaskResult) {
  const startedAt = await recordEnd(tx, task, result);
  if (!startedAt) return { processed: 0 };
  const { user, key, scheduledAt } = task;
  const reader = await readerOf(tx, user, settings.timezone);
  const text = taskText(task, result, { plannedAt: scheduledAt, at: startedAt }, reader);
  const level = result.outcome === 'done' ? 'info' : 'error';
  await notify(tx, { user, job: MESSAGE_JOB, key: `${TASK_JOB}:${key}`, level, text });
  const ok = result.outcome === 'done';
  const content = [ok ? '' : (result.reason ?? 'It was interrupted.'), result.output].filter(Boolean).join('\n\n');
  await appendEntry(tx, user, { tag: 'task', label: task.prompt, content, ok });
  return { processed: 1, [`tasks_${result.outcome}`]: 1 };
}
