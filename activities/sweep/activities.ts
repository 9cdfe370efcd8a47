import { activityInfo } from '@temporalio/activity';
import { drainOutbox } from '../../platform/db/change-log.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { findUser } from '../../platform/db/users.ts';
import { hearAppends } from '../../platform/db/wakeups.ts';
import { storable } from '../../platform/markdown/limits.ts';
import { codeOf, messageOf } from '../../platform/problem.ts';
import type { Page, RunStart, SweepActivities } from '../../workflows/contract.ts';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';
import type { Trigger } from '../../workflows/rules/run.ts';
import { isOutage } from '../guard.ts';
import { compareWithLog, doubtIdleUsers } from '../idle-users.ts';
import type { Job } from '../job.ts';
import type { Services } from '../services.ts';
import { COMMAND_SLOTS, NETWORK_SLOTS } from '../slots.ts';
import { countRescued, recordHeard } from '../store/job-states.ts';
import { dropOtherMarkers } from '../store/markers.ts';
import { addCounts, explainRun, findRun, openRun, resultOf } from '../store/runs.ts';
import { isBackstop, timetableOf } from '../timetable.ts';
import { recordIdleUsers } from '../worklist.ts';
import { endRun, NO_RUN } from './ending.ts';
import { isLast, lookAhead } from './look-ahead.ts';
import { gateLimits, nextPage } from './pages.ts';

/** A Schedule's pause holds every run but these. A tick that fires in a pause is one that a person triggered. */
const NEVER_HELD: Trigger[] = ['request', 'schedule'];
const LONGEST_TICK_MS = 10 * MINUTE;
/** How far the clocks of Postgres and Temporal may differ before a wake-up in flight is taken for lost. */
const CLOCK_SKEW_MS = 2 * SECOND;

export const LAST_PAGE: Page = { items: [], more: false, halt: null };

export const workflowId = () => activityInfo().workflowExecution?.workflowId ?? '';
export const execution = () => activityInfo().workflowExecution?.runId ?? null;

export async function isHeld({ dispatcher }: Services, job: Job, triggers: Trigger[]): Promise<boolean> {
  if (triggers.some((trigger) => NEVER_HELD.includes(trigger))) return false;
  return (await dispatcher.schedule(job.name))?.paused ?? false;
}

/** What the lane's workflow asks of one job, beside its steps. With `ticks` off, its Schedule starts no run. */
export function sweepActivities(services: Services, job: Job, { ticks }: { ticks: boolean }): SweepActivities {
  const { db, settings, dispatcher } = services;
  const servesListener = services.jobs.some(
    ({ name, triggers }) => triggers.write && (settings.jobs?.includes(name) ?? true),
  );
  const open = (tx: Queryable, run: Omit<Parameters<typeof openRun>[1], 'job' | 'workflow_id' | 'execution'>) =>
    openRun(tx, { ...run, job: job.name, workflow_id: workflowId(), execution: execution() });

  const activities: SweepActivities = {
    async handOver({ workflowId, scheduledAt = Date.now() }) {
      if (!ticks) return null;
      await job.onTick?.(services, new Date(scheduledAt));
      await dispatcher.wake(job.name, { trigger: 'schedule', replyTo: workflowId });
      return { waitMs: Math.min(timetableOf(job, settings).periodMs, LONGEST_TICK_MS) };
    },

    async begin({ key, request, unwokenAt, setbacks }) {
      const { triggers, user = null, since = null } = request;
      if (await isHeld(services, job, triggers)) {
        await recordHeard(db, job.name);
        if (job.triggers.append) await hearAppends(db, job.name, null);
        return { result: null, retryInMs: backoffMs(settings.retryDelayMs, setbacks) };
      }
      if (user !== null && !(await findUser(db, user))) return NO_RUN;
      // This run undoes what an earlier marker stood for, so going back to the earlier settings is a backfill too.
      if (job.marker) await dropOtherMarkers(db, job.name, await job.marker(settings, db));

      const listens = job.triggers.write ?? false;
      const readsNotes = listens || job.steps.some((step) => step.readsParses);
      // Where a job that listens is served, its own backstop looks for unlogged changes every hour.
      const looks = listens || (readsNotes && (triggers.includes('request') || !servesListener));
      if (looks && isBackstop(triggers)) await compareWithLog(services, { triggers, user });
      // The others go on without it, so that the watchdog can tell of an outbox that cannot be drained.
      if (readsNotes) await drainOutbox(db);
      const run = await db.transaction(async (tx) => {
        const begun = await findRun(tx, { key });
        if (begun) return begun;
        const opened = await open(tx, { key, user, triggers, since });
        const sentBefore = unwokenAt === null ? null : new Date(unwokenAt - CLOCK_SKEW_MS);
        if (job.triggers.append && user === null)
          await addCounts(tx, opened.id, { rescued: await hearAppends(tx, job.name, sentBefore) });
        if (!listens) return opened;
        await addCounts(tx, opened.id, { rescued: await countRescued(tx, opened, sentBefore) });
        if (user === null) await recordHeard(tx, job.name, opened.seq);
        return opened;
      });
      services.nudge();
      const result = resultOf(run);
      if (result) return { result, retryInMs: null };
      if (isBackstop(triggers) && (await doubtIdleUsers(services, job, run))) await recordIdleUsers(services, job, run);
      const ahead = await lookAhead(services, { job, run, steps: job.steps }, null);
      if (ahead.idle.length === job.steps.length) return activities.finish({ runId: run.id, halt: null, setbacks });
      const steps = job.steps.map(({ name, executor }) => ({
        name,
        executor,
        ...(executor === 'network' && { width: NETWORK_SLOTS }),
        ...(executor === 'command' && { width: COMMAND_SLOTS }),
      }));
      return { runId: run.id, steps, ahead, gate: gateLimits(settings) };
    },

    async plan({ runId, step: name, busy, afterUser }) {
      const run = await findRun(db, { id: runId });
      // A run that was under way during an upgrade may name a step that is gone.
      const step = job.steps.find((each) => each.name === name);
      if (!run || !step || run.finished_at) return LAST_PAGE;
      const page = await nextPage(services, { job, step, run }, { busy, afterUser });
      if (!isLast(page) || busy.length > 0) return page;
      const steps = job.steps.slice(job.steps.indexOf(step) + 1);
      return { ...page, ahead: await lookAhead(services, { job, run, steps }, afterUser) };
    },

    finish: (end) => endRun(services, job, job.steps, end),
  };

  /** A run that cannot begin is still recorded, so that whoever waits for it hears why. */
  async function recordRefusal({ key, request, setbacks }: RunStart, error: unknown) {
    if (isOutage(error)) throw error;
    const [triggers, user] = [request.triggers, request.user ?? null];
    const halt = { outcome: 'failed', code: codeOf(error) ?? 'error' } as const;
    const { id } = await open(db, { key, user, triggers, since: null });
    await explainRun(db, id, halt.code, storable(messageOf(error)));
    return endRun(services, job, job.steps, { runId: id, halt, setbacks });
  }
  return { ...activities, begin: (start) => activities.begin(start).catch((error) => recordRefusal(start, error)) };
}
