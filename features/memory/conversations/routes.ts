import { z } from 'zod';
import { boundedList } from '../../../platform/text/bounded-list.ts';
import { listOf, listQuery, noContent, type Routes, storableText, USER, userParams } from '../../route.ts';
import { BUDGET, ROLES } from './conversation.ts';
import {
  appendMessages,
  deleteConversation,
  getConversation,
  listConversationMessages,
  listConversations,
  MOST_APPENDED,
  readConversationContext,
} from './operations.ts';

const MOST_TOOL_CALLS = 100;
/** Room for the longest append even if JSON escapes each of its characters. */
export const APPEND_BODY_LIMIT = 4 * 1024 * 1024;

export const shortName = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u, 'Expected 1 to 200 printable characters');
export const budgetTokens = z.int().min(BUDGET.least).max(BUDGET.most);

const tags = ['conversations'];
const CONVERSATION = `${USER}/conversations/:key`;
const params = userParams.extend({ key: shortName });

const toolCall = z.strictObject({ id: shortName, name: shortName, arguments: storableText.describe('JSON, as text.') });

const newMessage = z.strictObject({
  role: z.enum(ROLES),
  content: storableText.nullish().transform((text) => text ?? ''),
  tool_calls: boundedList(toolCall, MOST_TOOL_CALLS, `A message has at most ${MOST_TOOL_CALLS} tool calls`).optional(),
  tool_call_id: shortName.optional().describe('For the role `tool`: the call that this answers.'),
  key: shortName.optional().describe('A name of yours. A message whose key the conversation has is not added again.'),
});

export const appending = z.strictObject({
  messages: boundedList(
    newMessage,
    MOST_APPENDED.messages,
    `Append at most ${MOST_APPENDED.messages} messages at once`,
  ).describe('The new messages, oldest first.'),
  budget_tokens: budgetTokens
    .optional()
    .describe(`Beyond this size older turns are summarised at once. It is kept, and is ${BUDGET.usual} at first.`),
});

export const message = z.object({
  role: z.enum(ROLES),
  content: z.string(),
  tool_calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })).optional(),
  tool_call_id: z.string().optional(),
});

const conversation = z.object({
  key: z.string(),
  budget_tokens: z.int(),
  message_count: z.int(),
  live_count: z.int().describe('How many have not been folded into the summary.'),
  created_at: z.date(),
  updated_at: z.date(),
});

export const appended = conversation.extend({ appended: z.int().describe('How many were new.') });

export const conversationContext = z.object({
  summary: z.string().describe('Of the older turns, oldest first. Empty until the first fold.'),
  messages: z.array(message.extend({ partial: z.literal(true).optional().describe('Its content was cut to fit.') })),
  left_out: z
    .object({ messages: z.int(), points: z.int() })
    .describe('Live messages and summary lines that did not fit.'),
});

const point = z.object({ text: z.string(), roles: z.array(z.enum(ROLES)), positions: z.array(z.int()) });
const original = message.extend({
  position: z.int(),
  key: z.string().nullable(),
  live: z.boolean(),
  created_at: z.date(),
});

export const conversationRoutes: Routes = (app, services) => {
  app.post(
    `${CONVERSATION}/messages`,
    {
      bodyLimit: APPEND_BODY_LIMIT,
      schema: { tags, summary: 'Append messages', params, body: appending, response: { 201: appended } },
    },
    async ({ params, body }, reply) =>
      reply.code(201).send(await appendMessages(services, params.user, params.key, body)),
  );

  app.get(
    `${CONVERSATION}/context`,
    {
      schema: {
        tags,
        summary: 'Get the summary and the recent turns, within a budget',
        params,
        querystring: z.object({ max_tokens: z.coerce.number().int().min(BUDGET.least).max(BUDGET.most).optional() }),
        response: { 200: conversationContext },
      },
    },
    ({ params, query }) => readConversationContext(services, params.user, params.key, query.max_tokens),
  );

  app.get(
    `${CONVERSATION}/messages`,
    {
      schema: {
        tags,
        summary: 'List the original messages, oldest first',
        params,
        querystring: listQuery,
        response: { 200: listOf(original) },
      },
    },
    ({ params, query }) => listConversationMessages(services, params.user, params.key, query),
  );

  app.get(
    `${USER}/conversations`,
    {
      schema: {
        tags,
        summary: 'List conversations',
        params: userParams,
        querystring: listQuery,
        response: { 200: listOf(conversation) },
      },
    },
    ({ params, query }) => listConversations(services, params.user, query),
  );

  app.get(
    CONVERSATION,
    {
      schema: {
        tags,
        summary: 'Read a conversation, with the messages behind each point of its summary',
        params,
        response: { 200: conversation.extend({ summary: z.array(point) }) },
      },
    },
    ({ params }) => getConversation(services, params.user, params.key),
  );

  app.delete(
    CONVERSATION,
    { schema: { tags, summary: 'Delete a conversation and its messages', params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await deleteConversation(services, params.user, params.key);
      return reply.code(204).send();
    },
  );
};
