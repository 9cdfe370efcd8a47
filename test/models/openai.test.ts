import { describe, expect, onTestFinished, test } from 'vitest';
import { connectModelServer } from '../../models/connect.ts';
import { connectOpenAi } from '../../models/openai.ts';
import { isLocalAddress } from '../../platform/http/addresses.ts';
import { freePort } from '../../workers/servers/ports.ts';
import { readSettings } from '../../workers/settings.ts';
import { nightloom } from '../support/command-line.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { startNightloom } from '../support/nightloom.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';
import { until } from '../support/servers.ts';
import { modelJob } from '../support/small-jobs.ts';

const { signal } = new AbortController();
const request = {
  model: 'tiny',
  system: 'Count.',
  prompt: '1, 2,',
  format: { enum: [3] },
  maxTokens: 9,
  temperature: 0,
};
const said = (message, finish_reason = 'stop') => ({
  choices: [{ message, finish_reason }],
  usage: { prompt_tokens: 7, completion_tokens: 1 },
});

/** `reply` gives a status and a body, or nothing to leave the call open. */
async function compatible(reply, data: object[] = [{ id: 'tiny' }]) {
  const mock = await loopbackServer((response, { path, body }) => {
    const [status, answer] = (path === '/v1/models' ? [200, { data }] : reply(JSON.parse(body), response)) ?? [];
    if (status) response.writeHead(status, { location: '/moved' }).end(JSON.stringify(answer));
  });
  const url = `${mock.url}/v1`;
  const bodies = () => mock.requests.filter(({ body }) => body).map(({ body }) => JSON.parse(body));
  return { mock, url, bodies, server: connectOpenAi({ url, key: 'sesame', allowPublic: false }) };
}

describe('an OpenAI-compatible server', () => {
  test('is sent the key, the schema and the instructions first, and its answer is counted', async () => {
    const { server, mock, bodies } = await compatible(() => [200, said({ content: '3' })]);
    const answer = await server.generate(request, signal);
    expect(answer).toEqual({ text: '3', thought: false, promptTokens: 7, answerTokens: 1 });
    expect(mock.requests).toMatchObject([
      { path: '/v1/chat/completions', headers: { authorization: 'Bearer sesame' } },
    ]);
    expect(bodies()[0]).toMatchObject({
      messages: [{ role: 'system', content: 'Count.' }, { content: '1, 2,' }],
      response_format: { json_schema: { schema: { enum: [3] } } },
      max_tokens: 9,
    });
  });

  test.each([
    [200, said({ content: '3' }, 'length'), 'cut_short'],
    [200, said({ content: null }, 'content_filter'), 'cut_short'],
    [200, { choices: [] }, 'malformed'],
    [400, { error: { type: 'exceed_context_size_error' } }, 'too_long'],
    [400, { message: "This model's maximum context length is 4096 tokens." }, 'too_long'],
    [500, { error: 'choked on 1, 2,' }, 'model_error'],
    [404, { message: 'The model `tiny` does not exist.' }, 'model_missing'],
    [400, { error: 'Failed to load model "tiny".' }, 'model_failing'],
    [401, {}, 'model_refused'],
    [429, {}, 'model_overloaded'],
    [503, {}, 'model_overloaded'],
    [502, {}, 'model_unreachable'],
    [307, {}, 'model_unreachable'],
  ])('HTTP %i with %j is %s, and neither the prompt nor the key is repeated', async (status, body, code) => {
    const { server, mock } = await compatible(() => [status, body]);
    const message = expect.not.stringMatching(/1, 2,|sesame/);
    await expect(server.generate(request, signal)).rejects.toMatchObject({ code, message });
    expect(mock.requests).toHaveLength(1);
  });

  test.each([{ content: '3', reasoning_content: 'Hm.' }, { content: '<think>Hm.</think>3' }])(
    'thinking is noticed in %j',
    async (message) => {
      const { server } = await compatible(() => [200, said(message)]);
      expect(await server.generate(request, signal)).toMatchObject({ text: '3', thought: true });
    },
  );

  test('an option that it objects to is left out from then on', async () => {
    const { server, bodies } = await compatible((body) =>
      'top_k' in body ? [400, { error: 'Unknown argument: top_k' }] : [200, said({ content: '3' })],
    );
    await server.generate(request, signal);
    await server.generate(request, signal);
    expect(bodies().map((body) => ['top_k' in body, body.cache_prompt])).toEqual([
      [true, true],
      [false, true],
      [false, true],
    ]);
  });

  test('an abort throws its reason and ends the request', async () => {
    const [call, reason] = [new AbortController(), new Error('Enough.')];
    let closed = false;
    const { server } = await compatible((_, response) => {
      response.once('close', () => (closed = true));
      call.abort(reason);
    });
    await expect(server.generate(request, call.signal)).rejects.toBe(reason);
    await until('the server sees it', () => closed);
  });

  test('vectors come in the order of their texts', async () => {
    const data = [
      { index: 1, embedding: [0, 2] },
      { index: 0, embedding: [3, 0] },
    ];
    const { server } = await compatible(() => [200, { data }]);
    expect((await server.embed('tiny', ['a', 'b'], signal)).vectors).toEqual([
      [1, 0],
      [0, 1],
    ]);
  });

  test('a model that it lacks is answered with those that it has, unless it takes any name', async () => {
    const several = await compatible(() => {}, [{ id: 'a' }, { id: 'b' }]);
    await expect(several.server.inspect('c', signal)).rejects.toThrow('name one of a, b');
    expect(several.server.defaultModel(['a', 'b'])).toBeUndefined();
    const single = await compatible(() => {}, [{ id: 'gpt-oss-20b.gguf', owned_by: 'llamacpp' }]);
    expect(await single.server.inspect('c', signal)).toEqual({ reasoning: true });
  });

  test('never embeds under a name that it does not list, and leaves such a model to Ollama', async () => {
    const { url, bodies } = await compatible(() => {}, [{ id: 'chat.gguf', owned_by: 'llamacpp' }]);
    const ollama = await startScriptedOllama();
    onTestFinished(ollama.close);
    const server = connectModelServer(readSettings({ NIGHTLOOM_MODEL_URL: url, OLLAMA_HOST: ollama.url }));
    await expect(server.inspect('nowhere', signal, 'embedding')).rejects.toThrow(`${url} does not have nowhere`);
    await server.inspect('qwen3-embedding:0.6b', signal, 'embedding');
    expect((await server.embed('qwen3-embedding:0.6b', ['Tea.'], signal)).vectors).toHaveLength(1);
    expect(bodies()).toEqual([]);
  });

  test('one that is down is named', async () => {
    const url = `http://127.0.0.1:${await freePort()}/v1`;
    await expect(connectOpenAi({ url, allowPublic: false }).models(signal)).rejects.toThrow(`${url} cannot be reached`);
  });

  test('does the work with its only chat model, and doctor finds it', async () => {
    const listed = [{ id: 'text-embedding' }, { id: 'tiny' }];
    const { url, bodies } = await compatible(() => [200, said({ content: '{"text":"a"}' })], listed);
    const app = await startNightloom({
      jobs: [modelJob('ask')],
      env: { NIGHTLOOM_MODEL_URL: url, NIGHTLOOM_EMBED_MODEL: '' },
    });
    await app.write('mei', { a: 'Tea.' });
    expect(await app.run('ask')).toMatchObject({ outcome: 'done', processed: 1 });
    expect([bodies()[0].model, app.ollama.requests, app.said]).toEqual(['tiny', [], ['The chat model is tiny.']]);
    const env = { NIGHTLOOM_HOME: app.env.NIGHTLOOM_HOME, NIGHTLOOM_MODEL_URL: url };
    expect((await nightloom(['doctor', '--json'], env)).json.checks).toContainEqual(
      expect.objectContaining({ name: 'model', state: 'ok', detail: 'tiny' }),
    );
  });
});

