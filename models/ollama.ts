import { Ollama as Client } from 'ollama/browser';
import { z } from 'zod';
import { DEFAULT_MODEL, FALLBACK_MODEL } from './chat-models.ts';
import { runsElsewhere } from './errors.ts';
import { isCloudModel, isReasoningModel, sameModel } from './model-names.ts';
import {
  cannotEmbed,
  cannotGenerate,
  generationFailure,
  modelFailure,
  modelMissing,
  serverFailure,
} from './ollama-failures.ts';
import { CONTEXT_TOKENS } from './prompt.ts';
import { checkedVectors, generationOf } from './replies.ts';
import type { GenerateRequest, ModelServer } from './server.ts';
import { checkedCall, transport } from './transport.ts';

const listing = z.object({ models: z.array(z.object({ name: z.string() })).nullable() });

const description = z.object({
  remote_host: z.string().nullish(),
  capabilities: z.array(z.string()).nullish(),
  details: z.object({ family: z.string().optional(), parent_model: z.string().optional() }).nullish(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
});

const completion = z.object({
  response: z.string().default(''),
  thinking: z.string().default(''),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().default(0),
  eval_count: z.number().default(0),
  remote_host: z.string().nullish(),
});

const embeddings = z.object({
  embeddings: z.array(z.array(z.number())),
  prompt_eval_count: z.number().default(0),
});

/** Room for a whole chunk. Left to itself, Ollama sizes the context by the GPU's memory, which costs gigabytes. */
const EMBEDDING_OPTIONS = { num_ctx: 4096 };
/** An option that is left out is taken from the model's own file. Nothing is penalised: answers must repeat names. */
const SAMPLING = {
  top_k: 40,
  top_p: 0.9,
  min_p: 0,
  repeat_last_n: 64,
  repeat_penalty: 1,
  presence_penalty: 0,
  frequency_penalty: 0,
  seed: -1,
};

const send = transport();

/** A client for one call, since the library cannot abort a call that does not stream. */
const clientFor = (host: string, signal: AbortSignal) =>
  new Client({
    host,
    fetch: async (url, init) => new Response(await send(String(url), init?.body as string | undefined, signal)),
  });

export function connectOllama(url: string): ModelServer {
  const call = <T>(
    signal: AbortSignal,
    ask: (client: Client) => Promise<unknown>,
    shape: z.ZodType<T>,
    explain: (error: unknown) => Error,
  ) => checkedCall(signal, () => ask(clientFor(url, signal)), shape, explain);
  const has = (model: string, listed: string[]) => listed.some((name) => sameModel(name, model));

  return {
    url,
    title: `Ollama at ${url}`,

    lacks: (model, listed) => (has(model, listed) ? undefined : modelMissing(url, model)),
    defaultModel: (listed) => [DEFAULT_MODEL, FALLBACK_MODEL].find(({ name }) => has(name, listed))?.name,

    async models(signal) {
      const explain = (error: unknown) => serverFailure(error, url);
      const { models } = await call(signal, (client) => client.list(), listing, explain);
      return (models ?? []).map(({ name }) => name);
    },

    async inspect(model, signal, purpose = 'completion') {
      if (isCloudModel(model)) throw runsElsewhere(model);
      const explain = (error: unknown) => modelFailure(error, url, model);
      const shown = await call(signal, (client) => client.show({ model }), description, explain);
      if (shown.remote_host) throw runsElsewhere(model);
      if (shown.capabilities && !shown.capabilities.includes(purpose)) {
        throw purpose === 'embedding' ? cannotEmbed(model) : cannotGenerate(model);
      }
      const names = [
        shown.details?.parent_model,
        shown.model_info?.['general.basename'],
        shown.model_info?.['general.finetune'],
      ].filter((name) => typeof name === 'string');
      return { reasoning: isReasoningModel(model, { family: shown.details?.family, names }) };
    },

    async generate(request, signal) {
      const { model } = request;
      if (isCloudModel(model)) throw runsElsewhere(model);
      const explain = (error: unknown) => generationFailure(error, url, model);
      // Not /api/chat: with thinking off, it ignores `format` on qwen3.5 before Ollama 0.31.2.
      const answer = await call(signal, (client) => client.generate(bodyOf(request)), completion, explain);
      if (answer.remote_host) throw runsElsewhere(model);
      return generationOf(request, {
        finished: answer.done && answer.done_reason === 'stop',
        text: answer.response,
        thoughts: answer.thinking,
        promptTokens: answer.prompt_eval_count,
        answerTokens: answer.eval_count,
      });
    },

    async embed(model, texts, signal) {
      if (isCloudModel(model)) throw runsElsewhere(model);
      const explain = (error: unknown) => generationFailure(error, url, model);
      return checkedVectors(model, texts, async (input) => {
        // Ollama's own cut can still be too long when it is tokenised again.
        const request = { model, input, truncate: true, options: EMBEDDING_OPTIONS };
        const answer = await call(signal, (client) => client.embed(request), embeddings, explain);
        return { vectors: answer.embeddings, promptTokens: answer.prompt_eval_count };
      });
    },
  };
}

function bodyOf({ model, system, prompt, format, maxTokens, temperature }: GenerateRequest) {
  return {
    model,
    system,
    prompt,
    format,
    stream: false as const,
    think: false,
    // Without these two, Ollama drops the front of a long prompt and still answers 200.
    truncate: false,
    shift: false,
    options: { ...SAMPLING, num_ctx: CONTEXT_TOKENS, num_predict: maxTokens, temperature },
  };
}
