import { isIP } from 'node:net';
import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { deleteSourceNotes, forgetSource, setSourceIndexOnly } from '../../platform/db/source-notes.ts';
import { ensureUser, findUser, noSuchUser, requireUser } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { isPublicAddress } from '../../platform/http/addresses.ts';
import { privateRefusal } from '../../platform/http/guarded-agent.ts';
import { clip, MAX_NAME_BYTES, storable } from '../../platform/markdown/limits.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { PARSE_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { FEED_JOB, INTERVAL_MINUTES, MAX_FEEDS, MAX_OPML_BYTES } from './feed.ts';
import { feedUrl, URL_RULE, withoutPassword } from './feed-url.ts';
import type { readOpml } from './opml.ts';
import * as store from './store.ts';

export interface FeedOptions {
  interval_minutes?: number | undefined;
  index_only?: boolean | undefined;
}

const shown = (feed: store.ShownFeed) => ({ ...feed, url: withoutPassword(feed.url) });
const shortened = (text: string) => clip(storable(text), MAX_NAME_BYTES);

/** A name is checked each time that it is looked up. An address can be refused at once. */
function checkedUrl({ settings }: Services, given: string): string | Problem {
  const url = feedUrl(given);
  if (!url) return new Problem('invalid', `${URL_RULE}.`);
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return isIP(host) && !isPublicAddress(host) && !settings.allowPrivateUrls ? privateRefusal(host) : url;
}

function requireUrl(services: Services, given: string): string {
  const url = checkedUrl(services, given);
  if (url instanceof Problem) throw url;
  return url;
}

async function requireFeed(db: Queryable, user: string, id: number): Promise<store.ShownFeed> {
  const feed = await store.findFeed(db, user, id);
  if (feed) return feed;
  if (!(await findUser(db, user))) throw noSuchUser(user);
  throw new Problem('not_found', `${JSON.stringify(user)} has no feed ${id}.`);
}

async function setIndexOnly(tx: Queryable, user: string, id: number, indexOnly: boolean | undefined): Promise<void> {
  if (indexOnly === undefined || !(await store.setFeedIndexOnly(tx, id, indexOnly))) return;
  await setSourceIndexOnly(tx, store.sourceOf(user, id), indexOnly);
}

/** Adds those that the user does not have, and says how many. One that was removed gets its notes back. */
async function subscribe(tx: Queryable, user: string, titles: Map<string, string | null>, options: FeedOptions) {
  const { interval_minutes = INTERVAL_MINUTES.usual, index_only = false } = options;
  await ensureUser(tx, user);
  await store.holdUrls(tx, user);
  const before = await store.countFeeds(tx, user);
  const known = await store.feedsAt(tx, user, [...titles.keys()]);
  const feeds = [...titles].map(([url, title]) => ({ url, title, interval_minutes, index_only }));
  await store.insertFeeds(
    tx,
    user,
    feeds.filter(({ url }) => !known.has(url)),
  );
  for (const feed of feeds) {
    const old = known.get(feed.url);
    if (!old?.removed) continue;
    await store.reviveFeed(tx, old.id, feed);
    await setIndexOnly(tx, user, old.id, options.index_only);
  }
  const after = await store.countFeeds(tx, user);
  if (after === before) return 0;
  if (after > MAX_FEEDS)
    throw new Problem('too_large', `That would be ${after} feeds, and a user may have ${MAX_FEEDS}.`);
  await store.turnPollingOn(tx, user);
  await oweWakeup(tx, FEED_JOB, 'retry');
  return after - before;
}

async function applyOptions(tx: Queryable, user: string, id: number, options: FeedOptions): Promise<void> {
  if (options.interval_minutes !== undefined) await store.setFeedInterval(tx, id, options.interval_minutes);
  await setIndexOnly(tx, user, id, options.index_only);
}

