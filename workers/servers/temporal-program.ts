import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, Problem } from '../../platform/problem.ts';
import { condaPrograms } from './conda.ts';
import { LOOPBACK } from './ports.ts';
import { isProgram, programOnPath, type Say, toolsFolder } from './programs.ts';

const VERSION = '1.7.0';

async function downloaded(folder: string): Promise<string | undefined> {
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((name) => !name.endsWith('.downloading'))
    .map((name) => join(folder, name))
    .find(isProgram);
}

/** The SDK downloads the program only in order to run it, so one throwaway server is started and stopped. */
async function download(folder: string): Promise<void> {
  const { Runtime } = await import('@temporalio/worker');
  await mkdir(folder, { recursive: true });
  const runtime = Runtime.instance();
  const server = await runtime.createEphemeralServer({
    type: 'dev-server',
    exe: {
      type: 'cached-download',
      downloadDir: folder,
      version: `v${VERSION}`,
      ttl: 24 * 60 * 60_000,
      sdkName: 'sdk-typescript',
      sdkVersion: VERSION,
    },
    namespace: 'default',
    ip: LOOPBACK,
    port: null,
    uiPort: null,
    dbFilename: null,
    ui: false,
    log: { format: 'pretty', level: 'never' },
    extraArgs: [],
    startupTimeout: 60_000,
  });
  await runtime.shutdownEphemeralServer(server);
}

async function fromSdk(say: Say): Promise<string> {
  const folder = join(toolsFolder(), `temporal-download-${VERSION}`);
  try {
    if (!(await downloaded(folder))) {
      say(`Downloading Temporal's CLI ${VERSION} into ${folder}. This happens once.`);
      await download(folder);
    }
    const program = await downloaded(folder);
    if (!program) throw new Error('the download left no program');
    return program;
  } catch (error) {
    throw new Problem(
      'unavailable',
      `Temporal's CLI could not be downloaded (${messageOf(error)}). Put micromamba or the \`temporal\` program ` +
        'on PATH, or set TEMPORAL_ADDRESS to a Temporal of your own.',
      { cause: error },
    );
  }
}

/** The path of Temporal's CLI: the pinned one from conda-forge, else the one on PATH, else the SDK's download. */
export async function temporalProgram(say: Say): Promise<string> {
  const onPath = programOnPath('temporal');
  const bin = await condaPrograms('temporal', [`temporalio-cli=${VERSION}`], say).catch((error) => {
    if (!onPath) throw error;
    say(`${messageOf(error)}\nUsing ${onPath} meanwhile.`);
  });
  return bin ? join(bin, 'temporal') : (onPath ?? fromSdk(say));
}
