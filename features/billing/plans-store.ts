import { type Queryable, sql } from '../../platform/db/database.ts';
import type { Terms } from './subscription.ts';

export type Plan = Omit<Terms, 'plan'> & { id: string };

export const BILLING_IS_ON = sql`EXISTS (SELECT FROM nightloom.plans)`;

export async function billingIsOn(db: Queryable): Promise<boolean> {
  return (await db.one<{ on: boolean }>(sql`SELECT ${BILLING_IS_ON} AS "on"`)).on;
}

export function listPlans(db: Queryable, after: string, limit: number): Promise<Plan[]> {
  return db.rows(sql`SELECT * FROM nightloom.plans WHERE id > ${after} ORDER BY id LIMIT ${limit}`);
}

/** The plan cannot be deleted until the transaction ends. */
export function holdPlan(tx: Queryable, id: string): Promise<Terms | undefined> {
  return tx.first(
    sql`SELECT id AS plan, price, currency, interval FROM nightloom.plans WHERE id = ${id} FOR KEY SHARE`,
  );
}

export function savePlan(db: Queryable, { id, price, currency, interval }: Plan): Promise<Plan> {
  return db.one(sql`
    INSERT INTO nightloom.plans (id, price, currency, interval) VALUES (${id}, ${price}, ${currency}, ${interval})
    ON CONFLICT (id) DO UPDATE SET price = excluded.price, currency = excluded.currency, interval = excluded.interval
    RETURNING *`);
}

export async function deletePlan(tx: Queryable, id: string): Promise<boolean> {
  return (await tx.run(sql`DELETE FROM nightloom.plans WHERE id = ${id}`)) > 0;
}

export async function isPlanCurrency(db: Queryable, currency: string): Promise<boolean> {
  return (await db.first(sql`SELECT FROM nightloom.plans WHERE currency = ${currency} LIMIT 1`)) !== undefined;
}
