import { z } from 'zod';
import { listOf, listQuery, noContent, noteParams, type Routes, time, USER, userParams } from '../route.ts';
import { allowAutoTitle, listActions } from './actions.ts';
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

  for (const [method, path, allowed, summary] of [
    ['DELETE', '', false, 'Take an automatic title off a note, and give it no other'],
    ['POST', '/restore', true, 'Let a note be given a title again'],
  ] as const) {
    app.route({
      method,
      url: `${USER}/notes/:key/title${path}`,
      schema: { tags, summary, params: noteParams, response: { 204: noContent } },
      async handler({ params }, reply) {
        await allowAutoTitle(services, params.user, params.key, allowed);
        return reply.code(204).send();
      },
    });
  }
};
