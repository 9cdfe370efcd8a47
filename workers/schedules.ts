import { isDeepStrictEqual } from 'node:util';
import { DAYS_OF_WEEK, ScheduleAlreadyRunning, type ScheduleDescription } from '@temporalio/client';
import type { Job } from '../activities/job.ts';
import { timetableOf } from '../activities/timetable.ts';
import type { Settings } from '../platform/settings.ts';
import { canonicalZone } from '../platform/user-settings.ts';
import { scheduleId, WORKFLOW_QUEUE } from '../workflows/contract.ts';
import { MINUTE } from '../workflows/rules/duration.ts';
import type { Temporal } from './temporal-client.ts';

function scheduleOf(job: Job, settings: Settings) {
  const { intervalsMs, at, periodMs } = timetableOf(job, settings);
  const dayOfWeek = at?.weekday ? DAYS_OF_WEEK[at.weekday % 7] : undefined;
  return {
    spec: {
      intervals: intervalsMs.map((every) => ({ every })),
      calendars: at ? [{ hour: at.hour, minute: at.minute, dayOfWeek }] : [],
      timezone: canonicalZone(settings.timezone),
    },
    action: {
      type: 'startWorkflow' as const,
      workflowType: 'tick',
      workflowId: scheduleId(job.name),
      taskQueue: WORKFLOW_QUEUE,
      args: [job.name],
    },
    // A tick is only a wake-up, so after downtime the latest missed one is enough.
    policies: { overlap: 'BUFFER_ONE' as const, catchupWindow: Math.max(MINUTE, 2 * periodMs) },
  };
}

/** Temporal reads a spec back in a form of its own. */
function isAsWanted({ spec, action, policies }: ScheduleDescription, wanted: ReturnType<typeof scheduleOf>): boolean {
  const only = <T>(ranges: { start: T; end: T }[]) =>
    ranges.length === 1 && ranges[0]?.start === ranges[0]?.end ? ranges[0]?.start : undefined;
  const { type, workflowType, workflowId, taskQueue, args } = action;
  return isDeepStrictEqual(wanted, {
    spec: {
      intervals: (spec.intervals ?? []).map(({ every }) => ({ every })),
      calendars: (spec.calendars ?? []).map(({ hour, minute, dayOfWeek }) => ({
        hour: only(hour),
        minute: only(minute),
        dayOfWeek: only(dayOfWeek),
      })),
      timezone: spec.timezone,
    },
    action: { type, workflowType, workflowId, taskQueue, args },
    policies: { overlap: policies.overlap, catchupWindow: policies.catchupWindow },
  });
}

/**
 * Makes and updates the jobs' Schedules. An operator's pause is kept. None is deleted: an unknown one may belong to an
 * operator's module or a newer release.
 */
export async function reconcileSchedules({ call }: Temporal, settings: Settings, jobs: Job[]) {
  async function reconcile(job: Job) {
    const wanted = scheduleOf(job, settings);
    try {
      await call(({ schedule }) => schedule.create({ scheduleId: scheduleId(job.name), ...wanted }));
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await call(async ({ schedule }) => {
        const handle = schedule.getHandle(scheduleId(job.name));
        if (!isAsWanted(await handle.describe(), wanted)) await handle.update(({ state }) => ({ ...wanted, state }));
      });
    }
  }

  await Promise.all(jobs.map(reconcile));
}
