import { z } from 'zod';
import { listOf, listQuery, noContent, noteParams, type Routes, time, USER, userParams } from '../route.ts';
import { listActions, removeAutoTitle } from './actions.ts';
import { ACTION_KINDS } from './actions-store.ts';

const tags = ['notes'];

const action = z.object({
  key: z.string(),
  title: z.string().nullable(),
  at: z.date(),
  details: z.array(z.string()).describe("By kind: the tags, the title's origin, the original's key, or the source."),
});

export const actionRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/actions`,
    {
      schema: {
        tags,
        summary: 'List what jobs did to notes, and that still stands',
        params: userParams,
        querystring: listQuery.extend({
          kind: z.enum(ACTION_KINDS),
          since: time.optional().describe("A time, or a day in the user's zone. By default, 24 hours ago."),
        }),
        response: { 200: listOf(action).extend({ total: z.int() }) },
      },
    },
    ({ params, query }) => listActions(services, params.user, query),
  );

  app.delete(
    `${USER}/notes/:key/title`,
    {
      schema: {
        tags,
        summary: 'Take an automatic title off a note for good',
        params: noteParams,
        response: { 204: noContent },
      },
    },
    async ({ params }, reply) => {
      await removeAutoTitle(services, params.user, params.key);
      return reply.code(204).send();
    },
  );
};
