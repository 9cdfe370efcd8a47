import type { Queryable } from '../../platform/db/database.ts';
import type { Settings } from '../../platform/settings.ts';
import { usableZone } from '../../platform/time/periods.ts';
import { keyedWorkflowId } from '../../workflows/contract.ts';
import { notify } from '../notifications/index.ts';
import { addEntry, findEntry } from './ledger-store.ts';
import { declineNotice, paidNotice, toOperator, unansweredNotice } from './notices.ts';
import {
  afterDecline,
  afterNoAnswer,
  afterPayment,
  BILLING_JOB,
  type ChargeAnswer,
  renewalKey,
  type Subscription,
} from './subscription.ts';
import { type Account, saveSubscription } from './subscriptions-store.ts';

/** A transaction that holds the account's lock. */
export interface Books extends Account {
  tx: Queryable;
  settings: Settings;
}

/** One name for the renewal's workflow, its requests to the webhook and its entries in the ledger. */
export const chargeKey = (subscription: Subscription) => keyedWorkflowId(BILLING_JOB, renewalKey(subscription));

const zoneOf = ({ timezone, settings }: Books) => usableZone(timezone, settings.timezone);

/** Takes the price from the balance, which must hold it. */
export async function recordCharge(books: Books, due: Subscription): Promise<Subscription> {
  const { tx, user, now } = books;
  const paid = afterPayment(due, now);
  const { price, currency, plan, paid_from, paid_until } = paid;
  const bought = { plan, paid_from, paid_until };
  await addEntry(tx, user, { kind: 'charge', key: chargeKey(due), amount: -price, currency, ...bought });
  await saveSubscription(tx, paid);
  await notify(tx, paidNotice(paid, zoneOf(books)));
  return paid;
}

export async function recordDecline(books: Books, due: Subscription, reason: string): Promise<Subscription> {
  const declined = afterDecline(due, reason, books.settings.billing.graceMs, books.now);
  await saveSubscription(books.tx, declined);
  if (declined.renews || declined.ended) await notify(books.tx, declineNotice(declined, zoneOf(books)));
  return declined;
}

/**
 * Two workers can ask at once, so an answer may come for a charge that is no longer open. It then changes nothing,
 * except that money which was taken is always written down.
 */
export async function recordAnswer(books: Books, asked: Subscription, answer: ChargeAnswer): Promise<void> {
  const { tx, user, now, settings, subscription: current } = books;
  const key = chargeKey(asked);
  const open = current?.ask_at && chargeKey(current) === key && current.attempt === asked.attempt ? current : undefined;

  if (answer.status === 'paid') {
    if (!(await findEntry(tx, user, 'payment', key))) {
      const { price: amount, currency } = asked;
      await addEntry(tx, user, { kind: 'payment', key, amount, currency, memo: answer.reference });
      const late = "was paid by the webhook after it had been declined. The money is in the user's balance.";
      if (!open) await notify(tx, toOperator(renewalKey(asked), 'late', late));
    }
    if (open) await recordCharge(books, open);
  } else if (open && answer.status === 'declined') {
    await recordDecline(books, open, answer.reason);
  } else if (open && answer.status === 'unknown') {
    const waiting = afterNoAnswer(open, answer, settings.retryDelayMs, now);
    await saveSubscription(tx, waiting);
    const alert = unansweredNotice(waiting);
    if (alert) await notify(tx, alert);
  }
}
