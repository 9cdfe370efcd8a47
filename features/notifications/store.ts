import { milliseconds, type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { storable } from '../../platform/markdown/limits.ts';
import { queueDeliveries } from './deliveries-store.ts';
import { DELIVERY_JOB, inboxText, type Level, type Message, type Notice } from './notification.ts';

export interface Notification {
  id: number;
  level: Level;
  text: string;
  created_at: Date;
}

const PRUNED_AT_ONCE = 2000;

/** Leaves out a notice whose key is taken, or one of whose notes is gone, `index_only` or another user's. */
export async function addNotifications(tx: Queryable, notices: Notice[]): Promise<Notification[]> {
  const rows = notices.map(({ user, key, job, level, text, noteIds }, place) => ({
    ...{ user_id: user, key: storable(key), job, level, text: inboxText(text) },
    ...{ note_ids: [...new Set(noteIds)], place },
  }));
  const added = await tx.rows<Notification>(sql`
    WITH given AS (
      SELECT DISTINCT ON (user_id, key) * FROM ${table(rows, 'user_id text, key text, job text, level text, text text, note_ids bigint[], place int')} g
      WHERE cardinality(note_ids) = 0 OR cardinality(note_ids) = (
        SELECT count(*) FROM nightloom.shown_notes n
        WHERE id = ANY (note_ids) AND NOT index_only AND n.user_id = coalesce(g.user_id, n.user_id))
      ORDER BY user_id, key, place
    ), added AS (
      INSERT INTO nightloom.notifications (user_id, key, job, level, text, note_count)
      SELECT user_id, key, job, level, text, cardinality(note_ids) FROM given ORDER BY place
      ON CONFLICT DO NOTHING RETURNING *
    ), sources AS (
      INSERT INTO nightloom.notification_notes SELECT id, unnest(note_ids)
      FROM added a JOIN given g ON g.key = a.key AND g.user_id IS NOT DISTINCT FROM a.user_id
    )
    SELECT id, level, text, created_at FROM added`);
  if (added.length === 0) return added;
  await queueDeliveries(
    tx,
    added.map(({ id }) => id),
  );
  await oweWakeup(tx, DELIVERY_JOB, 'retry');
  return added;
}

/** Newest first. */
export function listNotifications(db: Queryable, user: string | null, before: number | null, limit: number) {
  return db.rows<Notification>(sql`
    SELECT id, level, text, created_at FROM nightloom.shown_notifications
    WHERE ${user === null ? sql`user_id IS NULL` : sql`user_id = ${user}`} AND ${before === null ? sql`true` : sql`id < ${before}`}
    ORDER BY id DESC LIMIT ${limit}`);
}

/** Undefined when it is gone or withdrawn. */
export function findMessage(db: Queryable, id: number) {
  return db.first<Message>(sql`
    SELECT message_id AS id, level, text, created_at AS "createdAt", user_id AS "user", job
    FROM nightloom.shown_notifications WHERE id = ${id}`);
}

export async function deleteNotification(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.notifications WHERE id = ${id}`);
}

/** The keys of its notes whose present body has not been parsed, and so may say `index_only`. */
export async function unparsedSources(db: Queryable, id: number): Promise<string[]> {
  const rows = await db.rows<{ key: string }>(sql`
    SELECT n.key FROM nightloom.notification_notes s JOIN nightloom.shown_notes n ON n.id = s.note_id
    WHERE s.notification_id = ${id} AND NOT n.parsed`);
  return rows.map((row) => row.key);
}

const oldest = (ageMs: number, limit: number) => sql`
  SELECT id FROM nightloom.notifications WHERE created_at < now() - ${milliseconds(ageMs)}
  ORDER BY created_at LIMIT ${limit}`;

/** One item, named after the oldest notification, so that each batch is an item of its own. */
export function expiredNotifications(ageMs: number): Sql {
  return sql`SELECT id AS item FROM (${oldest(ageMs, 1)}) expired`;
}

export function pruneNotifications(tx: Queryable, ageMs: number): Promise<number> {
  return tx.run(sql`DELETE FROM nightloom.notifications WHERE id IN (${oldest(ageMs, PRUNED_AT_ONCE)})`);
}

/**
 * Puts a notice in its owner's inbox and owes it to their channels, if the caller's transaction commits. False when
 * its key has been said already, or one of its notes is gone or `index_only`.
 */
export async function notify(tx: Queryable, notice: Notice): Promise<boolean> {
  return (await addNotifications(tx, [notice])).length > 0;
}