describe('the address of a model server', () => {
  test.each(['127.0.0.1', '::1', '10.1.2.3', '192.168.1.9', '100.64.0.7', 'fd00::1', '::ffff:10.0.0.1'])(
    '%s is local',
    (address) => expect(isLocalAddress(address)).toBe(true),
  );

  test.each(['203.0.113.5', '172.32.0.1', '2001:db8::1', '::ffff:203.0.113.5', '64:ff9b::cb00:7105', 'box'])(
    '%s is not',
    (address) => expect(isLocalAddress(address)).toBe(false),
  );

  test.each(['203.0.113.5', '[2001:db8::1]', '3405803781'])('%s is refused in the settings unless allowed', (host) => {
    const env = { NIGHTLOOM_MODEL_URL: `https://${host}/v1` };
    expect(() => readSettings(env)).toThrow('NIGHTLOOM_ALLOW_PUBLIC_MODEL');
    expect(readSettings({ ...env, NIGHTLOOM_ALLOW_PUBLIC_MODEL: 'true' }).compatibleServer.allowPublic).toBe(true);
  });

  test('a name is dialled at its local addresses only', async () => {
    const { mock } = await compatible(() => {});
    const at = (address) =>
      connectOpenAi({ url: `http://box:${mock.port}/v1`, allowPublic: false }, async () => [{ address, family: 4 }]);
    await expect(at('nowhere').models(signal)).rejects.toMatchObject({ code: 'model_refused' });
    expect(mock.connections).toBe(0);
    expect(await at('127.0.0.1').models(signal)).toEqual(['tiny']);
  });

  test.each(['http://box:80', 'http://box/v1/', 'http://box/v1/chat/completions'])('%s means its API', (url) => {
    expect(readSettings({ NIGHTLOOM_MODEL_URL: url }).compatibleServer.url).toBe('http://box/v1');
  });
});
