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
export const RUNTIME_BYTES = 300e6;

/** The first is several times as fast. The second is WebAssembly, and runs wherever Node does. */
export type Runtime = 'onnxruntime-node' | 'onnxruntime-web';

const NATIVE_BUILDS = ['linux-x64', 'linux-arm64', 'darwin-arm64', 'win32-x64', 'win32-arm64'];
/** Those that may run here, best first. */
export const RUNTIMES: [Runtime, ...Runtime[]] = NATIVE_BUILDS.includes(`${process.platform}-${process.arch}`)
  ? ['onnxruntime-node', 'onnxruntime-web']
  : ['onnxruntime-web'];

export const runtimeFolder = (models: string, runtime: Runtime) =>
  join(models, `${runtime}-${VERSION}-${process.platform}-${process.arch}`);

/** The native package's install script only fetches CUDA's files, and fails where it cannot. */
const npmArguments = (folder: string, runtime: Runtime) =>
  ['install', '--prefix', folder, '--ignore-scripts', `${runtime}@${VERSION}`] as const;

export const installCommand = (models: string, [runtime] = RUNTIMES) =>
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

/** False if it does not load on this system, as with a C library or a processor that is too old for it. */
async function install(folder: string, runtime: Runtime, signal: AbortSignal): Promise<boolean> {
  const draft = `${folder}.part`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true });
  await requireRoom(draft, RUNTIME_BYTES);
  await writeFile(join(draft, 'package.json'), '{}');
  // A desktop program starts us without npm on PATH, and npm lies beside node.
  const env = { ...process.env, PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter) };
  const run = (program: string, args: string[]) =>
    promisify(execFile)(program, args, { cwd: draft, env, signal, timeout: INSTALL_LIMIT_MS });
  const quietly = ['--global=false', '--no-audit', '--no-fund', '--loglevel=error', '--fetch-retries=0'];
  await run('npm', [...npmArguments(draft, runtime), ...quietly]);
  await dropOtherSystems(draft);
  const loads = await run(process.execPath, ['--require', runtime, '--eval', '0']).then(Boolean, () => false);
  signal.throwIfAborted();
  await (loads ? rename(draft, folder) : rm(draft, { recursive: true }));
  return loads;
}

/** The best that loads, through npm, so that the operator's registry and proxy apply. Its folder appears only whole. */
export async function installRuntime(settings: Settings, signal: AbortSignal): Promise<void> {
  const folderOf = (runtime: Runtime) => runtimeFolder(settings.modelCache, runtime);
  try {
    await trackDownload(settings, RUNTIME_LABEL, signal, async () => {
      if (RUNTIMES.some((runtime) => existsSync(folderOf(runtime)))) return;
      for (const runtime of RUNTIMES) if (await install(folderOf(runtime), runtime, signal)) return;
      throw new Error('none of its builds loads on this system');
    });
  } catch (error) {
    signal.throwIfAborted();
    const [cause] = ((error as { stderr?: string }).stderr || messageOf(error)).split('\n');
    throw new ModelUnavailable('model_missing', `${RUNTIME_LABEL} could not be installed with npm: ${cause}.`);
  }
}
