import { z } from 'zod';

const neighbour = z.object({ role: z.string(), text: z.string() }).nullable();

export const foundMessage = z.object({
  conversation: z.string(),
  position: z.int(),
  role: z.string(),
  text: z.string().describe('The message, or the passage of a long one that matches, verbatim.'),
  partial: z.boolean(),
  snippet: z.string().describe('One line around the match, without markup.'),
  before: neighbour.describe('One line of the message before it.'),
  after: neighbour.describe('One line of the message after it.'),
  score: z.number().describe("It orders the messages, and cannot be compared with a note's."),
  matched: z.array(z.enum(['keywords', 'meaning'])),
  created_at: z.date(),
});

export type FoundMessage = z.infer<typeof foundMessage>;

/** Without descriptions and what only orders them, since a tool's schema goes into every prompt. */
export const recalledMessage = z.object({
  conversation: z.string(),
  position: z.int(),
  role: z.string(),
  text: z.string(),
  partial: z.boolean(),
  before: neighbour,
  after: neighbour,
  created_at: z.date(),
});
