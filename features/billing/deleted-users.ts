import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { notify } from '../notifications/index.ts';
import { formatMoney } from './money.ts';
import { toOperator } from './notices.ts';
import { BILLING_JOB, renewalKey, type Subscription } from './subscription.ts';
import { takeAbandonedCharge } from './subscriptions-store.ts';

/** Says nothing unless its charge was open. The money may have been taken, and no ledger is left to say so. */
export async function reportAbandonedCharge(tx: Queryable, renewal: string): Promise<void> {
  const charge = await takeAbandonedCharge(tx, renewal);
  if (!charge) return;
  const open = `had an open charge of ${formatMoney(charge.price, charge.currency)} when its user was deleted`;
  const text = `${open}. Look that key up in your payment system, and refund it if it was paid.`;
  await notify(tx, toOperator(renewal, 'abandoned', text));
}

/** A renewal that waits after a decline or an unknown outcome would else end only at its next try. */
export async function endRenewal({ dispatcher }: Services, deleted: Subscription | undefined): Promise<void> {
  const waits = deleted && !deleted.ended && (deleted.ask_at || deleted.grace_ends_at);
  if (waits) await dispatcher.wakeKeyed(BILLING_JOB, renewalKey(deleted));
}
