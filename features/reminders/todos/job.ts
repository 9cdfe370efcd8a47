import { defineJob } from '../../../activities/job.ts';
import { readerOf } from '../../../platform/db/readers.ts';
import { notify } from '../../notifications/index.ts';
import { isLate, REMINDER_JOB, reminderText } from '../timed-text.ts';
import { dueAsStated } from './due.ts';
import { markReminded, misplacedDates, OWED_REMINDERS, rezoneTodos, usersToRezone } from './store.ts';

export const todoReminder = defineJob({
  name: REMINDER_JOB,
  summary: 'Reminds of each todo 15 minutes before it is due, or in the morning of its day.',
  triggers: { every: 'sweep', startup: true, zone: true },
  punctual: true,

  steps: [
    {
      name: 'rezone',
      executor: 'sql',
      due: ({ settings }) => usersToRezone(settings.timezone),
      run: ({ id: user }, { settings, commit }) =>
        commit(async (tx) => {
          const { zone, givenZone } = await readerOf(tx, user, settings.timezone);
          const dates = await misplacedDates(tx, user, settings.timezone);
          await rezoneTodos(
            tx,
            user,
            givenZone,
            dates.map((stated) => dueAsStated(stated, zone)),
          );
        }),
    },
    {
      name: 'remind',
      executor: 'sql',
      due: () => OWED_REMINDERS,

      async run(item, { settings, services, commit }) {
        await commit(async (tx) => {
          const todo = await markReminded(tx, item);
          if (!todo) return { processed: 0, late: 0 };
          const [{ user }, noteIds] = [todo, todo.note_id === null ? [] : [todo.note_id]];
          const text = reminderText(todo, todo, await readerOf(tx, user, settings.timezone));
          await notify(tx, {
            user,
            job: REMINDER_JOB,
            key: `${REMINDER_JOB}:${item.id}`,
            level: 'warning',
            text,
            noteIds,
          });
          return { processed: 1, late: Number(isLate(todo)) };
        });
        services.nudge();
      },
    },
  ],
});
