import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { lastLines } from '../../../workers/servers/programs.ts';

/** None of the developer's keys or settings reach a peer, and it reports to nobody. */
export const cleanEnvironment = (home: string) => ({
  PATH: process.env.PATH,
  HOME: home,
  LANG: 'C.UTF-8',
  DO_NOT_TRACK: '1',
  OTEL_SDK_DISABLED: 'true',
});

/**
 * A program that reads a line of JSON and answers with one on descriptor 3, since peers log to standard output.
 * It ends when its input does, so it cannot outlive the benchmark.
 */
export function converse([command, ...args]: string[], home: string, env = {}) {
  const child = spawn(command, args, {
    cwd: home,
    env: { ...cleanEnvironment(home), ...env },
    stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
  });
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr = (stderr + text).slice(-10_000)));
  child.stdin.on('error', () => {});
  const closed = once(child, 'close');
  const answers = createInterface(child.stdio[3] as Readable)[Symbol.asyncIterator]();
  return {
    async ask(request: object) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { done, value } = await answers.next();
      if (!done) return JSON.parse(value);
      throw new Error(`${args[0]} ended with ${(await closed)[0]}:\n${lastLines(stderr)}`);
    },
    stop() {
      child.stdin.end();
      return closed;
    },
  };
}
