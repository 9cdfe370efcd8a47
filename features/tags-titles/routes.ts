import { z } from 'zod';
import { listOf, listQuery, noContent, noteParams, type Routes, storableText, USER, userParams } from '../route.ts';
import { listTags, pinTag, removeAutoTag, restoreTag } from './operations.ts';

const tags = ['tags'];

const tagName = storableText.describe("The tag's name, in any letter case, as one URL-encoded segment.");
const tag = z.object({
  name: z.string(),
  notes: z.int().describe('How many notes bear it.'),
  pinned: z.boolean(),
  emptied_at: z.date().nullable().describe('When it lost its last note.'),
});

export const tagRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/tags`,
    {
      schema: {
        tags,
        summary: "List a user's tags",
        params: userParams,
        querystring: listQuery,
        response: { 200: listOf(tag) },
      },
    },
    ({ params, query }) => listTags(services, params.user, query),
  );

  for (const [method, pinned, summary] of [
    ['PUT', true, 'Pin a tag, so that it stays when it is empty'],
    ['DELETE', false, 'Unpin a tag'],
  ] as const) {
    app.route({
      method,
      url: `${USER}/tags/:tag/pin`,
      schema: { tags, summary, params: userParams.extend({ tag: tagName }), response: { 200: tag } },
      handler: ({ params }) => pinTag(services, params.user, params.tag, pinned),
    });
  }

  for (const [method, path, change, summary] of [
    ['DELETE', '', removeAutoTag, 'Take an automatic tag off a note, and keep it off'],
    ['POST', '/restore', restoreTag, 'Put back a tag that was taken off'],
  ] as const) {
    app.route({
      method,
      url: `${USER}/notes/:key/tags/:tag${path}`,
      schema: { tags, summary, params: noteParams.extend({ tag: tagName }), response: { 204: noContent } },
      async handler({ params }, reply) {
        await change(services, params.user, params.key, params.tag);
        return reply.code(204).send();
      },
    });
  }
};
