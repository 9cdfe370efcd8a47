import { randomUUID } from 'node:crypto';
import { defineJob } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { readerOf } from '../../../platform/db/readers.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { notify } from '../../notifications/index.ts';
import { overdueText, REMINDER_JOB } from '../timed-text.ts';
import { type Due, dueAsStated } from '../todos/due.ts';
import { isDay } from '../when/moment.ts';
import { findTasks, TASKS_VERSION } from './find-tasks.ts';
import { type KnownTask, matchTasks, type PlacedTask } from './matching.ts';
import * as store from './store.ts';

const JOB = 'vault-tasks';
/** A longer note is read in a thread. */
const LARGE_CHARACTERS = 100_000;
const QUIET_MS = 10 * SECOND;
const MOST_LISTED = 20;

async function tasksOf({ threads }: Services, { id, body }: store.UnreadNote, signal: AbortSignal) {
  if (body === null) return [];
  const tasks = await (body.length > LARGE_CHARACTERS
    ? threads.run<typeof findTasks>('features/reminders/vault-tasks/find-tasks.ts#findTasks', body, signal)
    : findTasks(body));
  return tasks.map((task) => ({ ...task, noteId: id }));
}

/** What is overdue, or is for a day whose morning has passed, gets no reminder of its own. */
function planOf(stated: string, zone: string): Due {
  const due = dueAsStated(stated, zone);
  return (isDay(stated) ? due.remind_at : due.due_at) < new Date() ? { ...due, remind_at: null } : due;
}

const isSame = (task: PlacedTask, known: KnownTask) =>
  (['noteId', 'line', 'text', 'due', 'ticked'] as const).every((field) => task[field] === known[field]);

/** Makes the todos of these notes agree with their tasks. */
async function follow(tx: Queryable, user: string, serverZone: string, noteIds: number[], tasks: PlacedTask[]) {
  const known = await store.holdKnown(tx, user, noteIds, [...new Set(tasks.map(({ hash }) => hash))]);
  const matches = matchTasks(tasks, known);
  const kept = new Set(matches.values());
  const added = tasks.filter((task) => !task.ticked && !matches.has(task));
  const changed = [...matches].filter(([task, todo]) => !isSame(task, todo));
  const removed = known.filter((todo) => todo.noteId !== null && !kept.has(todo)).map(({ id }) => id);

  if (added.length + changed.length > 0) {
    const { zone, givenZone } = await readerOf(tx, user, serverZone);
    const plans = new Map<string, Due>();
    const planned = (task: PlacedTask) => {
      const plan = plans.get(task.due) ?? planOf(task.due, zone);
      plans.set(task.due, plan);
      return { ...task, ...plan };
    };
    await store.addTasks(tx, user, givenZone, added.map(planned));
    await store.updateTasks(
      tx,
      givenZone,
      changed.map(([task, { id }]) => ({ ...planned(task), id })),
    );
    await oweWakeup(tx, REMINDER_JOB, 'retry');
  }
  await store.detachTasks(tx, user, removed);
  return { added: added.length, changed: changed.length, removed: removed.length };
}

export const vaultTasks = defineJob({
  name: JOB,
  summary: "Keeps a todo for each open task with a date in the user's notes.",
  triggers: { write: true },
  followsNotes: async () => String(TASKS_VERSION),

  steps: [
    {
      name: 'read',
      executor: 'sql',
      keyedByInput: true,
      byNote: true,
      due: store.usersToRead,

      async run({ id: user }, { db, services, settings, signal, commit }) {
        const notes = await store.readUnread(db, user);
        const found: PlacedTask[][] = [];
        for (const note of notes) found.push(await tasksOf(services, note, signal));
        await commit(async (tx) => {
          const read = await store.markRead(tx, notes);
          const tasks = found.flat().filter(({ noteId }) => read.has(noteId));
          return follow(tx, user, settings.timezone, [...read], tasks);
        });
        services.nudge();
      },
    },
    {
      name: 'tell-overdue',
      executor: 'sql',
      due: ({ explicit }) => store.usersWithMissed(explicit ? 0 : QUIET_MS),

      async run({ id: user }, { services, settings, commit }) {
        await commit(async (tx) => {
          const missed = await store.takeMissed(tx, user);
          if (missed.length === 0) return;
          const listed = missed.slice(0, MOST_LISTED);
          const text = overdueText(missed, listed.length, await readerOf(tx, user, settings.timezone));
          const noteIds = listed.map(({ note_id }) => note_id);
          if (!(await notify(tx, { user, job: JOB, key: `${JOB}:${randomUUID()}`, level: 'warning', text, noteIds })))
            throw new Error('A note went away while its tasks were being listed.');
        });
        services.nudge();
      },
    },
  ],
});
