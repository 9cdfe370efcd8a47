import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../../platform/package-root.ts';
import { freePort } from '../../workers/servers/ports.ts';

/** With no server named, a service would use the developer's Ollama or start its own. */
const NO_OLLAMA = { OLLAMA_HOST: `127.0.0.1:${await freePort()}` };
const PSS_EVERY_MS = 250;
const running = new Set<{ stop(): Promise<unknown> }>();

/** A process may end between being listed and being read. */
function readProc(pid, file): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The process and all its descendants, parents first. */
function tree(root: number): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, Number(/.*\) \S (\d+)/s.exec(readProc(pid, 'stat'))?.[1])]));
  const below = (parent) => [parent, ...pids.filter((pid) => parents.get(pid) === parent).flatMap(below)];
  return below(root);
}

const pssBytes = (pid) => 1024 * Number(/^Pss: +(\d+)/m.exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0);

export const up = (home: string, args: string[], env: Record<string, string>) => nightloom(home, ['up', ...args], env);

/** A command that serves, on the embedded servers and with none of the developer's own settings. */
export function nightloom(home: string, args: string[], env: Record<string, string>) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NIGHTLOOM_(?!CACHE)|TEMPORAL_|OLLAMA_|SCHEDULER_|DATABASE_URL)/.test(name),
  );
  const child = spawn(process.execPath, [packagePath('dist/cli/main.js'), ...args, '--json'], {
    cwd: home,
    env: { ...Object.fromEntries(inherited), ...NO_OLLAMA, NIGHTLOOM_HOME: home, NIGHTLOOM_PORT: '0', ...env },
  });
  let [stdout, stderr] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const closed = once(child, 'close').finally(() => running.delete(service));
  const failure = () => new Error(`nightloom ${args[0]} ended with ${child.exitCode ?? child.signalCode}:\n${stderr}`);

  const service = {
    /** Polls for as long as the process runs. */
    async until(condition, everyMs = 100) {
      for (;;) {
        const value = await condition();
        if (value) return value;
        if (!running.has(service)) throw failure();
        await sleep(everyMs);
      }
    },
    report: () => service.until(() => stdout.endsWith('}\n') && JSON.parse(stdout)),
    async finished() {
      if ((await closed)[0] !== 0) throw failure();
      return JSON.parse(stdout);
    },
    async peakPssBytes() {
      let peak = 0;
      for (; running.has(service); await Promise.race([closed, sleep(PSS_EVERY_MS)])) {
        peak = Math.max(
          peak,
          tree(child.pid).reduce((total, pid) => total + pssBytes(pid), 0),
        );
      }
      return peak;
    },
    /** kill -9 of Nightloom, Postgres and Temporal together. */
    crash() {
      for (const pid of tree(child.pid)) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch (error) {
          if (error.code !== 'ESRCH') throw error;
        }
      }
      return closed;
    },
    stop() {
      child.kill('SIGTERM');
      return closed;
    },
  };
  running.add(service);
  return service;
}

export const stopAll = () => Promise.all([...running].map((service) => service.stop()));
