import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive, markOf } from '../../platform/system/processes.ts';
import { homeHolder, lockHome, runningService } from '../../workers/home.ts';
import { nightloom, spawnNightloom } from '../support/command-line.ts';
import { mcpOverStdio } from '../support/mcp.ts';
import { SHORT_WAITS } from '../support/nightloom.ts';
import { freePort, tempFolder, until, whenFinished } from '../support/servers.ts';

async function emptyHome(more = {}) {
  const home = tempFolder();
  const { NIGHTLOOM_TOKEN: _, ...waits } = SHORT_WAITS;
  const OLLAMA_HOST = `127.0.0.1:${await freePort()}`;
  const env = { ...waits, NIGHTLOOM_HOME: home, NIGHTLOOM_JOBS: 'graph-evolve', OLLAMA_HOST, ...more };
  const down = () => nightloom(['down', '--json'], env);
  whenFinished(async () => (await homeHolder(home)) && down());
  return { home, env, down };
}

test('two clients share one service from an empty home; it outlives them, and comes back after a kill', async () => {
  const { home, env, down } = await emptyHome();
  const project = tempFolder();
  writeFileSync(join(project, '.env'), "DATABASE_URL=the project's own\n");

  // No service can start while the home is held, so these answers cannot have waited for one.
  const lock = await lockHome(home);
  const [one, other] = await Promise.all([
    mcpOverStdio('mei/茶', env, { cwd: project }),
    mcpOverStdio('mei/茶', env, { versionNegotiation: { mode: 'auto' } }),
  ]);
  expect(one.tools.map(({ name }) => name)).toContain('save_memory');
  await lock.release();

  const saved = await Promise.all([one, other].map(({ call }) => call('save_memory', { text: '梅喜欢乌龙茶' })));
  expect(saved.map(({ status }) => status).sort()).toEqual(['created', 'unchanged']);
  await expect(one.call('list_memories', { since: 'soon' })).rejects.toThrow(/since: Expected a time/);
  await one.client.close();

  const first = await runningService(home);
  process.kill(first.pid, 'SIGKILL');
  const found = await other.call('search_memories', { query: '乌龙', since: '2020-01-01' });
  expect(found.items).toMatchObject([{ key: saved[0].key }]);
  await other.client.close();
  // The SDK reports every line of standard output that is no message.
  expect([...one.errors, ...other.errors]).toEqual([]);

  const second = await runningService(home);
  expect(second.pid).not.toBe(first.pid);
  const servers = ['postgres', 'temporal'].map(
    (name) => JSON.parse(readFileSync(join(home, 'run', `${name}.json`), 'utf8')).server,
  );
  const all = [markOf(second.pid), ...servers];
  expect(all.map(isAlive)).toEqual([true, true, true]);
  expect((await down()).json).toEqual({ home, stopped: second.pid });
  expect(all.map(isAlive)).toEqual([false, false, false]);
});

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