/** A feed that the user has already takes the options that are given. */
export async function addFeed(
  services: Services,
  user: string,
  { url: given, ...options }: FeedOptions & { url: string },
) {
  const url = requireUrl(services, given);
  const result = await services.db.transaction(async (tx) => {
    const added = (await subscribe(tx, user, new Map([[url, null]]), options)) > 0;
    const id = (await store.feedsAt(tx, user, [url])).get(url)?.id ?? 0;
    await applyOptions(tx, user, id, options);
    return { added, feed: shown(await requireFeed(tx, user, id)) };
  });
  services.nudge();
  return result;
}

/** Feeds that the user has already stay as they are. */
export async function importFeeds(services: Services, user: string, opml: Uint8Array, options: FeedOptions) {
  if (opml.length > MAX_OPML_BYTES) {
    throw new Problem('too_large', `The OPML file is over the limit of ${MAX_OPML_BYTES / 2 ** 20} MB.`);
  }
  const listed = await services.threads.run<typeof readOpml>(
    'features/feeds/opml.ts#readOpml',
    opml,
    AbortSignal.timeout(PARSE_LIMIT_MS),
  );
  if ('refusal' in listed) throw new Problem('invalid', listed.refusal);
  if (listed.length > MAX_FEEDS) {
    throw new Problem('too_large', `The OPML file lists ${listed.length} feeds, and a user may have ${MAX_FEEDS}.`);
  }
  const titles = new Map<string, string | null>();
  const refused: { url: string; title: string | null; reason: string }[] = [];
  for (const each of listed) {
    const [url, title] = [checkedUrl(services, each.url), each.title ? shortened(each.title) : null];
    if (url instanceof Problem) refused.push({ url: shortened(each.url), title, reason: url.message });
    else if (!titles.has(url)) titles.set(url, title);
  }
  const added = await services.db.transaction((tx) => subscribe(tx, user, titles, options));
  services.nudge();
  return { added, existing: titles.size - added, refused };
}

export async function listFeeds(
  services: Services,
  user: string,
  query: ListQuery & { failing?: boolean | undefined },
) {
  await requireUser(services, user);
  const read = async (after = 0, limit: number) =>
    (await store.listFeeds(services.db, user, query.failing ?? false, after, limit)).map(shown);
  return readList(query, idPlace, read, (feed) => feed.id);
}

export async function getFeed({ db }: Services, user: string, id: number) {
  return shown(await requireFeed(db, user, id));
}

export async function changeFeed(
  services: Services,
  user: string,
  id: number,
  change: FeedOptions & { url?: string | undefined },
) {
  const url = change.url === undefined ? undefined : requireUrl(services, change.url);
  await services.db.transaction(async (tx) => {
    await store.holdUrls(tx, user);
    await store.holdFeed(tx, id);
    const feed = await requireFeed(tx, user, id);
    // A client may send back the URL as it was shown, without its password.
    if (url && url !== shown(feed).url) {
      const other = (await store.feedsAt(tx, user, [url])).get(url);
      if (other && other.id !== id && !other.removed) throw new Problem('conflict', `Feed ${other.id} has that URL.`);
      await store.setFeedUrl(tx, id, url);
      await oweWakeup(tx, FEED_JOB, 'retry');
    }
    await applyOptions(tx, user, id, change);
  });
  services.nudge();
  return getFeed(services, user, id);
}

export async function removeFeed(services: Services, user: string, id: number, { deleteNotes = false } = {}) {
  const source = store.sourceOf(user, id);
  const deleted = await services.db.transaction(async (tx) => {
    await store.holdFeed(tx, id);
    await requireFeed(tx, user, id);
    if (!deleteNotes) return store.retireFeed(tx, id).then(() => 0);
    const count = await deleteSourceNotes(tx, source, 'all');
    await forgetSource(tx, source);
    await store.deleteFeed(tx, id);
    return count;
  });
  services.nudge();
  return { deleted_notes: deleted };
}
