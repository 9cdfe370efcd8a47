import { writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, beforeAll, expect } from 'vitest';
import { serve } from './command-line.ts';
import { numbered } from './feeds.ts';
import { privateServers, TOKEN } from './nightloom.ts';
import { tempFolder } from './servers.ts';

// The limits of docs/reference.md, against one service whose heap is far smaller than what some of this input stands for.
const HEAP_CAP = '--max-old-space-size=256';
export const MB = 2 ** 20;
export const U = '/v1/users/mei';

export const x = (length) => 'x'.repeat(length);
export const many = (count, text) => numbered(count, text).join('');

export let [servers, service, env, folder]: any[] = [];

/** Gives the calling file that service, and checks after each test that it still answers. */
export function useCappedService() {
  beforeAll(async () => {
    servers = await privateServers({ temporal: true });
    folder = tempFolder();
    await mkdir(join(folder, 'scripted'));
    const code = 'eval(JSON.parse(fs.readFileSync(0)).settings.code)';
    const manifest = { id: 'scripted', command: ['node', '-e', code], interval: '1h', time_limit: '1m' };
    const settings = { code: { type: 'string' } };
    writeFileSync(join(folder, 'scripted/plugin.json'), JSON.stringify({ ...manifest, settings }));
    env = {
      ...servers.env,
      NODE_OPTIONS: HEAP_CAP,
      NIGHTLOOM_JOBS: 'rss,plugin-sync',
      NIGHTLOOM_PLUGINS: `bookmarks,${join(folder, 'scripted')}`,
      NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true',
      NIGHTLOOM_RETRY_DELAY: '1h',
    };
    service = await serve(['up', '--scheduler-disabled'], env);
    await service.http('PUT', U, {});
  });

  afterEach(async () => {
    expect(service.output.stderr).not.toMatch(/FATAL|A request failed/);
    expect((await service.http('GET', U)).status).toBe(200);
  });
}

/** Gives the status and the problem's detail. */
export async function send(route, given?) {
  const [method, path] = route.split(' ');
  const body = typeof given === 'object' && !Buffer.isBuffer(given) ? JSON.stringify(given) : given;
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const response = await fetch(service.info.api + path.replace(/^U/, U), { method, headers, body });
  return `${response.status} ${((await response.json()) as any).detail}`;
}
