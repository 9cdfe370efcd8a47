import { defineReview, type Review } from './define-job.ts';
import { rollUpPrompt, summaryPrompt } from './summary-prompt.ts';

const lane = 'summaries';

const day: Review = {
  kind: 'daily-summary',
  summary: "Summarises yesterday's notes for an agent to recall.",
  lane,
  at: ({ times }) => times.daily,
  prompt: summaryPrompt,
};

const week: Review = {
  kind: 'weekly-summary',
  summary: 'Summarises last week from its daily summaries.',
  lane,
  at: ({ times }) => times.weekly,
  prompt: rollUpPrompt,
  parts: [day],
};

const month: Review = {
  kind: 'monthly-summary',
  summary: 'Summarises last month from its weekly and daily summaries.',
  lane,
  at: ({ times }) => times.monthly,
  prompt: rollUpPrompt,
  parts: [day, week],
};

export const dailySummary = defineReview(day);
export const weeklySummary = defineReview(week);
export const monthlySummary = defineReview(month);
