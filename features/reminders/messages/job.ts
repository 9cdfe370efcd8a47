import { defineJob, inPages } from '../../../activities/job.ts';
import { readerOf, readersOf } from '../../../platform/db/readers.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { addNotifications } from '../../notifications/index.ts';
import { isLate, MESSAGE_JOB, TASK_JOB, timedText } from '../timed-text.ts';
import { nextFiring } from './cron.ts';
import { COMING_FIRINGS, holdFirings, misplacedFirings, recordFired, setPlan } from './store.ts';
import { queueTask } from './tasks-store.ts';

export const scheduledMessage = defineJob({
  name: MESSAGE_JOB,
  summary: 'Sends a text, or starts a task, once or by cron.',
  triggers: { every: 'sweep', startup: true, zone: true },
  punctual: true,

  steps: [
    {
      name: 'rezone',
      executor: 'sql',
      due: ({ settings }) => misplacedFirings(settings.timezone),
      run: (item, { settings, commit }) =>
        commit(async (tx) => {
          const [message] = await holdFirings(tx, [item]);
          if (!message?.cron || message.plannedAt <= message.at) return { processed: 0 };
          const { zone, givenZone } = await readerOf(tx, message.user, settings.timezone);
          await setPlan(tx, message.id, { nextAt: nextFiring(message.cron, message.at, zone), zone: givenZone });
          return { processed: 1 };
        }),
    },
    {
      name: 'fire',
      executor: 'sql',
      due: () => COMING_FIRINGS,

      ...inPages(async (tx, items, { settings }) => {
        const messages = await holdFirings(tx, items);
        const readers = await readersOf(
          tx,
          messages.map(({ user }) => user),
          settings.timezone,
        );
        const tasks = messages.filter(({ executor }) => executor !== null);
        for (const { id, plannedAt } of tasks) await queueTask(tx, id, plannedAt);
        if (tasks.length > 0) await oweWakeup(tx, TASK_JOB, 'retry');
        await recordFired(
          tx,
          messages.map(({ id, user, cron, at, plannedAt }) => {
            const { zone, givenZone } = readers(user);
            // Counted from now, so that all the times which were missed fold into this one.
            const nextAt = cron === null ? null : nextFiring(cron, new Date(Math.max(+at, +plannedAt)), zone);
            return { id, at, nextAt, zone: givenZone };
          }),
        );
        await addNotifications(
          tx,
          messages
            .filter(({ executor }) => executor === null)
            .map((message) => ({
              user: message.user,
              job: MESSAGE_JOB,
              key: `${MESSAGE_JOB}:${message.item}`,
              level: 'info',
              text: timedText(message.text, message, readers(message.user)),
            })),
        );
        return { processed: messages.length, late: messages.filter(isLate).length };
      }),
    },
  ],
});
