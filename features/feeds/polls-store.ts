import { milliseconds, type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import type { Item } from '../../workflows/rules/run.ts';
import type { KnownEntry } from './changes.ts';
import type { FeedFailure } from './feed.ts';
import type { Print } from './matching.ts';
import { hostOf, QUIET_UNTIL } from './store.ts';

/** A feed as a poll needs it. */
export interface Feed {
  id: number;
  /** What its notes' keys name it by. */
  folder: string;
  user: string;
  url: string;
  title: string | null;
  version: number;
  intervalMinutes: number;
  indexOnly: boolean;
  etag: string | null;
  lastModified: string | null;
  failures: number;
  /** No poll of this URL has worked yet. */
  first: boolean;
  quiet: boolean;
}

/**
 * A feed that comes due just after a sweep would wait for the next one, so it is taken a minute early. A request
 * takes all that were last polled before it. Feeds that work count as fresh, and so go first.
 */
export function dueFeeds(requestedAt: Date | null): Sql {
  return sql`
    SELECT user_id, id AS item, version AS input_hash, host, failures = 0 AS fresh, ${QUIET_UNTIL} AS not_before,
      CASE WHEN polled_at < ${requestedAt}::timestamptz THEN least(next_poll_at, ${requestedAt}::timestamptz)
        WHEN polled_at IS NULL THEN next_poll_at ELSE greatest(polled_at, next_poll_at - interval '1 minute') END AS since
    FROM nightloom.feeds f
    WHERE url IS NOT NULL AND (next_poll_at <= now() + interval '1 minute' OR polled_at < ${requestedAt}::timestamptz)`;
}

/** Undefined when it has been removed, changed or polled since. */
export function feedToPoll(db: Queryable, item: Item): Promise<Feed | undefined> {
  return db.first(sql`
    SELECT id, user_id AS "user", url, title, version, interval_minutes AS "intervalMinutes", index_only AS "indexOnly",
      etag, last_modified AS "lastModified", failures, succeeded_at IS NULL AS first, coalesce(folder, id::text) AS folder,
      coalesce(${QUIET_UNTIL} > now(), false) AS quiet
    FROM nightloom.feeds f WHERE id = ${item.id} AND version = ${item.inputHash} AND url IS NOT NULL`);
}

/** The known entries that have anything but a date in common with these. */
export function knownEntries(db: Queryable, feedId: number, prints: Print[]): Promise<KnownEntry[]> {
  const among = (part: keyof Print) => sql`(SELECT unnest(${prints.flatMap((print) => print[part] ?? [])}::text[]))`;
  return db.rows(sql`
    SELECT name, skipped, guid, link, title, text, date FROM nightloom.feed_entries WHERE feed_id = ${feedId}
      AND (guid IN ${among('guid')} OR link IN ${among('link')} OR title IN ${among('title')} OR text IN ${among('text')})
    ORDER BY name`);
}

export async function recordEntries(tx: Queryable, feedId: number, entries: KnownEntry[]): Promise<void> {
  if (entries.length === 0) return;
  await tx.run(sql`
    INSERT INTO nightloom.feed_entries (feed_id, name, skipped, guid, link, title, text, date)
    SELECT ${feedId}::bigint, * FROM ${table(entries, 'name text, skipped bool, guid text, link text, title text, text text, date text')} g
    ON CONFLICT (feed_id, name) DO UPDATE
    SET (guid, link, title, text, date) = (excluded.guid, excluded.link, excluded.title, excluded.text, excluded.date)`);
}

const POLLED = sql`version = version + 1, polled_at = clock_timestamp()`;

export async function recordPoll(
  tx: Queryable,
  id: number,
  poll: Pick<Feed, 'url' | 'title' | 'etag' | 'lastModified'>,
): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.feeds SET ${POLLED}, succeeded_at = now(), failures = 0, code = NULL, error = NULL,
      next_poll_at = now() + make_interval(mins => interval_minutes), quiet_host = NULL, quiet_until = NULL,
      url = ${poll.url}, host = ${hostOf(poll.url)}, url_hashes = array_remove(url_hashes, md5(${poll.url})) || md5(${poll.url}),
      title = ${poll.title}, etag = ${poll.etag}, last_modified = ${poll.lastModified}
    WHERE id = ${id}`);
}

export async function recordFailedPoll(tx: Queryable, id: number, failure: FeedFailure, waitMs: number): Promise<void> {
  const { code, message, quiet } = failure;
  await tx.run(sql`
    UPDATE nightloom.feeds SET ${POLLED}, failures = failures + 1, code = ${code}, error = ${message},
      next_poll_at = now() + ${milliseconds(waitMs)}, quiet_host = ${quiet?.host ?? null},
      quiet_until = ${quiet ? sql`now() + ${milliseconds(quiet.ms)}` : null}
    WHERE id = ${id}`);
}

/** The feed stays due, under a version that has not been marked as done. */
export async function postponePoll(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`UPDATE nightloom.feeds SET version = version + 1 WHERE id = ${id}`);
}
