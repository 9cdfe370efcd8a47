import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_MODEL, FALLBACK_MODEL } from '../../models/chat-models.ts';
import { connectModelServer } from '../../models/connect.ts';
import { recordCall } from '../../models/store.ts';
import { readSupply } from '../../models/supply.ts';
import { adoptDefaultModel, readFetchRequest, requestFetch } from '../../models/supply-store.ts';
import { sql } from '../../platform/db/database.ts';
import { markOf } from '../../platform/system/processes.ts';
import { supplyModels } from '../../workers/model-supply.ts';
import { freePort } from '../../workers/servers/ports.ts';
import { startApiAlone } from '../support/api-alone.ts';
import { nightloom } from '../support/command-line.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';
import { modelJob } from '../support/small-jobs.ts';

const NO_REGISTRY = 'pull model manifest: dial tcp: no such host';
const line = (value) => `${JSON.stringify(value)}\n`;

/** Stands in for an Ollama that can fetch models, and for the model hub. */
async function mockOllama() {
  const state = { models: [], pullError: undefined, held: undefined, totalBytes: 8e6 };
  const mock = await loopbackServer(async (response, { method, path, body }) => {
    if (path.includes('/resolve/')) return response.end('weights');
    if (path.startsWith('/api/blobs/')) return response.writeHead(method === 'HEAD' ? 404 : 201).end();
    if (path === '/api/tags') return response.end(line({ models: state.models.map((name) => ({ name })) }));
    const { name, model = name } = JSON.parse(body);
    if (path === '/api/pull') {
      if (state.pullError) return response.end(line({ error: state.pullError }));
      response.write(line({ digest: 'a', total: state.totalBytes, completed: 2e6 }));
      await state.held;
    } else if (path !== '/api/create') {
      if (!state.models.includes(model)) return response.writeHead(404).end('model not found');
      return response.end(line({ response: '{"text":"a"}', done: true, done_reason: 'stop' }));
    }
    state.models.push(model);
    response.end(line({ status: 'success' }));
  });
  const asked = (path) => mock.requests.filter((request) => request.path.includes(path));
  return Object.assign(state, { url: mock.url, port: mock.port, asked });
}

function shrinkFallback() {
  const { files } = FALLBACK_MODEL;
  FALLBACK_MODEL.files = { 'model.safetensors': [7, createHash('sha256').update('weights').digest('hex')] };
  onTestFinished(() => void Object.assign(FALLBACK_MODEL, { files }));
}

test("the user's own Ollama gets a model only when asked, with progress, and waiting work follows", async () => {
  const ollama = await mockOllama();
  const env = { OLLAMA_HOST: ollama.url, NIGHTLOOM_DOWNLOADS: 'on', NIGHTLOOM_CACHE: tempFolder() };
  const app = await startNightloom({ jobs: [modelJob('ask')], env });
  await app.write('mei', { a: 'Tea.' });
  expect(await app.run('ask')).toMatchObject({ outcome: 'deferred', reason: expect.stringContaining('(1.0 GB)') });
  const model = async () => (await app.http('GET', '/v1/users/mei/overview')).body.model;
  expect([await model(), ollama.asked('pull')]).toMatchObject([{ state: 'missing', offered: true }, []]);

  let release;
  ollama.held = new Promise((resolve) => (release = resolve));
  expect((await app.http('POST', '/v1/model/fetch')).status).toBe(202);
  await expect
    .poll(async () => (await app.http('GET', '/v1/model/downloads')).body.items)
    .toEqual([{ name: DEFAULT_MODEL.name, done_bytes: 2e6, total_bytes: 8e6 }]);
  expect(await model()).toMatchObject({ state: 'fetching' });
  expect((await nightloom(['status'], app.env)).stdout).toContain('Fetching qwen3.5:0.8b: 2 MB of 8 MB');
  release();
  await until('the note is read', () => ollama.asked('generate').length);
  await until('the request is over', async () => !(await readFetchRequest(app.db)));

  ollama.pullError = 'pull model manifest: file does not exist';
  await app.stop();
  const wrong = await nightloom(['fetch-model', 'qwne:1b'], app.env);
  expect(wrong.stderr).toContain('qwne:1b could not be fetched: no model has that name.');
  ollama.pullError = undefined;
  expect(await nightloom(['fetch-model', 'other:1b'], app.env)).toMatchObject({
    status: 0,
    stdout: 'other:1b is ready.\n',
  });
});

let api;
beforeAll(async () => {
  api = await startApiAlone();
});
beforeEach(() =>
  api.db.run(sql`
    WITH used AS (DELETE FROM nightloom.model_usage) DELETE FROM nightloom.system_configs WHERE key LIKE '%model%'`),
);

