import { spawn } from 'node:child_process';
import { messageOf } from '../problem.ts';

const KEPT_ERROR_CHARACTERS = 2000;
/** What a program needs to be found and to run. No setting or secret of Nightloom's is among them. */
const INHERITED = ['PATH', 'HOME', 'LANG', 'LC_ALL', 'TMPDIR', 'TZ'];

/** Ends a process group when its input closes, which even a kill -9 of Nightloom brings about. */
const REAPER = ['/bin/sh', '-c', 'read _; kill -s KILL -- "-$0"'] as const;

export interface Command {
  /** The program and its arguments. No shell reads them. */
  argv: readonly string[];
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  maxOutputBytes: number;
  signal: AbortSignal;
}

export class CommandFailure extends Error {
  readonly code: 'command_missing' | 'command_failed' | 'command_flooded';
  /** The end of what it wrote to standard error, which may hold a user's text or a secret. */
  readonly errorOutput: string;

  constructor(code: CommandFailure['code'], message: string, errorOutput = '') {
    super(message);
    this.code = code;
    this.errorOutput = errorOutput;
  }
}

/**
 * Runs a program in a clean environment and yields its output as the caller takes it. Its whole process group ends
 * when it does, when the signal aborts, when the caller stops reading, and when this process dies.
 */
export async function* commandOutput(command: Command): AsyncGenerator<Buffer> {
  const { argv, cwd, input = '', maxOutputBytes, signal } = command;
  const [program = '', ...args] = argv;
  signal.throwIfAborted();
  const env = { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), ...command.env };
  const child = spawn(program, args, { cwd, env, detached: true });
  if (child.pid === undefined) {
    const error = await new Promise((resolve) => child.once('error', resolve));
    throw new CommandFailure('command_missing', `${program} could not be started: ${messageOf(error)}`);
  }

  const [shell, ...script] = REAPER;
  const reaper = spawn(shell, [...script, String(child.pid)], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const endGroup = () => reaper.stdin.destroy();
  const abandon = () => {
    endGroup();
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const ended = new Promise<number | string | null>((resolve) =>
    child.once('exit', endGroup).once('close', (status, killer) => resolve(status ?? killer)),
  );
  reaper.once('error', () => child.kill('SIGKILL'));
  signal.addEventListener('abort', abandon);

  let [errorOutput, bytes] = ['', 0];
  child.stderr.setEncoding('utf8').on('data', (text) => {
    errorOutput = (errorOutput + text).slice(-KEPT_ERROR_CHARACTERS);
  });
  // A program need not read its input.
  child.stdin.on('error', () => {}).end(input);
  try {
    for await (const part of child.stdout as AsyncIterable<Buffer>) {
      yield part.subarray(0, maxOutputBytes - bytes);
      bytes += part.length;
      if (bytes > maxOutputBytes) {
        throw new CommandFailure('command_flooded', `${program} wrote more than ${maxOutputBytes} bytes.`, errorOutput);
      }
    }
    const status = await ended;
    if (status === 0) return;
    const how = typeof status === 'number' ? `with status ${status}` : `by ${status}`;
    throw new CommandFailure('command_failed', `${program} ended ${how}.`, errorOutput);
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    signal.removeEventListener('abort', abandon);
    abandon();
    await ended;
  }
}
