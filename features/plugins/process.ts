import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { CommandFailure, commandOutput } from '../../platform/system/command.ts';
import { LONGEST_PLUGIN_MS } from '../../workflows/rules/time-limits.ts';
import { type Batch, batchesOf, MAX_OUTPUT_BYTES, type PluginInput } from './protocol.ts';
import { redact } from './redaction.ts';

const SHOWN_ERROR_CHARACTERS = 300;

export interface PluginRun {
  folder: string;
  command: string[];
  input: PluginInput;
  secrets: string[];
  home: string;
  signal: AbortSignal;
}

const remove = (path: string) => rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});

/** A folder for one sync. What a crash left behind goes once no sync can still be using it. */
async function scratchFolder(home: string): Promise<string> {
  const parent = join(home, 'plugin-scratch');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  for (const name of await readdir(parent)) {
    const found = await stat(join(parent, name)).catch(() => undefined);
    if (found && Date.now() - found.mtimeMs > LONGEST_PLUGIN_MS) await remove(join(parent, name));
  }
  return mkdtemp(join(parent, 'sync-'));
}

/** Runs a plugin once. It waits while the caller saves a batch, and is ended if the caller gives up. */
export async function* runPlugin({ folder, command, input, secrets, home, signal }: PluginRun): AsyncGenerator<Batch> {
  const scratch = await scratchFolder(home);
  const argv = command.map((word, index) => (index === 0 && word === 'node' ? process.execPath : word));
  const given = { cwd: folder, env: { TMPDIR: scratch }, input: `${JSON.stringify(input)}\n` };
  try {
    yield* batchesOf(commandOutput({ argv, ...given, maxOutputBytes: MAX_OUTPUT_BYTES, signal }));
  } catch (error) {
    if (!(error instanceof CommandFailure)) throw error;
    const said = redact(error.errorOutput, secrets).trim().slice(-SHOWN_ERROR_CHARACTERS);
    const what = error.message.replace(argv[0] ?? '', 'The plugin');
    throw new CommandFailure(error.code, said ? `${what} It said: ${said}` : what);
  } finally {
    await remove(scratch);
  }
}
