import type { Ollama as Client } from 'ollama/browser';
import { z } from 'zod';
import { byteLength, clip } from '../platform/markdown/limits.ts';
import { unitVector } from './embedding.ts';
import { BadAnswer, runsElsewhere } from './errors.ts';
import { isCloudModel, isReasoningModel, sameModel } from './model-names.ts';
import {
  cannotEmbed,
  cannotGenerate,
  generationFailure,
  modelFailure,
  modelMissing,
  serverFailure,
} from './ollama-failures.ts';
import { clientFor } from './ollama-transport.ts';
import { CONTEXT_TOKENS } from './prompt.ts';
import type { GenerateRequest, ModelServer } from './server.ts';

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

const SHORTEST_CUT_BYTES = 100;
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

export function connectOllama(url: string): ModelServer {
  async function call<T>(
    signal: AbortSignal,
    send: (client: Client) => Promise<unknown>,
    shape: z.ZodType<T>,
    explain: (error: unknown) => Error,
  ): Promise<T> {
    signal.throwIfAborted();
    try {
      return shape.parse(await send(clientFor(url, signal)));
    } catch (error) {
      signal.throwIfAborted();
      throw explain(error);
    }
  }

  /**
   * A model with a short context reads a text's start, which is better than no vector. Ollama's own cut can still be too
   * long when it is tokenised again, and then fails the whole batch.
   */
  async function embedWhatFits(
    model: string,
    input: string[],
    signal: AbortSignal,
  ): Promise<z.infer<typeof embeddings>> {
    const explain = (error: unknown) => generationFailure(error, url, model);
    try {
      const request = { model, input, truncate: true, options: EMBEDDING_OPTIONS };
      return await call(signal, (client) => client.embed(request), embeddings, explain);
    } catch (error) {
      const bytes = byteLength(input.join(''));
      if (!(error instanceof BadAnswer) || error.code !== 'too_long' || bytes <= SHORTEST_CUT_BYTES) throw error;
      const answers = [];
      for (const text of input) {
        answers.push(
          await embedWhatFits(model, [input.length > 1 ? text : clip(text, Math.floor(0.7 * bytes))], signal),
        );
      }
      return {
        embeddings: answers.flatMap((answer) => answer.embeddings),
        prompt_eval_count: answers.reduce((total, answer) => total + answer.prompt_eval_count, 0),
      };
    }
  }

  return {
    url,
    title: `Ollama at ${url}`,

    lacks: (model, listed) => (listed.some((name) => sameModel(name, model)) ? undefined : modelMissing(url, model)),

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
      if (!answer.done || answer.done_reason !== 'stop') {
        throw new BadAnswer('cut_short', `${model} did not finish its answer within ${request.maxTokens} tokens.`);
      }
      const [inline = '', inlineThoughts = ''] = /^\s*<think>(.*?)<\/think>\s*/s.exec(answer.response) ?? [];
      return {
        text: answer.response.slice(inline.length),
        promptTokens: answer.prompt_eval_count,
        answerTokens: answer.eval_count,
        thought: /\S/.test(answer.thinking + inlineThoughts),
      };
    },

    async embed(model, texts, signal) {
      if (isCloudModel(model)) throw runsElsewhere(model);
      const answer = await embedWhatFits(model, texts, signal);
      const vectors = answer.embeddings.map(unitVector).filter((vector) => vector !== undefined);
      const whole = answer.embeddings.length === texts.length && vectors.length === texts.length;
      if (!whole || vectors.some(({ length }) => length !== vectors[0]?.length)) {
        throw new BadAnswer('malformed', `${model} did not give one usable vector for each text.`);
      }
      return { vectors, promptTokens: answer.prompt_eval_count, answerTokens: 0 };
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
