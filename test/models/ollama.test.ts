import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { connectOllama } from '../../models/ollama.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';

const { signal } = new AbortController();
const request = {
  model: 'qwen3.5:0.8b',
  system: 'Be brief.',
  prompt: 'My secret diary',
  format: { type: 'object' },
  maxTokens: 50,
  temperature: 0,
};

let server;
let ollama;
beforeEach(async () => {
  server = await startScriptedOllama();
  ollama = connectOllama(server.url);
});
afterEach(() => server.close());

describe('inspecting a model', () => {
  test('with no Ollama, every call says how to start it', async () => {
    await server.close();
    const away = { code: 'model_unreachable', message: expect.stringContaining('ollama serve') };
    await expect(ollama.models(signal)).rejects.toMatchObject(away);
    await expect(ollama.inspect('a', signal)).rejects.toMatchObject(away);
    await expect(ollama.generate(request, signal)).rejects.toMatchObject(away);
  });

  test('another web server is not mistaken for a missing model', async () => {
    const wrong = connectOllama(`${server.url}/v1`);
    await expect(wrong.inspect('a', signal)).rejects.toMatchObject({ code: 'model_unreachable' });
  });

  test('a missing model gets its pull line, and is found once it is there', async () => {
    const missing = { code: 'model_missing', message: expect.stringMatching(/ollama pull gemma3:1b$/) };
    await expect(ollama.inspect('gemma3:1b', signal)).rejects.toMatchObject(missing);
    await expect(ollama.generate({ ...request, model: 'gemma3:1b' }, signal)).rejects.toMatchObject(missing);
    server.models.push('gemma3:1b');
    expect(await ollama.models(signal)).toEqual(['qwen3.5:0.8b', 'qwen3-embedding:0.6b', 'gemma3:1b']);
    expect(await ollama.inspect('gemma3:1b', signal)).toEqual({ reasoning: false });
  });

  test('a cloud model is refused before any request', async () => {
    const model = 'gpt-oss:120b-cloud';
    await expect(ollama.inspect(model, signal)).rejects.toMatchObject({ code: 'model_refused' });
    await expect(ollama.generate({ ...request, model }, signal)).rejects.toMatchObject({ code: 'model_refused' });
    expect(server.requests).toEqual([]);
  });

  test.each([
    [{ remote_host: 'https://example.invalid' }, /cloud model/],
    [{ capabilities: ['embedding'] }, /cannot generate/],
  ])('an innocent name with %o is refused with the reason', async (traits, reason) => {
    server.models.push({ name: 'mine', ...traits });
    await expect(ollama.inspect('mine', signal)).rejects.toMatchObject({
      code: 'model_refused',
      message: expect.stringMatching(reason),
    });
  });

  test('a renamed reasoning model is known by its family, and being able to think does not make one', async () => {
    const capabilities = ['completion', 'thinking'];
    server.models = [
      { name: 'mine', family: 'gptoss', capabilities },
      { name: 'qwen3.5:0.8b', family: 'qwen35', capabilities },
    ];
    expect(await ollama.inspect('mine', signal)).toEqual({ reasoning: true });
    expect(await ollama.inspect('qwen3.5:0.8b', signal)).toEqual({ reasoning: false });
  });
});

