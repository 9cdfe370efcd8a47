import { z } from 'zod';
import { listOf, listQuery, noContent, type Routes, rowId, storableText, USER, userParams } from '../route.ts';
import { createToken, listTokens, revokeToken } from './tokens.ts';

const tags = ['tokens'];
const params = userParams;

const record = z.object({ id: z.int(), name: z.string().nullable(), created_at: z.date() });
const issued = record.extend({ token: z.string().describe('Shown only here.') });
const body = z
  .strictObject({
    name: storableText.trim().min(1, 'A name cannot be blank').max(200).optional().describe('What it is for.'),
  })
  .nullish();

export const tokenRoutes: Routes = (app, services) => {
  app.post(
    `${USER}/tokens`,
    { schema: { tags, summary: 'Make a token that reaches only this user', params, body, response: { 201: issued } } },
    ({ params, body }, reply) => {
      reply.code(201).header('cache-control', 'no-store');
      return createToken(services, params.user, body?.name);
    },
  );

  app.get(
    `${USER}/tokens`,
    { schema: { tags, summary: 'List tokens', params, querystring: listQuery, response: { 200: listOf(record) } } },
    ({ params, query }) => listTokens(services, params.user, query),
  );

  app.delete(
    `${USER}/tokens/:id`,
    { schema: { tags, summary: 'Revoke a token', params: params.extend({ id: rowId }), response: { 204: noContent } } },
    async ({ params }, reply) => {
      await revokeToken(services, params.user, params.id);
      return reply.code(204).send();
    },
  );
};
