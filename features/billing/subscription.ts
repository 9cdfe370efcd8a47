import { DAY, HOUR } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';
import { type Interval, periodBought } from './periods.ts';

export const BILLING_JOB = 'billing';
export const FREE_PLAN = 'free';
const RENEWAL_LEAD_MS = DAY;
const DECLINE_GAP_MS = DAY;
/** A user may ask the payment system this many times at once, and regains one try in each gap. Else cards could be tested. */
const TRIES_AT_ONCE = 3;
const TRY_GAP_MS = 8 * HOUR;
const LONGEST_ASK_GAP_MS = HOUR;
/** An attempt that ends later than this after it was due was held up by an outage, here or at the payment system. */
const OUTAGE_MS = HOUR;

export interface Terms {
  plan: string;
  price: number;
  currency: string;
  interval: Interval;
}

/** Its terms are those of the next payment. */
export interface Subscription extends Terms {
  user_id: string;
  id: string;
  renews: boolean;
  ended: boolean;
  /** Periods end on its day of the month, at its time. Like the next four, it is null until the first payment. */
  anchor: Date | null;
  paid_from: Date | null;
  paid_until: Date | null;
  paid_plan: string | null;
  /** What holds until `paid_from`, since a period is paid for ahead. */
  earlier_plan: string | null;
  /** The number of the period to pay for next, from 1. */
  period: number;
  /** From 1 in each period. Only a decline raises it. */
  attempt: number;
  /** When this attempt is due. */
  due_at: Date;
  grace_ends_at: Date | null;
  decline_reason: string | null;
  /** Set while a charge is open: the webhook may have taken the money, and is to be asked at this time. */
  ask_at: Date | null;
  unanswered: number;
  charge_error: string | null;
  /** When the user has all of their tries again. It passes on to their next subscription. */
  tries_back_at: Date | null;
}

export type ChargeAnswer =
  | { status: 'paid'; reference: string | null }
  | { status: 'declined'; reason: string }
  | { status: 'unknown'; error: string; retryAfterMs?: number };

export const STATUSES = ['pending', 'active', 'past_due', 'cancelled', 'expired'] as const;
export type Status = (typeof STATUSES)[number];

const NO_OPEN_CHARGE = { ask_at: null, unanswered: 0, charge_error: null };
const FIRST_ATTEMPT = { attempt: 1, grace_ends_at: null, decline_reason: null, ...NO_OPEN_CHARGE };

const after = (instant: Date, ms: number) => new Date(Number(instant) + ms);

export const renewalKey = ({ id, period }: Subscription) => `${id}:${period}`;

export function parseRenewalKey(key: string): Pick<Subscription, 'id' | 'period'> {
  const [id = '', period] = key.split(':');
  return { id, period: Number(period) };
}

/** Its first payment is due at once. */
export function newSubscription(id: string, user: string, terms: Terms, now: Date): Subscription {
  const unpaid = { anchor: null, paid_from: null, paid_until: null, paid_plan: null, earlier_plan: null };
  return {
    user_id: user,
    id,
    ...terms,
    renews: true,
    ended: false,
    ...unpaid,
    period: 1,
    due_at: now,
    ...FIRST_ATTEMPT,
    tries_back_at: null,
  };
}

/** Time that nobody pays for here. Its end is the anchor. */
export function granted(subscription: Subscription, until: Date): Subscription {
  const due_at = after(until, -RENEWAL_LEAD_MS);
  return { ...subscription, anchor: until, paid_until: until, paid_plan: subscription.plan, due_at };
}

/** The clock ends only a cancelled subscription. Any other ends by a decline, so no downtime can end it. */
export function isOver({ ended, renews, ask_at, paid_until }: Subscription, now: Date): boolean {
  return ended || (!renews && ask_at === null && (paid_until ?? now) <= now);
}

export function statusOf(subscription: Subscription, now: Date): Status {
  if (isOver(subscription, now)) return 'expired';
  if (!subscription.renews) return 'cancelled';
  if (subscription.paid_until === null) return 'pending';
  return subscription.grace_ends_at === null ? 'active' : 'past_due';
}

export function planAt(subscription: Subscription | undefined, now: Date): string {
  if (!subscription || isOver(subscription, now)) return FREE_PLAN;
  const { paid_from, paid_plan, earlier_plan } = subscription;
  return (paid_from !== null && now < paid_from ? earlier_plan : paid_plan) ?? FREE_PLAN;
}

/** An open charge is followed up even after a cancellation, because the money may have been taken. */
export function nextTryAt({ ended, renews, ask_at, due_at }: Subscription): Date | null {
  return ask_at ?? (ended || !renews ? null : due_at);
}

/** Brings the try that follows a decline forward. */
export function hastened(subscription: Subscription, now: Date): Subscription {
  const waits = subscription.grace_ends_at !== null && subscription.due_at > now;
  return waits ? { ...subscription, due_at: now } : subscription;
}

/** From when the user may again ask for a try at the payment system. */
export function mayAskAt({ tries_back_at }: Subscription): Date {
  return tries_back_at ? after(tries_back_at, -(TRIES_AT_ONCE - 1) * TRY_GAP_MS) : new Date(0);
}

export function withTrySpent(subscription: Subscription, now: Date): Subscription {
  const { tries_back_at } = subscription;
  const from = tries_back_at && tries_back_at > now ? tries_back_at : now;
  return { ...subscription, tries_back_at: after(from, TRY_GAP_MS) };
}

export function afterPayment(subscription: Subscription, now: Date): Subscription {
  const { plan, paid_plan, interval, period } = subscription;
  const anchor = subscription.anchor ?? now;
  const { from, until } = periodBought(anchor, subscription.paid_until ?? now, interval, now);
  const paid = { anchor, paid_from: from, paid_until: until, paid_plan: plan, earlier_plan: paid_plan };
  return { ...subscription, ...paid, period: period + 1, due_at: after(until, -RENEWAL_LEAD_MS), ...FIRST_ATTEMPT };
}

/** The grace runs from the period's end or the first decline, whichever is later, and stands still in an outage. */
export function afterDecline(subscription: Subscription, reason: string, graceMs: number, now: Date): Subscription {
  const { paid_until, grace_ends_at, due_at, attempt } = subscription;
  const declined = { ...subscription, ...NO_OPEN_CHARGE, attempt: attempt + 1, decline_reason: reason };
  if (paid_until === null) return { ...declined, ended: true };

  const lateMs = Number(now) - Number(due_at);
  const graceEnd = grace_ends_at
    ? after(grace_ends_at, lateMs > OUTAGE_MS ? lateMs : 0)
    : after(paid_until > now ? paid_until : now, graceMs);
  const leftMs = Number(graceEnd) - Number(now);
  if (leftMs <= 0) return { ...declined, ended: true };
  return { ...declined, grace_ends_at: graceEnd, due_at: after(now, Math.min(DECLINE_GAP_MS, leftMs)) };
}

export function afterNoAnswer(
  subscription: Subscription,
  { error, retryAfterMs = 0 }: { error: string; retryAfterMs?: number },
  retryDelayMs: number,
  now: Date,
): Subscription {
  const { unanswered } = subscription;
  const waitMs = Math.max(retryAfterMs, backoffMs(retryDelayMs, unanswered, LONGEST_ASK_GAP_MS));
  return { ...subscription, ask_at: after(now, waitMs), unanswered: unanswered + 1, charge_error: error };
}