/** A machine where no Ollama answers. The `ollama` on its PATH forwards to the mock. */
async function bareMachine(given = {}) {
  const [ollama, bin] = [await mockOllama(), tempFolder()];
  const program = `#!${process.execPath}
    const net = require('node:net'), { OLLAMA_HOST } = process.env;
    const quiet = (socket) => socket.on('error', () => {});
    require('node:fs').writeFileSync('${bin}/pid', String(process.pid));
    net.createServer((socket) => quiet(socket).pipe(quiet(net.connect(${ollama.port}, '127.0.0.1'))).pipe(socket))
      .listen(OLLAMA_HOST.split(':')[1], '127.0.0.1', () => console.log('Listening on', OLLAMA_HOST));`;
  writeFileSync(join(bin, 'ollama'), program, { mode: 0o755 });
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const settings = {
    ...api.services.settings,
    ...{ home: tempFolder(), modelCache: tempFolder(), downloads: true, hubUrl: ollama.url },
    ...{ ollamaIsNamed: false, ollamaUrl: `http://127.0.0.1:${await freePort()}`, ...given },
  };
  const [modelServer, said] = [connectModelServer(settings), []];
  async function supply(fetch) {
    const options = { fetch, say: (text) => said.push(text) };
    const running = await supplyModels({ ...api.services, settings, modelServer }, [modelJob('ask')], options);
    onTestFinished(running.stop);
    return running;
  }
  return {
    ...{ ollama, settings, modelServer, said, supply },
    store: join(settings.modelCache, 'ollama'),
    pid: () => existsSync(join(bin, 'pid')) && Number(readFileSync(join(bin, 'pid'))),
    shortfall: async () => (await readSupply(settings)).shortfall,
  };
}

test('a server is started at low priority, and the hub stands in for a registry that is out of reach', async () => {
  shrinkFallback();
  const { ollama, settings, modelServer, said, supply, store, pid } = await bareMachine();
  ollama.pullError = NO_REGISTRY;
  const running = await supply('unasked');
  await until('it says which model works', () => said.includes('The chat model is smollm2:1.7b.'));
  expect(said[0]).toBe('Nightloom is fetching qwen3.5:0.8b (1.0 GB) in the background.');
  expect(ollama.asked('blobs').at(-1).body).toBe('weights');
  expect(readdirSync(join(store, 'blobs'))).toEqual([]);
  expect(await modelServer.inspect(settings.model, AbortSignal.timeout(60_000))).toEqual({ reasoning: false });
  const elsewhere = { ...api.services.settings };
  await adoptDefaultModel(api.db, elsewhere);
  expect(elsewhere.model).toBe('smollm2:1.7b');

  const server = pid();
  expect(getPriority(server)).toBe(Math.min(19, getPriority() + 10));
  await running.stop();
  expect(markOf(server)).toBeUndefined();
  expect(await readSupply(settings)).toEqual({});
});

test('a model that was named is never replaced, and one that does not fit the disk is not fetched', async () => {
  const { ollama, supply, shortfall, settings } = await bareMachine({ model: 'big:1b', modelIsNamed: true });
  ollama.pullError = NO_REGISTRY;
  await supply('unasked');
  await expect
    .poll(shortfall)
    .toMatchObject({ state: 'offered', notice: expect.stringContaining('cannot be reached') });
  expect(ollama.asked('resolve')).toEqual([]);

  Object.assign(ollama, { pullError: undefined, totalBytes: 1e16 });
  await requestFetch(api.db, settings);
  await expect
    .poll(() => readFetchRequest(api.db))
    .toMatchObject({ error: expect.stringMatching(/it needs .* is free/) });
});

test.each([
  ['in the background', 'when asked', {}, 'offered'],
  ['with downloads off', 'unasked', { downloads: false }, 'missing'],
  ['in a home that has worked with its own Ollama', 'unasked', { used: true }, 'offered'],
])('%s, nothing is started or fetched', async (_, fetch, given: any, state) => {
  const call = { job: 'ask', model: DEFAULT_MODEL.name, promptTokens: 1, answerTokens: 1, callMs: 1, waitMs: 0 };
  if (given.used) await recordCall(api.db, { ...call, failed: false });
  const { supply, shortfall, pid, said } = await bareMachine(given);
  const running = await supply(fetch);
  expect(await shortfall()).toMatchObject({ state, notice: said[0] });
  await running.stop();
  expect(pid()).toBe(false);
});

test('a model that is already there is served at once, also with downloads off', async () => {
  const { ollama, supply, modelServer, store, said } = await bareMachine({ downloads: false });
  mkdirSync(join(store, 'manifests', 'library'), { recursive: true });
  ollama.models.push(DEFAULT_MODEL.name);
  await supply('never');
  const signal = AbortSignal.timeout(60_000);
  expect([await modelServer.models(signal), said]).toEqual([[DEFAULT_MODEL.name], []]);
  await expect(modelServer.inspect('other:1b', signal)).rejects.toThrow('nightloom fetch-model other:1b');
});
