import type { Command } from 'commander';
import { type List, MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { asUser, columns, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { keepNote, listDuplicates, listKept } from './operations.ts';

interface Flags {
  user: string;
  kept?: boolean;
  cursor?: string;
  json?: boolean;
}

const ofUser = (command: Command) =>
  command.requiredOption('--user <id>', 'whose notes', asUser).addOption(jsonOption());

function show<Row>(flags: Flags, list: List<Row>, head: string[], cellsOf: (row: Row) => string[]): void {
  report(flags, list, () => [
    ...(list.items.length > 0 ? columns([head, ...list.items.map(cellsOf)]) : ['There are none.']),
    ...(list.next ? [`There are more: --cursor ${list.next}`] : []),
  ]);
}

export const duplicatesCommand: CliCommand = (program, withServices) => {
  const duplicates = program.command('duplicates').description("list a user's duplicates, and undo their marks");

  ofUser(duplicates.command('list', { isDefault: true }).description('show each with its original'))
    .option('--kept', 'list the notes whose mark was undone')
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags) =>
      withServices(async (services) => {
        const query = { limit: MAX_LIST_LIMIT, cursor: flags.cursor };
        if (flags.kept) return show(flags, await listKept(services, flags.user, query), ['NOTE'], ({ key }) => [key]);
        const list = await listDuplicates(services, flags.user, query);
        show(flags, list, ['NOTE', 'ORIGINAL', 'REASON'], (row) => [row.key, row.duplicate_of, row.reason]);
      }),
    );

  for (const [name, kept, description, outcome] of [
    ['undo', true, "lift a note's mark for good", 'is no longer a duplicate, and will not be marked again'],
    ['release', false, 'let dedupe look at a note again', 'may be marked again'],
  ] as const) {
    ofUser(duplicates.command(`${name} <key>`).description(description)).action((key: string, flags: Flags) =>
      withServices(async (services) => {
        await keepNote(services, flags.user, key, kept);
        report(flags, { key, kept }, () => `${JSON.stringify(key)} ${outcome}.`);
      }),
    );
  }
};
