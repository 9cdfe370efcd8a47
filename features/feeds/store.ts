import { lock, type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { feedSource } from './feed.ts';

export interface ShownFeed {
  id: number;
  url: string;
  title: string | null;
  interval_minutes: number;
  index_only: boolean;
  notes: number;
  last_polled_at: Date | null;
  last_success_at: Date | null;
  next_poll_at: Date;
  failures: number;
  error: string | null;
}

export interface NewFeed {
  url: string;
  title: string | null;
  interval_minutes: number;
  index_only: boolean;
}

/** Until when the feed `f` must not be asked, by its own Retry-After or one that its host gave to any user. */
export const QUIET_UNTIL = sql`greatest(f.quiet_until,
  (SELECT max(q.quiet_until) FROM nightloom.feeds q WHERE q.quiet_host = f.host))`;

export const hostOf = (url: string) => new URL(url).host;

function readFeeds(db: Queryable, user: string, which: Sql, limit: number): Promise<ShownFeed[]> {
  return db.rows(sql`
    SELECT id, url, title, interval_minutes, index_only, coalesce(notes, 0) AS notes, polled_at AS last_polled_at,
      succeeded_at AS last_success_at, greatest(next_poll_at, ${QUIET_UNTIL}) AS next_poll_at, failures, error
    FROM nightloom.feeds f LEFT JOIN (
      SELECT source, count(*) AS notes FROM nightloom.notes WHERE user_id = ${user} AND source LIKE 'feed:%' GROUP BY 1
    ) counted ON source = 'feed:' || id
    WHERE user_id = ${user} AND url IS NOT NULL AND ${which} ORDER BY id LIMIT ${limit}`);
}

export function listFeeds(db: Queryable, user: string, failing: boolean, after: number, limit: number) {
  return readFeeds(db, user, sql`id > ${after} AND (failures > 0 OR NOT ${failing})`, limit);
}

export async function findFeed(db: Queryable, user: string, id: number): Promise<ShownFeed | undefined> {
  return (await readFeeds(db, user, sql`id = ${id}`, 1))[0];
}

/** Taken before a user gives a feed its URL, so that two requests cannot add the same one. */
export const holdUrls = (tx: Queryable, user: string) => lock(tx, `feeds:${user}`);

/** Taken before the feed's notes are written. */
export async function holdFeed(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`SELECT FROM nightloom.feeds WHERE id = ${id} FOR UPDATE`);
}

export const sourceOf = (user: string, id: number) => ({ user, source: feedSource(id) });

export async function countFeeds(db: Queryable, user: string): Promise<number> {
  const query = sql`SELECT count(*) FROM nightloom.feeds WHERE user_id = ${user} AND url IS NOT NULL`;
  return (await db.one<{ count: number }>(query)).count;
}

/** For each of these URLs, the feed that is or was there. */
export async function feedsAt(db: Queryable, user: string, urls: string[]) {
  const rows = await db.rows<{ url: string; id: number; removed: boolean }>(sql`
    SELECT given.url, id, f.url IS NULL AS removed
    FROM nightloom.feeds f, unnest(url_hashes) hash, unnest(${urls}::text[]) given (url)
    WHERE user_id = ${user} AND hash = md5(given.url) ORDER BY removed DESC, id`);
  return new Map(rows.map(({ url, ...feed }) => [url, feed]));
}

const COLUMNS = 'place int, url text, host text, title text, interval_minutes int, index_only bool';
const rowsOf = (feeds: NewFeed[]) =>
  table(
    feeds.map((feed, place) => ({ ...feed, place, host: hostOf(feed.url) })),
    COLUMNS,
  );

export async function insertFeeds(tx: Queryable, user: string, feeds: NewFeed[]): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.feeds (user_id, url, host, url_hashes, title, interval_minutes, index_only)
    SELECT ${user}, url, host, ARRAY[md5(url)], title, interval_minutes, index_only FROM ${rowsOf(feeds)} g ORDER BY place`);
}

const AFRESH = sql`version = version + 1, etag = NULL, last_modified = NULL, polled_at = NULL, succeeded_at = NULL,
  next_poll_at = now(), failures = 0, code = NULL, error = NULL`;

export async function reviveFeed(tx: Queryable, id: number, feed: NewFeed): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.feeds SET url = ${feed.url}, host = ${hostOf(feed.url)}, title = ${feed.title},
      interval_minutes = ${feed.interval_minutes}, ${AFRESH} WHERE id = ${id}`);
}

/** A Retry-After of the old host goes on holding the feed only if the new URL is there too. */
export async function setFeedUrl(tx: Queryable, id: number, url: string): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.feeds SET url = ${url}, host = ${hostOf(url)}, url_hashes = ARRAY[md5(${url})], ${AFRESH},
      quiet_until = CASE WHEN ${hostOf(url)} IN (host, quiet_host) THEN quiet_until END
    WHERE id = ${id} AND url <> ${url}`);
}

export async function setFeedInterval(tx: Queryable, id: number, minutes: number): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.feeds SET interval_minutes = ${minutes},
      next_poll_at = coalesce(polled_at + make_interval(mins => ${minutes}), next_poll_at)
    WHERE id = ${id} AND interval_minutes <> ${minutes}`);
}

/** False when it was so already. */
export async function setFeedIndexOnly(tx: Queryable, id: number, indexOnly: boolean): Promise<boolean> {
  const query = sql`UPDATE nightloom.feeds SET index_only = ${indexOnly} WHERE id = ${id} AND index_only <> ${indexOnly}`;
  return (await tx.run(query)) > 0;
}

export async function retireFeed(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`UPDATE nightloom.feeds SET url = NULL, host = NULL, title = NULL, ${AFRESH} WHERE id = ${id}`);
}

export async function deleteFeed(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.feeds WHERE id = ${id}`);
}

/** A user who has turned it off keeps it off. */
export async function turnPollingOn(tx: Queryable, user: string): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.users SET settings = settings || '{"rss_auto": true}'
    WHERE id = ${user} AND settings -> 'rss_auto' IS NULL`);
}
