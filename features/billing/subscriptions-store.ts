import { join, type Queryable, raw, type Sql, sql } from '../../platform/db/database.ts';
import { BILLING_IS_ON } from './plans-store.ts';
import type { Subscription } from './subscription.ts';

/** One user's billing at one moment of the database's clock, which every worker shares. */
export interface Account {
  user: string;
  timezone: string | null;
  now: Date;
  subscription: Subscription | undefined;
}

export async function databaseNow(db: Queryable): Promise<Date> {
  return (await db.one<{ now: Date }>(sql`SELECT clock_timestamp() AS now`)).now;
}

export function findSubscription(db: Queryable, by: { user: string } | { id: string }) {
  const matches = 'id' in by ? sql`id = ${by.id}` : sql`user_id = ${by.user}`;
  return db.first<Subscription>(sql`SELECT * FROM nightloom.subscriptions WHERE ${matches}`);
}

/**
 * Every change to a subscription or a ledger begins here. The lock is the user's row, which a deletion also takes
 * first, so the two cannot deadlock. Undefined when there is no such user.
 */
export async function lockAccount(tx: Queryable, user: string): Promise<Account | undefined> {
  const found = await tx.first<Pick<Account, 'timezone'>>(sql`
    SELECT timezone FROM nightloom.users WHERE id = ${user} FOR NO KEY UPDATE`);
  return found && { user, ...found, subscription: await findSubscription(tx, { user }), now: await databaseNow(tx) };
}

/** Takes the place of the user's present one. */
export async function saveSubscription(tx: Queryable, subscription: Subscription): Promise<void> {
  const columns = Object.keys(subscription).filter((column) => column !== 'user_id');
  await tx.run(sql`
    INSERT INTO nightloom.subscriptions
    SELECT * FROM jsonb_populate_record(NULL::nightloom.subscriptions, ${JSON.stringify(subscription)}::jsonb)
    ON CONFLICT (user_id) DO UPDATE SET ${join(columns.map((column) => raw(`${column} = excluded.${column}`)))}`);
}

export function listSubscriptions(db: Queryable, after: string, limit: number): Promise<Subscription[]> {
  return db.rows(sql`SELECT * FROM nightloom.subscriptions WHERE user_id > ${after} ORDER BY user_id LIMIT ${limit}`);
}

export async function countSubscribers(db: Queryable, plan: string): Promise<number> {
  const { count } = await db.one<{ count: number }>(sql`
    SELECT count(*) FROM nightloom.subscriptions WHERE NOT ended AND ${plan} IN (plan, paid_plan)`);
  return count;
}

/** Those whose `nextTryAt` has come. An item is a `renewalKey`. */
export const DUE_RENEWALS = sql`
  SELECT user_id, id || ':' || period AS item, coalesce(ask_at, due_at) AS since FROM nightloom.subscriptions
  WHERE NOT ended AND coalesce(ask_at, due_at) <= now() AND (renews OR ask_at IS NOT NULL) AND ${BILLING_IS_ON}`;

/** Those too that wait for another try. Their timers are in Temporal alone, which may have been emptied. */
export const OPEN_RENEWALS = sql`
  SELECT user_id, id || ':' || period AS item FROM nightloom.subscriptions
  WHERE NOT ended AND (ask_at IS NOT NULL OR renews AND (due_at <= now() OR attempt > 1)) AND ${BILLING_IS_ON}`;

/** Those that are over and do not say so yet. */
export const LAPSED_SUBSCRIPTIONS = sql`
  SELECT user_id, id AS item, paid_until AS since FROM nightloom.subscriptions
  WHERE NOT ended AND NOT renews AND ask_at IS NULL AND coalesce(paid_until, now()) <= now() AND ${BILLING_IS_ON}`;

/** A restore brings subscriptions and no plans. The item is named after one of them, so the next restore is new. */
export const SUBSCRIPTIONS_WITHOUT_PLANS = sql`
  SELECT '' AS item, min(id::text) AS input_hash FROM nightloom.subscriptions
  WHERE NOT ended AND NOT ${BILLING_IS_ON} HAVING count(*) > 0`;

/** Gives a row while a renewal that was due at that time has yet to be tried. */
export function untriedRenewals(user: string | null, dueBy: Date): Sql {
  return sql`
    SELECT ${user}::text AS user_id, '' AS item WHERE EXISTS (
      SELECT FROM (${DUE_RENEWALS}) due JOIN nightloom.subscriptions USING (user_id)
      WHERE due_at <= ${dueBy} AND unanswered = 0 AND user_id = coalesce(${user}, user_id))`;
}

export const NO_RENEWALS = sql`SELECT '' AS item WHERE false`;

export const ABANDONED_CHARGES = sql`SELECT renewal AS item FROM nightloom.abandoned_charges`;

/** Removes its record. Undefined too when a restore has brought the charge back, since it is then asked for again. */
export function takeAbandonedCharge(tx: Queryable, renewal: string) {
  return tx.first<Pick<Subscription, 'price' | 'currency'>>(sql`
    WITH taken AS (DELETE FROM nightloom.abandoned_charges WHERE renewal = ${renewal} RETURNING *)
    SELECT price, currency FROM taken
    WHERE NOT EXISTS (
      SELECT FROM nightloom.subscriptions
      WHERE id = taken.subscription AND id || ':' || period = taken.renewal AND ask_at IS NOT NULL)`);
}
