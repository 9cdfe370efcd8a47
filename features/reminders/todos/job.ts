import { defineJob, inPages } from '../../../activities/job.ts';
import { readerOf, readersOf } from '../../../platform/db/readers.ts';
import { addNotifications } from '../../notifications/index.ts';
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

      ...inPages(async (tx, items, { settings }) => {
        const todos = await markReminded(tx, items);
        const readers = await readersOf(
          tx,
          todos.map(({ user }) => user),
          settings.timezone,
        );
        await addNotifications(
          tx,
          todos.map((todo) => ({
            user: todo.user,
            job: REMINDER_JOB,
            key: `${REMINDER_JOB}:${todo.item}`,
            level: 'warning',
            text: reminderText(todo, todo, readers(todo.user)),
            noteIds: todo.note_id === null ? [] : [todo.note_id],
          })),
        );
        return { processed: todos.length, late: todos.filter(isLate).length };
      }),
    },
  ],
});
