import { z } from 'zod';
import { listQuery, type Routes, USER, userParams } from '../route.ts';
import { readChanges } from './changes.ts';

const page = z.object({
  items: z.array(z.object({ key: z.string(), op: z.enum(['put', 'delete']) })),
  next: z.string().describe('Never null. Keep it, and pass it the next time.'),
  more: z.boolean().describe('False when the reader has caught up.'),
});

export const changeRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/changes`,
    {
      schema: {
        tags: ['notes'],
        summary: "Follow the changes to a user's notes",
        description: 'A cursor that is too old gets 410. Start afresh without one.',
        params: userParams,
        querystring: listQuery,
        response: { 200: page },
      },
    },
    ({ params, query }) => readChanges(services, params.user, query),
  );
};
