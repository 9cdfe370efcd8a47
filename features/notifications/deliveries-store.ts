import { createHash } from 'node:crypto';
import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import type { Settings } from '../../platform/settings.ts';
import type { Item } from '../../workflows/rules/run.ts';
import type { Retry, Standing } from './delivery.ts';
import { CHANNELS, DELIVERY_JOB } from './notification.ts';

/** One notification on its way through one channel. */
export interface Delivery extends Standing {
  notificationId: number;
  user: string | null;
  attempts: number;
  partsSent: number;
  setup: string;
  inputHash: string;
  /** From the user's settings: a webhook's URL or a chat's id, and a webhook's secret. */
  address: string | null;
  secret: string | null;
}

/** Where the user `u` wants the channel's messages, or null. Settings written by SQL may hold anything. */
const USER_ADDRESS = sql`nullif(u.settings -> 'notify' ->>
  CASE channel WHEN 'webhook' THEN 'webhook_url' WHEN 'telegram' THEN 'telegram_chat_id' END, '')`;
const USER_SECRET = sql`CASE channel WHEN 'webhook' THEN u.settings -> 'notify' ->> 'webhook_secret' END`;

/**
 * A user's channels are those of this moment, so one that is set up later gets nothing old. The operator's, and the
 * desktop, are not known to Postgres: the job drops those that are not set up.
 */
export async function queueDeliveries(tx: Queryable, notificationIds: number[]): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.deliveries (notification_id, channel, user_id)
    SELECT n.id, channel, u.id
    FROM nightloom.notifications n CROSS JOIN unnest(${CHANNELS}::text[]) channel
    LEFT JOIN LATERAL (SELECT * FROM nightloom.users WHERE id = n.user_id LIMIT 1) u ON true
    WHERE n.id = ANY (${notificationIds}) AND (u.id IS NULL OR channel = 'desktop' OR ${USER_ADDRESS} IS NOT NULL)`);
}

const hashOf = (...values: unknown[]) => createHash('sha256').update(JSON.stringify(values)).digest('hex');

/** A hash of all that a channel's attempts depend on; null when it is not set up. No secret goes to Postgres. */
function setupOf({ notify, telegram, allowPrivateUrls }: Settings): Sql {
  const operator = JSON.stringify({
    webhook: notify.webhookUrl ? hashOf(notify.webhookUrl, notify.webhookSecret) : null,
    telegram: notify.telegramChat ? hashOf(notify.telegramChat, telegram) : null,
    desktop: notify.desktop ? hashOf() : null,
  });
  const shared = JSON.stringify({ webhook: hashOf(allowPrivateUrls), telegram: hashOf(telegram) });
  return sql`CASE
    WHEN u.settings #> ${['jobs', DELIVERY_JOB, 'enabled']}::text[] = 'false' THEN NULL
    WHEN u.id IS NULL OR channel = 'desktop' THEN ${operator}::jsonb ->> channel
    ELSE md5(${USER_ADDRESS} || coalesce(${USER_SECRET}, '') || (${shared}::jsonb ->> channel)) END`;
}

/** Every delivery. What failed under other settings than today's begins afresh. */
function standings(settings: Settings): Sql {
  return sql`(
    SELECT notification_id, channel, d.user_id, d.created_at, attempts, parts_sent, today.setup,
      ${USER_ADDRESS} AS address, ${USER_SECRET} AS secret, md5(attempts || ' ' || today.setup) AS input_hash,
      coalesce(past.leads, false) AS leads, coalesce(past.failures, 0) AS failures,
      coalesce(past.waited_ms, 0) AS waited_ms, past.failed_at, past.retry_at, past.not_before, past.set_aside_at
    FROM nightloom.deliveries d
    LEFT JOIN nightloom.users u ON u.id = d.user_id
    CROSS JOIN LATERAL (SELECT ${setupOf(settings)} AS setup OFFSET 0) today
    LEFT JOIN LATERAL (
      SELECT d.leads, d.failures, d.waited_ms, d.failed_at, d.retry_at, d.not_before, d.set_aside_at
      WHERE d.setup = today.setup) past ON true
  )`;
}

/**
 * The next message of each channel, and those that are set aside. Channels that work count as fresh, and so go before
 * any retry. A backoff that began before `requestedAt` is skipped. The dates run backwards, to put the oldest first.
 */
export function dueDeliveries(settings: Settings, requestedAt: Date | null): Sql {
  return sql`
    SELECT user_id, channel || ':' || notification_id AS item, input_hash, created_at AS since,
      to_timestamp(-notification_id) AS dated, failures = 0 AND waited_ms = 0 AS fresh,
      greatest(backoff_end, quiet_until) AS not_before
    FROM (
      SELECT *, max(not_before) OVER queue AS quiet_until,
        row_number() OVER (queue ORDER BY set_aside_at IS NOT NULL, leads DESC, backoff_end NULLS FIRST, notification_id)
          AS place
      FROM ${standings(settings)} s,
        LATERAL (SELECT CASE WHEN failed_at < ${requestedAt}::timestamptz THEN NULL ELSE retry_at END AS backoff_end) b
      WHERE setup IS NOT NULL
      WINDOW queue AS (PARTITION BY user_id, channel)
    ) queued
    WHERE place = 1 OR set_aside_at IS NOT NULL`;
}

/** Undefined when it is gone, or its channel is. */
export function findDelivery(db: Queryable, settings: Settings, item: Item): Promise<Delivery | undefined> {
  const [channel, notificationId] = item.id.split(':');
  return db.first(sql`
    SELECT notification_id AS "notificationId", channel, user_id AS "user", attempts, parts_sent AS "partsSent", setup,
      input_hash AS "inputHash", address, secret, failures, waited_ms AS "waitedMs", set_aside_at IS NOT NULL AS "setAside"
    FROM ${standings(settings)} s
    WHERE notification_id = ${notificationId} AND channel = ${channel} AND setup IS NOT NULL`);
}

const isRow = ({ notificationId, channel }: Delivery) =>
  sql`notification_id = ${notificationId} AND channel = ${channel}`;

export async function recordDelivered(tx: Queryable, delivery: Delivery): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.deliveries WHERE ${isRow(delivery)}`);
}

