import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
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

/** Undefined when the key is taken, or when one of the notes is gone, `index_only` or another user's. */
export async function addNotification(tx: Queryable, notice: Notice): Promise<Notification | undefined> {
  const { user, level, job = null } = notice;
  const [key, text] = [storable(notice.key), inboxText(notice.text)];
  const noteIds = [...new Set(notice.noteIds)];
  const added = await tx.first<Notification>(sql`
    WITH added AS (
      INSERT INTO nightloom.notifications (user_id, key, job, level, text, note_count)
      SELECT ${user}::text, ${key}::text, ${job}::text, ${level}::text, ${text}::text, count(*)
      FROM nightloom.shown_notes
      WHERE id = ANY (${noteIds}::bigint[]) AND NOT index_only AND user_id = coalesce(${user}, user_id)
      HAVING count(*) = ${noteIds.length}
      ON CONFLICT DO NOTHING RETURNING id, level, text, created_at
    ), sources AS (
      INSERT INTO nightloom.notification_notes SELECT id, unnest(${noteIds}::bigint[]) FROM added
    )
    SELECT * FROM added`);
  if (!added) return undefined;
  await queueDeliveries(tx, added.id, user);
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
  return (await addNotification(tx, notice)) !== undefined;
}
