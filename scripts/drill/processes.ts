import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const RESTART_MS = 500;

/** The command line of the package at `root`, in `<home>/<name>`. It logs to `<folder>/logs/<name>.log`. */
export function spawnNightloom({ root, folder, home, name, args, env }) {
  mkdirSync(join(folder, 'logs'), { recursive: true });
  const logPath = join(folder, 'logs', `${name}.log`);
  const log = openSync(logPath, 'a');
  const child = spawn(process.execPath, [join(root, 'dist/cli/main.js'), ...args, '--json'], {
    cwd: folder,
    env: { PATH: process.env.PATH, NIGHTLOOM_HOME: join(home, name), ...env },
    stdio: ['ignore', 'pipe', log],
  });
  closeSync(log);
  let output = '';
  const reported = new Promise<any>((resolve) => {
    child.stdout.setEncoding('utf8').on('data', (text) => {
      appendFileSync(logPath, text);
      output += text;
      if (output.endsWith('}\n')) resolve(JSON.parse(output));
    });
  });
  return { child, reported, closed: once(child, 'close') };
}

/** Starts it again whenever it ends, as systemd or Docker would. */
export function keepRunning(launch) {
  let current: ReturnType<typeof spawnNightloom>;
  let [stopped, downMs] = [false, undefined];
  const kept = {
    name: launch.name,
    pid: 0,
    /** What it reported when it was ready. Undefined while it is away or starting. */
    info: undefined,
    /** Each time that it was ready, and then ended without being killed. */
    crashes: [] as string[],
    signal: (name: NodeJS.Signals) => current.child.kill(name),
    kill(forMs: number) {
      [kept.info, downMs] = [undefined, forMs];
      kept.signal('SIGKILL');
      return current.closed;
    },
    stop() {
      stopped = true;
      return kept.kill(0);
    },
  };

  async function run() {
    while (!stopped) {
      [current, downMs] = [spawnNightloom(launch), undefined];
      kept.pid = current.child.pid;
      current.reported.then((info) => (kept.info = info.error || downMs !== undefined ? undefined : info));
      const [status, signal] = await current.closed;
      if (kept.info) kept.crashes.push(`${kept.name} ended by itself (${signal ?? `status ${status}`})`);
      kept.info = undefined;
      await sleep(downMs ?? RESTART_MS);
    }
  }
  void run();
  return kept;
}
