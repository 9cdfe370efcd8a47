import { defineJob, type Job } from '../../activities/job.ts';
import { FEED_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { FEED_JOB } from './feed.ts';
import { poll } from './poll.ts';
import { dueFeeds, feedToPoll, postponePoll } from './polls-store.ts';
import { saveFailure, savePoll } from './record.ts';
import { holdFeed } from './store.ts';

export const rss: Job = defineJob({
  name: FEED_JOB,
  summary: "Polls users' RSS, Atom and JSON feeds, each at its own interval, and turns their entries into notes.",
  triggers: { every: '15m', startup: true },
  switch: ['rss_auto'],

  steps: [
    {
      name: 'poll',
      executor: 'network',
      limitMs: () => FEED_LIMIT_MS,
      due: ({ explicit, run }) => dueFeeds(explicit ? (run?.started_at ?? new Date()) : null),

      async run(item, context) {
        const { db, services, run, commit } = context;
        const asked = await feedToPoll(db, item);
        if (!asked) return;
        const sleeps = services.clock.sleeps();
        // Another feed may have been given a Retry-After by this host since the page was read.
        const result = asked.quiet ? undefined : await poll(asked, context);
        const slept = services.clock.sleeps() !== sleeps;

        // A feed's failure is not thrown, since the usual backoff gives up within minutes.
        await commit(async (tx) => {
          await holdFeed(tx, asked.id);
          const feed = await feedToPoll(tx, item);
          if (!feed) return { processed: 0 };
          if (result && !('code' in result)) return savePoll(tx, feed, result, run.id);
          if (result && (!slept || result.quiet)) return saveFailure(tx, feed, result, run.id);
          await postponePoll(tx, feed.id);
          return { processed: 0 };
        });
        services.nudge();
      },
    },
  ],
});
