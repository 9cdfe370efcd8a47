import { type Command, Option } from 'commander';
import { MAX_LIST_LIMIT } from '../../../platform/pagination.ts';
import { argument, asUser, columns, count, jsonOption, report, say } from '../../../platform/system/terminal.ts';
import type { CliCommand } from '../../feature.ts';
import { BUDGET, type Message, ROLES, type Role } from './conversation.ts';
import {
  appendMessages,
  deleteConversation,
  listConversationMessages,
  listConversations,
  readConversationContext,
} from './operations.ts';
import { budgetTokens, shortName } from './routes.ts';

interface Flags {
  user: string;
  json?: boolean;
  cursor?: string;
}

export const asName = argument((text) => shortName.safeParse(text).data, '1 to 200 printable characters');
const asBudget = argument((text) => budgetTokens.safeParse(Number(text)).data, `${BUDGET.least} to ${BUDGET.most}`);

const ofUser = (command: Command) =>
  command.requiredOption('--user <id>', 'whose conversations', asUser).addOption(jsonOption());
const named = (command: Command) => ofUser(command).argument('<name>', "the conversation's name", asName);
const paged = (command: Command) => command.option('--cursor <cursor>', 'go on from an earlier page');

const pageOf = ({ cursor }: Flags) => ({ limit: MAX_LIST_LIMIT, cursor });
const more = ({ next }: { next: string | null }) => (next ? [`There are more: --cursor ${next}`] : []);

const lineOf = ({ role, content, tool_calls = [] }: Message) =>
  `${role}: ${[content, ...tool_calls.map((call) => `${call.name}(${call.arguments})`)].filter(Boolean).join('\n')}`;

export const conversationsCommand: CliCommand = (program, withServices) => {
  const conversations = program.command('conversations').description("keep an agent's conversations, with summaries");

  paged(ofUser(conversations.command('list', { isDefault: true }).description('show them'))).action((flags: Flags) =>
    withServices(async (services) => {
      const list = await listConversations(services, flags.user, pageOf(flags));
      const rows = list.items.map((each) => [each.key, each.message_count, each.live_count, each.budget_tokens]);
      report(flags, list, () => [
        ...(rows.length > 0 ? columns([['NAME', 'MESSAGES', 'LIVE', 'BUDGET'], ...rows]) : ['There are none.']),
        ...more(list),
      ]);
    }),
  );

  named(conversations.command('append').description('add a message'))
    .argument('<text>')
    .addOption(
      new Option('--role <role>', 'who said it').choices(ROLES.filter((role) => role !== 'tool')).default('user'),
    )
    .option('--budget <tokens>', "set the conversation's budget", asBudget)
    .action((name: string, content: string, flags: Flags & { role: Role; budget?: number }) =>
      withServices(async (services) => {
        const given = { messages: [{ role: flags.role, content }], budget_tokens: flags.budget };
        const grown = await appendMessages(services, flags.user, name, given);
        report(flags, grown, () => `It has ${count(grown.message_count, 'message')}, ${grown.live_count} live.`);
      }),
    );

  named(conversations.command('context').description('print the summary and the recent turns'))
    .option('--max-tokens <tokens>', "the default is the conversation's budget", asBudget)
    .action((name: string, flags: Flags & { maxTokens?: number }) =>
      withServices(async (services) => {
        const context = await readConversationContext(services, flags.user, name, flags.maxTokens);
        report(flags, context, () => [
          ...(context.summary ? [context.summary, ''] : []),
          ...context.messages.map(lineOf),
        ]);
        const { messages, points } = context.left_out;
        if (messages + points > 0) say(`Left out: ${count(messages, 'message')}, ${count(points, 'summary line')}.`);
      }),
    );

  paged(named(conversations.command('show').description('print the original messages'))).action(
    (name: string, flags: Flags) =>
      withServices(async (services) => {
        const list = await listConversationMessages(services, flags.user, name, pageOf(flags));
        report(flags, list, () => [...list.items.map((each) => `${each.position} ${lineOf(each)}`), ...more(list)]);
      }),
  );

  named(conversations.command('delete').description('delete one, with its messages')).action(
    (name: string, flags: Flags) =>
      withServices(async (services) => {
        await deleteConversation(services, flags.user, name);
        report(flags, { deleted: name }, () => 'It is deleted.');
      }),
  );
};
