import { type ChildProcess, fork } from 'node:child_process';
import { packagePath } from '../../platform/package-root.ts';
import type { Operations, Reply } from './process-main.ts';

/** The process ended, as against an operation that failed in it. */
export class Crash extends Error {}

/**
 * The child process in which the encoders run, one operation at a time. In a thread, a fault in the native runtime
 * would end the whole service, and the memory would not come back.
 */
export class EncoderProcess {
  readonly #child: ChildProcess;
  #settle: (reply: Reply | Crash) => void = () => {};
  crash: Crash | undefined;

  constructor() {
    this.#child = fork(packagePath('dist/models/encoders/process-main.js'), {
      env: {},
      execArgv: ['--max-semi-space-size=2'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const ended = (how: string) => {
      this.crash ??= new Crash(`its process ${how}`);
      this.#settle(this.crash);
    };
    this.#child
      .on('message', (reply: Reply) => this.#settle(reply))
      .on('error', (error) => ended(`failed (${error.message})`))
      .on('exit', (status, killer) => ended(killer ? `was ended by ${killer}` : `ended with status ${status}`));
  }

  call<Name extends keyof Operations>(name: Name, ...args: Parameters<Operations[Name]>) {
    type Result = Awaited<ReturnType<Operations[Name]>>;
    return new Promise<Result>((resolve, reject) => {
      if (this.crash) return reject(this.crash);
      this.#settle = (reply) => {
        if (reply instanceof Crash) reject(reply);
        else if ('error' in reply) reject(new Error(reply.error));
        else resolve(reply.result as Result);
      };
      // A broken channel means that the process has ended, and that event says how.
      this.#child.send([name, ...args], () => {});
    });
  }

  stop(): void {
    this.#child.kill('SIGKILL');
  }
}
