import { defineJob } from '../../../activities/job.ts';
import { readerOf } from '../../../platform/db/readers.ts';
import { notify } from '../../notifications/index.ts';
import { isLate, REMINDER_JOB, reminderText } from '../timed-text.ts';
import { markReminded, OWED_REMINDERS } from './store.ts';

export const todoReminder = defineJob({
  name: REMINDER_JOB,
  summary: 'Reminds of each todo 15 minutes before it is due.',
  triggers: { every: 'sweep', startup: true },
  punctual: true,

  steps: [
    {
      name: 'remind',
      executor: 'sql',
      due: () => OWED_REMINDERS,

      async run(item, { settings, services, commit }) {
        await commit(async (tx) => {
          const todo = await markReminded(tx, item);
          if (!todo) return { processed: 0, late: 0 };
          const { user } = todo;
          const text = reminderText(todo, todo, await readerOf(tx, user, settings.timezone));
          await notify(tx, { user, job: REMINDER_JOB, key: `${REMINDER_JOB}:${item.id}`, level: 'warning', text });
          return { processed: 1, late: Number(isLate(todo)) };
        });
        services.nudge();
      },
    },
  ],
});
