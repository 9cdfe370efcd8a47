import { MODEL_QUEUE } from '../../workflows/contract.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { mapAtOnce, waitFor } from './waiting.ts';

const STARTED = 2;
const LOOK_EVERY_MS = 500;

const msOf = (time) => Number(time.seconds) * SECOND + Math.round(time.nanos / 1e6);
const taskStartOf = ({ pendingWorkflowTask: task }) => task?.state === STARTED && msOf(task.startedTime);

/**
 * When the last of a workflow's held work was taken up, or undefined while some has not been. A history has only an
 * activity's last attempt, and has it only once the activity has ended.
 */
export function resumedAt(events, { activityIds, taskStart }): number | undefined {
  function ofActivity(id: string) {
    const { eventId } = events.find((event) => event.activityTaskScheduledEventAttributes?.activityId === id);
    return events.find((event) => {
      const attributes = event.activityTaskStartedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
      return Number(attributes?.scheduledEventId) === Number(eventId);
    });
  }
  const endsTask = (event) => event.workflowTaskCompletedEventAttributes && msOf(event.eventTime) >= taskStart;
  const found = [...activityIds.map(ofActivity), ...(taskStart ? [events.find(endsTask)] : [])];
  return found.every(Boolean) ? Math.max(...found.map(({ eventTime }) => msOf(eventTime))) : undefined;
}

/** An activity goes again when it starts, and a model call once it is back in its queue, behind more urgent ones. */
export function requeuedAt(activity, before): number | undefined {
  const isModelCall = activity.activityOptions.taskQueue.name === MODEL_QUEUE;
  if (activity.attempt <= before.attempt) return undefined;
  if (isModelCall) return msOf(activity.scheduledTime);
  return activity.state === STARTED ? msOf(activity.lastStartedTime) : undefined;
}

/** Asks Temporal which work a process holds, and when others took it up. */
export function watchTakeovers(client) {
  const call = (work) => client.withDeadline(Date.now() + 10 * SECOND, work);

  async function running() {
    const handles = [];
    for await (const { workflowId, runId } of client.workflow.list({ query: 'ExecutionStatus = "Running"' })) {
      handles.push(client.workflow.getHandle(workflowId, runId));
    }
    return handles;
  }

  async function look({ handle, held, taskStart }): Promise<number | undefined> {
    const { raw: state } = await call(() => handle.describe());
    const now = held.map(({ activityId }) => state.pendingActivities.find((each) => each.activityId === activityId));
    const queuedAt = now.flatMap((activity, index) => (activity ? requeuedAt(activity, held[index]) : []));
    if (queuedAt.includes(undefined) || (taskStart && taskStartOf(state) === taskStart)) return undefined;
    const activityIds = held.filter((_, index) => !now[index]).map(({ activityId }) => activityId);
    const at = resumedAt((await call(() => handle.fetchHistory())).events, { activityIds, taskStart });
    return at === undefined ? undefined : Math.max(at, ...queuedAt);
  }

  return {
    /** Temporal does not say who holds a workflow's own task, so every one that is under way is taken to be held. */
    async heldBy(pid: number) {
      const activities: string[] = [];
      const all = await mapAtOnce(await call(running), 16, async (handle) => {
        const { raw: state } = await call(() => handle.describe());
        const held = state.pendingActivities.filter(
          (activity) => activity.state === STARTED && activity.lastWorkerIdentity.startsWith(`${pid}@`),
        );
        activities.push(...held.map(({ activityType }) => activityType.name));
        return { handle, held, taskStart: taskStartOf(state) };
      });
      return { activities, workflows: all.filter(({ held, taskStart }) => held.length > 0 || taskStart) };
    },

    /** Waits until all of it has been taken up, and gives the last piece and its time. That is Infinity if it was not. */
    async lastTakenUp({ workflows }, limitMs: number): Promise<{ at: number; workflowId: string }> {
      const end = performance.now() + limitMs;
      let last = { at: -Infinity, workflowId: '' };
      for (const workflow of workflows) {
        const at = (await waitFor(() => look(workflow), end - performance.now(), LOOK_EVERY_MS)) ?? Infinity;
        if (at > last.at) last = { at, workflowId: workflow.handle.workflowId };
      }
      return last;
    },
  };
}
