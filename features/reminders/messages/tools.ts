import { z } from 'zod';
import { listOf, listQuery } from '../../route.ts';
import { defineTool } from '../../tool.ts';
import { cancelMessage, listExecutors, listMessages, pauseMessage, scheduleMessage } from './operations.ts';
import { executor, message, newMessage } from './routes.ts';

const PAGE = 20;

const schedule = defineTool({
  name: 'schedule_message',
  description:
    'Send the user a text later: once with `at`, or repeatedly with `cron`. With `executor`, the text is instead the ' +
    'prompt of a task, whose result is sent; list_scheduled_messages names the executors. Tell the user `next_local`, ' +
    'which is how the time was understood.',
  effect: 'adds',
  input: newMessage,
  output: message,
  run: (input, { services, user }) => scheduleMessage(services, user, input),
});

const list = defineTool({
  name: 'list_scheduled_messages',
  description:
    "List the user's scheduled messages, newest first, with their next times and how their last task went. Also " +
    'gives the executors that can run a task for this user.',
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
    id: z.int().positive().describe('From schedule_message or list_scheduled_messages.'),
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
