import { columns } from '../../platform/system/terminal.ts';
import type { Entry } from './ledger-store.ts';
import { formatMoney } from './money.ts';
import type { Plan } from './plans-store.ts';
import type { Billing, listSubscriptions } from './subscriptions.ts';

type Listed = Awaited<ReturnType<typeof listSubscriptions>>['items'][number];

const minute = (time: Date | null) => (time ? `${time.toISOString().slice(0, 16)}Z` : '');

export const describePrice = ({ price, currency, interval }: Omit<Plan, 'id'>) =>
  `${formatMoney(price, currency)} a ${interval}`;

export function describeBilling({ plan, subscription: it, balances }: Billing): string[] {
  const rows = {
    Plan: plan,
    Subscription: it && `${it.status}: ${it.plan}, ${describePrice(it)}`,
    'Paid until': it && minute(it.paid_until),
    'Next payment': it && minute(it.next_try_at),
    'Grace until': it?.status === 'past_due' && minute(it.grace_ends_at),
    Declined: it?.decline_reason,
    'Open charge': it?.open_charge,
    Balance: balances.map(({ amount, currency }) => formatMoney(amount, currency)).join(', ') || 'none',
  };
  return columns(Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

export const planTable = (plans: Plan[]) =>
  columns([['PLAN', 'PRICE'], ...plans.map((plan) => [plan.id, describePrice(plan)])]);

export function subscriptionTable(subscriptions: Listed[]): string[] {
  const rows = subscriptions.map(({ user, plan, status, paid_until, open_charge, charge_error, decline_reason }) => {
    const remark = open_charge ? `${open_charge} is open. ${charge_error ?? ''}` : decline_reason;
    return [user, plan, status, minute(paid_until), remark ?? ''];
  });
  return columns([['USER', 'PLAN', 'STATUS', 'PAID UNTIL', 'REMARK'], ...rows]);
}

export function ledgerTable(entries: Entry[]): string[] {
  const rows = entries.map(({ created_at, kind, amount, currency, memo, plan, paid_from, paid_until }) => {
    const about = plan ? `${plan}, ${minute(paid_from)} to ${minute(paid_until)}` : memo;
    return [minute(created_at), kind, formatMoney(amount, currency), about ?? ''];
  });
  return columns([['TIME', 'KIND', 'AMOUNT', 'ABOUT'], ...rows]);
}
