import { isDeepStrictEqual } from 'node:util';
import { Problem } from '../../../platform/problem.ts';
import type { FolderView, Unavailable } from '../files/folder.ts';
import { unmatchedPatterns, withinFolder } from '../files/patterns.ts';
import { changeVault, setIndexOnlyPatterns, type Vault } from '../store.ts';
import type { VaultOptions } from './options.ts';

/**
 * The patterns of `--index-only` as they are stored, if any were given. One that matches nothing is refused, unless one
 * of `vaults` has it already: a service's command line is given again at every start, and must go on starting.
 */
export async function checkPatterns(
  { folder, indexOnly }: VaultOptions,
  view: FolderView | Unavailable,
  vaults: Vault[],
): Promise<string[] | undefined> {
  if (!indexOnly?.length) return undefined;
  const stored = await withinFolder(
    folder,
    vaults.flatMap((vault) => vault.indexOnly),
  );
  const isUsable = async (pattern: string) =>
    stored.includes(pattern) ||
    'fault' in view ||
    (await unmatchedPatterns(folder, [pattern], view.listing)).length === 0;

  const [patterns, refused] = [[] as string[], [] as string[]];
  for (const given of indexOnly.filter((pattern) => pattern.trim())) {
    // A command line has no comments.
    const pattern = [given.replace(/^\s*#/, '\\#')];
    const [fromVault = given] = await withinFolder(folder, pattern);
    const [fromHere = given] = await withinFolder(folder, pattern, process.cwd());
    if (await isUsable(fromVault)) patterns.push(fromVault);
    else if (await isUsable(fromHere)) patterns.push(fromHere);
    else refused.push(JSON.stringify(given));
  }
  if (refused.length === 0) return patterns;
  throw new Problem(
    'usage',
    `Nothing in ${folder} matches --index-only ${refused.join(' or ')}, so nothing was imported. ` +
      'Give a path in the vault, such as diary/, or a gitignore pattern.',
  );
}

export async function rememberPatterns({ db, folder, say }: VaultOptions, vault: Vault, patterns: string[]) {
  if (isDeepStrictEqual(patterns, vault.indexOnly)) return;
  await changeVault(db, vault, (tx) => setIndexOnlyPatterns(tx, vault, patterns));
  const dropped = (await withinFolder(folder, vault.indexOnly)).filter((pattern) => !patterns.includes(pattern));
  if (dropped.length > 0) say(`No longer index-only, so models may now read them: ${dropped.join(', ')}`);
  vault.indexOnly = patterns;
}
