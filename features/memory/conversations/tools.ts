import { z } from 'zod';
import { defineTool } from '../../tool.ts';
import { appendMessages, readConversationContext, readOriginals } from './operations.ts';
import { appended, appending, budgetTokens, conversationContext, message, shortName } from './routes.ts';

const conversation = shortName.describe('A name of your choice, the same for as long as the conversation lasts.');

const append = defineTool({
  name: 'append_messages',
  description:
    'Record the latest messages of a conversation, with any tool calls and their results. Older turns are summarised ' +
    'in the background, and get_conversation gives it back. For a fact that other conversations will need, use save_memory.',
  effect: 'adds',
  input: appending.extend({ conversation }),
  output: appended,
  run: ({ conversation, ...given }, { services, user }) => appendMessages(services, user, conversation, given),
});

const get = defineTool({
  name: 'get_conversation',
  description:
    'Get the context with which to go on with a recorded conversation: a summary of its older turns, and its recent ' +
    'messages word for word, within a token budget.',
  effect: 'reads',
  input: z.strictObject({
    conversation,
    max_tokens: budgetTokens.optional().describe("For the whole answer. The default is the conversation's budget."),
  }),
  output: conversationContext,
  run: ({ conversation, max_tokens }, { services, user }) =>
    readConversationContext(services, user, conversation, max_tokens),
});

const read = defineTool({
  name: 'read_messages',
  description: "Read a conversation's original messages, summarised or not, oldest first.",
  effect: 'reads',
  input: z.strictObject({
    conversation: shortName.describe('Its name.'),
    from: z.int().min(1).default(1).describe("A `position` that a search gave, or the last page's `next`."),
    limit: z.int().min(1).max(100).default(20).describe('Page size.'),
  }),
  output: z.object({
    items: z.array(message.extend({ position: z.int(), created_at: z.date() })),
    next: z.int().nullable(),
  }),
  run: ({ conversation, from, limit }, { services, user }) => readOriginals(services, user, conversation, from, limit),
});

export const conversationTools = [append, get, read];
