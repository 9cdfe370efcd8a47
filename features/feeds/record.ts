import { explainRun } from '../../activities/store/runs.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { putSourceNotes } from '../../platform/db/source-notes.ts';
import type { Counts } from '../../workflows/rules/run.ts';
import { notify } from '../notifications/index.ts';
import { FAILURES_BEFORE_NOTICE, FEED_JOB, type FeedFailure, waitAfterFailureMs } from './feed.ts';
import type { Poll } from './poll.ts';
import { type Feed, recordEntries, recordFailedPoll, recordPoll } from './polls-store.ts';
import { feedsAt, hostOf, sourceOf } from './store.ts';

export async function saveFailure(tx: Queryable, feed: Feed, failure: FeedFailure, runId: number): Promise<Counts> {
  const { id, user, failures } = feed;
  await recordFailedPoll(tx, id, failure, waitAfterFailureMs(feed.intervalMinutes, failures, failure));
  const reason = `Feed ${id} failed (${failure.code}). \`nightloom feeds --failing\` with its user's id says why.`;
  await explainRun(tx, runId, 'items_failed', reason);
  if (failures + 1 === FAILURES_BEFORE_NOTICE) {
    const text = `Your feed ${id}, at ${hostOf(feed.url)}, has failed ${failures + 1} times in a row. ${failure.message}`;
    await notify(tx, { user, key: `${FEED_JOB}:${id}:${feed.version}`, level: 'warning', text, job: FEED_JOB });
  }
  return { processed: 0, failed: 1 };
}

export async function savePoll(tx: Queryable, feed: Feed, poll: Poll, runId: number): Promise<Counts> {
  const { id, user, indexOnly } = feed;
  const { movedTo, etag, lastModified } = poll;
  const twin = movedTo ? (await feedsAt(tx, user, [movedTo])).get(movedTo) : undefined;
  if (twin && twin.id !== id && !twin.removed) {
    const message = `It has moved to the URL of feed ${twin.id}, which brings the same entries. Remove one of the two.`;
    return saveFailure(tx, feed, { code: 'same_feed', message }, runId);
  }

  const outcomes = await putSourceNotes(
    tx,
    sourceOf(user, id),
    poll.notes.map((note) => ({ ...note, indexOnly })),
  );
  if (poll.misencoded && poll.notes.length > 0) {
    const text = `Your feed ${id}, at ${hostOf(feed.url)}, is not in the encoding that it should be, so some of its text may read wrongly. Tell its publisher.`;
    await notify(tx, { user, key: `${FEED_JOB}:${id}:encoding`, level: 'warning', text, job: FEED_JOB });
  }
  await recordEntries(tx, id, poll.seen);
  await recordPoll(tx, id, { url: movedTo ?? feed.url, title: poll.title ?? feed.title, etag, lastModified });
  const counts: Counts = {};
  for (const outcome of outcomes) counts[`notes_${outcome}`] = (counts[`notes_${outcome}`] ?? 0) + 1;
  return counts;
}
