import { z } from 'zod';
import { executorName } from '../../../platform/executors.ts';
import { listOf, listQuery, noBody, noContent, type Routes, rowId, USER, userParams } from '../../route.ts';
import { moment } from '../todos/routes.ts';
import {
  cancelMessage,
  getMessage,
  LONGEST_MESSAGE,
  listExecutors,
  listMessages,
  pauseMessage,
  scheduleMessage,
} from './operations.ts';

const MESSAGES = `${USER}/scheduled-messages`;
const tags = ['scheduled messages'];
const params = userParams.extend({ id: rowId });

export const newMessage = z.strictObject({
  text: z.string().describe(`What to send, or with an executor its prompt. Up to ${LONGEST_MESSAGE} characters.`),
  at: moment.nullish().describe(`To send it once. ${moment.description}`),
  cron: z.string().nullish().describe('To repeat it: five fields in the user\'s zone, such as "30 9 * * mon-fri".'),
  executor: executorName
    .nullish()
    .describe('The name of an executor that runs the text as a task. Its result is sent.'),
});

export const message = z.object({
  id: z.int(),
  text: z.string(),
  executor: z.string().nullable(),
  cron: z.string().nullable(),
  status: z.enum(['active', 'paused', 'done']),
  next_at: z.date().nullable(),
  next_times: z.array(z.date()).describe('Up to three. None while it is paused.'),
  next_local: z.array(z.string()).describe("The same for a person, in the user's zone."),
  timezone: z.string(),
  fired_at: z.date().nullable().describe('When it last fired.'),
  task: z
    .object({
      state: z.enum(['waiting', 'running', 'done', 'failed', 'interrupted']),
      scheduled_at: z.date(),
      started_at: z.date().nullable(),
      finished_at: z.date().nullable(),
      reason: z.string().nullable().describe('Why it failed.'),
    })
    .nullable()
    .describe('The task that is under way, or else the latest. Its output is in the inbox.'),
  created_at: z.date(),
});

export const executor = z.object({
  name: z.string(),
  description: z.string(),
  timeout_ms: z.int(),
  safe_to_repeat: z.boolean(),
});

export const scheduledMessageRoutes: Routes = (app, services) => {
  const ofUser = { tags, params: userParams };

  app.post(
    MESSAGES,
    { schema: { ...ofUser, summary: 'Schedule a message or a task', body: newMessage, response: { 201: message } } },
    async ({ params, body }, reply) => reply.code(201).send(await scheduleMessage(services, params.user, body)),
  );

  app.get(
    MESSAGES,
    {
      schema: {
        ...ofUser,
        summary: 'List scheduled messages, newest first',
        querystring: listQuery,
        response: { 200: listOf(message) },
      },
    },
    ({ params, query }) => listMessages(services, params.user, query),
  );

  app.get(
    `${MESSAGES}/:id`,
    { schema: { tags, summary: 'Read a scheduled message', params, response: { 200: message } } },
    ({ params }) => getMessage(services, params.user, params.id),
  );

  for (const [action, summary] of [
    ['pause', 'Pause a scheduled message'],
    ['resume', 'Resume a scheduled message'],
  ]) {
    app.post(
      `${MESSAGES}/:id/${action}`,
      { schema: { tags, summary, params, body: noBody, response: { 200: message } } },
      ({ params }) => pauseMessage(services, params.user, params.id, action === 'pause'),
    );
  }

  app.delete(
    `${MESSAGES}/:id`,
    { schema: { tags, summary: 'Cancel a scheduled message, and end its task', params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await cancelMessage(services, params.user, params.id);
      return reply.code(204).send();
    },
  );

  app.get(
    `${USER}/executors`,
    { schema: { ...ofUser, summary: 'List the executors that a user may pick', response: { 200: listOf(executor) } } },
    ({ params }) => listExecutors(services, params.user),
  );
};
