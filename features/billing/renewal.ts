import { cancellationSignal } from '@temporalio/activity';
import { isOutage } from '../../activities/guard.ts';
import type { Services } from '../../activities/services.ts';
import { codeOf } from '../../platform/problem.ts';
import type { RenewalActivities, RenewalTurn } from '../../workflows/renewal-contract.ts';
import { NETWORK_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { notify } from '../notifications/index.ts';
import { requestCharge } from './charge-webhook.ts';
import { balanceOf } from './ledger-store.ts';
import { formatMoney } from './money.ts';
import { toOperator } from './notices.ts';
import { type Books, chargeKey, recordAnswer, recordCharge, recordDecline } from './outcomes.ts';
import { type ChargeAnswer, nextTryAt, parseRenewalKey, renewalKey, type Subscription } from './subscription.ts';
import { findSubscription, lockAccount, saveSubscription } from './subscriptions-store.ts';

/** The balance goes first. A charge is written down as open before the webhook hears of it. */
async function attempt(books: Books, due: Subscription): Promise<Subscription> {
  const { tx, user, now, settings } = books;
  const balance = await balanceOf(tx, user, due.currency);
  if (balance >= due.price) return recordCharge(books, due);
  if (!settings.billing.webhook) {
    return recordDecline(books, due, `Your balance is ${formatMoney(balance, due.currency)}.`);
  }
  const open = { ...due, ask_at: now };
  await saveSubscription(tx, open);
  return open;
}

async function takeTurn(books: Books, key: string): Promise<RenewalTurn> {
  const { subscription, now } = books;
  const { id, period } = parseRenewalKey(key);
  if (subscription?.id !== id || subscription.period < period) return { outcome: 'gone' };
  if (subscription.period > period) return { outcome: 'paid' };
  const tryAt = nextTryAt(subscription);
  if (!tryAt) return { outcome: subscription.renews ? 'expired' : 'cancelled' };
  if (tryAt > now) return { waitMs: Number(tryAt) - Number(now) };
  if (subscription.ask_at) return { charge: true };
  return takeTurn({ ...books, subscription: await attempt(books, subscription) }, key);
}

async function ask({ settings, clock }: Services, open: Subscription): Promise<ChargeAnswer> {
  const { webhook } = settings.billing;
  if (!webhook) return { status: 'unknown', error: 'NIGHTLOOM_CHARGE_WEBHOOK_URL is no longer set.' };
  const { attempt, user_id: user, id: subscription, period, plan, interval, price: amount, currency } = open;
  const charge = { key: chargeKey(open), attempt, user, subscription, period, plan, interval, amount, currency };
  const limit = clock.limit(NETWORK_LIMIT_MS, () => new DOMException('No answer.', 'TimeoutError'));
  return requestCharge(webhook, charge, AbortSignal.any([cancellationSignal(), limit.signal])).finally(limit.clear);
}

export function renewalActivities(services: Services): RenewalActivities {
  const { db, settings } = services;
  const find = (key: string) => findSubscription(db, { id: parseRenewalKey(key).id });

  async function withBooks<T>(user: string, work: (books: Books) => Promise<T>): Promise<T | undefined> {
    const result = await db.transaction(async (tx) => {
      const account = await lockAccount(tx, user);
      return account && work({ ...account, tx, settings });
    });
    services.nudge();
    return result;
  }

  /** A renewal has no run whose record could show that it failed. */
  function reported<T>(activity: (key: string) => Promise<T>) {
    return ({ key }: { key: string }) =>
      activity(key).catch(async (error) => {
        if (isOutage(error) || cancellationSignal().aborted) throw error;
        const text = `failed with the code ${codeOf(error) ?? 'error'}. The log says more. Each sweep starts it again.`;
        await db.transaction((tx) => notify(tx, toOperator(key, 'failed', text)));
        throw error;
      });
  }

  return {
    advance: reported(async (key): Promise<RenewalTurn> => {
      const found = await find(key);
      return (found && (await withBooks(found.user_id, (books) => takeTurn(books, key)))) ?? { outcome: 'gone' };
    }),

    charge: reported(async (key) => {
      const open = await find(key);
      if (!open?.ask_at || renewalKey(open) !== key) return null;
      const answer = await ask(services, open);
      await withBooks(open.user_id, (books) => recordAnswer(books, open, answer));
      return answer.status;
    }),
  };
}
