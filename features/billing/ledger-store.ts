import { type Queryable, sql } from '../../platform/db/database.ts';

export const ENTRY_KINDS = ['credit', 'payment', 'charge'] as const;

export interface Entry {
  id: number;
  kind: (typeof ENTRY_KINDS)[number];
  key: string;
  amount: number;
  currency: string;
  memo: string | null;
  /** What a charge bought. */
  plan: string | null;
  paid_from: Date | null;
  paid_until: Date | null;
  created_at: Date;
}

type NewEntry = Pick<Entry, 'kind' | 'key' | 'amount' | 'currency'> & Partial<Omit<Entry, 'id' | 'created_at'>>;

const COLUMNS = sql`id, kind, key, amount, currency, memo, plan, paid_from, paid_until, created_at`;

/** Fails if the user has an entry of this kind and key. */
export function addEntry(tx: Queryable, user: string, entry: NewEntry): Promise<Entry> {
  const { kind, key, amount, currency, memo = null, plan = null, paid_from = null, paid_until = null } = entry;
  return tx.one(sql`
    INSERT INTO nightloom.ledger (user_id, kind, key, amount, currency, memo, plan, paid_from, paid_until)
    VALUES (${user}, ${kind}, ${key}, ${amount}, ${currency}, ${memo}, ${plan}, ${paid_from}, ${paid_until})
    RETURNING ${COLUMNS}`);
}

export function findEntry(db: Queryable, user: string, kind: Entry['kind'], key: string): Promise<Entry | undefined> {
  return db.first(
    sql`SELECT ${COLUMNS} FROM nightloom.ledger WHERE user_id = ${user} AND kind = ${kind} AND key = ${key}`,
  );
}

/** Newest first. */
export function listEntries(db: Queryable, user: string, before: number | null, limit: number): Promise<Entry[]> {
  return db.rows(sql`
    SELECT ${COLUMNS} FROM nightloom.ledger WHERE user_id = ${user} AND (${before}::bigint IS NULL OR id < ${before})
    ORDER BY id DESC LIMIT ${limit}`);
}

export function listBalances(db: Queryable, user: string): Promise<{ currency: string; amount: number }[]> {
  return db.rows(sql`
    SELECT currency, sum(amount)::bigint AS amount FROM nightloom.ledger WHERE user_id = ${user} GROUP BY 1 ORDER BY 1`);
}

export async function balanceOf(db: Queryable, user: string, currency: string): Promise<number> {
  return (await listBalances(db, user)).find((balance) => balance.currency === currency)?.amount ?? 0;
}
