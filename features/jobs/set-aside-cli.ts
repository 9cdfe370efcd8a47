import type { Command } from 'commander';
import type { FailureFilter } from '../../activities/store/failures.ts';
import { MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { asId, asUser, columns, count, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { listSetAsideItems, retrySetAsideItems } from './set-aside.ts';

type Flags = FailureFilter & { cursor?: string; json?: boolean };

const filtered = (command: Command) =>
  command
    .option('--job <name>', "only this job's")
    .option('--user <id>', "only this user's", asUser)
    .addOption(jsonOption());

export const setAsideCommand: CliCommand = (program, withServices) => {
  const setAside = program.command('set-aside').description('list and retry the items that keep failing');

  filtered(setAside.command('list', { isDefault: true }).description('show them with their errors'))
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action((flags: Flags) =>
      withServices(async (services) => {
        const list = await listSetAsideItems(services, flags, { limit: MAX_LIST_LIMIT, cursor: flags.cursor });
        const rows = list.items.map(({ id, job, user, note, item, error }) => [
          id,
          job,
          user ?? '',
          note ?? item,
          error,
        ]);
        const more = list.next ? [`There are more: --cursor ${list.next}`] : [];
        report(flags, list, () =>
          rows.length > 0
            ? [...columns([['ID', 'JOB', 'USER', 'ITEM', 'ERROR'], ...rows]), ...more]
            : 'Nothing is set aside.',
        );
      }),
    );

  filtered(setAside.command('retry').description('give them another try now'))
    .argument('[id]', 'only this one', asId)
    .action((id: number | undefined, flags: Flags) =>
      withServices(async (services) => {
        const result = await retrySetAsideItems(services, { ...flags, id });
        report(flags, result, () => `${count(result.retried, 'item')} will be tried again.`);
      }),
    );
};
