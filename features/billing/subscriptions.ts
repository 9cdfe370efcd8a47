import { randomUUID } from 'node:crypto';
import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { noSuchUser, requireUser } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type DayOrTime, instantOf, usableZone } from '../../platform/time/periods.ts';
import { balanceOf, listBalances } from './ledger-store.ts';
import { type Books, chargeKey, recordAnswer } from './outcomes.ts';
import { requirePlan } from './plans.ts';
import {
  BILLING_JOB,
  type ChargeAnswer,
  granted,
  hastened,
  isOver,
  mayAskAt,
  newSubscription,
  nextTryAt,
  planAt,
  type Subscription,
  statusOf,
  type Terms,
  withTrySpent,
} from './subscription.ts';
import * as store from './subscriptions-store.ts';

function shown(subscription: Subscription, now: Date) {
  const { id, plan, price, currency, interval, paid_until, grace_ends_at, decline_reason } = subscription;
  return {
    ...{ id, status: statusOf(subscription, now), plan, price, currency, interval, paid_until },
    ...{ next_try_at: nextTryAt(subscription), grace_ends_at, decline_reason },
    open_charge: subscription.ask_at ? chargeKey(subscription) : null,
  };
}

async function billingOf(db: Queryable, user: string) {
  const [subscription, now] = [await store.findSubscription(db, { user }), await store.databaseNow(db)];
  return {
    plan: planAt(subscription, now),
    subscription: subscription ? shown(subscription, now) : null,
    balances: await listBalances(db, user),
  };
}

export type Billing = Awaited<ReturnType<typeof billingOf>>;

export async function readBilling(services: Services, user: string): Promise<Billing> {
  await requireUser(services, user);
  return services.db.snapshot((tx) => billingOf(tx, user));
}

/** For the operator, who also sees what is wrong with the webhook. */
export async function listSubscriptions({ db }: Services, query: ListQuery) {
  const now = await store.databaseNow(db);
  const read = async (after = '', limit: number) =>
    (await store.listSubscriptions(db, after, limit)).map((each) => ({
      ...{ user: each.user_id, ...shown(each, now) },
      charge_error: each.charge_error,
    }));
  return readList(query, textPlace, read, ({ user }) => user);
}

/** The job is woken afterwards, and finds whatever the change has made due. */
export async function changeAccount<T>(services: Services, user: string, change: (books: Books) => Promise<T>) {
  const result = await services.db.transaction(async (tx) => {
    const account = await store.lockAccount(tx, user);
    if (!account) throw noSuchUser(user);
    const changed = await change({ ...account, tx, settings: services.settings });
    await oweWakeup(tx, BILLING_JOB, 'retry');
    return changed;
  });
  services.nudge();
  return result;
}

type Change = (running: Subscription | undefined, books: Books) => Promise<Subscription>;

function changeSubscription(services: Services, user: string, change: Change): Promise<Billing> {
  return changeAccount(services, user, async (books) => {
    const { tx, subscription, now } = books;
    const running = subscription && !isOver(subscription, now) ? subscription : undefined;
    await store.saveSubscription(tx, await change(running, books));
    return billingOf(tx, user);
  });
}

/** Whoever stays on a plan keeps their terms. */
async function termsFor(tx: Queryable, running: Subscription | undefined, plan: string): Promise<Terms> {
  if (running?.plan !== plan) return requirePlan(tx, plan);
  return { plan, price: running.price, currency: running.currency, interval: running.interval };
}

/** The webhook must get the same request each time that it is asked. */
function refuseOpenCharge(running: Subscription | undefined): void {
  if (!running?.ask_at) return;
  throw new Problem('conflict', "A charge awaits the payment system's answer. Try again when it is settled.");
}

/** A try that the user asks for now. One that would reach the payment system is counted, and undefined past the limit. */
async function askedFor({ tx, user, now, settings }: Books, due: Subscription): Promise<Subscription | undefined> {
  if (!settings.billing.webhook || (await balanceOf(tx, user, due.currency)) >= due.price) return due;
  return mayAskAt(due) <= now ? withTrySpent(due, now) : undefined;
}

async function begin(books: Books, terms: Terms): Promise<Subscription> {
  const tries_back_at = books.subscription?.tries_back_at ?? null;
  const fresh = { ...newSubscription(randomUUID(), books.user, terms, books.now), tries_back_at };
  const begun = await askedFor(books, fresh);
  if (begun) return begun;
  throw new Problem('conflict', `Too many payments were tried. Subscribe again from ${mayAskAt(fresh).toISOString()}.`);
}

/** Starts a subscription, or has the running one renew on this plan. That lifts a cancellation and retries a decline. */
export function subscribe(services: Services, user: string, plan: string): Promise<Billing> {
  return changeSubscription(services, user, async (running, books) => {
    const terms = await termsFor(books.tx, running, plan);
    if (!running) return begin(books, terms);
    if (running.plan !== plan) refuseOpenCharge(running);
    const resumed = { ...running, ...terms, renews: true };
    const sooner = hastened(resumed, books.now);
    return (sooner.due_at < resumed.due_at && (await askedFor(books, sooner))) || resumed;
  });
}

export function cancelSubscription(services: Services, user: string): Promise<Billing> {
  return changeSubscription(services, user, async (running, { subscription }) => {
    if (!subscription) throw new Problem('not_found', `${JSON.stringify(user)} has no subscription.`);
    return running ? { ...running, renews: false } : subscription;
  });
}

export interface Grant {
  plan: string;
  until: DayOrTime;
  renews?: boolean | undefined;
}

/** A plan until a given time with no charge: a trial, a gift, or time that was paid for elsewhere. */
export function grantPlan(services: Services, user: string, { plan, until: end, renews }: Grant): Promise<Billing> {
  return changeSubscription(services, user, async (running, { tx, now, timezone }) => {
    const until = instantOf(end, usableZone(timezone, services.settings.timezone));
    refuseOpenCharge(running);
    if (running?.paid_until && running.paid_until > until) {
      const paid = `The subscription runs until ${running.paid_until.toISOString()}`;
      throw new Problem('conflict', `${paid}, and a grant cannot shorten it.`);
    }
    const fresh = newSubscription(randomUUID(), user, await termsFor(tx, running, plan), now);
    return granted({ ...fresh, renews: renews ?? running?.renews ?? true }, until);
  });
}

/** The operator's word in place of an answer that the webhook cannot give. */
export function settleCharge(services: Services, user: string, key: string, status: 'paid' | 'declined') {
  return changeAccount(services, user, async (books) => {
    const { tx, subscription } = books;
    if (!subscription?.ask_at || chargeKey(subscription) !== key) {
      throw new Problem('conflict', `${JSON.stringify(user)} has no open charge with that key.`);
    }
    const answer: ChargeAnswer =
      status === 'paid' ? { status, reference: 'Settled by the operator' } : { status, reason: 'No money was taken.' };
    await recordAnswer(books, subscription, answer);
    return billingOf(tx, user);
  });
}
