import { inject, type TestContext } from 'vitest';
import { questionOf, readAnswer } from '../../models/answer.ts';
import { connectOllama } from '../../models/ollama.ts';
import type { Prompt } from '../../models/prompt.ts';

export const real = inject('realOllama');

/** One call to the real model. Each takes seconds of CI's time, so a prompt's tests make one or two. */
export async function ask<Input, Answer, Result>(
  prompt: Prompt<Input, Answer, Result>,
  input: Input,
  { signal, annotate }: TestContext,
): Promise<Result> {
  const request = { model: real.model, ...questionOf(prompt, input), temperature: 0 };
  const { text, promptTokens, answerTokens } = await connectOllama(real.url).generate(request, signal);
  await annotate(`${promptTokens} tokens in, ${answerTokens} out: ${text}`);
  return readAnswer(prompt, text, input);
}
