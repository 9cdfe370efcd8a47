import { z } from 'zod';
import {
  listOf,
  listQuery,
  noContent,
  noteKey,
  noteParams,
  type Routes,
  rowId,
  time,
  USER,
  userParams,
} from '../route.ts';
import { listHistory } from './history.ts';
import { listReplacements, undoReplacement } from './operations.ts';

const tags = ['facts'];

export const citation = z.object({
  note: z.string().nullable().describe("The note's key, or null for a message."),
  quote: z.string().describe('Verbatim.'),
  conversation: z.string().optional(),
  position: z.int().optional().describe("The message's place in its conversation."),
});

/** What every note says of its facts. */
export const supersession = {
  superseded_by: z
    .string()
    .nullable()
    .describe('The key of the later note, once all that this one states is replaced.'),
  replaced: z
    .array(z.object({ id: z.int(), quote: z.string(), valid_to: z.iso.datetime(), by: citation }))
    .describe('Its sentences that no longer hold, each with what took its place.'),
};

export const version = z.object({ text: z.string(), valid_from: z.date(), valid_to: z.date() });

const replacement = citation.extend({
  id: z.int(),
  valid_from: z.date(),
  valid_to: z.date(),
  by: citation,
  marked_at: z.date(),
});

export const factRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/replacements`,
    {
      schema: {
        tags,
        summary: 'List the facts that later ones have replaced',
        params: userParams,
        querystring: listQuery.extend({
          note: noteKey.optional().describe("Only this note's."),
          since: time.optional().describe('Only those marked at or after this.'),
        }),
        response: { 200: listOf(replacement) },
      },
    },
    ({ params, query }) => listReplacements(services, params.user, query),
  );

  app.get(
    `${USER}/notes/:key/history`,
    {
      schema: {
        tags,
        summary: 'List what a memory said before save_memory wrote over it, newest first',
        params: noteParams,
        querystring: listQuery,
        response: { 200: listOf(version) },
      },
    },
    ({ params, query }) => listHistory(services, params.user, params.key, query),
  );

  for (const [verb, undone, summary] of [
    ['undo', true, 'Say that both facts hold'],
    ['restore', false, 'Let a replacement that was undone stand again'],
  ] as const) {
    app.post(
      `${USER}/replacements/:id/${verb}`,
      { schema: { tags, summary, params: userParams.extend({ id: rowId }), response: { 204: noContent } } },
      async ({ params }, reply) => {
        await undoReplacement(services, params.user, params.id, undone);
        return reply.code(204).send();
      },
    );
  }
};
