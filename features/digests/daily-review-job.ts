import { defineReview } from './define-job.ts';
import { connectedNotes } from './material-store.ts';
import { dailyReviewPrompt } from './review-prompt.ts';

export const dailyReview = defineReview({
  kind: 'daily-review',
  summary: 'Reviews yesterday for a person: what they worked on, open questions, next steps and connected older notes.',
  at: () => ({ hour: 8, minute: 0 }),
  prompt: dailyReviewPrompt,
  facts: async (tx, day, ids) => ({ connected: await connectedNotes(tx, day, ids) }),
});
