import { z } from 'zod';
import { digestPrompt, points, topics } from '../../digests/index.ts';

/** Its sources are messages, or points of the summary that it made of them. */
export const conversationPrompt = digestPrompt({
  name: 'conversation',
  task: `You summarise a conversation for an assistant that must go on with it. Each numbered source is one message, \
and its title is who said it.

points: the facts, wishes and decisions most worth remembering, at most 5 items, each about a different matter. \
Leave out greetings and thanks. Keep names and numbers exactly.`,
  schema: z.object({ points, topics }),
});
