import { z } from 'zod';
import { listOf, listQuery, noContent, noteParams, type Routes, USER, userParams } from '../route.ts';
import { keepNote, listDuplicates, listKept } from './operations.ts';

const tags = ['duplicates'];
const listing = { tags, params: userParams, querystring: listQuery };

const kept = z.object({ key: z.string() });
const duplicate = kept.extend({
  duplicate_of: z.string().describe("The original's key."),
  reason: z
    .enum(['equal', 'model'])
    .describe('The texts are equal but for white space and case, or the model said so.'),
  marked_at: z.date(),
});

export const duplicateRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/duplicates`,
    { schema: { ...listing, summary: "List a user's duplicates", response: { 200: listOf(duplicate) } } },
    ({ params, query }) => listDuplicates(services, params.user, query),
  );

  app.get(
    `${USER}/kept-notes`,
    { schema: { ...listing, summary: 'List the notes whose mark was undone', response: { 200: listOf(kept) } } },
    ({ params, query }) => listKept(services, params.user, query),
  );

  for (const [list, keep, summary] of [
    ['duplicates', true, "Undo a duplicate's mark for good"],
    ['kept-notes', false, 'Let dedupe look at a note again'],
  ] as const) {
    app.delete(
      `${USER}/${list}/:key`,
      { schema: { tags, summary, params: noteParams, response: { 204: noContent } } },
      async ({ params }, reply) => {
        await keepNote(services, params.user, params.key, keep);
        return reply.code(204).send();
      },
    );
  }
};
