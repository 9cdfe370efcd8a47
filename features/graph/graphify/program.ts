import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CommandFailure, commandOutput } from '../../../platform/system/command.ts';
import { DAY, SECOND } from '../../../workflows/rules/duration.ts';
import { type Answerer, startChatServer } from './chat-server.ts';
import { type Fragment, fragmentsOf } from './fragments.ts';
import type { PrivateCopy } from './private-copy.ts';

const MOST_OUTPUT_BYTES = 1_000_000;

const OPTIONS = [
  // Without a backend it would look for a paid one.
  ...['--backend', 'ollama'],
  // One document for each call, so that whatever is said of a note goes with that note.
  ...['--token-budget', '1'],
  '--no-cluster',
  '--no-gitignore',
];

const ENVIRONMENT = {
  // Retries and time limits are the gate's.
  GRAPHIFY_MAX_RETRY_DEPTH: '0',
  GRAPHIFY_API_TIMEOUT: String(DAY / SECOND),
  // Else a note that is withdrawn in mid-run would stay in its cache until the run ends.
  GRAPHIFY_NO_INCREMENTAL_CACHE: '1',
  GRAPHIFY_NO_AUTO_REFRESH: '1',
};

/** Its home is the copy, so it neither reads the account's providers nor writes anywhere else. */
function run(argv: string[], { root }: PrivateCopy, signal: AbortSignal, given = {}): Promise<string> {
  const env = { ...ENVIRONMENT, HOME: root, TMPDIR: root, ...given };
  return text(commandOutput({ argv, cwd: root, env, maxOutputBytes: MOST_OUTPUT_BYTES, signal }));
}

export async function graphifyVersion(program: string, copy: PrivateCopy, signal: AbortSignal) {
  return /\d+\.\d+\.\d+/.exec(await run([program, '--version'], copy, signal))?.[0];
}

/** Gives what graph.json says of each document. Throws `CommandFailure`. */
export async function runGraphify(
  program: string,
  copy: PrivateCopy,
  answer: Answerer,
  signal: AbortSignal,
): Promise<Map<string, Fragment>> {
  let [asked, refused] = [0, 0];
  const server = await startChatServer(async (question) => {
    asked++;
    const fragment = await answer(question);
    if (!fragment) refused++;
    return fragment;
  });
  try {
    const ollama = { OLLAMA_BASE_URL: server.url, OLLAMA_API_KEY: server.key };
    await run([program, 'extract', copy.documents, '--out', copy.root, ...OPTIONS], copy, signal, ollama);
  } catch (error) {
    // It fails when every call was refused, which is no fault of its own.
    if (error instanceof CommandFailure && !signal.aborted && asked > 0 && refused === asked) return new Map();
    throw error;
  } finally {
    server.close();
  }
  try {
    return fragmentsOf(JSON.parse(await readFile(join(copy.root, 'graphify-out', 'graph.json'), 'utf8')));
  } catch {
    throw new CommandFailure('command_failed', `${program} left no graph.json that can be read.`);
  }
}
