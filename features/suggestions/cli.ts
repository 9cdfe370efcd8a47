import { asId, asUser, columns, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { asLimit } from '../lint/index.ts';
import { listOf } from '../route.ts';
import { acceptSuggestion, acceptTags, listEdits, undoEdit } from './edits.ts';
import type { Edit } from './edits-store.ts';
import { dismissSuggestion, listSuggestions } from './operations.ts';
import { edit, suggestion } from './routes.ts';

const LIMIT = 20;

interface Flags {
  user: string;
  note?: string;
  dismissed?: boolean;
  limit: number;
  json?: boolean;
}

const reportEdit = (flags: Flags, made: Edit) =>
  report(flags, edit.parse(made), () => `Edit ${made.id} wrote this into ${made.note}: ${made.inserted.trim()}`);

export const suggestionsCommand: CliCommand = (program, withServices) => {
  const suggestions = program.command('suggestions').description('list suggested links, and accept or dismiss them');
  const command = (name: string, description: string, isDefault = false) =>
    suggestions
      .command(name, { isDefault })
      .description(description)
      .requiredOption('--user <id>', 'whose notes', asUser)
      .addOption(jsonOption());

  command('list', 'show the best, each with the sentence that shows why', true)
    .option('--note <key>', "only this note's")
    .option('--dismissed', 'list the dismissed ones')
    .option('--limit <number>', 'at most this many', asLimit, LIMIT)
    .action((flags: Flags) =>
      withServices(async (services) => {
        const list = await listSuggestions(services, flags.user, { ...flags, dismissed: flags.dismissed ?? false });
        const lines = list.items.flatMap(({ id, note, target, kind, mends, quote }) => [
          `${id}  ${note} -> ${target} (${mends === null ? kind : `for the broken link ${mends}`})`,
          `    ${quote}`,
        ]);
        report(flags, listOf(suggestion).parse(list), () => (lines.length > 0 ? lines : 'No suggestions.'));
      }),
    );

  command('accept', 'write a link into its note')
    .argument('<id>', 'of the suggestion', asId)
    .action((id: number, flags: Flags) =>
      withServices(async (services) => reportEdit(flags, await acceptSuggestion(services, flags.user, id))),
    );

  command('accept-tags <key>', "write a note's automatic tags into its front matter").action(
    (key: string, flags: Flags) =>
      withServices(async (services) => reportEdit(flags, await acceptTags(services, flags.user, key))),
  );

  for (const [verb, dismissed, description] of [
    ['dismiss', true, 'never suggest this link again'],
    ['restore', false, 'take a dismissal back'],
  ] as const) {
    command(verb, description)
      .argument('<id>', 'of the suggestion', asId)
      .action((id: number, flags: Flags) =>
        withServices(async (services) => {
          await dismissSuggestion(services, flags.user, id, dismissed);
          report(flags, { id, dismissed }, () => `${dismissed ? 'Dismissed' : 'Restored'} ${id}.`);
        }),
      );
  }

  command('edits', 'show the accepted edits that still stand')
    .option('--limit <number>', 'at most this many', asLimit, LIMIT)
    .action((flags: Flags) =>
      withServices(async (services) => {
        const list = await listEdits(services, flags.user, flags);
        const rows = list.items.map(({ id, note, inserted }) => [id, note, inserted.trim()]);
        report(flags, listOf(edit).parse(list), () => (rows.length > 0 ? columns(rows) : 'No edits.'));
      }),
    );

  command('undo', 'take an accepted edit out of its note again')
    .argument('<id>', 'of the edit', asId)
    .action((id: number, flags: Flags) =>
      withServices(async (services) => {
        await undoEdit(services, flags.user, id);
        report(flags, { undone: id }, () => `Edit ${id} is undone.`);
      }),
    );
};
