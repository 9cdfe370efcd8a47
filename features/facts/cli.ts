import type { Command } from 'commander';
import type { Citation } from '../../platform/db/notes.ts';
import { readerOf } from '../../platform/db/readers.ts';
import { DEFAULT_LIST_LIMIT } from '../../platform/pagination.ts';
import { asDate, asId, asUser, jsonOption, report } from '../../platform/system/terminal.ts';
import { dayAt } from '../../platform/time/periods.ts';
import type { CliCommand } from '../feature.ts';
import { listReplacements, undoReplacement } from './operations.ts';

interface Flags {
  user: string;
  note?: string;
  since?: string;
  cursor?: string;
  json?: boolean;
}

const ofUser = (command: Command) =>
  command.requiredOption('--user <id>', 'whose notes', asUser).addOption(jsonOption());

export const citationLine = ({ note, conversation, position, quote }: Citation) =>
  `${note ?? `${conversation}, message ${position}`}: ${quote}`.replace(/\s+/g, ' ');

export const replacementsCommand: CliCommand = (program, withServices) => {
  const replacements = program
    .command('replacements')
    .description('list the facts that later ones have replaced, and undo a mark');

  ofUser(replacements.command('list', { isDefault: true }).description('show each with what took its place'))
    .option('--note <key>', "only this note's")
    .option('--since <date>', 'only those marked on or after this day', asDate)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags) =>
      withServices(async (services) => {
        const list = await listReplacements(services, flags.user, { ...flags, limit: DEFAULT_LIST_LIMIT });
        const { zone } = await readerOf(services.db, flags.user, services.settings.timezone);
        const lines = list.items.flatMap((mark) => [
          `${mark.id}  ${dayAt(mark.valid_from, zone)} to ${dayAt(mark.valid_to, zone)}`,
          `  was  ${citationLine(mark)}`,
          `  now  ${citationLine(mark.by)}`,
        ]);
        report(flags, list, () => [
          ...(lines.length > 0 ? lines : ['There are none.']),
          ...(list.next ? [`There are more: --cursor ${list.next}`] : []),
        ]);
      }),
    );

  ofUser(replacements.command('undo').description('say that both facts hold, for good'))
    .argument('<id>', "the mark's", asId)
    .action((id: number, flags: Flags) =>
      withServices(async (services) => {
        await undoReplacement(services, flags.user, id);
        report(flags, { undone: id }, () => 'Both facts hold, and will not be marked again.');
      }),
    );
};
