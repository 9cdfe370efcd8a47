import { z } from 'zod';
import { listOf, listQuery, type Routes, USER, userParams } from '../route.ts';
import { CHANNELS, LEVELS } from './notification.ts';
import { checkChannels, readInbox, sendTestNotification } from './operations.ts';

const tags = ['notifications'];
const notification = z.object({ id: z.int(), level: z.enum(LEVELS), text: z.string(), created_at: z.date() });

const inbox = { tags, querystring: listQuery, response: { 200: listOf(notification) } };
const test = {
  tags,
  body: z.strictObject({}, 'This route takes no body').nullish(),
  response: { 202: notification.extend({ channels: z.array(z.enum(CHANNELS)) }) },
};
const checked = z.object({ channel: z.enum(CHANNELS), error: z.string().nullable().describe('Null when it arrived.') });

export const notificationRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/notifications`,
    { schema: { ...inbox, summary: "List a user's notifications, newest first", params: userParams } },
    ({ params, query }) => readInbox(services, params.user, query),
  );

  app.post(
    `${USER}/notifications/test`,
    { schema: { ...test, summary: 'Send a user a test notification', params: userParams } },
    async ({ params }, reply) => reply.code(202).send(await sendTestNotification(services, params.user)),
  );

  app.post(
    `${USER}/notifications/check`,
    {
      schema: {
        ...test,
        summary: "Try a user's channels once, and say how it went",
        params: userParams,
        response: { 200: listOf(checked) },
      },
    },
    ({ params }) => checkChannels(services, params.user),
  );

  app.get(
    '/v1/notifications',
    { schema: { ...inbox, summary: "List the operator's notifications, newest first" } },
    ({ query }) => readInbox(services, null, query),
  );

  app.post(
    '/v1/notifications/test',
    { schema: { ...test, summary: 'Send the operator a test notification' } },
    async (_, reply) => reply.code(202).send(await sendTestNotification(services, null)),
  );
};
