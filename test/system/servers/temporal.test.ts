import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../../platform/package-root.ts';
import { lastLines } from '../../../workers/servers/programs.ts';
import { DYNAMIC_CONFIG, startTemporal } from '../../../workers/servers/temporal.ts';
import { tempFolder, until, whenFinished } from '../../support/servers.ts';
import { callElsewhere, isRunning } from './processes.ts';

const namespace = 'night';

async function start(home) {
  const said = [];
  const server = await startTemporal({ home, namespace, disposable: true, say: (line) => said.push(line) });
  whenFinished(server.stop);
  return { server, said };
}

async function ask(address, question) {
  const connection = await Connection.connect({ address });
  return question(new Client({ connection, namespace })).finally(() => connection.close());
}

test('workflows and the address outlive kill -9 of Nightloom and of Temporal', async () => {
  const home = join(tempFolder(), 'what? #1 home');
  const options = JSON.stringify({ home, namespace, disposable: true });
  const owner = callElsewhere('servers/temporal.js', `startTemporal({ ...${options}, say })`);
  const left = await owner.result();
  await ask(left.address, (client) => client.workflow.start('wait', { workflowId: 'kept', taskQueue: 'nobody' }));
  await owner.kill();

  const { server, said } = await start(home);
  expect(isRunning(left.pid)).toBe(false);
  expect([server.address, server.uiUrl]).toEqual([left.address, left.uiUrl]);
  process.kill(server.pid, 'SIGKILL');
  await until('it is back', () => said.includes('Temporal is back.'));

  const kept = await ask(server.address, (client) => client.workflow.getHandle('kept').describe());
  expect(kept.status.name).toBe('RUNNING');
  const { config } = await ask(server.address, (client) => client.workflowService.describeNamespace({ namespace }));
  expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(3 * 86_400);
  expect((await fetch(server.uiUrl)).status).toBe(200);

  await server.stop();
  expect(isRunning(server.pid)).toBe(false);
  const squatter = createServer().listen(Number(left.address.split(':')[1]), '127.0.0.1');
  whenFinished(() => squatter.close());
  await once(squatter, 'listening');
  expect((await start(home)).server.address).not.toBe(left.address);
});

test('a damaged database is reported and kept, unless it is from an interrupted first start', async () => {
  const home = tempFolder();
  mkdirSync(join(home, 'temporal'));
  writeFileSync(join(home, 'temporal/temporal.db'), 'half');
  await expect(start(home)).rejects.toThrow(/Temporal did not start.*temporal\.log/s);
  expect(readFileSync(join(home, 'temporal/temporal.db'), 'utf8')).toBe('half');
  writeFileSync(join(home, 'temporal.unfinished'), '');
  expect(isRunning((await start(home)).server.pid)).toBe(true);
});

test('a panic is quoted by its cause, by which a port that was taken meanwhile is known', () => {
  const cause = 'listen tcp 127.0.0.1:7233: bind: address already in use\npanic: runtime error';
  const stack = `goroutine 1 [running]:\n${'main.main()\n\tmain.go:18 +0x8e\n'.repeat(20)}`;
  expect(lastLines(`${cause}\n\n${stack}`)).toBe(cause);
});

test('the compose set-up gives Temporal the same dynamic config as the embedded one', () => {
  const file = parse(readFileSync(packagePath('deploy/temporal/dynamic-config.yaml'), 'utf8'));
  expect(file).toEqual(Object.fromEntries(Object.entries(DYNAMIC_CONFIG).map(([name, value]) => [name, [{ value }]])));
});
