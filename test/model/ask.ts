import { inject, type TestContext } from 'vitest';
import { questionOf, readAnswer } from '../../models/answer.ts';
import { RETRY_TEMPERATURE } from '../../models/gate.ts';
import { connectOllama } from '../../models/ollama.ts';
import type { Prompt } from '../../models/prompt.ts';

export const real = inject('realOllama');

/**
 * Even at temperature 0 an answer differs between processors, so a test gets further tries, as a job's item does.
 * A prompt or a check that is broken fails them all.
 */
export const TRIES = { retry: 3 };

/** One call to the real model. Each takes seconds of CI's time, so a prompt's tests make one or two. */
export async function ask<Input, Answer, Result>(
  prompt: Prompt<Input, Answer, Result>,
  input: Input,
  { task, signal, annotate }: TestContext,
): Promise<Result> {
  const temperature = task.result?.retryCount ? RETRY_TEMPERATURE : 0;
  const request = { model: real.model, ...questionOf(prompt, input), temperature };
  const { text, promptTokens, answerTokens } = await connectOllama(real.url).generate(request, signal);
  await annotate(`${promptTokens} tokens in, ${answerTokens} out, at ${temperature}: ${text}`);
  return readAnswer(prompt, text, input);
}
