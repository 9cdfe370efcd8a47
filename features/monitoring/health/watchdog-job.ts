import { defineJob } from '../../../activities/job.ts';
import { notify } from '../../notifications/index.ts';
import { clearAlerts, raiseAlerts, recordExcused } from './alerts-store.ts';
import { problemKey } from './problems.ts';
import { readHealth } from './report.ts';
import { stopsEverything } from './rules.ts';

const NAME = 'watchdog';
/** In place of a mend that names a user, since the operator's inbox keeps it after that user is deleted. */
const SEE_STATUS = '`nightloom status` says whose it is, and how to mend it.';

export const watchdog = defineJob({
  name: NAME,
  summary: 'Tells the operator once when upkeep is late or broken, and again when it has recovered.',
  triggers: { every: (settings) => settings.watchdogIntervalMs },
  punctual: true,

  steps: [
    {
      name: 'check',
      executor: 'sql',

      async run(_, { services, commit }) {
        const { problems, undecided, excused, checked_at } = await readHealth(services);
        // That this step runs shows that a worker, Temporal and the watchdog itself are there.
        const found = problems.filter((each) => !stopsEverything(each) && each.key !== problemKey('job-overdue', NAME));

        await commit(async (tx) => {
          await recordExcused(tx, excused);
          const cleared = await clearAlerts(tx, [...found.map(({ key }) => key), ...undecided], checked_at);
          const raised = await raiseAlerts(tx, found);
          const from = { user: null, job: NAME };
          for (const { id, what } of cleared) {
            await notify(tx, { ...from, key: `alert:${id}:over`, level: 'info', text: `Recovered. It was: ${what}` });
          }
          for (const { key, user, what, mend } of found) {
            const id = raised.find((alert) => alert.key === key)?.id;
            const text = `${what}\n${user === null ? mend : SEE_STATUS}`;
            if (id) await notify(tx, { ...from, key: `alert:${id}`, level: 'warning', text });
          }
          return { processed: raised.length + cleared.length };
        });
        services.nudge();
      },
    },
  ],
});
