import { type Queryable, raw, sql } from '../../../platform/db/database.ts';
import { quoted, readTables } from '../../transfer/index.ts';

const PAGE_NOTES = 500;

/** A deletion under `session_replication_role = replica` cascades to nothing. */
const uncascaded = (limit: number | null) => sql`
  SELECT note_id FROM nightloom.note_parses p WHERE NOT EXISTS (SELECT FROM nightloom.notes WHERE id = p.note_id)
  ORDER BY note_id LIMIT ${limit}`;

/** One item, named after the first such note, so that each page is an item of its own. */
export const UNCASCADED_NOTES = sql`SELECT note_id AS item FROM (${uncascaded(1)}) first`;

export async function countUncascaded(db: Queryable): Promise<number> {
  return (await db.one<{ notes: number }>(sql`SELECT count(*) AS notes FROM (${uncascaded(null)}) gone`)).notes;
}

/** Does for a page of those notes what their triggers and foreign keys would have done. */
export async function cascadeDeletions(tx: Queryable): Promise<number> {
  const ids = (await tx.rows<{ note_id: number }>(uncascaded(PAGE_NOTES))).map((row) => row.note_id);
  await tx.run(sql`SELECT nightloom.withdraw_digests(${ids})`);
  for (const { path, foreignKeys } of await readTables(tx, 'nightloom')) {
    for (const { parent, parentColumns, columns, cascades } of foreignKeys) {
      if (parent !== 'notes' || parentColumns.join() !== 'id') continue;
      const column = quoted(columns.join());
      const change = cascades ? `DELETE FROM ${path}` : `UPDATE ${path} SET ${column} = NULL`;
      await tx.run(sql`${raw(change)} WHERE ${raw(column)} = ANY (${ids})`);
    }
  }
  return ids.length;
}

const IS_ORPHANED = sql`orphaned AND NOT pinned AND NOT EXISTS (SELECT FROM nightloom.note_tags WHERE tag_id = t.id)`;

/** A note that waits to be logged or parsed may be the deleted one under a new key. */
const isSettled = sql`NOT EXISTS (SELECT FROM nightloom.outbox WHERE user_id = u.id)
  AND NOT EXISTS (SELECT FROM nightloom.note_heads WHERE user_id = u.id AND unparsed IS NOT NULL)`;

/** Users whose deleted notes have left chunks or tags behind. */
export const USERS_WITH_REMAINS = sql`
  SELECT id AS user_id, '' AS item FROM nightloom.users u
  WHERE ${isSettled} AND id IN (
    SELECT user_id FROM nightloom.note_chunks WHERE note_id IS NULL
    UNION SELECT user_id FROM nightloom.tags t WHERE ${IS_ORPHANED}
    UNION SELECT user_id FROM nightloom.graph_states JOIN nightloom.user_heads USING (user_id) WHERE seq > pruned_seq)`;

export function readLeftovers(db: Queryable, user: string | null) {
  return db.one<{ chunks: number; tags: string[] }>(sql`
    SELECT (SELECT count(*) FROM nightloom.note_chunks WHERE user_id = ${user} AND note_id IS NULL) AS chunks,
      ARRAY(SELECT name FROM nightloom.tags t WHERE user_id = ${user} AND ${IS_ORPHANED} ORDER BY key) AS tags`);
}

/** In two statements, so that a write which reuses a tag keeps it, as in `deleteExpiredTags`. */
export async function deleteOrphanedTags(tx: Queryable, user: string | null): Promise<number> {
  const locked = await tx.rows<{ id: number }>(sql`
    SELECT id FROM nightloom.tags t WHERE user_id = ${user} AND ${IS_ORPHANED} FOR UPDATE SKIP LOCKED`);
  return tx.run(sql`DELETE FROM nightloom.tags t WHERE id = ANY (${locked.map(({ id }) => id)}) AND ${IS_ORPHANED}`);
}

const REASON_ERASED = 'An item failed. Its error is no longer kept.';

/** A run's record is the operator's and outlives notes and users, and an item's error may quote them. */
const HAS_STALE_ERROR = sql`r.code = 'items_failed' AND r.finished_at IS NOT NULL AND r.reason <> ${REASON_ERASED}
  AND (r.job, md5(r.reason)) NOT IN (SELECT job, md5(error) FROM nightloom.item_failures)`;

export const STALE_ERRORS = sql`SELECT min(id) AS item FROM nightloom.job_runs r WHERE ${HAS_STALE_ERROR} HAVING count(*) > 0`;

export async function eraseStaleErrors(tx: Queryable): Promise<void> {
  await tx.run(sql`UPDATE nightloom.job_runs r SET reason = ${REASON_ERASED} WHERE ${HAS_STALE_ERROR}`);
}

/** One item, named after the first to expire, so that each day's are an item of their own. */
export const EXPIRED_DECISIONS = sql`
  SELECT min(expires_at)::text AS item FROM nightloom.saved_decisions WHERE expires_at <= now() HAVING count(*) > 0`;

export async function eraseExpiredDecisions(tx: Queryable): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.saved_decisions WHERE expires_at <= now()`);
}

export const DEPARTURES = sql`SELECT id AS item FROM nightloom.departures`;

export async function departedUser(db: Queryable, id: string): Promise<string | undefined> {
  return (await db.first<{ name: string }>(sql`SELECT name FROM nightloom.departures WHERE id = ${id}`))?.name;
}

export async function forgetDeparture(db: Queryable, which: { id: string } | { name: string }): Promise<void> {
  const matches = 'id' in which ? sql`id = ${which.id}` : sql`name = ${which.name}`;
  await db.run(sql`DELETE FROM nightloom.departures WHERE ${matches}`);
}
