import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Ollama } from 'ollama';
import { beforeAll, describe, expect, test } from 'vitest';
import { allSteps } from '../../activities/job.ts';
import { dedupePrompt } from '../../features/dedupe/prompt.ts';
import { questionOf, readAnswer } from '../../models/answer.ts';
import { connectOpenAi } from '../../models/openai.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { condaPrograms } from '../../workers/servers/conda.ts';
import { freePort } from '../../workers/servers/ports.ts';
import { programOnPath } from '../../workers/servers/programs.ts';
import { real } from './ask.ts';

describe('a real llama-server', () => {
  const { signal } = new AbortController();
  const request = {
    model: 'any',
    system: 'Count.',
    prompt: '1, 2,',
    format: { enum: [3] },
    maxTokens: 20,
    temperature: 0,
  };
  const endless = { type: 'array', items: { type: 'integer' }, minItems: 1500 };
  let server;

  beforeAll(async () => {
    // Ollama keeps a model as a GGUF file.
    const { modelfile } = await new Ollama({ host: real.url }).show({ model: real.model });
    const weights = /^FROM (.+)$/m.exec(modelfile)[1];
    if (!existsSync(weights)) throw new Error(`The weights of ${real.model} are not on this machine.`);
    const program =
      programOnPath('llama-server') ??
      join(await condaPrograms('llama.cpp', ['llama.cpp=*=cpu*'], console.error), 'llama-server');
    const port = await freePort();
    const options = { model: weights, port, 'ctx-size': CONTEXT_TOKENS, parallel: 1, 'api-key': 'sesame' };
    const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const child = spawn(program, args, { stdio: 'ignore' });
    const ended = once(child, 'exit');
    server = connectOpenAi({ url: `http://127.0.0.1:${port}/v1`, key: 'sesame', allowPublic: false });
    while (!(await server.models(signal).catch(() => undefined))) {
      if (child.exitCode !== null) throw new Error('llama-server did not start.');
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
    return () => child.kill('SIGKILL') && ended;
  });

  test('offers its one model, and answers to any name', async () => {
    expect(server.defaultModel(await server.models(signal))).toBeTruthy();
    expect(await server.inspect('any', signal)).toEqual({ reasoning: false });
  });

  test("answers a prompt's sample", async () => {
    const question = questionOf(dedupePrompt, dedupePrompt.sample);
    const answer = await server.generate({ model: 'any', ...question, temperature: 0 }, signal);
    expect(readAnswer(dedupePrompt, answer.text, dedupePrompt.sample)).toBeTypeOf('boolean');
    expect(Math.min(answer.promptTokens, answer.answerTokens)).toBeGreaterThan(0);
  });

  const prompts = new Set(CATALOGUE.flatMap(allSteps).flatMap((step) => step.prompts ?? []));
  test.each([...prompts])(
    'builds the grammar of the $name prompt, and a cut answer is not accepted',
    async (prompt) => {
      const { format } = questionOf(prompt, prompt.sample);
      const cut = server.generate({ ...request, format, maxTokens: 1 }, signal);
      await expect(cut).rejects.toMatchObject({ code: 'cut_short' });
    },
  );

  test('a wrong key is told', async () => {
    const stranger = connectOpenAi({ url: server.url, key: 'wrong', allowPublic: false });
    await expect(stranger.generate(request, signal)).rejects.toThrow('NIGHTLOOM_MODEL_KEY');
  });

  test('a prompt past the context is refused, not cut', async () => {
    const prompt = 'loom 7 '.repeat(CONTEXT_TOKENS);
    await expect(server.generate({ ...request, prompt }, signal)).rejects.toMatchObject({ code: 'too_long' });
  });

  test('an abort frees its one slot for the next call', async () => {
    const limit = AbortSignal.timeout(1000);
    const error = await server.generate({ ...request, format: endless, maxTokens: 6000 }, limit).catch((e) => e);
    expect(error).toBe(limit.reason);
    expect(JSON.parse((await server.generate(request, AbortSignal.timeout(120_000))).text)).toBe(3);
  });
});
