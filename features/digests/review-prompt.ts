import { z } from 'zod';
import { digestPrompt, openItems, points, topics } from './reading/digest-prompt.ts';

export const dailyReviewPrompt = digestPrompt({
  name: 'daily-review',
  task: `You review what a person wrote in their notes on one day. The numbered sources are what they wrote.

points: what they worked on, at most 5 items. First give the main point of each source, or of the most important ones.
questions: at most 3 questions that a source asks and leaves open. Often there is none.
next_steps: at most 3 things that a source says are still to be done. Often there is none.`,
  schema: z.object({ points, questions: openItems, next_steps: openItems, topics }),
  open: { questions: ['question'], next_steps: ['intention'] },
});

export const weeklyReviewPrompt = digestPrompt({
  name: 'weekly-review',
  task: `You review what a person wrote in their notes in one week. The numbered sources are what they wrote.

points: the themes of the week, at most 5 items, the biggest first. Say what the sources say on each theme.
questions: at most 3 things left hanging: a question that a source leaves open, or a task that is still to be done. \
Often there is none.`,
  schema: z.object({ points, questions: openItems, topics }),
  open: { questions: ['question', 'intention'] },
});
