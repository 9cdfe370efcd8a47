import { beforeAll, describe, expect, test } from 'vitest';
import { defineJob } from '../../activities/job.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { sql } from '../../platform/db/database.ts';
import { startApi } from '../../workers/http/server.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { newWebhookSecret } from '../support/webhook-secret.ts';

const chore = defineJob({
  name: 'chore',
  summary: 'Does nothing.',
  triggers: { every: '3000d' },
  steps: [{ name: 'work', executor: 'sql', run: async () => {} }],
});
const models = [
  'qwen3.5:0.8b',
  { name: 'renamed', family: 'gptoss' },
  { name: 'stub', remote_host: 'https://models.example' },
];

let app;
beforeAll(async () => {
  app = await startNightloom({ jobs: [graphEvolve, chore], model: { models } });
});

const put = (user, body?) => app.http('PUT', `/v1/users/${user}`, body);
const withModel = (model) => ({ settings: { graphify: { auto_evolve: { model } } } });

async function tokenOf(user) {
  await put(user);
  return (await app.http('POST', `/v1/users/${user}/tokens`)).body;
}

/** Every documented route, with `user` and plain values in its path. */
async function routesFor(user) {
  const { paths } = (await app.http('GET', '/openapi.json')).body;
  return Object.entries<any>(paths).flatMap(([template, methods]) =>
    Object.entries<any>(methods).map(([method, { security }]) => ({
      method: method.toUpperCase(),
      path: template.replace('{user}', user).replace(/\{\w+\}/g, '1'),
      open: security?.length === 0,
    })),
  );
}

