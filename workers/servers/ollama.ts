import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../platform/problem.ts';
import { condaPrograms } from './conda.ts';
import { usualFolders } from './conda-folders.ts';
import { freePort, LOOPBACK } from './ports.ts';
import { isProgram, programOnPath, type Say } from './programs.ts';
import { supervise } from './supervisor.ts';

const PACKAGE = 'ollama=0.24.*=cpu*';
/** A model's pace is kept by its server's address, so that should outlast a restart. */
const PREFERRED_PORT = 7724;
const MAC_APP = '/Applications/Ollama.app/Contents/Resources';
/** What it needs to find a GPU and the network, and none of our secrets. */
const PASSED_ON = /^(PATH|TMPDIR|LD_LIBRARY_PATH|\w+_PROXY|SSL_CERT_\w+|(OLLAMA|CUDA|HIP|HSA|ROCR|GGML)_\w+)$/i;
/** Linux shares the CPU between sessions before it looks at a process's niceness, so the session gets one too. */
const AT_NICENESS = 'echo "$0" 2>/dev/null >/proc/self/autogroup; exec nice -n "$0" "$@"';

export interface OwnOllama {
  url: string;
  readonly pid: number;
  stop(): Promise<void>;
}

export const holdsModels = async (store: string) =>
  (await readdir(join(store, 'manifests')).catch(() => [])).length > 0;

/** One that is installed comes first, since it can use the GPU. */
async function ollamaProgram(say: Say): Promise<string> {
  const usual = [...usualFolders(), MAC_APP].map((folder) => join(folder, 'ollama'));
  const installed = programOnPath('ollama') ?? usual.find(isProgram);
  if (installed) return installed;
  const bin = await condaPrograms('ollama', [PACKAGE], say);
  if (bin) return join(bin, 'ollama');
  throw new Problem(
    'unavailable',
    'A chat model needs a server, and this machine has neither Ollama nor conda to install it. Install Ollama from ' +
      'https://ollama.com/download, or set NIGHTLOOM_MODEL_URL to a server of your own.',
  );
}

/** Its runners hold gigabytes, and outlive it when it is killed. */
function endRunners(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // There were none.
  }
}

/** A private Ollama on loopback, with its models in `store`. */
export async function startOllama(options: { home: string; store: string; say: Say; niceness?: number }) {
  const { home, store, say, niceness = 10 } = options;
  const place = { home, name: 'Ollama', say } as const;
  const program = await ollamaProgram(say);
  await mkdir(store, { recursive: true });
  const address = `${LOOPBACK}:${await freePort(PREFERRED_PORT)}`;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
    HOME: store,
    OLLAMA_HOST: address,
    OLLAMA_MODELS: store,
    OLLAMA_NO_CLOUD: '1',
    // Else each start would delete what is half fetched, by this home or another.
    OLLAMA_NOPRUNE: '1',
  };
  const server = await supervise(place, {
    command: '/bin/sh',
    args: ['-c', AT_NICENESS, String(niceness), program, 'serve'],
    options: { cwd: store, env },
    isReady: (output) => output.includes(`Listening on ${address}`),
    exited: endRunners,
  });
  return Object.assign(server, { url: `http://${address}` }) satisfies OwnOllama;
}
