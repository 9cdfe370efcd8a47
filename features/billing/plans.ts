import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import * as store from './plans-store.ts';
import type { Terms } from './subscription.ts';
import { countSubscribers } from './subscriptions-store.ts';

export const BILLING_IS_OFF = 'Billing is off until the operator defines a plan, with `nightloom billing plans set`.';

const noSuchPlan = (id: string) => new Problem('not_found', `There is no plan named ${JSON.stringify(id)}.`);

export async function requireBilling(db: Queryable): Promise<void> {
  if (!(await store.billingIsOn(db))) throw new Problem('conflict', BILLING_IS_OFF);
}

export async function requirePlan(tx: Queryable, id: string): Promise<Terms> {
  await requireBilling(tx);
  const terms = await store.holdPlan(tx, id);
  if (!terms) throw noSuchPlan(id);
  return terms;
}

export function listPlans({ db }: Services, query: ListQuery) {
  const read = (after = '', limit: number) => store.listPlans(db, after, limit);
  return readList(query, textPlace, read, (plan) => plan.id);
}

/** Its subscribers keep the terms that they have. */
export function putPlan({ db }: Services, plan: store.Plan): Promise<store.Plan> {
  return store.savePlan(db, plan);
}

export function deletePlan({ db }: Services, id: string): Promise<void> {
  return db.transaction(async (tx) => {
    // The deletion comes first, since it waits for whoever is subscribing.
    if (!(await store.deletePlan(tx, id))) throw noSuchPlan(id);
    const subscribers = await countSubscribers(tx, id);
    if (subscribers === 0) return;
    throw new Problem('conflict', `The plan ${id} still has subscribers (${subscribers}). Move or cancel them first.`);
  });
}
