import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { codeOf } from '../problem.ts';

/** Pids are reused, so a process is known by its pid together with the moment it began. */
export const processMark = z.object({ pid: z.int().positive(), began: z.string() });
export type ProcessMark = z.infer<typeof processMark>;

export const hasProcFolder = existsSync('/proc/self/stat');

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return '';
    throw error;
  }
}

function ps(...args: string[]): string {
  try {
    return execFileSync('/bin/ps', args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } }).trim();
  } catch (error) {
    if ((error as { status?: number }).status === 1) return '';
    throw error;
  }
}

function stateAndStart(pid: number): string[] {
  if (!hasProcFolder) return ps('-o', 'stat=,lstart=', '-p', String(pid)).split(/\s+/);
  const stat = readProc(`${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return [fields[0] ?? '', readProc('sys/kernel/random/boot_id').trim(), fields[19] ?? ''];
}

/** Undefined for a process that has ended, even if nobody has collected it yet. */
export function markOf(pid: number): ProcessMark | undefined {
  const [state, ...start] = stateAndStart(pid);
  return !state || /^[ZX]/.test(state) ? undefined : { pid, began: start.join('-') };
}

export function ownMark(): ProcessMark {
  const mark = markOf(process.pid);
  if (!mark) throw new Error('This process cannot be found in the process table.');
  return mark;
}

export function isAlive(mark: ProcessMark): boolean {
  return markOf(mark.pid)?.began === mark.began;
}

export function commandOf(pid: number): string {
  return hasProcFolder ? readProc(`${pid}/cmdline`).replaceAll('\0', ' ') : ps('-o', 'command=', '-p', String(pid));
}

export function processesTitled(prefix: string): ProcessMark[] {
  const pids = hasProcFolder
    ? readdirSync('/proc')
        .map(Number)
        .filter((pid) => pid > 0 && commandOf(pid).startsWith(prefix))
    : ps('-axo', 'pid=,command=')
        .split('\n')
        .filter((line) => line.replace(/^\s*\d+\s+/, '').startsWith(prefix))
        .map((line) => Number.parseInt(line, 10));
  return pids.flatMap((pid) => markOf(pid) ?? []);
}

export function signal(mark: ProcessMark, name: NodeJS.Signals): void {
  try {
    if (isAlive(mark)) process.kill(mark.pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** Asks the process to end, kills it after `graceMs`, and returns once it is gone. */
export async function endProcess(mark: ProcessMark, request: NodeJS.Signals, graceMs: number): Promise<void> {
  const deadline = performance.now() + graceMs;
  signal(mark, request);
  // A suspended process hears nothing until it is continued.
  signal(mark, 'SIGCONT');
  while (isAlive(mark)) {
    if (performance.now() > deadline) signal(mark, 'SIGKILL');
    await sleep(20);
  }
}
