import type { Command } from 'commander';
import { MAX_LIST_LIMIT } from '../../../platform/pagination.ts';
import { asId, asUser, columns, jsonOption, report } from '../../../platform/system/terminal.ts';
import { openingOf } from '../../../platform/text/excerpt.ts';
import { formatDuration } from '../../../workflows/rules/duration.ts';
import type { CliCommand } from '../../feature.ts';
import { warnUnlessRunning } from '../timed.ts';
import {
  cancelMessage,
  listExecutors,
  listMessages,
  type MessageInput,
  pauseMessage,
  type ShownMessage,
  scheduleMessage,
} from './operations.ts';

interface Flags {
  user: string;
  json?: boolean;
}

const ofUser = (command: Command) =>
  command.requiredOption('--user <id>', 'whose messages', asUser).addOption(jsonOption());

const withId = (command: Command) => ofUser(command).argument('<id>', "the message's number", asId);

const linesOf = ({ id, status, timezone, next_local }: ShownMessage) =>
  status === 'active'
    ? [`Message ${id} fires next (${timezone}):`, ...next_local.map((time) => `  ${time}`)]
    : `Message ${id} is ${status}.`;

function rowOf({ id, status, cron, next_local, executor, task, text }: ShownMessage) {
  const runs = task ? `${executor} (${task.state})` : (executor ?? '');
  return [id, status, cron ?? 'once', next_local[0] ?? '', runs, openingOf(text)];
}

export const messagesCommand: CliCommand = (program, withServices) => {
  const messages = program.command('messages').description("schedule a user's messages and tasks");

  ofUser(messages.command('list', { isDefault: true }).description('show them with their next times'))
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags & { cursor?: string }) =>
      withServices(async (services) => {
        const list = await listMessages(services, flags.user, { limit: MAX_LIST_LIMIT, cursor: flags.cursor });
        const table = [['ID', 'STATUS', 'WHEN', 'NEXT', 'EXECUTOR', 'TEXT'], ...list.items.map(rowOf)];
        report(flags, list, () => [
          ...(list.items.length > 0 ? columns(table) : ['There are none.']),
          ...(list.next ? [`There are more: --cursor ${list.next}`] : []),
        ]);
      }),
    );

  ofUser(messages.command('add <text>').description('schedule one'))
    .option('--at <time>', 'once, such as "tomorrow 9am" or "明天下午三点"')
    .option('--cron <expression>', 'repeatedly, such as "30 9 * * mon-fri"')
    .option('--executor <name>', 'run the text as a task, and send its result')
    .action((text: string, flags: Flags & Omit<MessageInput, 'text'>) =>
      withServices(async (services, connection) => {
        const message = await scheduleMessage(services, flags.user, { ...flags, text });
        report(flags, message, () => linesOf(message));
        warnUnlessRunning(connection);
      }),
    );

  for (const [name, description] of [
    ['pause', 'hold one'],
    ['resume', 'let one fire again'],
  ] as const) {
    withId(messages.command(name).description(description)).action((id: number, flags: Flags) =>
      withServices(async (services) => {
        const message = await pauseMessage(services, flags.user, id, name === 'pause');
        report(flags, message, () => linesOf(message));
      }),
    );
  }

  withId(messages.command('cancel').description('delete one, and end its task')).action((id: number, flags: Flags) =>
    withServices(async (services) => {
      await cancelMessage(services, flags.user, id);
      report(flags, { cancelled: id }, () => `Message ${id} is cancelled.`);
    }),
  );

  ofUser(messages.command('executors').description('show the executors that the user may pick')).action(
    (flags: Flags) =>
      withServices(async (services) => {
        const list = await listExecutors(services, flags.user);
        const rows = list.items.map(({ name, timeout_ms, description }) => [
          name,
          formatDuration(timeout_ms),
          description,
        ]);
        report(flags, list, () =>
          rows.length > 0
            ? columns([['NAME', 'LIMIT', 'DESCRIPTION'], ...rows])
            : 'NIGHTLOOM_EXECUTORS allows this user none.',
        );
      }),
  );
};
