import { basename } from 'node:path';
import { fold } from '../../../platform/text/fold.ts';
import { type FolderView, viewFolder } from '../files/folder.ts';
import { notesOf } from '../notes-store.ts';
import { changeVault, createVault, moveVault, type Vault } from '../store.ts';
import type { VaultOptions } from './options.ts';
import { surveyFolder } from './survey.ts';

async function holdsNotes(folder: string): Promise<boolean> {
  const view = await viewFolder(folder);
  return 'listing' in view && view.listing.notes.size > 0;
}

/** Makes a folder that is seen for the first time a new vault, or an old vault's new home. Else returns why not. */
export async function claimFolder(
  options: VaultOptions,
  view: FolderView,
  vaults: Vault[],
): Promise<string | undefined> {
  const { db, user, folder, force, say } = options;
  const adopt = async (vault: Vault) => {
    await changeVault(db, vault, (tx) => moveVault(tx, vault, folder));
    say(`The vault that was at ${vault.folder} is now read from ${folder}.`);
    return undefined;
  };

  let namesake: Vault | undefined;
  for (const vault of vaults) {
    const notes = await notesOf(db, vault);
    if (notes.length === 0) continue;
    const { recognised } = await surveyFolder(folder, view, notes);
    if (recognised * 2 > notes.length) {
      if (force || !(await holdsNotes(vault.folder))) return adopt(vault);
      return (
        `${folder} has the same notes as ${vault.folder}, which is still there, so nothing was read. ` +
        'To use this copy from now on, run again with --force. To keep both, give this one another --user.'
      );
    }
    if (fold(basename(vault.folder)) === fold(basename(folder))) namesake ??= vault;
  }

  if (!namesake) {
    await createVault(db, user, folder, view.identity, vaults.length);
    return undefined;
  }
  if (force) return adopt(namesake);
  return (
    `The notes of "${user}" come from ${namesake.folder}, and ${folder} is another folder of the same name, so ` +
    'nothing was changed. To keep both, give this one another --user. To replace those notes, run again with --force.'
  );
}
