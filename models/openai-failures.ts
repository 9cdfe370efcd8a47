import { codeOf } from '../platform/problem.ts';
import { BadAnswer, ModelUnavailable } from './errors.ts';
import { CONTEXT_TOKENS } from './prompt.ts';
import { HttpFailure, isDropped, isUnreadable } from './transport.ts';

// The servers share no error codes, so these match their wording.
const NO_SUCH_MODEL = /model_not_found|model\b.{0,200}(not found|does not exist)|no models? (is |are )?loaded/i;
const PAST_CONTEXT = /context[ _](length|size|window)|maximum model length|too (long|large to process)/i;
const CANNOT_LOAD = /(unable|failed) to load model|error loading model|out.of.memory|insufficient (memory|system)/i;
const CANNOT_EMBED = /does not support embedding/i;
const NAMES_SHOWN = 10;

export function modelMissing(title: string, model: string, listed: string[] = []): ModelUnavailable {
  const names = listed.length > 0 ? `one of ${listed.slice(0, NAMES_SHOWN).join(', ')}` : 'a model that it has';
  return new ModelUnavailable(
    'model_missing',
    `${title} does not have ${model}. Load it there, or name ${names} in the settings.`,
  );
}

/** A failure that no note is to blame for. */
export function serverFailure(error: unknown, title: string): ModelUnavailable {
  if (error instanceof ModelUnavailable) return error;
  const status = error instanceof HttpFailure ? error.status : undefined;
  if (status === 401 || status === 403) {
    return new ModelUnavailable('model_refused', `${title} denies access (HTTP ${status}). Check NIGHTLOOM_MODEL_KEY.`);
  }
  if (status === 429 || status === 503) {
    const what = `${title} is overloaded or still loading (HTTP ${status}).`;
    return new ModelUnavailable('model_overloaded', `${what} The work waits for it.`);
  }
  const what =
    status || isUnreadable(error)
      ? `does not answer in OpenAI's protocol (${status ? `HTTP ${status}` : 'an unreadable answer'}). Check NIGHTLOOM_MODEL_URL, which mostly ends in /v1, and the server's log.`
      : isDropped(error)
        ? 'dropped the connection. It was stopped, or it crashed, as when memory runs out. Its log says which.'
        : `cannot be reached (${codeOf(error) ?? 'connection lost'}). Start it, or correct NIGHTLOOM_MODEL_URL.`;
  return new ModelUnavailable('model_unreachable', `${title} ${what}`);
}

/** Why a generation or an embedding failed: `BadAnswer` where this one prompt may be the cause. */
export function callFailure(error: unknown, title: string, model: string): ModelUnavailable | BadAnswer {
  if (isUnreadable(error)) return new BadAnswer('malformed', "The model server's response is unreadable or too large.");
  if (!(error instanceof HttpFailure) || ![400, 404, 413, 422, 500, 501].includes(error.status)) {
    return serverFailure(error, title);
  }
  const { status, detail } = error;
  if (NO_SUCH_MODEL.test(detail)) return modelMissing(title, model);
  if (CANNOT_LOAD.test(detail)) {
    return new ModelUnavailable('model_failing', `${title} cannot load ${model}. Its log says why.`);
  }
  if (CANNOT_EMBED.test(detail)) {
    const advice = 'Unset NIGHTLOOM_EMBED_MODEL to use the built-in encoder.';
    return new ModelUnavailable('model_refused', `${title} cannot embed text with ${model}. ${advice}`);
  }
  if (status === 404 || status === 501) return serverFailure(error, title);
  if (status === 413 || PAST_CONTEXT.test(detail)) {
    const advice = `Give it a context of ${CONTEXT_TOKENS} tokens or more.`;
    return new BadAnswer('too_long', `The prompt does not fit the context of ${model}. ${advice}`);
  }
  return new BadAnswer('model_error', `The model server failed on this prompt (HTTP ${status}). Its log says why.`);
}
