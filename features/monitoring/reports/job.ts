import { join } from 'node:path';
import { defineJob, type StepContext } from '../../../activities/job.ts';
import type { Run } from '../../../activities/store/runs.ts';
import { privateFolder, writeWhole } from '../../../platform/system/private-files.ts';
import { type Health, readHealth } from '../health/report.ts';
import { boundsOf, REPORT_TIME, type Report, removalsOf, reportedDays, reportText } from './daily-report.ts';
import {
  countChanges,
  daysWithoutReport,
  findReport,
  readDatabaseAge,
  recordFiled,
  saveReport,
  sumModelCalls,
  sumRuns,
  UNFILED_REPORTS,
} from './store.ts';

const NAME = 'daily-report';

/** Counting every backlog is the slow part, so the days of one page share a count. */
const measurements = new WeakMap<Run, Health>();

async function compile(date: string, { services, settings, run }: StepContext): Promise<Report> {
  const health = measurements.get(run) ?? (await readHealth(services));
  measurements.set(run, health);
  const bounds = boundsOf(date, settings.timezone);
  const { changes, jobs, models } = await services.db.snapshot(async (tx) => ({
    changes: await countChanges(tx, bounds),
    jobs: await sumRuns(tx, bounds),
    models: await sumModelCalls(tx, bounds),
  }));
  const { notes_deleted, ...content } = changes;
  return {
    ...{ date, timezone: settings.timezone, content, jobs, models },
    runs_complete: Number(health.checked_at) - Number(bounds.from) <= settings.runRetentionMs,
    backlogs: {
      measured_at: health.checked_at.toISOString(),
      jobs: health.jobs
        .filter(({ name, backlog, set_aside }) => name !== NAME && (backlog !== 0 || set_aside > 0))
        .map(({ name, backlog, set_aside }) => ({ job: name, items: backlog, set_aside })),
    },
    removed: { notes_deleted, by_jobs: removalsOf(jobs) },
  };
}

export const dailyReport = defineJob({
  name: NAME,
  summary: "Writes the operator a report of each day's content, runs, backlogs, model calls and removals.",
  triggers: { at: () => REPORT_TIME, every: 'sweep', startup: true },

  steps: [
    {
      name: 'compile',
      executor: 'sql',
      due: async ({ db, settings, since, explicit }) =>
        daysWithoutReport(reportedDays({ ...(await readDatabaseAge(db)), zone: settings.timezone, since, explicit })),
      async run({ id: date }, context) {
        const report = await compile(date, context);
        await context.commit((tx) => saveReport(tx, report));
      },
    },
    {
      name: 'file',
      executor: 'sql',
      due: () => UNFILED_REPORTS,
      async run({ id: date }, { db, settings, commit }) {
        const stored = await findReport(db, date);
        if (!stored) return;
        const folder = await privateFolder(join(settings.home, 'reports'));
        await writeWhole(join(folder, `${date}.md`), reportText(stored.report));
        await commit((tx) => recordFiled(tx, date));
      },
    },
  ],
});
