import { periodBefore } from '../../platform/time/periods.ts';
import { defineReview } from './define-job.ts';
import { comparePeriods } from './material-store.ts';
import { weeklyReviewPrompt } from './review-prompt.ts';

export const weeklyReview = defineReview({
  kind: 'weekly-review',
  summary: 'Reviews last week for a person: themes, what grew against the week before, and what was left hanging.',
  at: () => ({ hour: 8, minute: 0 }),
  prompt: weeklyReviewPrompt,
  facts: async (tx, week) => ({
    weekBefore: await comparePeriods(tx, week, { ...week, ...periodBefore('week', week) }),
  }),
});
