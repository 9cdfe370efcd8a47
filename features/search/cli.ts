import { InvalidArgumentError } from 'commander';
import { readerOf } from '../../platform/db/readers.ts';
import { MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { asDate, asId, asUser, jsonOption, report, say } from '../../platform/system/terminal.ts';
import { dayAt } from '../../platform/time/periods.ts';
import type { CliCommand } from '../feature.ts';
import { searchNotesAndMessages } from './messages/operations.ts';
import type { FoundMessage } from './messages/shape.ts';
import type { SearchResult } from './operations.ts';

interface Flags {
  user: string;
  tag?: string[];
  project?: string;
  since?: string;
  until?: string;
  limit: number;
  cursor?: string;
  json?: boolean;
}

function asLimit(text: string): number {
  const limit = asId(text);
  if (limit < 1 || limit > MAX_LIST_LIMIT) throw new InvalidArgumentError(`Expected 1 to ${MAX_LIST_LIMIT}.`);
  return limit;
}

function linesOf({ key, title, snippet, updated_at, duplicate_of }: SearchResult, zone: string): string[] {
  const label = duplicate_of && `(duplicate of ${duplicate_of})`;
  const head = [key, title, dayAt(updated_at, zone), label].filter(Boolean).join('  ');
  return [head.replace(/\s/g, ' '), `  ${snippet}`];
}

function linesOfMessage(
  { conversation, position, role, snippet, before, after, created_at }: FoundMessage,
  zone: string,
) {
  const turns = [before, { role, text: snippet }, after];
  return [
    `Conversation ${conversation}, message ${position}  ${dayAt(created_at, zone)}`,
    ...turns.flatMap((turn, at) => (turn ? `${at === 1 ? '>' : ' '} ${turn.role}: ${turn.text}` : [])),
  ];
}

export const searchCommand: CliCommand = (program, withServices) => {
  program
    .command('search <words...>')
    .description("search a user's notes and conversations by keyword and by meaning")
    .requiredOption('--user <id>', 'whose notes', asUser)
    .option('--tag <name>', 'only notes with this tag; may be repeated', (tag, tags: string[] = []) => [...tags, tag])
    .option('--project <name>', 'only notes of this project')
    .option('--since <date>', "only notes dated or edited on or after this day, in the user's zone", asDate)
    .option('--until <date>', 'only notes dated or edited before this day', asDate)
    .option('--limit <number>', 'how many to show', asLimit, 10)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .addOption(jsonOption())
    .action((words: string[], flags: Flags) =>
      withServices(async (services) => {
        const { user, tag: tags, project, since, until, limit, cursor } = flags;
        const search = { query: words.join(' '), tags, project, since, until, limit, cursor };
        const answer = await searchNotesAndMessages(services, user, search);
        const { zone } = await readerOf(services.db, user, services.settings.timezone);
        if (answer.read_as && !flags.json) say(`Searched for: ${answer.read_as}.`);
        if (answer.notice && !flags.json) say(answer.notice);
        report(flags, answer, () => [
          ...answer.items.flatMap((item) => linesOf(item, zone)),
          ...answer.messages.flatMap((message) => linesOfMessage(message, zone)),
          ...(answer.items.length + answer.messages.length === 0 ? ['Nothing was found.'] : []),
          ...(answer.next ? [`There are more: --cursor ${answer.next}`] : []),
        ]);
      }),
    );
};
