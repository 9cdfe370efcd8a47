import { type Queryable, type Sql, sql, table } from '../../../platform/db/database.ts';
import type { Item } from '../../../workflows/rules/run.ts';

export interface ScheduledMessage {
  id: number;
  user: string;
  text: string;
  executor: string | null;
  cron: string | null;
  next_at: Date | null;
  paused: boolean;
  fired_at: Date | null;
  created_at: Date;
}

export interface Plan {
  nextAt: Date | null;
  /** The user's zone as it is stored, or else the server's. */
  zone: string;
}

const COLUMNS = sql`id, user_id AS "user", text, executor, cron, next_at, paused, fired_at, created_at`;
/** It names one firing, so that a message which has fired is owed again. */
const ITEM = sql`id || ':' || extract(epoch FROM next_at)`;
const IS_ACTIVE = sql`next_at IS NOT NULL AND NOT paused`;

export function addMessage(
  tx: Queryable,
  { user, text, executor, cron }: Pick<ScheduledMessage, 'user' | 'text' | 'executor' | 'cron'>,
  { nextAt, zone }: Plan,
): Promise<ScheduledMessage> {
  return tx.one(sql`
    INSERT INTO nightloom.scheduled_messages (user_id, text, executor, cron, next_at, zone)
    VALUES (${user}, ${text}, ${executor}, ${cron}, ${nextAt}, ${zone}) RETURNING ${COLUMNS}`);
}

export async function countComingMessages(db: Queryable, user: string): Promise<number> {
  const coming = sql`SELECT count(*) FROM nightloom.scheduled_messages WHERE user_id = ${user} AND next_at IS NOT NULL`;
  return (await db.one<{ count: number }>(coming)).count;
}

export function findScheduled(db: Queryable, user: string, id: number): Promise<ScheduledMessage | undefined> {
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.scheduled_messages WHERE user_id = ${user} AND id = ${id}`);
}

/** Newest first. */
export function listScheduled(db: Queryable, user: string, before: number | undefined, limit: number) {
  return db.rows<ScheduledMessage>(sql`
    SELECT ${COLUMNS} FROM nightloom.scheduled_messages
    WHERE user_id = ${user} AND ${before === undefined ? sql`true` : sql`id < ${before}`} ORDER BY id DESC LIMIT ${limit}`);
}

/** Undefined when it is gone, or was so already. */
export function setPaused(tx: Queryable, user: string, id: number, paused: boolean) {
  return tx.first<ScheduledMessage>(sql`
    UPDATE nightloom.scheduled_messages SET paused = ${paused}
    WHERE user_id = ${user} AND id = ${id} AND paused <> ${paused} RETURNING ${COLUMNS}`);
}

export async function setPlan(tx: Queryable, id: number, { nextAt, zone }: Plan): Promise<void> {
  await tx.run(sql`UPDATE nightloom.scheduled_messages SET next_at = ${nextAt}, zone = ${zone} WHERE id = ${id}`);
}

export async function deleteScheduled(db: Queryable, user: string, id: number): Promise<boolean> {
  return (await db.run(sql`DELETE FROM nightloom.scheduled_messages WHERE user_id = ${user} AND id = ${id}`)) > 0;
}

export const COMING_FIRINGS = sql`
  SELECT user_id, ${ITEM} AS item, next_at AS alarm_at FROM nightloom.scheduled_messages WHERE ${IS_ACTIVE}`;

/** Recurring messages whose next time belongs to another zone. One that is due already fires first, and that mends it. */
export function misplacedFirings(serverZone: string): Sql {
  return sql`
    SELECT user_id, ${ITEM} || ':' || md5(zone) AS item FROM nightloom.scheduled_messages m
    WHERE ${IS_ACTIVE} AND cron IS NOT NULL AND next_at > now()
      AND zone <> (SELECT coalesce(timezone, ${serverZone}) FROM nightloom.users u WHERE u.id = m.user_id)`;
}

type Firing = ScheduledMessage & { item: string; plannedAt: Date; at: Date };

/** Soonest first, and without a message that has been paused, cancelled or planned anew this very moment. */
export function holdFirings(tx: Queryable, items: Item[]): Promise<Firing[]> {
  const parts = items.map(({ id }) => id.split(':'));
  return tx.rows(sql`
    SELECT ${COLUMNS}, ${ITEM} AS item, next_at AS "plannedAt", clock_timestamp() AS at FROM nightloom.scheduled_messages
    WHERE id = ANY (${parts.map(([id]) => id)}::bigint[]) AND ${ITEM} = ANY (${parts.map(([id, time]) => `${id}:${time}`)})
      AND ${IS_ACTIVE} ORDER BY next_at, id FOR NO KEY UPDATE`);
}

export async function recordFired(tx: Queryable, fired: (Plan & { id: number; at: Date })[]): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.scheduled_messages m SET fired_at = f.at, next_at = f."nextAt", zone = f.zone
    FROM ${table(fired, 'id bigint, at timestamptz, "nextAt" timestamptz, zone text')} f
    WHERE m.id = ANY (${fired.map(({ id }) => id)}) AND m.id = f.id`);
}
