import { codeOf } from '../platform/problem.ts';
import { BadAnswer, ModelUnavailable } from './errors.ts';
import { CONTEXT_TOKENS } from './prompt.ts';
import { HttpFailure, isDropped, isUnreadable } from './transport.ts';

// Ollama gives no error codes, so these match its wording.
const NO_SUCH_MODEL = /model.*not found/i;
const BAD_NAME = /invalid model|model is required|unqualified name/i;
const CANNOT_GENERATE = /does not support (generate|completion)/i;
const CANNOT_EMBED = /does not support embedding/i;
const PAST_CONTEXT = /context (length|size|window)|too long/i;
const OUT_OF_MEMORY =
  /requires more|out.of.memory|unable to allocate|failed to allocate|insufficient memory|terminated: signal: killed/i;
const CANNOT_LOAD =
  /(unable|failed) to load model(?! vocabulary)|error loading model|model failed to load|(runner|llama-server) process has terminated|error starting (runner|llama-server)|waiting for llama.(runner|server)|model architecture|not supported by your version/i;

/** Why the server gave no list of its models. */
export function serverFailure(error: unknown, url: string): ModelUnavailable {
  if (error instanceof HttpFailure || isUnreadable(error)) {
    const what = error instanceof HttpFailure ? `HTTP ${error.status}` : 'an unreadable answer';
    return new ModelUnavailable(
      'model_unreachable',
      `The server at ${url} does not answer as Ollama does (${what}). Check that OLLAMA_HOST names Ollama itself. If it does, restart Ollama.`,
    );
  }
  if (isDropped(error)) {
    return new ModelUnavailable(
      'model_unreachable',
      `Ollama at ${url} dropped the connection. It was stopped, or it crashed, as when memory runs out. Its log says which.`,
    );
  }
  return new ModelUnavailable(
    'model_unreachable',
    `Ollama cannot be reached at ${url} (${codeOf(error) ?? 'connection lost'}). Install it from https://ollama.com/download and start it with \`ollama serve\`, or set OLLAMA_HOST to where it runs.`,
  );
}

/** Why a request about one model failed. No note is involved, so no note is to blame. */
export function modelFailure(error: unknown, url: string, model: string): ModelUnavailable {
  if (!(error instanceof HttpFailure)) return serverFailure(error, url);
  const { status, detail } = error;
  if (status === 404 && NO_SUCH_MODEL.test(detail)) return modelMissing(url, model);
  if (status === 429 || status === 503) {
    return new ModelUnavailable(
      'model_overloaded',
      `Ollama at ${url} is overloaded (HTTP ${status}). The work waits for it.`,
    );
  }
  if (status === 400 && CANNOT_GENERATE.test(detail)) return cannotGenerate(model);
  if (CANNOT_EMBED.test(detail)) return cannotEmbed(model);
  if (status === 400 && BAD_NAME.test(detail)) {
    return new ModelUnavailable(
      'model_refused',
      `Ollama does not accept "${model}" as a name. Choose one from \`ollama list\`.`,
    );
  }
  if (status !== 500) return serverFailure(error, url);
  return new ModelUnavailable(
    'model_failing',
    OUT_OF_MEMORY.test(detail)
      ? `Ollama lacks the memory to load ${model}. Free some, or choose a smaller model.`
      : `Ollama cannot load ${model}. Its log says why. Upgrade Ollama, or run: ollama pull ${model}`,
  );
}

/** Why a generation or an embedding failed: `BadAnswer` where this one prompt may be the cause, else `ModelUnavailable`. */
export function generationFailure(error: unknown, url: string, model: string): ModelUnavailable | BadAnswer {
  if (isUnreadable(error)) return new BadAnswer('malformed', "Ollama's response is unreadable or too large.");
  if (!(error instanceof HttpFailure)) return serverFailure(error, url);
  const { status, detail } = error;
  // These come first, since a failed load may also speak of the context's size.
  const modelFaults = [BAD_NAME, CANNOT_GENERATE, CANNOT_EMBED, OUT_OF_MEMORY, CANNOT_LOAD];
  if (modelFaults.some((fault) => fault.test(detail))) return modelFailure(error, url, model);
  if (status === 413 || ([400, 500].includes(status) && PAST_CONTEXT.test(detail))) {
    return new BadAnswer(
      'too_long',
      `The prompt does not fit the context of ${model} (at most ${CONTEXT_TOKENS} tokens).`,
    );
  }
  if ([400, 500].includes(status)) {
    return new BadAnswer('model_error', `Ollama failed on this prompt (HTTP ${status}). Its log says why.`);
  }
  return modelFailure(error, url, model);
}

export function modelMissing(url: string, model: string): ModelUnavailable {
  return new ModelUnavailable('model_missing', `Ollama at ${url} does not have ${model}. Run: ollama pull ${model}`);
}

export function cannotGenerate(model: string): ModelUnavailable {
  return new ModelUnavailable(
    'model_refused',
    `${model} cannot generate text. Choose a chat model, such as qwen3.5:0.8b.`,
  );
}

export function cannotEmbed(model: string): ModelUnavailable {
  const advice = 'Set NIGHTLOOM_EMBED_MODEL to an embedding model, such as qwen3-embedding:0.6b.';
  return new ModelUnavailable('model_refused', `${model} cannot embed text. ${advice}`);
}
