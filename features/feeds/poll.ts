import type { StepContext } from '../../activities/job.ts';
import type { SourceNote } from '../../platform/db/source-notes.ts';
import { codeOf } from '../../platform/problem.ts';
import { formatDuration } from '../../workflows/rules/duration.ts';
import { NETWORK_LIMIT_MS, PARSE_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { changesOf, type KnownEntry } from './changes.ts';
import { entryNotes } from './entry-notes.ts';
import { entryKey, type FeedFailure } from './feed.ts';
import { type Fetched, fetchFeed } from './fetch-feed.ts';
import { type Feed, knownEntries } from './polls-store.ts';
import { type FeedFile, readFeed } from './read-feed.ts';

/** Less than this is quicker to read than a thread is to start, and need not wait behind a large feed. */
const INLINE_BYTES = 32 * 1024;

interface News {
  title: string | undefined;
  seen: KnownEntry[];
  notes: SourceNote[];
  misencoded?: boolean;
}

export type Poll = Omit<Fetched, 'file'> & News;

/** HTML opens its unclosed elements again in every paragraph, so its tree can grow with the square of its tags. */
const worstSize = (html: string) =>
  html.length < INLINE_BYTES ? 200 + html.length + html.split('<').length ** 2 / 2 : html.length;

async function readNews(feed: Feed, file: FeedFile, { db, services }: StepContext, signal: AbortSignal) {
  const { threads } = services;
  const read =
    file.bytes.length < INLINE_BYTES
      ? readFeed(file)
      : await threads.run<typeof readFeed>('features/feeds/read-feed.ts#readFeed', file, signal);
  if ('code' in read) return read;

  const now = new Date();
  const known = await knownEntries(
    db,
    feed.id,
    read.entries.map(({ print }) => print),
  );
  const { seen, toWrite } = changesOf(read.entries, known, { ...feed, now });
  const entries = toWrite.map(({ entry }) => entry);
  const size = entries.reduce((sum, { html }) => sum + worstSize(html), 0);
  const bodies =
    size < INLINE_BYTES
      ? entryNotes(entries)
      : await threads.run<typeof entryNotes>('features/feeds/entry-notes.ts#entryNotes', entries, signal);
  const notes = toWrite.map(({ name, entry: { title, date }, isNew }, index) => ({
    key: entryKey(feed.folder, name),
    body: bodies[index] ?? '',
    title,
    createdAt: isNew && date && date <= now ? date : null,
  }));
  return { title: read.title, seen, notes, misencoded: read.misencoded };
}

async function newsIn(feed: Feed, file: FeedFile, context: StepContext): Promise<News | FeedFailure> {
  const tooSlow = new Error(`The feed could not be read in ${formatDuration(PARSE_LIMIT_MS)}.`);
  const read = (signal: AbortSignal) => readNews(feed, file, context, signal);
  try {
    return await context.services.clock.within(PARSE_LIMIT_MS, () => tooSlow, context.signal, read);
  } catch (error) {
    if (error === tooSlow) return { code: 'too_slow', message: tooSlow.message };
    if (codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    return { code: 'too_large', message: 'The feed takes too much memory to read.' };
  }
}

/** Asks a feed for what is new, and writes nothing. */
export async function poll(feed: Feed, context: StepContext): Promise<Poll | FeedFailure> {
  const { settings, services } = context;
  const limit = services.clock.limit(NETWORK_LIMIT_MS, () => new DOMException('No answer.', 'TimeoutError'));
  const signal = AbortSignal.any([context.signal, limit.signal]);
  const fetched = await fetchFeed(feed, { allowPrivate: settings.allowPrivateUrls, signal }).finally(limit.clear);
  if ('code' in fetched) return fetched;
  const { file, ...answer } = fetched;
  const news = file ? await newsIn(feed, file, context) : { title: undefined, seen: [], notes: [] };
  return 'code' in news ? news : { ...answer, ...news };
}
