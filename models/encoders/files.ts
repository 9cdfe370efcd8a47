import { existsSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Settings } from '../../platform/settings.ts';
import { download, hubFile, sha256Of } from '../downloads.ts';
import { ModelUnavailable } from '../errors.ts';
import { ENCODERS, type Role } from './catalogue.ts';
import { installCommand, installRuntime, RUNTIME_LABEL, RUNTIMES, runtimeFolder } from './runtime.ts';

const missing = (message: string) => new ModelUnavailable('model_missing', message);

/** Where an encoder's files are, laid out as on the hub. A folder that the operator named is only ever read. */
function pinnedFiles(settings: Settings, role: Role) {
  const { repository, files } = ENCODERS[role];
  const folder = join(settings.encoderFolder ?? settings.modelCache, repository);
  const pinned = (kind: keyof typeof files) => {
    const { name, ...pin } = files[kind];
    return { ...pin, url: hubFile(settings, repository, name), path: join(folder, name) };
  };
  return { weights: pinned('weights'), tokenizer: pinned('tokenizer') };
}

/** The runtime that is installed, beside the operator's models or in the cache. */
export function installedRuntime({ encoderFolder, modelCache }: Settings) {
  return RUNTIMES.flatMap((runtime) =>
    [encoderFolder, modelCache].flatMap((models) =>
      models ? { runtime, folder: runtimeFolder(models, runtime) } : [],
    ),
  ).find(({ folder }) => existsSync(folder));
}

/** What an encoder lacks on this machine, if anything. It takes only a few `stat` calls. */
export function missingPart(settings: Settings, role: Role): ModelUnavailable | undefined {
  const { label } = ENCODERS[role];
  const { encoders, encoderFolder, downloads, modelCache } = settings;
  if (!encoders) return missing(`${label} is turned off by NIGHTLOOM_ENCODERS.`);
  const files = Object.values(pinnedFiles(settings, role));
  const file = files.find(({ path, bytes }) => !existsSync(path) || statSync(path).size !== bytes);
  if (file && encoderFolder) return missing(`${label} lacks a whole ${file.path}. Put ${file.url} there.`);
  if (!file && installedRuntime(settings)) return undefined;
  if (downloads) return missing(`${label} has not been fetched yet. \`nightloom up\` fetches it.`);
  const remedy = file
    ? 'Unset that, or set NIGHTLOOM_ENCODERS to a folder that holds it.'
    : `Unset that, or run \`${installCommand(modelCache)}\`.`;
  return missing(`${file ? label : RUNTIME_LABEL} is not on this machine, and NIGHTLOOM_DOWNLOADS is off. ${remedy}`);
}

/** Brings what `missingPart` names, as far as the settings allow. */
export async function fetchParts(settings: Settings, role: Role, signal: AbortSignal): Promise<void> {
  if (!settings.encoders || !settings.downloads) return;
  if (!settings.encoderFolder)
    await download(settings, ENCODERS[role].label, Object.values(pinnedFiles(settings, role)), signal);
  if (!installedRuntime(settings)) await installRuntime(settings, signal);
}

/** With `discard`, a damaged file in the cache is removed, so that it is fetched again. */
export async function checkedPaths(settings: Settings, role: Role, { discard = false } = {}) {
  const { weights, tokenizer } = pinnedFiles(settings, role);
  for (const { path, url, sha256 } of [weights, tokenizer]) {
    if ((await sha256Of(path)) === sha256) continue;
    const fetched = settings.downloads && !settings.encoderFolder;
    if (fetched && discard) await rm(path, { force: true });
    const remedy = fetched ? 'It will be fetched again.' : `Replace it with ${url}.`;
    throw new ModelUnavailable('model_failing', `${path} is damaged: its checksum is wrong. ${remedy}`);
  }
  return { weights: weights.path, tokenizer: tokenizer.path };
}
