import { z } from 'zod';
import { defineTool } from '../../tool.ts';
import { appendMessages, readConversationContext } from './operations.ts';
import { appended, appending, budgetTokens, conversationContext, shortName } from './routes.ts';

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

export const conversationTools = [append, get];
