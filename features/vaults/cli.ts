import type { Queryable } from '../../platform/db/database.ts';
import { Problem } from '../../platform/problem.ts';
import { asUser, columns, count, jsonOption, report } from '../../platform/system/terminal.ts';
import type { CliCommand } from '../feature.ts';
import { canonicalFolder } from './files/folder.ts';
import { dropVault, listVaults, setEditable } from './store.ts';

interface Flags {
  user?: string;
  deleteNotes?: boolean;
  json?: boolean;
}

async function findVault(db: Queryable, given: string, flags: Flags) {
  const folder = await canonicalFolder(given);
  const found = (await listVaults(db)).filter(
    (vault) => vault.folder === folder && vault.user === (flags.user ?? vault.user),
  );
  const [vault] = found;
  if (!vault) {
    const whose = flags.user === undefined ? '' : ` of "${flags.user}"`;
    throw new Problem('not_found', `${folder} is no vault${whose}. \`nightloom vaults\` lists them.`);
  }
  if (found.length > 1) {
    const users = found.map(({ user }) => user).join(' and ');
    throw new Problem('usage', `${folder} is a vault of ${users}. Say whose with --user.`);
  }
  return vault;
}

export const vaultsCommand: CliCommand = (program, withServices) => {
  const vaults = program.command('vaults').description('list the folders of notes, allow edits to one, or drop it');

  vaults
    .command('list', { isDefault: true })
    .description('show each, and whether the service watches it')
    .addOption(jsonOption())
    .action((flags: Flags) =>
      withServices(async ({ db }) => {
        const items = await listVaults(db);
        const rows = items.map(({ user, folder, notes, watched }) => [user, folder, notes, watched ? 'yes' : 'no']);
        report(flags, { items, next: null }, () =>
          rows.length > 0 ? columns([['USER', 'FOLDER', 'NOTES', 'WATCHED'], ...rows]) : 'There are none.',
        );
      }),
    );

  vaults
    .command('drop <dir>')
    .description('stop watching a folder; its files are never touched')
    .option('--user <id>', 'whose vault, if several users have this folder', asUser)
    .option('--delete-notes', 'also delete the notes that came from it')
    .addOption(jsonOption())
    .action((given: string, flags: Flags) =>
      withServices(async ({ db }) => {
        const vault = await findVault(db, given, flags);
        const { folder } = vault;
        const deleted = await dropVault(db, vault, { deleteNotes: flags.deleteNotes === true });
        const notes = flags.deleteNotes ? `Deleted ${count(deleted, 'note')}.` : 'Its notes stay as they are.';
        report(flags, { user: vault.user, folder, deleted }, () => `${folder} is no longer watched. ${notes}`);
      }),
    );

  for (const [name, editable, description] of [
    ['allow-edits', true, 'let an accepted suggestion change a file in this folder'],
    ['forbid-edits', false, 'take that back'],
  ] as const) {
    vaults
      .command(`${name} <dir>`)
      .description(description)
      .option('--user <id>', 'whose vault, if several users have this folder', asUser)
      .addOption(jsonOption())
      .action((given: string, flags: Flags) =>
        withServices(async ({ db }) => {
          const { user, folder } = await findVault(db, given, flags);
          await setEditable(db, { user, folder }, editable);
          report(
            flags,
            { user, folder, editable },
            () => `Accepted edits to ${folder} are ${editable ? 'allowed' : 'refused'}.`,
          );
        }),
      );
  }
};
