import { z } from 'zod';
import {
  flag,
  listOf,
  listQuery,
  noBody,
  noContent,
  noteKey,
  noteParams,
  type Routes,
  rowId,
  USER,
  userParams,
} from '../route.ts';
import { acceptSuggestion, acceptTags, listEdits, undoEdit } from './edits.ts';
import { dismissSuggestion, listSuggestions } from './operations.ts';

const tags = ['suggestions'];
const params = userParams.extend({ id: rowId });

export const suggestion = z.object({
  id: z.int(),
  note: z.string(),
  target: z.string(),
  kind: z.enum(['mention', 'related']),
  quote: z.string().describe("The sentence that shows why, from the note's body."),
  text: z.string().nullable().describe('The words that would become the link.'),
  mends: z.string().nullable().describe('The broken link that probably meant the target.'),
  editable: z.boolean().describe('Whether the note may be edited by accepting.'),
});

export const edit = z.object({
  id: z.int(),
  note: z.string(),
  removed: z.string(),
  inserted: z.string(),
  created_at: z.date(),
});

export const suggestionRoutes: Routes = (app, services) => {
  const querystring = listQuery.extend({
    note: noteKey.optional(),
    dismissed: flag.describe('List the dismissed suggestions in place of the open ones.'),
  });
  app.get(
    `${USER}/suggestions`,
    {
      schema: {
        tags,
        summary: 'List suggested links, best first',
        params: userParams,
        querystring,
        response: { 200: listOf(suggestion) },
      },
    },
    ({ params, query }) => listSuggestions(services, params.user, query),
  );

  app.post(
    `${USER}/suggestions/:id/accept`,
    { schema: { tags, summary: 'Write a suggested link into its note', params, response: { 200: edit } } },
    ({ params }) => acceptSuggestion(services, params.user, params.id),
  );

  for (const [verb, dismissed, summary] of [
    ['dismiss', true, 'Dismiss a suggestion for good'],
    ['restore', false, 'Take a dismissal back'],
  ] as const) {
    app.post(
      `${USER}/suggestions/:id/${verb}`,
      { schema: { tags, summary, params, response: { 204: noContent } } },
      async ({ params }, reply) => {
        await dismissSuggestion(services, params.user, params.id, dismissed);
        return reply.code(204).send();
      },
    );
  }

  app.post(
    `${USER}/notes/:key/tags/accept`,
    {
      schema: {
        tags,
        summary: "Write a note's automatic tags into its front matter",
        params: noteParams,
        body: noBody,
        response: { 200: edit },
      },
    },
    ({ params }) => acceptTags(services, params.user, params.key),
  );

  app.get(
    `${USER}/edits`,
    {
      schema: {
        tags,
        summary: 'List accepted edits that still stand, newest first',
        params: userParams,
        querystring: listQuery,
        response: { 200: listOf(edit) },
      },
    },
    ({ params, query }) => listEdits(services, params.user, query),
  );

  app.post(
    `${USER}/edits/:id/undo`,
    { schema: { tags, summary: 'Undo an accepted edit', params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await undoEdit(services, params.user, params.id);
      return reply.code(204).send();
    },
  );
};
