import { lock, milliseconds, type Queryable, sql } from '../../platform/db/database.ts';
import type { Material } from './draft.ts';
import { type Entry, TOPIC_LASTS_MS } from './result-log.ts';

export type NewEntry = Pick<Entry, 'tag' | 'label' | 'content'> & {
  ok?: boolean | undefined;
  conversation?: string | null | undefined;
  key?: string | undefined;
};

const MOST_MATERIAL = { entries: 500, bytes: 400_000 };

const COLUMNS = sql`position AS "offset", at AS time, tag, label, content, ok, conversation, topic`;

/** Of the `query_start` `e`. */
export const CLOSES_AT = sql`(e.at + ${milliseconds(TOPIC_LASTS_MS)})`;
const IS_OPEN_TOPIC = sql`e.topic = e.position AND NOT EXISTS (
  SELECT FROM nightloom.log_entries z WHERE z.user_id = e.user_id AND z.topic = e.position AND z.tag = 'query_end')`;

/** Offsets are given in the order of commit and without gaps, so a reader who goes on from one misses nothing. */
const holdLog = (tx: Queryable, user: string) => lock(tx, `result-log:${user}`);

function insertEntry(tx: Queryable, user: string, entry: NewEntry, topic: number | 'own' | null): Promise<Entry> {
  const { tag, label, content, ok = true, conversation = null, key = null } = entry;
  return tx.one(sql`
    INSERT INTO nightloom.log_entries (user_id, position, tag, label, content, ok, conversation, key, topic)
    SELECT ${user}, next, ${tag}, ${label}, ${content}, ${ok}, ${conversation}, ${key},
      ${topic === 'own' ? sql`next` : sql`${topic}::bigint`}
    FROM (SELECT coalesce(max(position), 0) + 1 AS next FROM nightloom.log_entries WHERE user_id = ${user}) tail
    RETURNING ${COLUMNS}`);
}

/** A topic is known by its name and its conversation. One that is over a day old takes no more, closed or not. */
async function topicOf(tx: Queryable, user: string, { tag, label, conversation = null }: NewEntry) {
  if (tag === 'task' || tag === 'query' || label === '') return null;
  const open = await tx.first<{ position: number }>(sql`
    SELECT position FROM nightloom.log_entries e
    WHERE user_id = ${user} AND label = ${label} AND conversation IS NOT DISTINCT FROM ${conversation}
      AND at > now() - ${milliseconds(TOPIC_LASTS_MS)} AND ${IS_OPEN_TOPIC}`);
  return open?.position ?? (tag === 'query_start' ? 'own' : null);
}

/** An entry whose key the log has is not added again. */
export async function appendEntry(
  tx: Queryable,
  user: string,
  given: NewEntry,
): Promise<{ entry: Entry; added: boolean }> {
  await holdLog(tx, user);
  const known =
    given.key !== undefined &&
    (await tx.first<Entry>(
      sql`SELECT ${COLUMNS} FROM nightloom.log_entries WHERE user_id = ${user} AND key = ${given.key}`,
    ));
  if (known) return { entry: known, added: false };
  return { entry: await insertEntry(tx, user, given, await topicOf(tx, user, given)), added: true };
}

export function readEntries(db: Queryable, user: string, from: number, limit: number): Promise<Entry[]> {
  return db.rows(sql`
    SELECT ${COLUMNS} FROM nightloom.log_entries WHERE user_id = ${user} AND position >= ${from}
    ORDER BY position LIMIT ${limit}`);
}

export function findEntry(db: Queryable, user: string, offset: number): Promise<Entry | undefined> {
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.log_entries WHERE user_id = ${user} AND position = ${offset}`);
}

export const OPEN_TOPICS = sql`
  SELECT user_id, position AS item, ${CLOSES_AT} AS alarm_at FROM nightloom.log_entries e WHERE ${IS_OPEN_TOPIC}`;

/** Appends the `query_end` that its owner never sent. */
export async function closeTopic(tx: Queryable, user: string, offset: number): Promise<void> {
  await holdLog(tx, user);
  const start = await tx.first<Entry>(sql`
    SELECT ${COLUMNS} FROM nightloom.log_entries e WHERE user_id = ${user} AND position = ${offset} AND ${IS_OPEN_TOPIC}`);
  if (start) await insertEntry(tx, user, { ...start, tag: 'query_end', content: '', ok: true }, offset);
}

/** A query by itself, or those of a topic's own entries that succeeded and say something. */
export async function readMaterial(db: Queryable, user: string, offset: number): Promise<Material | undefined> {
  const source = await findEntry(db, user, offset);
  if (source?.tag !== 'query_start') return source && { source, entries: [source], unreadBytes: 0 };
  const rows = await db.rows<Entry & { rest: number }>(sql`
    SELECT ${COLUMNS}, total - through AS rest FROM (
      SELECT *, sum(size) OVER (ORDER BY position) AS through, sum(size) OVER () AS total
      FROM nightloom.log_entries, octet_length(content) size
      WHERE user_id = ${user} AND topic = ${offset} AND ok AND size > 0
    ) own WHERE through - size < ${MOST_MATERIAL.bytes} ORDER BY position LIMIT ${MOST_MATERIAL.entries}`);
  return { source, entries: rows.map(({ rest: _, ...entry }) => entry), unreadBytes: rows.at(-1)?.rest ?? 0 };
}
