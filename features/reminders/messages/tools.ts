import { z } from 'zod';
import { listOf, listQuery } from '../../route.ts';
import { defineTool } from '../../tool.ts';
import { cancelMessage, listExecutors, listMessages, pauseMessage, scheduleMessage } from './operations.ts';
import { executor, message, newMessage } from './routes.ts';

const PAGE = 20;

const schedule = defineTool({
  name: 'schedule_message',
  description:
    'Send the user a text later: once with `at`, or repeatedly with `cron`. Tell them `next_local`, the time as understood.',
  effect: 'adds',
  input: newMessage,
  output: message,
  run: (input, { services, user }) => scheduleMessage(services, user, input),
});

const list = defineTool({
  name: 'list_scheduled_messages',
  description: 'List the scheduled messages, newest first, and the executors that can run a task.',
  effect: 'reads',
  input: z.strictObject({ cursor: listQuery.shape.cursor }),
  output: listOf(message).extend({ executors: z.array(executor) }),
  run: async ({ cursor }, { services, user }) => ({
    ...(await listMessages(services, user, { cursor, limit: PAGE })),
    executors: (await listExecutors(services, user)).items,
  }),
});

const update = defineTool({
  name: 'update_scheduled_message',
  description:
    'Pause, resume or cancel a scheduled message. To change its text or time, cancel it and schedule another.',
  effect: 'changes',
  repeatable: true,
  input: z.strictObject({
    id: z.int().positive().describe("The message's id."),
    action: z.enum(['pause', 'resume', 'cancel']).describe('`cancel` deletes it, and ends its task if one is running.'),
  }),
  output: z.object({
    id: z.int(),
    status: z.enum([...message.shape.status.options, 'cancelled']),
    next_local: message.shape.next_local,
  }),
  async run({ id, action }, { services, user }) {
    if (action !== 'cancel') return pauseMessage(services, user, id, action === 'pause');
    await cancelMessage(services, user, id);
    return { id, status: 'cancelled' as const, next_local: [] };
  },
});

export const scheduledMessageTools = [schedule, list, update];
