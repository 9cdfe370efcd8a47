import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { supervise } from '../../../workers/servers/supervisor.ts';
import { tempFolder, until, whenFinished } from '../../support/servers.ts';
import { isRunning } from './processes.ts';

async function sleeper() {
  const [home, cwd, said] = [tempFolder(), tempFolder(), []];
  const server = await supervise(
    { home, name: 'Temporal', say: (line) => said.push(line) },
    {
      command: '/bin/sh',
      args: ['-c', 'echo ready && exec /bin/sleep 300'],
      options: { cwd, env: {} },
      isReady: (output) => output.includes('ready'),
    },
  );
  whenFinished(server.stop);
  return { home, cwd, said, server };
}

test('a spawn that fails is told by its cause and tried again', async () => {
  const { cwd, said, server } = await sleeper();
  rmSync(cwd, { recursive: true });
  process.kill(server.pid, 'SIGKILL');
  await until('it has failed', () => said.some((line) => line.includes(`could not be started in ${cwd}`)));
  mkdirSync(cwd);
  await until('it is back', () => said.includes('Temporal is back.'));
  expect(isRunning(server.pid)).toBe(true);
});

test('it can be stopped while its spawns fail', async () => {
  const { cwd, said, server } = await sleeper();
  rmSync(cwd, { recursive: true });
  process.kill(server.pid, 'SIGKILL');
  await until('it has failed', () => said.some((line) => line.includes('could not be started')));
  await expect(server.stop()).resolves.toBeUndefined();
});

test.each(['run', 'logs'])('a server comes back although %s/ was deleted', async (folder) => {
  const { home, said, server } = await sleeper();
  rmSync(join(home, folder), { recursive: true });
  process.kill(server.pid, 'SIGKILL');
  await until('it is back', () => said.includes('Temporal is back.'));
  expect(isRunning(server.pid)).toBe(true);
});

test('a server that ends just after it said that it was ready is quoted, and not the set-up that missed it', async () => {
  const home = tempFolder();
  const launch = {
    command: '/bin/sh',
    args: ['-c', 'echo ready && until [ -e go ]; do sleep 0.05; done; echo "bind: address already in use"'],
    options: { cwd: home, env: { PATH: process.env.PATH } },
    exited() {
      ended = true;
    },
    isReady: (output) => output.includes('ready'),
    async ready() {
      writeFileSync(join(home, 'go'), '');
      await until('it has ended', () => ended);
      throw new Error('connection refused');
    },
  };
  let ended = false;
  await expect(supervise({ home, name: 'Temporal', say() {} }, launch)).rejects.toThrow(/address already in use/);
});
