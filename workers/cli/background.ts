import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../../platform/package-root.ts';
import { Problem } from '../../platform/problem.ts';
import { privateFolder } from '../../platform/system/private-files.ts';
import { isAlive, markOf } from '../../platform/system/processes.ts';
import { say } from '../../platform/system/terminal.ts';
import { ensureHome, homeHolder, runningService, type ServiceInfo } from '../home.ts';
import { lastLines } from '../servers/programs.ts';
import { openServerLog } from '../servers/server-log.ts';

const POLL_MS = 50;
/** The shell ends at once, so the service is no descendant of ours, and a client that kills our tree spares it. */
const ORPHAN = '"$@" >&2 & echo $!';

export const backgroundLog = (home: string) => join(home, 'logs', 'nightloom.log');

/** `up --once` has no API. */
async function reachableService(home: string): Promise<ServiceInfo | undefined> {
  const service = await runningService(home);
  return service?.apiUrl ? service : undefined;
}

/** Returns when the home has a service, or another process has taken the home first. */
async function launch(home: string): Promise<void> {
  const path = backgroundLog(await ensureHome(home));
  await privateFolder(join(home, 'logs'));
  const log = await openServerLog(path);
  try {
    const output = await log.follow();
    say(`Starting Nightloom in ${home}. It runs on until \`nightloom down\`, and logs to ${path}.`);
    const argv = [process.execPath, packagePath('dist/cli/main.js'), 'up', '--background'];
    const { stdout } = spawn('/bin/sh', ['-c', ORPHAN, 'sh', ...argv], {
      detached: true,
      stdio: ['ignore', 'pipe', log.fd],
    });
    const service = stdout && markOf(Number(await text(stdout)));
    for (; service && isAlive(service); await sleep(POLL_MS)) {
      if (await reachableService(home)) return;
    }
    if (await homeHolder(home)) return;
    throw new Problem(
      'unavailable',
      `Nightloom did not start:\n${lastLines(await output())}\nThe whole log is ${path}.`,
    );
  } finally {
    await log.close();
  }
}

/** The home's service, started if there is none. Of those that start at once, the home's lock lets one live. */
export async function ensureService(home: string): Promise<ServiceInfo> {
  for (;;) {
    const service = await reachableService(home);
    if (service) return service;
    await ((await homeHolder(home)) ? sleep(POLL_MS) : launch(home));
  }
}
