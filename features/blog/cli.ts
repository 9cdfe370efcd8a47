import { Argument, type Command } from 'commander';
import { MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { asId, asUser, columns, jsonOption, print, report } from '../../platform/system/terminal.ts';
import { openingOf } from '../../platform/text/excerpt.ts';
import type { CliCommand } from '../feature.ts';
import { asName } from '../memory/index.ts';
import { exportLog, getDraft, listDrafts, logResult, markdownOf, readLog } from './operations.ts';
import { TAGS, type Tag } from './result-log.ts';

interface Flags {
  user: string;
  json?: boolean;
}

const ofUser = (command: Command) => command.requiredOption('--user <id>', 'whose log', asUser).addOption(jsonOption());

export const logCommand: CliCommand = (program, withServices) => {
  const log = program.command('log').description("keep a user's result log, from which blog posts are drafted");

  ofUser(log.command('show', { isDefault: true }).description('print it as text, or a page of it as JSON'))
    .option('--offset <offset>', 'the first entry', asId, 0)
    .action(({ offset, ...flags }: Flags & { offset: number }) =>
      withServices(async (services) => {
        if (flags.json)
          return report(flags, await readLog(services, flags.user, { offset, limit: MAX_LIST_LIMIT }), () => '');
        for await (const text of await exportLog(services, flags.user, offset)) print(text.slice(0, -1));
      }),
    );

  ofUser(log.command('add').description('append an entry'))
    .addArgument(new Argument('<tag>').choices(TAGS))
    .argument('<label>', "the question, or the topic's name")
    .argument('[content]', 'the answer or the result', '')
    .option('--conversation <name>', 'keeps topics of the same name apart', asName)
    .option('--failed', 'keep it out of drafts')
    .action((tag: Tag, label: string, content: string, flags: Flags & { conversation?: string; failed?: boolean }) =>
      withServices(async (services) => {
        const given = { tag, label, content, conversation: flags.conversation, ok: !flags.failed };
        const entry = await logResult(services, flags.user, given);
        const isStray = tag.startsWith('query_') && entry.topic === null;
        report(flags, entry, () => `Its offset is ${entry.offset}.${isStray ? ' It is in no open topic.' : ''}`);
      }),
    );
};

export const draftsCommand: CliCommand = (program, withServices) => {
  const drafts = program.command('drafts').description("read a user's blog drafts");

  ofUser(drafts.command('list', { isDefault: true }).description('show what became of each query and topic'))
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags & { cursor?: string }) =>
      withServices(async (services) => {
        const list = await listDrafts(services, flags.user, { limit: MAX_LIST_LIMIT, cursor: flags.cursor });
        const rows = list.items.map((each) => [
          each.offset,
          each.state,
          openingOf(each.label),
          each.verdict?.reason ?? '',
        ]);
        report(flags, list, () => [
          ...(rows.length > 0 ? columns([['OFFSET', 'STATE', 'LABEL', 'VERDICT'], ...rows]) : ['There are none.']),
          ...(list.next ? [`There are more: --cursor ${list.next}`] : []),
        ]);
      }),
    );

  ofUser(drafts.command('show').description('print one as Markdown'))
    .argument('<offset>', "of its query, or of its topic's start", asId)
    .action((offset: number, flags: Flags) =>
      withServices(async (services) => {
        const draft = await getDraft(services, flags.user, offset);
        report(flags, draft, () => markdownOf(draft).trimEnd());
      }),
    );
};
