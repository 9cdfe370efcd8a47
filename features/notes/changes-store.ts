import { type Database, lock, type Queryable, sql } from '../../platform/db/database.ts';

export interface Change {
  key: string;
  op: 'put' | 'delete';
}

/** Where a user's log ends, and up to where it has expired. */
export interface Extent {
  seq: number;
  expiredSeq: number;
}

/** Until the transaction ends, a feed that has no reader gets none. */
export const holdFeed = (tx: Queryable, user: string | null) => lock(tx, `change-feed:${user}`);

/** The feed's id, or undefined when there is no such user. From its first reading on, deletions keep their keys. */
export async function openFeed(db: Database, user: string): Promise<string | undefined> {
  const find = async (on: Queryable) =>
    (await on.first<{ id: string }>(sql`SELECT id FROM nightloom.change_feeds WHERE user_id = ${user}`))?.id;
  return (
    (await find(db)) ??
    db.transaction(async (tx) => {
      await holdFeed(tx, user);
      await tx.run(sql`
        INSERT INTO nightloom.change_feeds (user_id) SELECT id FROM nightloom.users WHERE id = ${user} ON CONFLICT DO NOTHING`);
      return find(tx);
    })
  );
}

export async function readExtent(tx: Queryable, user: string): Promise<Extent> {
  const extent = await tx.first<Extent>(sql`
    SELECT seq, expired_seq AS "expiredSeq" FROM nightloom.user_heads WHERE user_id = ${user}`);
  return extent ?? { seq: 0, expiredSeq: 0 };
}

export function listOperations(tx: Queryable, user: string, afterSeq: number, limit: number) {
  return tx.rows<Change & { seq: number }>(sql`
    SELECT key, op, seq FROM nightloom.sync_operations WHERE user_id = ${user} AND seq > ${afterSeq} AND key IS NOT NULL
    ORDER BY user_id, seq LIMIT ${limit}`);
}

/** The notes as the log has them, so that the log tells of whatever happens to one afterwards. */
export function listLoggedNotes(tx: Queryable, user: string, afterKey: string, limit: number): Promise<Change[]> {
  return tx.rows(sql`
    SELECT key, 'put' AS op FROM nightloom.note_heads WHERE user_id = ${user} AND key > ${afterKey}
    ORDER BY key LIMIT ${limit}`);
}

export const KEPT_DAYS = 30;
