import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Services } from '../../activities/services.ts';
import { hasSwitchedOn } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { messageOf } from '../../platform/problem.ts';
import type { Lifetime } from '../../platform/system/lifetime.ts';
import { progress } from '../../platform/system/progress.ts';
import { asUser, count, say } from '../../platform/system/terminal.ts';
import { HOUR } from '../../workflows/rules/duration.ts';
import { createExtractor } from '../documents/index.ts';
import { graphEvolve } from '../graph/index.ts';
import { canonicalFolder } from './files/folder.ts';
import { rememberVault, type VaultPlace, watchedVaults } from './store.ts';
import { VaultKeeper } from './sync/keeper.ts';
import { checked, syncVault, type VaultReport, type WatchOptions, watchVault } from './sync/sync.ts';

export interface VaultFlags {
  user?: string;
  indexOnly?: string[];
  force?: boolean;
}

export type Import = VaultReport & { user: string };

export function withVaultFlags(command: Command): Command {
  return command
    .option('--user <id>', "whose notes they are (default: the folder's name)", asUser)
    .option('--index-only <pattern...>', 'keep these folders or files from every prompt, tag and graph')
    .option('--force', "take another folder for this user's vault, or let a held loss of notes take effect");
}

export function describeImport({ user, notes, added, changed, moved, deleted, refused }: Import): string {
  const changes = Object.entries({ added, changed, moved, deleted, skipped: refused.length }).filter(
    ([, amount]) => amount > 0,
  );
  return `${user} has ${count(notes, 'note')} from the folder: ${changes.map(([verb, amount]) => `${amount} ${verb}`).join(', ') || 'no change'}.`;
}

async function buildAtOnce({ db, dispatcher }: Services, user: string): Promise<void> {
  const schedule = await dispatcher.schedule(graphEvolve.name).catch(() => undefined);
  if (!schedule?.paused && (await hasSwitchedOn(db, graphEvolve, user)))
    await oweWakeup(db, graphEvolve.name, 'request', user);
}

/** A first import is built without waiting for quiet. */
async function synced(services: Services, user: string, report: VaultReport): Promise<Import> {
  if (report.first && report.notes > 0) await buildAtOnce(services, user);
  services.nudge();
  return { user, ...report };
}

function optionsFor(services: Services, { user, folder }: VaultPlace): WatchOptions {
  const { db, settings } = services;
  const extract = createExtractor(services);
  const onError = (error: unknown) =>
    say(`${folder} could not be brought up to date (${messageOf(error)}). It is tried again.`);
  return {
    ...{ db, extract, folder, user, say, onError },
    defaultZone: settings.timezone,
    rescanEveryMs: Math.min(HOUR, settings.sweepIntervalMs),
    onSynced: (report) => void synced(services, user, report).catch(onError),
  };
}

function optionsGiven(services: Services, folder: string, flags: VaultFlags): Promise<WatchOptions> {
  const { user = basename(resolve(folder)).normalize(), indexOnly, force } = flags;
  return checked({
    ...optionsFor(services, { user, folder }),
    indexOnly,
    force,
    onProgress: progress('Importing', 'files'),
  });
}

/** Imports a folder, and with `watch` follows it to the end of the lifetime. */
export async function bringVault(
  services: Services,
  lifetime: Lifetime,
  folder: string,
  flags: VaultFlags & { watch?: boolean },
): Promise<Import> {
  const options = await optionsGiven(services, folder, flags);
  if (!flags.watch) return synced(services, options.user, await syncVault(options));
  const watch = await watchVault(options);
  lifetime.defer(watch.stop);
  return synced(services, options.user, watch.first);
}

/** Imports a folder and leaves the watching to the service that runs, which is another process. */
export async function handOverVault(services: Services, folder: string, flags: VaultFlags) {
  const options = await optionsGiven(services, folder, flags);
  const imported = await synced(services, options.user, await syncVault(options));
  return { imported, watched: await rememberVault(services.db, options) };
}

/** Watches the remembered vaults to the end of the lifetime. A `folder` is imported first, and becomes one of them. */
export async function keepVaults(
  services: Services,
  lifetime: Lifetime,
  folder: string | undefined,
  flags: VaultFlags,
) {
  const keeper = new VaultKeeper(services, (place) => optionsFor(services, place));
  lifetime.defer(() => keeper.stop());
  const given = folder === undefined ? undefined : await optionsGiven(services, folder, flags);
  const imported = given && (await synced(services, given.user, await keeper.add(given)));
  keeper.follow();
  return imported;
}

/** One pass over a `folder`, and over each remembered vault. */
export async function readVaultsOnce(
  services: Services,
  lifetime: Lifetime,
  folder: string | undefined,
  flags: VaultFlags,
) {
  const imported = folder === undefined ? undefined : await bringVault(services, lifetime, folder, flags);
  const done = folder && (await canonicalFolder(folder));
  for (const place of await watchedVaults(services.db)) {
    if (place.user === imported?.user && place.folder === done) continue;
    await synced(services, place.user, await syncVault({ ...optionsFor(services, place), rememberedOnly: true }));
  }
  return imported;
}
