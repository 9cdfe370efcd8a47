import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../platform/problem.ts';
import type { Settings } from '../../platform/settings.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { requireRoom, trackDownload } from '../downloads.ts';
import { ModelUnavailable } from '../errors.ts';

export const RUNTIME_LABEL = 'ONNX Runtime';
const VERSION = '1.31.1';
const INSTALL_LIMIT_MS = 30 * MINUTE;
const UNPACKED_BYTES = 300e6;

/** The first is several times as fast. The second is WebAssembly, and runs wherever Node does. */
export type Runtime = 'onnxruntime-node' | 'onnxruntime-web';

/** There is no native build for Intel Macs. */
export function bestRuntime(): Runtime {
  return process.platform === 'darwin' && process.arch === 'x64' ? 'onnxruntime-web' : 'onnxruntime-node';
}

export const runtimeFolder = (models: string, runtime: Runtime) =>
  join(models, `${runtime}-${VERSION}-${process.platform}-${process.arch}`);

/** The native package's install script only fetches CUDA's files, and fails where it cannot. */
const npmArguments = (folder: string, runtime: Runtime) =>
  ['install', '--prefix', folder, '--ignore-scripts', `${runtime}@${VERSION}`] as const;

export const installCommand = (models: string, runtime: Runtime) =>
  ['npm', ...npmArguments(runtimeFolder(models, runtime), runtime)].join(' ');

/** Two thirds of the native package are for other systems. */
async function dropOtherSystems(folder: string): Promise<void> {
  const builds = join(folder, 'node_modules/onnxruntime-node/bin');
  for (const path of await readdir(builds, { recursive: true }).catch(() => [])) {
    const [, platform, arch, deeper] = path.split('/');
    if (arch && !deeper && (platform !== process.platform || arch !== process.arch))
      await rm(join(builds, path), { recursive: true });
  }
}

/** Through npm, so that the operator's registry and proxy apply. The folder appears only once it is whole. */
export async function installRuntime(settings: Settings, runtime: Runtime, signal: AbortSignal): Promise<void> {
  const folder = runtimeFolder(settings.modelCache, runtime);
  const draft = `${folder}.part`;
  // A desktop program starts us without npm on PATH, and npm lies beside node.
  const env = { ...process.env, PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter) };
  try {
    await trackDownload(settings, RUNTIME_LABEL, signal, async () => {
      if (existsSync(folder)) return;
      await rm(draft, { recursive: true, force: true });
      await mkdir(draft, { recursive: true });
      await requireRoom(draft, UNPACKED_BYTES);
      await writeFile(join(draft, 'package.json'), '{}');
      const quietly = ['--global=false', '--no-audit', '--no-fund', '--loglevel=error', '--fetch-retries=0'];
      const options = { cwd: draft, env, signal, timeout: INSTALL_LIMIT_MS };
      await promisify(execFile)('npm', [...npmArguments(draft, runtime), ...quietly], options);
      await dropOtherSystems(draft);
      await rename(draft, folder);
    });
  } catch (error) {
    signal.throwIfAborted();
    const [cause] = ((error as { stderr?: string }).stderr || messageOf(error)).split('\n');
    throw new ModelUnavailable('model_missing', `${RUNTIME_LABEL} could not be installed with npm: ${cause}.`);
  }
}
