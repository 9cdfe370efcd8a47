import { z } from 'zod';
import { language, timeZone, userSettings } from '../../platform/user-settings.ts';
import { listOf, listQuery, noContent, type Routes, USER, userParams } from '../route.ts';
import { deleteUser, getUser, listUsers, putUser } from './users.ts';

const tags = ['users'];
const params = userParams;

const patch = z.strictObject({
  timezone: timeZone.nullish(),
  language: language.nullish(),
  settings: userSettings.nullish(),
});

const user = z.object({
  id: z.string(),
  timezone: z.string().nullable(),
  language: z.string().nullable(),
  settings: z.record(z.string(), z.unknown()).describe('As they were set, without the webhook secret.'),
  created_at: z.date(),
});

export const userRoutes: Routes = (app, services) => {
  app.get(
    '/v1/users',
    { schema: { tags, summary: 'List users', querystring: listQuery, response: { 200: listOf(user) } } },
    ({ query }) => listUsers(services, query),
  );

  app.put(
    USER,
    { schema: { tags, summary: 'Make or change a user', params, body: patch.nullish(), response: { 200: user } } },
    ({ params, body }) => putUser(services, params.user, body ?? {}),
  );

  app.get(USER, { schema: { tags, summary: 'Read a user', params, response: { 200: user } } }, ({ params }) =>
    getUser(services, params.user),
  );

  app.delete(
    USER,
    { schema: { tags, summary: 'Delete a user and all their data', params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await deleteUser(services, params.user);
      return reply.code(204).send();
    },
  );
};
