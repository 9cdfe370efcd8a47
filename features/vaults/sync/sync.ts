import { Problem } from '../../../platform/problem.ts';
import { canonicalFolder } from '../files/folder.ts';
import { createVoice } from './messages.ts';
import type { VaultOptions, VaultReport, VaultWatch, WatchOptions } from './options.ts';
import { runPass } from './pass.ts';
import { VaultWatcher } from './watcher.ts';

export type { VaultOptions, VaultReport, VaultWatch, WatchOptions };

export async function checked<Options extends VaultOptions>(options: Options): Promise<Options> {
  if (!/^\P{Cc}{1,128}$/u.test(options.user)) {
    throw new Problem('usage', 'A user id has 1 to 128 printable characters. Give one with --user.');
  }
  return { ...options, folder: await canonicalFolder(options.folder) };
}

/** One full pass. Makes the user if there is none. */
export async function syncVault(options: VaultOptions): Promise<VaultReport> {
  const { report } = await runPass({ options: await checked(options), voice: createVoice(options.say) });
  return report;
}

/** Resolves after the first pass, and rejects if that fails. From then on every failure is retried. */
export async function watchVault(options: WatchOptions): Promise<VaultWatch> {
  const watcher = new VaultWatcher(await checked(options));
  return { first: await watcher.start(), rescan: () => watcher.rescan(), stop: () => watcher.stop() };
}
