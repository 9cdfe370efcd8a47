import { opendir, realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isDigestFolder, isMissing, reasonOf } from './files.ts';
import { type Listing, listFolder, relist } from './listing.ts';
import { readRules, type VaultRules } from './rules.ts';

export interface OpenFolder {
  identity: string;
  rules: VaultRules;
}
export type FolderView = OpenFolder & { listing: Listing };
/** Completes the sentence "The folder ...". */
export type Unavailable = { fault: string };

const MAX_TOUCHED_PATHS = 200;

function unavailable(error: unknown): Unavailable {
  return { fault: isMissing(error) ? 'is missing or is no folder' : `cannot be read (${reasonOf(error)})` };
}

/** One name for a folder, however it was reached. */
export function canonicalFolder(folder: string): Promise<string> {
  return realpath(folder).catch(() => resolve(folder));
}

export async function openFolder(folder: string): Promise<OpenFolder | Unavailable> {
  try {
    await (await opendir(folder)).close();
    if (await isDigestFolder(folder)) return { fault: 'is a digest folder, which is never imported' };
    // Without the device's number, which changes when a disk is plugged in again.
    const { ino, birthtimeNs } = await stat(folder, { bigint: true });
    return { identity: `${ino}:${birthtimeNs}`, rules: await readRules(folder) };
  } catch (error) {
    return unavailable(error);
  }
}

/** With `since`, only the touched paths are looked at where that is enough. It uses up the earlier view. */
export async function viewFolder(
  folder: string,
  since?: { view: FolderView; touched: string[] },
): Promise<FolderView | Unavailable> {
  const open = await openFolder(folder);
  if ('fault' in open) return open;
  if (since && since.touched.length <= MAX_TOUCHED_PATHS) {
    const { identity, rules, listing } = since.view;
    const same = identity === open.identity && rules.hash === open.rules.hash;
    if (same && (await relist(listing, folder, rules, since.touched))) return { ...open, listing };
  }
  return listFolder(folder, open.rules).then((listing) => ({ ...open, listing }), unavailable);
}
