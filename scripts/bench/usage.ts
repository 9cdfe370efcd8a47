import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

/** Empty for a process that has just ended. */
function read(pid, file): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function processes() {
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => {
      const [, name, rest = ''] = /\((.*)\) (.*)/s.exec(read(pid, 'stat')) ?? [];
      const fields = rest.split(' ').map(Number);
      return { pid, name, parent: fields[1], own: fields[11] + fields[12], reaped: fields[13] + fields[14] };
    });
}

/** The CPU seconds so far of a Nightloom process and of each server that it started, ended backends included. */
export function cpuSeconds(root: number) {
  const all = processes();
  const below = (pid) => all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  const total = (wanted) =>
    below(root)
      .filter(({ name }) => name.startsWith(wanted))
      .reduce((sum, { own, reaped }) => sum + own + reaped, 0) / TICKS_PER_SECOND;
  const node = all.find(({ pid }) => pid === root).own / TICKS_PER_SECOND;
  return { node, postgres: total('postgres'), temporal: total('temporal') };
}

/** Gives the work's result, its wall time and the CPU seconds that it cost each process. */
export async function costOf(root: number, work) {
  const [before, startedAt] = [cpuSeconds(root), performance.now()];
  const result = await work();
  const [seconds, after] = [(performance.now() - startedAt) / 1000, cpuSeconds(root)];
  const cpu = Object.fromEntries(Object.keys(after).map((name) => [name, after[name] - before[name]]));
  return { result, seconds, cpu };
}

/** The most that the process has ever had resident. */
export const peakMegabytes = (pid: number) => (1024 * Number(/^VmHWM:\s+(\d+)/m.exec(read(pid, 'status'))[1])) / 1e6;
