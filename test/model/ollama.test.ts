import { describe, expect, inject, test } from 'vitest';
import { sameModel } from '../../models/model-names.ts';
import { connectOllama } from '../../models/ollama.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';

const real = inject('realOllama');

describe('a real Ollama', () => {
  const { signal } = new AbortController();
  const ollama = connectOllama(real.url);
  const model = real.model;
  const request = { model, system: 'Count.', prompt: '1, 2,', format: { enum: [3] }, maxTokens: 20, temperature: 0 };
  const endless = { type: 'array', items: { type: 'integer' }, minItems: 1500 };

  test('lists the model, and finds it fit for the graph', async () => {
    expect((await ollama.models(signal)).some((name) => sameModel(name, model))).toBe(true);
    expect(await ollama.inspect(model, signal)).toEqual({ reasoning: false });
  });

  test('a missing model gets its pull line', async () => {
    const missing = { code: 'model_missing', message: expect.stringContaining('ollama pull absent:1b') };
    await expect(ollama.inspect('absent:1b', signal)).rejects.toMatchObject(missing);
    await expect(ollama.generate({ ...request, model: 'absent:1b' }, signal)).rejects.toMatchObject(missing);
  });

  test('an impossible name is refused', async () => {
    await expect(ollama.inspect('two words', signal)).rejects.toMatchObject({ code: 'model_refused' });
  });

  test('a prompt past the context is refused, not cut', async () => {
    const prompt = 'loom 7 '.repeat(CONTEXT_TOKENS);
    await expect(ollama.generate({ ...request, prompt }, signal)).rejects.toMatchObject({ code: 'too_long' });
  });

  test('an answer that runs out of tokens is not accepted', async () => {
    const short = { ...request, format: endless, maxTokens: 2 };
    await expect(ollama.generate(short, signal)).rejects.toMatchObject({ code: 'cut_short' });
  });

  test('an abort throws its reason, and the next call is answered', async () => {
    const limit = AbortSignal.timeout(1000);
    const error = await ollama.generate({ ...request, format: endless, maxTokens: 6000 }, limit).catch((e) => e);
    expect(error).toBe(limit.reason);
    const next = await ollama.generate(request, signal);
    expect([JSON.parse(next.text), next.thought]).toEqual([3, false]);
  });
});
