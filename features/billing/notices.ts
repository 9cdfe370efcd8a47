import { DateTime } from 'luxon';
import type { Notice } from '../notifications/index.ts';
import { formatMoney } from './money.ts';
import { BILLING_JOB, renewalKey, type Subscription } from './subscription.ts';

const UNANSWERED_BEFORE_ALERT = 3;

function moment(instant: Date | null, zone: string): string {
  return DateTime.fromMillis(Number(instant), { zone, locale: 'en' }).toFormat('d MMMM yyyy, HH:mm ZZZZ');
}

function toUser(about: Subscription, occasion: string, level: Notice['level'], text: string): Notice {
  return { user: about.user_id, job: BILLING_JOB, key: `${BILLING_JOB}:${renewalKey(about)}:${occasion}`, level, text };
}

/** It names the renewal and not its user, since the operator's inbox outlives a user. */
export function toOperator(key: string, occasion: string, text: string): Notice {
  const name = `${BILLING_JOB}:${key}`;
  return {
    user: null,
    job: BILLING_JOB,
    key: `${name}:${occasion}`,
    level: 'error',
    text: `The renewal ${name} ${text}`,
  };
}

export function paidNotice(paid: Subscription, zone: string): Notice {
  const text = `You paid ${formatMoney(paid.price, paid.currency)} for the plan ${paid.plan}`;
  return toUser(paid, 'paid', 'info', `${text}, which runs until ${moment(paid.paid_until, zone)}.`);
}

/** An inbox takes each occasion once, so a user hears of the first decline, of the last try and of the end. */
export function declineNotice(declined: Subscription, zone: string): Notice {
  const { plan, price, currency, due_at, grace_ends_at, decline_reason } = declined;
  const failed = `The payment of ${formatMoney(price, currency)} for the plan ${plan} failed`;
  const tell = (occasion: string, level: Notice['level'], outlook: string) =>
    toUser(declined, occasion, level, `${failed}. ${outlook}\nReason: ${decline_reason}`);
  if (declined.ended) return tell('expired', 'error', 'You are on the free plan.');
  const end = `${moment(grace_ends_at, zone)}. Without a payment by then, you move to the free plan.`;
  return Number(due_at) < Number(grace_ends_at)
    ? tell('declined', 'warning', `It is tried again each day until ${end}`)
    : tell('last-try', 'warning', `The last try is on ${end}`);
}

export function endedNotice(cancelled: Subscription): Notice {
  const plan = cancelled.paid_plan ?? cancelled.plan;
  return toUser(cancelled, 'expired', 'info', `Your cancelled plan ${plan} has ended. You are on the free plan.`);
}

export function noPlansNotice(occasion: string): Notice {
  const text = 'Subscriptions are not renewed, because no plan is defined. Use `nightloom billing plans set`.';
  return { user: null, job: BILLING_JOB, key: `${BILLING_JOB}:no-plans:${occasion}`, level: 'warning', text };
}

export function unansweredNotice(subscription: Subscription): Notice | undefined {
  if (subscription.unanswered < UNANSWERED_BEFORE_ALERT) return undefined;
  const outlook = 'It is asked again under the same key until it answers. `nightloom billing subscriptions` shows it.';
  const text = `gets no clear answer from the charge webhook. ${subscription.charge_error} ${outlook}`;
  return toOperator(renewalKey(subscription), `unanswered:${subscription.attempt}`, text);
}