describe('users', () => {
  test('a PUT merges into what is stored, and null clears', async () => {
    await put('mei', { timezone: 'Asia/Shanghai', language: 'zh-CN', settings: { rss_auto: false } });
    await put('mei', { language: null, settings: { jobs: { chore: { enabled: false } } } });
    expect((await app.http('GET', '/v1/users/mei')).body).toMatchObject({
      timezone: 'Asia/Shanghai',
      language: null,
      settings: { rss_auto: false, jobs: { chore: { enabled: false } } },
    });
    expect((await put('mei', { settings: { jobs: null } })).body.settings).toEqual({ rss_auto: false });
    expect((await put('mei', { settings: null })).body.settings).toEqual({});
  });

  test.each([
    [{ timezone: 'Mars/Olympus' }, /timezone: Expected a time zone/],
    [{ time_zone: 'UTC' }, /time_zone/],
    [{ settings: { jobs: { chores: { enabled: false } } } }, /no job named "chores".*graph-evolve, chore/],
    [withModel('qwen3-coder:480b-cloud'), /cloud model/],
    [withModel('stub'), /cloud model/],
    [withModel('deepseek-r1:8b'), /reasoning model/],
    [withModel('renamed'), /reasoning model/],
    [{ settings: { notify: { webhook_url: 'ftp://hooks.example' } } }, /http:\/\/ or https:\/\//],
    [{ settings: { notify: { webhook_url: 'https://hooks.example' } } }, /needs a webhook_secret/],
    [{ settings: { notify: { webhook_secret: 'hunter2' } } }, /whsec_/],
    [{ settings: { notify: { telegram_chat_id: 'my chat' } } }, /Telegram chat/],
  ])('%j is refused with its reason, and makes no user', async (patch, reason) => {
    expect((await put('refused', patch)).body).toMatchObject({ status: 400, detail: expect.stringMatching(reason) });
    expect((await app.http('GET', '/v1/users/refused')).status).toBe(404);
  });

  test('a model that is not installed yet is accepted', async () => {
    expect((await put('early', withModel('llama3.2:1b'))).body).toMatchObject(withModel('llama3.2:1b'));
  });

  test("a webhook's secret is kept and never shown back", async () => {
    const secret = newWebhookSecret();
    const answers = [
      await put('hooked', { settings: { notify: { webhook_secret: secret } } }),
      await put('hooked', { settings: { notify: { telegram_chat_id: -100 } } }),
      await app.http('GET', '/v1/users/hooked'),
      await app.http('GET', '/v1/users'),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    expect(JSON.stringify(answers)).not.toContain(secret);
    const { settings } = await app.db.one(sql`SELECT settings FROM nightloom.users WHERE id = 'hooked'`);
    expect(settings.notify).toEqual({ webhook_secret: secret, telegram_chat_id: -100 });
  });

  test('only a job whose switch or model changed is woken', async () => {
    const owed = async (job, owner) =>
      (await app.db.first(sql`SELECT owed FROM nightloom.wakeups WHERE job = ${job} AND owner = ${owner}`))?.owed ?? 0;
    const before = await owed('chore', '');
    const wakeups = async () => [await owed('graph-evolve', 'picky'), (await owed('chore', '')) - before];
    await put('picky', { timezone: 'UTC', settings: { jobs: { chore: { enabled: true } } } });
    expect(await wakeups()).toEqual([0, 0]);
    await put('picky', withModel('qwen3.5:0.8b'));
    await put('picky', withModel('qwen3.5:0.8b'));
    expect(await wakeups()).toEqual([1, 0]);
    await put('picky', { settings: { jobs: { chore: { enabled: false } } } });
    expect(await wakeups()).toEqual([1, 1]);
  });

  test('deleting a user takes their notes, their tokens and their workflow', async () => {
    const { token } = await tokenOf('leaver');
    await app.write('leaver', { 'a.md': 'Tea.' });
    await until('the graph is built', async () => (await app.http('GET', '/v1/users/leaver/evolve')).body.builds > 0);
    expect((await app.http('DELETE', '/v1/users/leaver')).status).toBe(204);
    expect((await app.http('DELETE', '/v1/users/leaver')).status).toBe(404);
    expect((await app.http('GET', '/v1/users/leaver', undefined, token)).status).toBe(401);
    expect(await app.db.rows(sql`SELECT FROM nightloom.notes WHERE user_id = 'leaver'`)).toEqual([]);
    await app.client.workflow.getHandle('graph-evolve:leaver').result();
  });
});

describe('tokens', () => {
  test('a token is stored hashed, listed without its text, and works until it is revoked', async () => {
    const { id, token, created_at } = await tokenOf('keeper');
    expect(JSON.stringify(await app.db.rows(sql`SELECT * FROM nightloom.tokens`))).not.toContain(token);
    const listed = await app.http('GET', '/v1/users/keeper/tokens', undefined, token);
    expect(listed.body).toEqual({ items: [{ id, name: null, created_at }], next: null });
    expect((await app.http('DELETE', `/v1/users/other/tokens/${id}`)).status).toBe(404);
    expect((await app.http('DELETE', `/v1/users/keeper/tokens/${id}`)).status).toBe(204);
    expect((await app.http('GET', '/v1/users/keeper', undefined, token)).status).toBe(401);
  });

  test('every route but the probes, the sign-in and the OpenAPI document needs a token', async () => {
    const routes = await routesFor('mei');
    const open = routes.filter((route) => route.open).map(({ path }) => path);
    expect([...new Set(open)].sort()).toEqual(['/healthz', '/openapi.json', '/readyz', '/v1/session']);
    for (const { method, path } of routes.filter((route) => !route.open)) {
      for (const token of ['', 'wrong']) {
        const { status, headers } = await app.http(method, path, undefined, token);
        expect([method, path, status, headers.get('www-authenticate')]).toEqual([method, path, 401, 'Bearer']);
      }
    }
  });

  test("a user's token gets the same refusal on every route, whether or not the other user exists", async () => {
    const { token } = await tokenOf('nosy');
    await put('neighbour');
    const answers = async (user) => {
      // Every user may see how far the models' downloads have come, and that something was written.
      const shared = ['/v1/model/downloads', '/v1/pulse'];
      const routes = (await routesFor(user)).filter(({ open, path }) => !open && !shared.includes(path));
      return Promise.all(routes.map(async ({ method, path }) => (await app.http(method, path, undefined, token)).body));
    };
    const refusals = await answers('neighbour');
    expect(new Set(refusals.map(({ status }) => status))).toEqual(new Set([403]));
    expect(await answers('nobody')).toEqual(refusals);
  });
});

describe('the server', () => {
  test.each([
    ['GET', '/v2/nothing', undefined, 404, /no route GET \/v2\/nothing/],
    ['GET', '/v1/users/mei/notes/tea/oolong.md', undefined, 404, /%2F/],
    ['GET', '/v1/users/mei/notes/100%', undefined, 400, /URL-encoded/],
    ['GET', '/v1/users/a%00b', undefined, 400, /printable/],
    ['GET', '/v1/users?limit=1001', undefined, 400, /limit.*1000/],
    ['GET', '/v1/users?cursor=nonsense', undefined, 400, /cursor/],
    ['GET', `/v1/users/${'x'.repeat(20_000)}`, undefined, 431, /too long/],
    ['PUT', '/v1/users/mei', '{"timezone": ', 400, /not valid JSON/],
    ['PUT', '/v1/users/mei', Buffer.from([0x22, 0xff, 0x22]), 400, /not valid UTF-8/],
    ['PUT', '/v1/users/mei', ' '.repeat(2 ** 21), 413, /limit of 1 MB/],
  ])('bad request %# is answered with a problem document', async (method, path, body, status, detail) => {
    const response = await fetch(app.url + path, { method, body, headers: { authorization: `Bearer ${app.token}` } });
    expect([response.status, response.headers.get('content-type')?.split(';')[0]]).toEqual([
      status,
      'application/problem+json',
    ]);
    expect(await response.json()).toMatchObject({ status, detail: expect.stringMatching(detail) });
  });

  test('the OpenAPI document is 3.1 and describes bodies and answers', async () => {
    const { openapi, paths } = (await app.http('GET', '/openapi.json', undefined, '')).body;
    const { requestBody, responses } = paths['/v1/users/{user}/notes/{key}'].put;
    expect(openapi).toBe('3.1.0');
    const given = requestBody.content['application/json'].schema;
    expect(given.required).toEqual(['body']);
    expect(JSON.stringify(given.properties.tags)).toContain('"maxItems":500');
    expect(responses[200].content['application/json'].schema.properties.created_at.format).toBe('date-time');
  });

  test('it is ready only when its owner says so too', async () => {
    let ready = false;
    const api = await startApi(app.services, { token: 'second', isReady: () => ready });
    const statusOf = async (path) => (await fetch(api.url + path)).status;
    expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 503]);
    ready = true;
    await until('it is ready', async () => (await statusOf('/readyz')) === 200);
    await api.stop();
  });

  test('a port in use is refused with the setting to change', async () => {
    const settings = { ...app.services.settings, port: Number(new URL(app.url).port) };
    await expect(startApi({ ...app.services, settings }, { token: 'second' })).rejects.toThrow(
      /in use.*NIGHTLOOM_PORT/,
    );
  });
});
