import { Readable } from 'node:stream';
import { z } from 'zod';
import { APPEND_BODY_LIMIT, shortName } from '../memory/index.ts';
import { listOf, listQuery, type Routes, rowId, USER, userParams } from '../route.ts';
import { DRAFT_STATES } from './drafts-store.ts';
import { exportLog, getDraft, listDrafts, logResult, markdownOf, readLog } from './operations.ts';
import { TAGS } from './result-log.ts';

const tags = ['blog'];
const fromOffset = z.coerce.number().int().min(0).default(0).describe('The first offset to give.');

export const newEntry = z.strictObject({
  tag: z
    .enum(TAGS)
    .describe(
      '`query`: a question and its answer. `task`: work that was done. `query_start`, `query_topic` and `query_end` ' +
        'open a topic, add to it and close it.',
    ),
  label: z.string().default('').describe("The question or the task. In a topic, the topic's name, the same each time."),
  content: z.string().default('').describe('The answer or the result.'),
  ok: z.boolean().optional().describe('False if it failed. Then it is kept, and is in no draft.'),
  conversation: shortName.optional().describe('Keeps topics of the same name apart. Give it in all of their entries.'),
  key: shortName.optional().describe('A name of yours. An entry whose key the log has is not added again.'),
});

export const entry = z.object({
  offset: z.int(),
  time: z.date(),
  tag: z.enum(TAGS),
  label: z.string(),
  content: z.string(),
  ok: z.boolean(),
  conversation: z.string().nullable(),
  topic: z.int().nullable().describe("The offset of its topic's `query_start`. Null when it is in no topic."),
});

export const draft = z.object({
  offset: z.int().describe("Of its query, or of its topic's `query_start`."),
  kind: z.enum(['query', 'topic']),
  label: z.string(),
  time: z.date(),
  state: z.enum(DRAFT_STATES),
  verdict: z.object({ worth: z.boolean(), reason: z.string() }).nullable(),
  markdown: z.string().nullable(),
  cites: z.array(z.int()).describe('The offsets of the entries that it cites.'),
  writer: z.string().nullable().describe('The model or the executor.'),
  finished_at: z.date().nullable(),
});

export const blogRoutes: Routes = (app, services) => {
  app.post(
    `${USER}/log`,
    {
      bodyLimit: APPEND_BODY_LIMIT,
      schema: {
        tags,
        summary: 'Append to the result log',
        params: userParams,
        body: newEntry,
        response: { 201: entry },
      },
    },
    async ({ params, body }, reply) => reply.code(201).send(await logResult(services, params.user, body)),
  );

  app.get(
    `${USER}/log`,
    {
      schema: {
        tags,
        summary: 'Read the result log from an offset',
        params: userParams,
        querystring: listQuery.extend({ offset: fromOffset }),
        response: { 200: listOf(entry) },
      },
    },
    ({ params, query }) => readLog(services, params.user, query),
  );

  app.get(
    `${USER}/log/export`,
    {
      schema: {
        tags,
        summary: 'Export the result log as text',
        params: userParams,
        querystring: z.object({ offset: fromOffset }),
        response: { 200: { content: { 'text/plain': { schema: z.custom<Readable>().meta({ type: 'string' }) } } } },
      },
    },
    async ({ params, query }, reply) => {
      const text = await exportLog(services, params.user, query.offset);
      return reply.type('text/plain; charset=utf-8').send(Readable.from(text, { objectMode: false }));
    },
  );

  app.get(
    `${USER}/drafts`,
    {
      schema: {
        tags,
        summary: 'List queries and topics with their verdicts and drafts, newest first',
        params: userParams,
        querystring: listQuery.extend({ state: draft.shape.state.optional() }),
        response: { 200: listOf(draft) },
      },
    },
    ({ params, query }) => listDrafts(services, params.user, query),
  );

  app.get(
    `${USER}/drafts/:offset`,
    {
      schema: {
        tags,
        summary: 'Read a draft',
        params: userParams.extend({ offset: rowId }),
        querystring: z.object({ format: z.enum(['json', 'markdown']).default('json') }),
        response: {
          200: { content: { 'application/json': { schema: draft }, 'text/markdown': { schema: z.string() } } },
        },
      },
    },
    async ({ params, query }, reply) => {
      const found = await getDraft(services, params.user, params.offset);
      if (query.format === 'json') return found;
      const markdown = markdownOf(found);
      reply.type('text/markdown; charset=utf-8');
      return markdown;
    },
  );
};
