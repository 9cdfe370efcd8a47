import { expect, test } from 'vitest';
import { lockHome } from '../../workers/home.ts';
import { spawnNightloom } from '../support/command-line.ts';
import { emptyHome, mcpOverStdio } from '../support/mcp.ts';
import { until, whenFinished } from '../support/servers.ts';

test('a service that cannot start is explained in the answer to a call', async () => {
  const { env } = await emptyHome({ NIGHTLOOM_JOB_MODULES: '/no/such/job.mjs' });
  const { call } = await mcpOverStdio('mei', env);
  await expect(call('save_memory', { text: 'A fact.' })).rejects.toThrow(/Nothing was done.*job\.mjs.*nightloom\.log/s);
});

test('it ends with its input, and writes only the protocol', async () => {
  const { home, env } = await emptyHome();
  whenFinished((await lockHome(home)).release);
  const { child, output, exited } = spawnNightloom(['mcp', '--user', 'mei'], env);
  const params = { protocolVersion: '2025-03-26', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  child.stdin.write(`not JSON\n${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
  await until('it answers', () => output.stdout.endsWith('\n'));
  child.stdin.end();
  const { status, stdout } = await exited;
  expect([status, JSON.parse(stdout).result.serverInfo.name]).toEqual([0, 'nightloom']);
});
