import { z } from 'zod';
import { storableText } from '../route.ts';
import { MAX_QUERY_CHARACTERS, memory, memoryFilter, next, notice, paging, recalledMessage } from '../search/index.ts';
import { defineTool } from '../tool.ts';
import { readContext } from './context.ts';
import { searchMemories } from './operations.ts';

const query = storableText.max(MAX_QUERY_CHARACTERS);

const search = defineTool({
  name: 'search_memories',
  description:
    'Find memories and notes by keyword and by meaning, best first, each with its text, key and dates. ' +
    'Of a long one, marked `partial`, it gives the passage that matches. `messages` are from recorded conversations.',
  effect: 'reads',
  input: z.strictObject({ query: query.describe('Keywords or a question.'), ...memoryFilter, ...paging(10) }),
  output: z.object({
    items: z.array(memory),
    messages: z.array(recalledMessage),
    next,
    read_as: z.string().nullable(),
    notice,
  }),
  run: (request, { services, user }) => searchMemories(services, user, request),
});

const context = defineTool({
  name: 'get_context',
  description:
    'Get what is remembered about a task or question as one dated text that fits a token budget. ' +
    "Call it when a task begins. Each passage's [number] is the `ref` of its source.",
  effect: 'reads',
  input: z.strictObject({
    query: query.optional().describe('The task or question. Without it, the most important and newest memories.'),
    max_tokens: z.int().min(300).max(50_000).default(2000).describe('For the whole answer.'),
    ...memoryFilter,
    project: memoryFilter.project.describe('This project, and what belongs to none.'),
  }),
  output: z.object({
    context: z.string(),
    sources: z.array(z.object({ ref: z.int(), key: z.string(), updated_at: z.date(), partial: z.boolean() })),
    messages: z.array(z.object({ ref: z.int(), conversation: z.string(), position: z.int() })).optional(),
    more: z.boolean(),
    notice,
  }),
  run: (request, { services, user }) => readContext(services, user, request),
});

export const recallTools = [search, context];
