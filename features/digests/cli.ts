import { type Command, InvalidArgumentError, Option } from 'commander';
import { Problem } from '../../platform/problem.ts';
import { asUser, jsonOption, report } from '../../platform/system/terminal.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import type { CliCommand, WithServices } from '../feature.ts';
import { asLimit } from '../lint/index.ts';
import type { DigestKind } from './digest.ts';
import { chooseDigestFolder, listDigests, PERIOD, PERIOD_FORMS, readDigestFolder } from './operations.ts';

const SHOWN = 10;

interface Flags {
  user: string;
  json?: boolean;
}

function asPeriod(text: string): string {
  if (!PERIOD.test(text)) throw new InvalidArgumentError(`Expected ${PERIOD_FORMS}.`);
  return text;
}

function addList(withServices: WithServices, digests: Command): void {
  digests
    .command('list', { isDefault: true })
    .description('print digests, newest first')
    .requiredOption('--user <id>', 'whose digests', asUser)
    .addOption(new Option('--kind <kind>', 'only this kind').choices(Object.keys(DIGEST_KINDS)))
    .option('--period <period>', 'only this day, week or month', asPeriod)
    .option('--limit <number>', 'at most this many', asLimit, SHOWN)
    .option('--cursor <cursor>', 'go on from an earlier list')
    .addOption(jsonOption())
    .action((flags: Flags & { kind?: DigestKind; period?: string; limit: number; cursor?: string }) =>
      withServices(async (services) => {
        const list = await listDigests(services, flags.user, flags);
        const texts = list.items.map(({ body, stale }) => (stale ? `${body}\n\nStale: it is to be made again.` : body));
        if (list.next) texts.push(`There are more: raise --limit, or add --cursor ${list.next}`);
        report(flags, list, () => texts.join('\n\n') || 'No digests.');
      }),
    );
}

function addFolder(withServices: WithServices, digests: Command): void {
  digests
    .command('folder [dir]')
    .description("show or choose the folder that a user's digests are written to")
    .requiredOption('--user <id>', 'whose digests', asUser)
    .option('--off', 'write no more files, and leave those that are there')
    .addOption(jsonOption())
    .action((dir: string | undefined, flags: Flags & { off?: boolean }) => {
      if (dir !== undefined && flags.off) throw new Problem('usage', 'Give a folder or --off, not both.');
      return withServices(async (services) => {
        const choice = flags.off ? null : dir;
        const { user, folder } = await (choice === undefined
          ? readDigestFolder(services, flags.user)
          : chooseDigestFolder(services, flags.user, choice));
        report(flags, { user, folder }, () =>
          folder === null ? `${user} has no digest folder.` : `The digests of ${user} are written to ${folder}.`,
        );
      });
    });
}

export const digestsCommand: CliCommand = (program, withServices) => {
  const digests = program
    .command('digests')
    .description("print a user's reviews and summaries, or choose their folder");
  addList(withServices, digests);
  addFolder(withServices, digests);
};
