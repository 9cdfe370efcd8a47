import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf, Problem } from '../../platform/problem.ts';
import { folderIdentity, privateFolder, readRecord, writeWhole } from '../../platform/system/private-files.ts';
import {
  endProcess,
  isAlive,
  markOf,
  ownMark,
  type ProcessMark,
  processMark,
  signal,
} from '../../platform/system/processes.ts';
import { lastLines, type Say } from './programs.ts';
import { openServerLog } from './server-log.ts';

export interface Place {
  home: string;
  name: 'Postgres' | 'Temporal' | 'Ollama';
  say: Say;
}

export interface Launch {
  command: string;
  args: string[];
  options: { cwd: string; env: NodeJS.ProcessEnv; uid?: number; gid?: number };
  /** Runs the moment that a launch has ended, to end what it left running. */
  exited?(pid: number): void;
  /** Runs before every launch, to clear what a killed server left. */
  prepare?(): Promise<void>;
  /** `output` is what this launch has logged so far. */
  isReady(output: string): boolean | Promise<boolean>;
  /** Runs after every launch that became ready. If it fails, so has the launch. */
  ready?(): Promise<void>;
}

export interface Supervised {
  /** Of the latest launch. */
  readonly pid: number;
  stop(): Promise<void>;
}

/** Postgres takes it as "fast shutdown", and the other servers as a plain request to stop. */
const STOP_SIGNAL = 'SIGINT';
const STOP_GRACE_MS = { Postgres: 20_000, Temporal: 3_000, Ollama: 5_000 };
/** Long enough to replay a large write-ahead log. Counted in polls, so that time asleep does not count. */
const READY = { polls: 12_000, pollMs: 25 };
const BACKOFF = { firstMs: 200, longestMs: 15_000, forgetAfterMs: 60_000 };
/** Becomes the server only once it is on record: if we are killed before that, the pipe closes and nothing starts. */
const GATE = 'read -r _ && exec "$@"';

const serverRecord = z.object({ server: processMark, owner: processMark, home: z.string() });
const recordPath = ({ home, name }: Place) => join(home, 'run', `${name.toLowerCase()}.json`);

/** Stops the server that a killed Nightloom left running in this home. */
export async function clearLeftover(place: Place): Promise<void> {
  const { home, name, say } = place;
  const record = await readRecord(recordPath(place), serverRecord);
  if (!record || record.home !== (await folderIdentity(home)) || !isAlive(record.server)) return;
  if (isAlive(record.owner)) {
    throw new Problem(
      'usage',
      `Process ${record.owner.pid} already runs ${name} in ${home}. Stop it, or set NIGHTLOOM_HOME to another folder.`,
    );
  }
  say(`Stopping the ${name} (pid ${record.server.pid}) that an earlier run left behind.`);
  await endProcess(record.server, STOP_SIGNAL, STOP_GRACE_MS[name]);
}

/** Starts a server, waits until it is ready, and starts it again whenever it ends, until `stop`. */
export async function supervise(place: Place, launch: Launch): Promise<Supervised> {
  const { home, name, say } = place;
  const logPath = join(await privateFolder(join(home, 'logs')), `${name.toLowerCase()}.log`);
  const log = await openServerLog(logPath);
  const stopping = new AbortController();
  let server: ProcessMark | undefined;
  /** How the latest launch that became a process ended. A failed spawn emits no `exit`, so it never gets here. */
  let ended: Promise<string>;

  const end = async () => server && endProcess(server, STOP_SIGNAL, STOP_GRACE_MS[name]);
  const onExit = () => server && signal(server, STOP_SIGNAL);

  async function start(): Promise<void> {
    await privateFolder(join(home, 'run'));
    await launch.prepare?.();
    const output = await log.follow();
    stopping.signal.throwIfAborted();
    // In a session of its own, the server does not hear a terminal's Ctrl-C and outlasts the workers that need it.
    const child = spawn('/bin/sh', ['-c', GATE, 'sh', launch.command, ...launch.args], {
      ...launch.options,
      detached: true,
      stdio: ['pipe', log.fd, log.fd],
    });
    await once(child, 'spawn').catch((cause) => {
      const what = `${name} could not be started in ${launch.options.cwd} (${messageOf(cause)}).`;
      throw new Problem('unavailable', `${what} Check that the folder exists and that memory is free.`, { cause });
    });
    ended = new Promise((resolve) => child.once('exit', (code, cause) => resolve(cause ?? `exit status ${code}`)));
    child.once('exit', () => child.pid && launch.exited?.(child.pid));
    server = child.pid ? markOf(child.pid) : undefined;
    await writeWhole(recordPath(place), JSON.stringify({ server, owner: ownMark(), home: await folderIdentity(home) }));
    child.stdin?.on('error', () => {}).end('\n');

    const isRunning = () => child.exitCode === null && !child.signalCode;
    for (let poll = 0; poll < READY.polls && isRunning(); poll++) {
      try {
        if (await launch.isReady(await output())) return await launch.ready?.();
      } catch (error) {
        // A server may say that it is ready and then end, as when a port was taken. Only its log names the cause.
        if (isRunning()) throw error;
      }
      await sleep(READY.pollMs, undefined, stopping);
    }
    throw new Problem(
      'unavailable',
      `${name} did not start:\n${lastLines(await output())}\nMend that and start again. The whole log is ${logPath}.`,
    );
  }

  async function keepRunning(): Promise<void> {
    let delayMs = BACKOFF.firstMs;
    while (!stopping.signal.aborted) {
      const since = performance.now();
      const cause = await ended;
      if (stopping.signal.aborted) return;
      if (performance.now() - since > BACKOFF.forgetAfterMs) delayMs = BACKOFF.firstMs;
      say(`${name} ended (${cause}). Starting it again.`);
      try {
        await sleep(delayMs, undefined, stopping);
        await start();
        say(`${name} is back.`);
      } catch (error) {
        if (!stopping.signal.aborted) say(messageOf(error));
        await end();
      }
      delayMs = Math.min(delayMs * 2, BACKOFF.longestMs);
    }
  }

  async function shutDown(watching?: Promise<void>): Promise<void> {
    stopping.abort();
    await end();
    await watching;
    await end();
    process.off('exit', onExit);
    await log.close();
    await rm(recordPath(place), { force: true });
  }

  process.on('exit', onExit);
  try {
    await start();
  } catch (error) {
    await shutDown();
    throw error;
  }
  const watching = keepRunning();
  let stopped: Promise<void> | undefined;
  return {
    get pid() {
      return server?.pid ?? 0;
    },
    stop: () => (stopped ??= shutDown(watching)),
  };
}
