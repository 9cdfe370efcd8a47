import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../../platform/package-root.ts';
import { markOf } from '../../../platform/system/processes.ts';
import { until, whenFinished } from '../../support/servers.ts';

export const isRunning = (pid: number) => markOf(pid) !== undefined;

/** A process of ours that has nothing to do with any server. */
export function bystander(options = {}): number {
  const child = spawn('/bin/sleep', ['300'], { stdio: 'ignore', cwd: '/', ...options });
  whenFinished(() => child.kill('SIGKILL'));
  return child.pid as number;
}

/** Calls a built module in a process that leads its own group, like a command at a terminal, and then stays alive. */
export function callElsewhere(module: string, call: string, env = {}) {
  const program = `
    import * as built from ${JSON.stringify(pathToFileURL(packagePath('dist/workers', module)))};
    const say = () => {};
    process.on('SIGINT', () => process.send('interrupted')).on('message', () => {}).on('disconnect', process.exit);
    process.send(await built.${call}.then((value) => ({ ...value }), (error) => ({ error: error.message })));`;
  const child = spawn(process.execPath, ['--input-type=module', '--eval', program], {
    detached: true,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill('SIGKILL') && exited;
  whenFinished(kill);
  const messages = [];
  child.on('message', (message) => messages.push(message));
  return {
    pid: child.pid as number,
    kill,
    result: () => until(`${call} has returned`, () => messages[0]),
    async pressCtrlC() {
      process.kill(-(child.pid as number), 'SIGINT');
      await until('Ctrl-C was heard', () => messages.includes('interrupted'));
    },
  };
}
