import { milliseconds, type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import { DAY } from '../../../workflows/rules/duration.ts';
import { holdFeed, KEPT_DAYS } from '../../notes/index.ts';

const PAGE = 5000;

/**
 * For a query over `nightloom.sync_operations o`. What was logged after `untilSeq` does not count, so a run ends. It
 * asks for the next row in the order of an index: after an import the planner would else read the log for each row.
 */
export const isSuperseded = (untilSeq: number | null) => sql`coalesce((
  SELECT later.user_id = o.user_id AND later.key = o.key AND later.seq <= ${untilSeq ?? Number.MAX_SAFE_INTEGER}
  FROM nightloom.sync_operations later WHERE o.key IS NOT NULL AND (later.user_id, later.key, later.seq) > (o.user_id, o.key, o.seq)
  ORDER BY later.user_id, later.key, later.seq LIMIT 1), false)`;

export const IS_EXPIRED = sql`o.logged_at < now() - ${milliseconds(KEPT_DAYS * DAY)}`;

/** A deletion in a feed that has never been read. No device can hold the note, so none needs its key. */
export const IS_UNNEEDED = sql`o.op = 'delete' AND o.key IS NOT NULL
  AND NOT EXISTS (SELECT FROM nightloom.change_feeds f WHERE f.user_id = o.user_id)`;

const oldest = (user: Sql, which: Sql, limit: number) => sql`
  SELECT seq FROM nightloom.sync_operations o WHERE o.user_id = ${user} AND ${which}
  ORDER BY o.user_id, o.seq LIMIT ${limit}`;

const pageOf = (user: string | null, which: Sql) => sql`seq = ANY (ARRAY(${oldest(sql`${user}`, which, PAGE)}))`;

/** Those who can have a superseded operation. One pass finds them, where `isSuperseded` takes a look-up for each row. */
export const USERS_WITH_REPEATED_KEYS = sql`(
  SELECT DISTINCT user_id FROM nightloom.sync_operations WHERE key IS NOT NULL GROUP BY user_id, key HAVING count(*) > 1)`;

/** One item for each user, named after the oldest such operation, so that each page is an item of its own. */
export function firstPages(which: Sql, users = sql`nightloom.user_heads`): Sql {
  return sql`
    SELECT h.user_id, page.seq AS item FROM ${users} h JOIN nightloom.users u ON u.id = h.user_id
    CROSS JOIN LATERAL (${oldest(sql`h.user_id`, which, 1)}) page`;
}

export async function countOperations(db: Queryable, user: string | null, which: Sql): Promise<number> {
  const { found } = await db.one<{ found: number }>(sql`
    SELECT count(*) AS found FROM nightloom.sync_operations o WHERE o.user_id = ${user} AND ${which}`);
  return found;
}

/** No reader can miss these: whoever has not seen one has not seen the later one either. */
export function removeSuperseded(tx: Queryable, user: string | null, untilSeq: number): Promise<number> {
  return tx.run(sql`DELETE FROM nightloom.sync_operations WHERE ${pageOf(user, isSuperseded(untilSeq))}`);
}

export async function removeExpired(tx: Queryable, user: string | null): Promise<number> {
  const { removed } = await tx.one<{ removed: number }>(sql`
    WITH removed AS (DELETE FROM nightloom.sync_operations WHERE ${pageOf(user, IS_EXPIRED)} RETURNING seq),
      noted AS (
        UPDATE nightloom.user_heads SET expired_seq = greatest(expired_seq, (SELECT max(seq) FROM removed))
        WHERE user_id = ${user})
    SELECT count(*) AS removed FROM removed`);
  return removed;
}

/** The key's earlier operations go too, or a first reader would be told of a note and never of its deletion. */
export async function eraseUnneededKeys(tx: Queryable, user: string | null): Promise<number> {
  await holdFeed(tx, user);
  return tx.run(sql`
    WITH page AS MATERIALIZED (SELECT seq, key FROM nightloom.sync_operations WHERE ${pageOf(user, IS_UNNEEDED)}),
      earlier AS (
        DELETE FROM nightloom.sync_operations o USING page
        WHERE o.user_id = ${user} AND o.key = page.key AND o.seq < page.seq AND o.op = 'put')
    UPDATE nightloom.sync_operations SET key = NULL WHERE seq = ANY (ARRAY(SELECT seq FROM page))`);
}

/** What an earlier step of the run would have left. */
export const stillThere = (which: Sql) => sql`${which} AND NOT ${isSuperseded(null)}`;

export const IS_ONLY_UNNEEDED = sql`${IS_UNNEEDED} AND NOT ${IS_EXPIRED}`;