/** It leads from now on, so that no other message comes between its parts. */
export async function recordPartSent(tx: Queryable, delivery: Delivery): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.deliveries SET attempts = attempts + 1, parts_sent = parts_sent + 1, setup = ${delivery.setup},
      leads = true, failures = 0, failed_at = NULL, waited_ms = 0, retry_at = NULL, not_before = NULL, set_aside_at = NULL
    WHERE ${isRow(delivery)} AND parts_sent = ${delivery.partsSent}`);
}

/** False when another run has recorded an attempt meanwhile. */
export async function recordRetry(tx: Queryable, delivery: Delivery, retry: Retry): Promise<boolean> {
  const { user, channel, setup } = delivery;
  const after = (ms: number | null) => (ms ? sql`clock_timestamp() + ${milliseconds(ms)}` : sql`NULL`);
  const setAsideAt = delivery.setAside ? sql`set_aside_at` : retry.setAside ? sql`now()` : sql`NULL`;
  const recorded = await tx.run(sql`
    UPDATE nightloom.deliveries SET attempts = attempts + 1, setup = ${setup}, leads = ${retry.leads},
      failures = ${delivery.failures + 1}, failed_at = clock_timestamp(), waited_ms = ${delivery.waitedMs + retry.waitMs},
      retry_at = ${after(retry.waitMs)}, not_before = ${after(retry.retryAfterMs)}, set_aside_at = ${setAsideAt}
    WHERE ${isRow(delivery)} AND attempts = ${delivery.attempts}`);
  if (!recorded) return false;
  // Those behind it wait too. Were that not counted, each message to a dead channel would take a day of its own.
  if (retry.leads) {
    await tx.run(sql`
      UPDATE nightloom.deliveries SET setup = ${setup}, waited_ms = waited_ms + ${retry.waitMs}
      WHERE ${user === null ? sql`user_id IS NULL` : sql`user_id = ${user}`} AND channel = ${channel}
        AND coalesce(setup, ${setup}) = ${setup} AND NOT leads AND set_aside_at IS NULL`);
  }
  return true;
}

const unwanted = (settings: Settings, setAsideAgeMs: number) => sql`
  SELECT notification_id, channel FROM ${standings(settings)} s
  WHERE setup IS NULL OR set_aside_at < now() - ${milliseconds(setAsideAgeMs)}`;

/** One item, if any delivery's channel is not set up or it has been set aside for too long. */
export function unwantedDeliveries(settings: Settings, setAsideAgeMs: number): Sql {
  return sql`SELECT 'unwanted' AS item WHERE EXISTS (${unwanted(settings, setAsideAgeMs)})`;
}

export async function dropDeliveries(tx: Queryable, settings: Settings, setAsideAgeMs: number): Promise<void> {
  await tx.run(sql`
    DELETE FROM nightloom.deliveries WHERE (notification_id, channel) IN (${unwanted(settings, setAsideAgeMs)})`);
}

const MARKS = sql`nightloom.item_marks WHERE job = ${DELIVERY_JOB} AND run_id IS NULL`;

/** One item, if attempts have left marks. */
export const ATTEMPT_MARKS = sql`SELECT 'marks' AS item WHERE EXISTS (SELECT FROM ${MARKS})`;

/** A delivery's own row says how far it is, so the marks of its attempts would only pile up. */
export async function dropAttemptMarks(tx: Queryable): Promise<void> {
  await tx.run(sql`DELETE FROM ${MARKS}`);
}

/** The channels that are set up and that the notification has yet to go through. */
export async function pendingChannels(db: Queryable, settings: Settings, notificationId: number) {
  const rows = await db.rows<Pick<Delivery, 'channel'>>(sql`
    SELECT channel FROM ${standings(settings)} s
    WHERE notification_id = ${notificationId} AND setup IS NOT NULL ORDER BY channel`);
  return rows.map((row) => row.channel);
}

/** Those that a user has set up. */
export function channelsOf(db: Queryable, user: string) {
  return db.rows<Pick<Delivery, 'channel' | 'user' | 'address' | 'secret'>>(sql`
    SELECT channel, u.id AS "user", ${USER_ADDRESS} AS address, ${USER_SECRET} AS secret
    FROM unnest(${CHANNELS}::text[]) channel, nightloom.users u WHERE u.id = ${user} AND ${USER_ADDRESS} IS NOT NULL`);
}
