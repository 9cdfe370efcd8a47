import { SLICE_MS } from '../../workflows/rules/time-limits.ts';
import { type Database, lock, type Queryable, type Sql, sql } from './database.ts';

const PAGE = 5000;
/** More new notes than this at once are an import, and wait behind fresh writes. */
const MOST_FRESH_AT_ONCE = 10;

/** The end of the change log, as an expression. */
export const LOG_END = sql`(SELECT coalesce(max(seq), 0) FROM nightloom.user_heads)`;

/** Asked from the newest end, since the oldest holds every row that was taken since the last vacuum. */
export const IS_QUEUED = sql`(SELECT max(id) IS NOT NULL FROM nightloom.outbox)`;

/** Beyond this many changes, to read all of a user's notes is as cheap as to look each one up. */
const MOST_LOOKED_UP = 500;

const loggedSince = (user: Sql, seq: Sql) =>
  sql`nightloom.sync_operations o WHERE o.user_id = ${user} AND o.seq > ${seq}`;

/** A query for the keys that have changed since a place in the log. It has them all where `isLoggedSince`. */
export const keysLoggedSince = (user: Sql, seq: Sql) => sql`SELECT o.key FROM ${loggedSince(user, seq)}`;

/** A condition: the changes since that place are few, the log still names each, and none was made with triggers off. */
export const isLoggedSince = (user: Sql, seq: Sql) => sql`(
  SELECT count(*) <= ${MOST_LOOKED_UP} AND count(*) = count(key) FILTER (WHERE NOT rescued)
    AND ${seq} >= coalesce((SELECT expired_seq FROM nightloom.user_heads expiry WHERE expiry.user_id = ${user}), 0)
  FROM (SELECT o.key, o.rescued FROM ${loggedSince(user, seq)} LIMIT ${MOST_LOOKED_UP + 1}) since)`;

/** A row from a backstop is logged only if the key still differs: the trigger's own row may have overtaken it. */
async function logPage(tx: Queryable): Promise<number> {
  await lock(tx, 'change-log');
  const { taken } = await tx.one<{ taken: number }>(sql`
    WITH taken AS (
      DELETE FROM nightloom.outbox WHERE id = ANY (ARRAY(SELECT id FROM nightloom.outbox ORDER BY id LIMIT ${PAGE}))
      RETURNING *
    ), keys AS (
      SELECT user_id, key, bool_and(rescued) AS rescued, max(id) AS id, max(queued_at) AS at
      FROM taken GROUP BY user_id, key
    ), changes AS (
      SELECT k.*, n.id AS note_id, n.content_hash, n.body_hash, h.added_at,
        h.key IS NULL AND (n.updated_at < k.at - interval '1 day'
          OR count(*) FILTER (WHERE h.key IS NULL) OVER (PARTITION BY k.user_id) > ${MOST_FRESH_AT_ONCE}) AS imported
      FROM keys k
      JOIN nightloom.users u ON u.id = k.user_id
      LEFT JOIN LATERAL (
        SELECT id, content_hash, body_hash, updated_at FROM nightloom.notes
        WHERE user_id = k.user_id AND key = k.key LIMIT 1) n ON true
      LEFT JOIN LATERAL (SELECT * FROM nightloom.note_heads WHERE user_id = k.user_id AND key = k.key LIMIT 1) h ON true
      WHERE NOT k.rescued OR (n.id, n.content_hash) IS DISTINCT FROM (h.note_id, h.content_hash)
    ), logged AS (
      INSERT INTO nightloom.sync_operations (user_id, key, op, rescued, added_at)
      SELECT user_id, key, CASE WHEN note_id IS NULL THEN 'delete' ELSE 'put' END, rescued, added_at FROM changes ORDER BY id
      RETURNING user_id, seq
    ), dropped AS (
      DELETE FROM nightloom.note_heads h USING changes c
      WHERE c.note_id IS NULL AND h.user_id = c.user_id AND h.key = c.key
    ), seen AS (
      INSERT INTO nightloom.note_heads AS h (user_id, key, note_id, content_hash, body_hash, written_at, imported, unparsed)
      SELECT user_id, key, note_id, content_hash, body_hash, at, imported, id FROM changes WHERE note_id IS NOT NULL
      ON CONFLICT (user_id, key) DO UPDATE SET
        note_id = excluded.note_id, content_hash = excluded.content_hash, body_hash = excluded.body_hash,
        written_at = CASE WHEN h.body_hash = excluded.body_hash THEN h.written_at ELSE excluded.written_at END,
        imported = h.imported AND h.body_hash = excluded.body_hash, unparsed = excluded.unparsed
    ), moved AS (
      INSERT INTO nightloom.user_heads (user_id, seq, changed_at) SELECT user_id, max(seq), now() FROM logged GROUP BY 1
      ON CONFLICT (user_id) DO UPDATE SET seq = excluded.seq, changed_at = excluded.changed_at
    )
    SELECT count(*) AS taken FROM taken`);
  return taken;
}

/** Moves the outbox into the change log. True when it stopped early, so that signals are not starved by a flood. */
export async function drainOutbox(db: Database): Promise<boolean> {
  if (!(await db.first(sql`SELECT WHERE ${IS_QUEUED}`))) return false;
  const until = performance.now() + SLICE_MS;
  while ((await db.transaction(logPage)) === PAGE) if (performance.now() > until) return true;
  return false;
}

/**
 * Queues every key at which the notes and the change log disagree although the outbox knows of no change. `isNeeded`
 * is asked first, in the same transaction.
 */
export function queueUnlogged(
  db: Database,
  user: string | null,
  isNeeded?: (tx: Queryable) => Promise<boolean>,
): Promise<number> {
  const ofUser = user === null ? sql`true` : sql`user_id = ${user}`;
  return db.transaction(async (tx) => {
    if (isNeeded && !(await isNeeded(tx))) return 0;
    return tx.run(sql`
      INSERT INTO nightloom.outbox (user_id, key, rescued)
      SELECT user_id, key, true
      FROM (SELECT user_id, key, id, content_hash FROM nightloom.notes WHERE ${ofUser}) n
      FULL JOIN (SELECT * FROM nightloom.note_heads WHERE ${ofUser}) h USING (user_id, key)
      WHERE (n.id, n.content_hash) IS DISTINCT FROM (h.note_id, h.content_hash)
      EXCEPT SELECT user_id, key, true FROM nightloom.outbox`);
  });
}
