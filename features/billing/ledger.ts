import type { Services } from '../../activities/services.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { addEntry, balanceOf, type Entry, findEntry, listEntries } from './ledger-store.ts';
import { formatMoney, LARGEST_AMOUNT } from './money.ts';
import { requireBilling } from './plans.ts';
import { isPlanCurrency } from './plans-store.ts';
import { hastened } from './subscription.ts';
import { changeAccount } from './subscriptions.ts';
import { saveSubscription } from './subscriptions-store.ts';

export interface Credit {
  /** A credit is made once for each key, however often it is sent. */
  key: string;
  /** Below zero for a correction or a refund. */
  amount: number;
  currency: string;
  memo?: string | undefined;
}

export async function readLedger(services: Services, user: string, query: ListQuery) {
  await requireUser(services, user);
  const read = (before: number | undefined, limit: number) => listEntries(services.db, user, before ?? null, limit);
  return readList(query, idPlace, read, (entry) => entry.id);
}

export function addCredit(services: Services, user: string, credit: Credit): Promise<Entry> {
  const { key, amount, currency } = credit;
  return changeAccount(services, user, async ({ tx, subscription, now }) => {
    const earlier = await findEntry(tx, user, 'credit', key);
    if (earlier?.amount === amount && earlier.currency === currency) return earlier;
    if (earlier) {
      throw new Problem('conflict', `That key has been used for ${formatMoney(earlier.amount, earlier.currency)}.`);
    }
    const pays = subscription?.currency === currency ? subscription : undefined;
    if (amount > 0 && !pays && !(await isPlanCurrency(tx, currency))) {
      await requireBilling(tx);
      throw new Problem('invalid', `No plan is priced in ${currency}, so the credit could pay for nothing.`);
    }
    const balance = (await balanceOf(tx, user, currency)) + amount;
    if (balance < 0 || balance > LARGEST_AMOUNT) {
      const [after, most] = [balance, LARGEST_AMOUNT].map((each) => formatMoney(each, currency));
      throw new Problem('conflict', `The balance would be ${after}, and must lie between 0 and ${most}.`);
    }
    if (pays && balance >= pays.price) await saveSubscription(tx, hastened(pays, now));
    return addEntry(tx, user, { kind: 'credit', ...credit });
  });
}
