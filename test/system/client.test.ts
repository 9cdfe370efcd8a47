import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { packagePath } from '../../platform/package-root.ts';
import { ApiError, createClient } from '../../workers/client/client.ts';
import { clientTypes } from '../../workers/http/client-types.ts';
import { startNightloom } from '../support/nightloom.ts';

const NOTE = '/v1/users/{user}/notes/{key}';
const addedRoutes = (server) => {
  const response = { 200: z.object({ items: z.array(z.enum(['a', 'b'])), next: z.string() }) };
  server.get('/v1/feed', { schema: { response } }, ({ query }) => ({
    items: query.cursor ? [] : ['a', 'b'],
    next: 'end',
  }));
  server.post('/v1/echo', ({ query, body }) => ({ query, body }));
};

let app;
let api;
beforeAll(async () => {
  app = await startNightloom({ jobs: [], routes: [addedRoutes] });
  api = createClient({ url: `${app.url}/`, token: app.token });
});

test('it writes, pages through and deletes notes, whatever their keys', async () => {
  const keys = ['tea/乌龙.md', '100% a?b#c', '{user}', '../x'];
  for (const key of keys) await api.put(NOTE, { params: { user: 'mei', key }, body: { body: key } });
  const listed = [];
  for await (const { key, body } of api.each('/v1/users/{user}/notes', {
    params: { user: 'mei' },
    query: { limit: 3 },
  })) {
    listed.push([key, body]);
  }
  expect(listed.sort()).toEqual(keys.sort().map((key) => [key, key]));
  expect(await api.delete(NOTE, { params: { user: 'mei', key: '../x' } })).toBeUndefined();
  const error = await api.get(NOTE, { params: { user: 'mei', key: '../x' } }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 404, message: 'There is no note with the key "../x".' });
});

test.each(['..', '.', '', undefined])('the key %j, which would name another route, is refused', async (key) => {
  await api.put('/v1/users/{user}', { params: { user: 'tom' } });
  await expect(api.delete(NOTE, { params: { user: 'tom', key } })).rejects.toThrow(/The key in a path/);
  expect((await api.get('/v1/users/{user}', { params: { user: 'tom' } })).id).toBe('tom');
});

test('it sends lists in a query and bytes as they are, reads text, and stops where a feed stands still', async () => {
  const query = { tag: ['a&b', 'c'], wait: false, absent: undefined };
  expect(await api.post('/v1/echo', { query, body: new Blob(['[1]']) })).toEqual({
    query: { tag: ['a&b', 'c'], wait: 'false' },
    body: [1],
  });
  expect(await api.get('/metrics')).toContain('# TYPE');
  const items = [];
  for await (const item of api.each('/v1/feed')) items.push(item);
  expect(items).toEqual(['a', 'b']);
});

test('a route gets its types by being declared', async () => {
  const types = clientTypes(await api.get('/openapi.json')).replace(/\s+/g, ' ');
  expect(types).toMatch(/"\/v1\/feed": \{.{0,100}"answer": \{ "items": \("a" \| "b"\)\[\]; "next": string; \}/);
});

test("the built client imports nothing, and its types refuse wrong calls with only a browser's library", async () => {
  expect(readFileSync(packagePath('dist/workers/client/client.js'), 'utf8')).not.toMatch(
    /^import |^export .* from |import\(/m,
  );
  const flags = '--ignoreConfig --noEmit --strict --module nodenext --target es2023 --lib es2023,dom'.split(' ');
  const args = [packagePath('node_modules/typescript/bin/tsc'), ...flags, packagePath('test/fixtures/client-usage.ts')];
  const { stdout } = await promisify(execFile)(process.execPath, args).catch((failure) => failure);
  expect(stdout).toBe('');
});
