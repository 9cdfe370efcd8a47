import { defineJob } from '../../../activities/job.ts';
import { readerOf } from '../../../platform/db/readers.ts';
import { oweWakeup } from '../../../platform/db/wakeups.ts';
import { notify } from '../../notifications/index.ts';
import { isLate, MESSAGE_JOB, TASK_JOB, timedText } from '../timed-text.ts';
import { nextFiring } from './cron.ts';
import { COMING_FIRINGS, holdFiring, misplacedFirings, recordFired, setPlan } from './store.ts';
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
          const message = await holdFiring(tx, item);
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

      async run(item, { settings, services, commit }) {
        await commit(async (tx) => {
          const message = await holdFiring(tx, item);
          if (!message) return { processed: 0, late: 0 };
          const { id, user, cron, at, plannedAt } = message;
          const reader = await readerOf(tx, user, settings.timezone);
          if (message.executor === null) {
            const text = timedText(message.text, message, reader);
            await notify(tx, { user, job: MESSAGE_JOB, key: `${MESSAGE_JOB}:${item.id}`, level: 'info', text });
          } else {
            await queueTask(tx, id, plannedAt);
            await oweWakeup(tx, TASK_JOB, 'retry');
          }
          // Counted from now, so that all the times which were missed fold into this one.
          const nextAt = cron === null ? null : nextFiring(cron, new Date(Math.max(+at, +plannedAt)), reader.zone);
          await setPlan(tx, id, { nextAt, zone: reader.givenZone });
          await recordFired(tx, id, at);
          return { processed: 1, late: Number(isLate(message)) };
        });
        services.nudge();
      },
    },
  ],
});
