import { defineJob, type Scope } from '../../activities/job.ts';
import { TABLE_JOB } from './mapping.ts';
import { doPage } from './pages.ts';
import { dueTables, holdFollowed } from './store.ts';

/** A comparison that began before this is owed again. A tick is content with one that is recent. */
function staleBefore({ run, settings }: Scope): Date | null {
  if (run?.triggers.some((trigger) => trigger === 'request' || trigger === 'startup')) return run.started_at;
  return run?.triggers.includes('schedule') ? new Date(Number(run.started_at) - settings.sweepIntervalMs / 2) : null;
}

export const tableSync = defineJob({
  name: TABLE_JOB,
  summary: "Backfills the notes of an application's followed tables, and compares them with the rows.",
  // These are the backstop. Triggers on the tables keep the notes in step, and wake the job when they cannot.
  triggers: { every: 'sweep', startup: true },

  steps: [
    {
      name: 'compare',
      executor: 'sql',
      due: (scope) => dueTables(staleBefore(scope), scope.settings.retryDelayMs),
      retryWithinMs: (_, { settings }) => settings.sweepIntervalMs,

      async run({ id }, { commit, services }) {
        await commit(async (tx) => {
          const followed = await holdFollowed(tx, { id });
          return { rescued: followed ? (await doPage(tx, followed)).rescued : 0 };
        });
        services.nudge();
      },
    },
  ],
});
