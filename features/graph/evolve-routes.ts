import { z } from 'zod';
import { type Routes, USER, userParams } from '../route.ts';
import { evolveStatus, requestBuild } from './evolve.ts';

const tags = ['graph'];
const params = userParams;

const status = z.object({
  state: z.enum(['idle', 'waiting', 'building']),
  builds: z.int(),
  last_success_at: z.iso.datetime().nullable(),
  next_build_at: z.iso.datetime().nullable(),
  last_error: z.string().nullable(),
  workflow_id: z.string().describe("For Temporal's UI and CLI"),
});

export const evolveRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/evolve`,
    { schema: { tags, summary: 'Whether the graph is up to date', params, response: { 200: status } } },
    ({ params }) => evolveStatus(services, params.user),
  );

  app.post(
    `${USER}/evolve`,
    { schema: { tags, summary: 'Build the graph now', params, response: { 202: status } } },
    async ({ params }, reply) => {
      await requestBuild(services, params.user);
      reply.code(202);
      return evolveStatus(services, params.user);
    },
  );
};
