import { z } from 'zod';
import { digestPrompt, points, topics } from './reading/digest-prompt.ts';

const schema = z.object({ points, topics });

export const summaryPrompt = digestPrompt({
  name: 'summary',
  task: `You summarise notes for someone who must recall them later. The numbered sources are the notes.

points: the facts, decisions and events most worth remembering, at most 5 items. First give the main point of each \
source, or of the most important ones. Keep names and numbers exactly.`,
  schema,
});

/** Its sources are the statements of shorter summaries. */
export const rollUpPrompt = digestPrompt({
  name: 'roll-up',
  task: `You condense summaries for someone who must recall them later. Each numbered source is one statement, and its \
title is its date.

points: the facts, decisions and events most worth remembering, at most 5 items, each about a different matter. \
Join statements about the same matter. Keep names and numbers exactly.`,
  schema,
});
