import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive, markOf } from '../../platform/system/processes.ts';
import { lockHome, runningService } from '../../workers/home.ts';
import { emptyHome, mcpOverStdio } from '../support/mcp.ts';
import { tempFolder } from '../support/servers.ts';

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
