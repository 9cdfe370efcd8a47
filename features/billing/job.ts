import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob, type Job } from '../../activities/job.ts';
import { NETWORK_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { notify } from '../notifications/index.ts';
import { reportAbandonedCharge } from './deleted-users.ts';
import { formatMoney } from './money.ts';
import { endedNotice, noPlansNotice } from './notices.ts';
import { renewalActivities } from './renewal.ts';
import { BILLING_JOB, isOver } from './subscription.ts';
import {
  ABANDONED_CHARGES,
  DUE_RENEWALS,
  findSubscription,
  LAPSED_SUBSCRIPTIONS,
  lockAccount,
  NO_RENEWALS,
  OPEN_RENEWALS,
  SUBSCRIPTIONS_WITHOUT_PLANS,
  saveSubscription,
  untriedRenewals,
} from './subscriptions-store.ts';

const FOLLOW_POLL_MS = 50;

export const billing: Job = defineJob({
  name: BILLING_JOB,
  summary: 'Renews subscriptions a day before they end, and expires cancelled ones. Off until a plan is defined.',
  triggers: { every: 'sweep', startup: true },
  keyed: { workflow: 'renewal', due: DUE_RENEWALS, activities: (services) => ({ ...renewalActivities(services) }) },

  // No step heeds a user's switch, which would let them keep a plan without paying.
  steps: [
    {
      // An item has no input hash, so every run also restarts a renewal whose workflow was lost.
      name: 'renew',
      executor: 'network',
      ignoresSwitch: true,
      // The renewal may be over before its start is counted.
      keyedByInput: true,
      due: ({ run }) => (run?.triggers.includes('startup') ? OPEN_RENEWALS : DUE_RENEWALS),
      async run({ id }, { services, commit }) {
        await services.dispatcher.wakeKeyed(BILLING_JOB, id);
        await commit(async () => ({ renewals: 1 }));
      },
      async preview({ user }, { db }) {
        const due = await findSubscription(db, { user: user ?? '' });
        return due ? [`Charge ${formatMoney(due.price, due.currency)} for the plan ${due.plan}.`] : [];
      },
    },
    {
      // Whoever asked for the run expects to see its payments afterwards.
      name: 'follow',
      executor: 'sql',
      ignoresSwitch: true,
      keyedByInput: true,
      due: ({ user, run, explicit }) => (run && explicit ? untriedRenewals(user, run.started_at) : NO_RENEWALS),
      async run({ user }, { db, run, signal, commit }) {
        const until = performance.now() + NETWORK_LIMIT_MS;
        while (performance.now() < until && (await db.first(untriedRenewals(user, run.started_at)))) {
          await sleep(FOLLOW_POLL_MS, undefined, { signal });
        }
        await commit(async () => ({ processed: 0 }));
      },
    },
    {
      name: 'expire',
      executor: 'sql',
      ignoresSwitch: true,
      due: () => LAPSED_SUBSCRIPTIONS,
      run: ({ user }, { commit }) =>
        commit(async (tx) => {
          const account = await lockAccount(tx, user ?? '');
          if (!account?.subscription || !isOver(account.subscription, account.now)) return { expired: 0 };
          await saveSubscription(tx, { ...account.subscription, ended: true });
          await notify(tx, endedNotice(account.subscription));
          return { expired: 1 };
        }),
      preview: async () => ['End the cancelled subscription.'],
    },
    {
      // Of users who were deleted by plain SQL.
      name: 'report',
      executor: 'sql',
      due: () => ABANDONED_CHARGES,
      run: ({ id }, { commit }) => commit((tx) => reportAbandonedCharge(tx, id)),
    },
    {
      name: 'warn',
      executor: 'sql',
      due: () => SUBSCRIPTIONS_WITHOUT_PLANS,
      run: ({ inputHash }, { commit }) => commit(async (tx) => void (await notify(tx, noPlansNotice(inputHash)))),
    },
  ],
});
