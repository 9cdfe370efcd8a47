import { pathToFileURL } from 'node:url';
import { Piscina } from 'piscina';
import { SECOND } from '../workflows/rules/duration.ts';
import { packagePath } from './package-root.ts';

export const THREAD_MEMORY_MB = 768;

export interface Threads {
  /**
   * Calls the function that a module exports under this name. An aborted signal ends the thread, and passing the
   * memory cap fails with `ERR_WORKER_OUT_OF_MEMORY`.
   */
  run<Task extends (input: never) => unknown>(
    task: `${string}.ts#${string}`,
    input: Parameters<Task>[0],
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<Task>>>;
  stop(): Promise<void>;
}

/** For work that would hold up heartbeats and requests. No thread exists while there is none. */
export function startThreads(): Threads {
  let pool: Piscina | undefined;
  return {
    run(task, input, signal) {
      const [source = '', name] = task.split('#');
      pool ??= new Piscina({
        minThreads: 0,
        maxThreads: 2,
        idleTimeout: 10 * SECOND,
        resourceLimits: { maxOldGenerationSizeMb: THREAD_MEMORY_MB, maxYoungGenerationSizeMb: 12 },
      });
      const filename = pathToFileURL(packagePath('dist', source.replace(/ts$/, 'js'))).href;
      return pool.run(input, { filename, name, signal });
    },
    stop: async () => pool?.destroy(),
  };
}