describe('generating', () => {
  test('a request turns off thinking, truncation and shifting, and fixes the context', async () => {
    server.script(() => ({ ok: true }));
    expect(await ollama.generate(request, signal)).toEqual({
      text: '{"ok":true}',
      promptTokens: 24,
      answerTokens: 11,
      thought: false,
    });
    expect(server.calls[0].body).toMatchObject({
      format: request.format,
      stream: false,
      think: false,
      truncate: false,
      shift: false,
      options: { num_ctx: CONTEXT_TOKENS, num_predict: 50, temperature: 0 },
    });
  });

  test("a request leaves no sampling option to the model's own file, and penalises nothing", async () => {
    server.script(() => ({ ok: true }));
    await ollama.generate(request, signal);
    expect(server.calls[0].options).toMatchObject({
      ...{ presence_penalty: 0, frequency_penalty: 0, repeat_penalty: 1 },
      ...{ top_k: 40, top_p: 0.9, min_p: 0, seed: -1 },
    });
  });

  test.each([
    ['drop', /dropped the connection/],
    [502, /does not answer as Ollama does/],
    [{ status: 500, error: 'llama-server process has terminated: signal: killed' }, /lacks the memory/],
  ])('the reply %j is explained, and nobody is told to start an Ollama that runs', async (reply, cause) => {
    server.script(() => reply);
    const { message } = await ollama.generate(request, signal).catch((thrown) => thrown);
    expect(message).toMatch(cause);
    expect(message).not.toContain('ollama serve');
  });

  test.each([
    [{ response: '{}', thinking: 'Hmm.' }, true],
    ['<think>Hmm.</think>\n{}', true],
    ['<think>\n\n</think>\n{}', false],
  ])('thoughts in %j are kept out of the answer', async (reply, thought) => {
    server.script(() => reply);
    expect(await ollama.generate(request, signal)).toMatchObject({ text: '{}', thought });
  });

  test.each([
    [503, 'ModelUnavailable', 'model_overloaded'],
    [429, 'ModelUnavailable', 'model_overloaded'],
    [502, 'ModelUnavailable', 'model_unreachable'],
    [307, 'ModelUnavailable', 'model_unreachable'],
    ['drop', 'ModelUnavailable', 'model_unreachable'],
    [{ status: 500, error: 'model requires more system memory (9 GiB)' }, 'ModelUnavailable', 'model_failing'],
    [{ status: 500, error: 'unable to load model: /blobs/sha256-1' }, 'ModelUnavailable', 'model_failing'],
    [{ status: 500, error: 'llama-server process has terminated: exit status 1' }, 'ModelUnavailable', 'model_failing'],
    [{ status: 500, error: 'timed out waiting for llama-server to start' }, 'ModelUnavailable', 'model_failing'],
    [{ status: 500, error: 'out-of-memory at startup: lower the context size' }, 'ModelUnavailable', 'model_failing'],
    [{ status: 500, error: 'choked on "My secret diary"' }, 'BadAnswer', 'model_error'],
    [{ done: false }, 'BadAnswer', 'cut_short'],
    [{ done_reason: 'length' }, 'BadAnswer', 'cut_short'],
    [{ response: ['My secret diary'] }, 'BadAnswer', 'malformed'],
  ])('the reply %j is %s %s, and the error holds no note text', async (reply, name, code) => {
    server.script(() => reply);
    const error = await ollama.generate(request, signal).catch((thrown) => thrown);
    expect(error).toMatchObject({ name, code });
    expect(error.message).not.toContain('secret');
    expect(error.cause).toBeUndefined();
  });

  test('a prompt past the context is too long', async () => {
    const prompt = 'x'.repeat(CONTEXT_TOKENS);
    await expect(ollama.generate({ ...request, prompt }, signal)).rejects.toMatchObject({ code: 'too_long' });
  });

  test('an enormous response is not taken in', async () => {
    server.script(() => 'x'.repeat(9 * 1024 * 1024));
    await expect(ollama.generate(request, signal)).rejects.toMatchObject({ code: 'malformed' });
  });

  test('an abort closes that request alone, frees the model and throws its reason', async () => {
    await server.close();
    server = await startScriptedOllama({ oneAtATime: true });
    ollama = connectOllama(server.url);
    server.script((_call, n) => (n === 1 ? 'hang' : 'second'));
    const controller = new AbortController();
    const first = ollama.generate(request, controller.signal).catch((thrown) => thrown);
    await vi.waitUntil(() => server.calls.length === 1);
    const second = ollama.generate(request, signal);
    await vi.waitUntil(() => server.calls.length === 2);
    expect(server.calls[1].endedAt).toBeUndefined();

    const reason = new Error('cancelled');
    controller.abort(reason);
    expect(await first).toBe(reason);
    expect((await second).text).toBe('second');
    expect(server.calls.map((call) => call.aborted)).toEqual([true, false]);
  });
});

describe('embedding', () => {
  const model = 'qwen3-embedding:0.6b';
  const embed = (texts) => ollama.embed(model, texts, signal);

  test("a text that is too long even after Ollama's own cut is shortened, and no other text is", async () => {
    server.scriptEmbedding(({ input }) =>
      input.some(({ length }) => length > 200) ? 413 : input.map(({ length }) => (length === 150 ? [2, 0] : [0, 2])),
    );
    expect((await embed(['茶'.repeat(900), 'x'.repeat(150)])).vectors).toEqual([
      [0, 1],
      [1, 0],
    ]);
    server.scriptEmbedding(() => 413);
    await expect(embed(['x'.repeat(900)])).rejects.toMatchObject({ code: 'too_long' });
  });

  test.each([[[[1]]], [[[1], [1, 2]]], [[[1], [0]]]])('%j is no answer for two texts', async (vectors) => {
    server.scriptEmbedding(() => vectors);
    await expect(embed(['one', 'two'])).rejects.toMatchObject({ code: 'malformed' });
  });
});
