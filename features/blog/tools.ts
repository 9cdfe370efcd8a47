import { z } from 'zod';
import { listOf } from '../route.ts';
import { paging } from '../search/index.ts';
import { defineTool } from '../tool.ts';
import { listDrafts, logResult, readLog } from './operations.ts';
import { draft, entry, newEntry } from './routes.ts';

const log = defineTool({
  name: 'log_result',
  description: 'Append to the result log, from which blog posts are drafted and never published.',
  effect: 'adds',
  input: newEntry,
  output: entry.pick({ offset: true, time: true, topic: true }),
  run: (input, { services, user }) => logResult(services, user, input),
});

const read = defineTool({
  name: 'read_log',
  description:
    'Read the result log, oldest first. It also holds the results of scheduled tasks, and all that a draft cites.',
  effect: 'reads',
  input: z.strictObject({ offset: z.int().min(0).default(0).describe('The first offset to give.'), ...paging(10) }),
  output: listOf(entry),
  run: (query, { services, user }) => readLog(services, user, query),
});

const list = defineTool({
  name: 'list_drafts',
  description: 'List the logged queries and topics, newest first, each with its blog draft or why it has none.',
  effect: 'reads',
  input: z.strictObject({
    state: draft.shape.state.optional().describe('`drafted` gives only those that have a draft.'),
    ...paging(5),
  }),
  output: listOf(draft),
  run: (query, { services, user }) => listDrafts(services, user, query),
});

export const blogTools = [log, read, list];
