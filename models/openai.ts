import { isIP } from 'node:net';
import { z } from 'zod';
import { isLocalAddress } from '../platform/http/addresses.ts';
import { guardedConnector, realNetwork } from '../platform/http/guarded-agent.ts';
import { Problem } from '../platform/problem.ts';
import type { CompatibleServer } from '../platform/settings.ts';
import { ModelUnavailable, runsElsewhere } from './errors.ts';
import { isCloudModel, isReasoningModel, sameModel } from './model-names.ts';
import { callFailure, modelMissing, serverFailure } from './openai-failures.ts';
import { checkedVectors, generationOf } from './replies.ts';
import type { GenerateRequest, ModelServer } from './server.ts';
import { checkedCall, HttpFailure, transport } from './transport.ts';

const listing = z.object({ data: z.array(z.object({ id: z.string(), owned_by: z.string().nullish() })) });
const usage = z.object({ prompt_tokens: z.number().nullish(), completion_tokens: z.number().nullish() }).nullish();
const text = z.string().nullish();
const choice = z.object({
  finish_reason: text,
  message: z.object({ content: text, reasoning_content: text, reasoning: text }),
});
const completion = z.object({ choices: z.tuple([choice], z.unknown()), usage });
const embeddings = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: z.array(z.number()) })),
  usage,
});

/**
 * Each server reads its own of these, to stop thinking, sample without penalties and cache the instructions. Most
 * ignore the rest, and one that objects by name is asked without them.
 */
const EXTENSIONS = {
  chat_template_kwargs: { enable_thinking: false },
  reasoning_effort: 'none',
  cache_prompt: true,
  top_k: 40,
  min_p: 0,
  repeat_penalty: 1,
  repetition_penalty: 1,
};

const publicRefusal = (host: string) =>
  `${host} is not on this machine or a private network: notes would leave, and calls may cost money. To allow that, set NIGHTLOOM_ALLOW_PUBLIC_MODEL=true.`;

/** Reads the settings. A host's name is judged when it is dialled, since its address can change. */
export function compatibleServer(setting: string, key: string | undefined, allowPublic: boolean): CompatibleServer {
  const { origin, hostname, pathname } = new URL(setting);
  const address = hostname.replace(/^\[|\]$/g, '');
  if (isIP(address) && !isLocalAddress(address) && !allowPublic) {
    throw new Problem('usage', `NIGHTLOOM_MODEL_URL cannot be used. ${publicRefusal(hostname)}`);
  }
  return { url: origin + (pathname.replace(/(\/chat\/completions)?\/*$/, '') || '/v1'), key, allowPublic };
}

/** llama.cpp, LM Studio, vLLM and whatever else speaks OpenAI's protocol. */
export function connectOpenAi({ url, key, allowPublic }: CompatibleServer, lookup = realNetwork.lookup): ModelServer {
  const refuse = (host: string) => new ModelUnavailable('model_refused', publicRefusal(host));
  const connect = guardedConnector(lookup, (address) => allowPublic || isLocalAddress(address), refuse);
  const send = transport({ key, connect });
  const ask = async (path: string, body: object | undefined, signal: AbortSignal) =>
    JSON.parse(await send(`${url}/${path}`, JSON.stringify(body), signal));
  const title = `The model server at ${url}`;
  let extensions: object = EXTENSIONS;
  /** A llama-server with one model answers to any name. */
  let takesAnyName = false;

  async function complete(request: GenerateRequest, extra: object, signal: AbortSignal): Promise<unknown> {
    try {
      const answer = await ask('chat/completions', { ...bodyOf(request), ...extra }, signal);
      extensions = extra;
      return answer;
    } catch (error) {
      if (!(error instanceof HttpFailure && [400, 422].includes(error.status))) throw error;
      const kept = Object.entries(extra).filter(([name]) => !error.detail.includes(name));
      if (kept.length === Object.keys(extra).length) throw error;
      return complete(request, Object.fromEntries(kept), signal);
    }
  }

  async function models(signal: AbortSignal) {
    const explain = (error: unknown) => serverFailure(error, title);
    const { data } = await checkedCall(signal, () => ask('models', undefined, signal), listing, explain);
    takesAnyName = data.length === 1 && data[0]?.owned_by === 'llamacpp';
    return data.map(({ id }) => id);
  }

  const lacks = (model: string, listed: string[], anyName = takesAnyName) =>
    anyName || listed.some((name) => sameModel(name, model)) ? undefined : modelMissing(title, model, listed);

  return {
    url,
    title,
    models,
    lacks,

    defaultModel(listed) {
      const [only, ...others] = listed.filter((name) => !/embed/i.test(name) && !isCloudModel(name));
      return others.length === 0 ? only : undefined;
    },

    async inspect(model, signal, purpose) {
      if (isCloudModel(model)) throw runsElsewhere(model);
      const listed = await models(signal);
      // Vectors are compared by their model's name, so no other model may answer to it.
      const missing = lacks(model, listed, takesAnyName && purpose !== 'embedding');
      if (missing) throw missing;
      return { reasoning: isReasoningModel(model, { names: takesAnyName ? listed : [] }) };
    },

    async generate(request, signal) {
      const { model } = request;
      if (isCloudModel(model)) throw runsElsewhere(model);
      const explain = (error: unknown) => callFailure(error, title, model);
      const answer = await checkedCall(signal, () => complete(request, extensions, signal), completion, explain);
      const [{ message, finish_reason }] = answer.choices;
      return generationOf(request, {
        finished: finish_reason === 'stop',
        text: message.content ?? '',
        thoughts: message.reasoning_content ?? message.reasoning ?? '',
        promptTokens: answer.usage?.prompt_tokens ?? 0,
        answerTokens: answer.usage?.completion_tokens ?? 0,
      });
    },

    async embed(model, texts, signal) {
      if (isCloudModel(model)) throw runsElsewhere(model);
      const explain = (error: unknown) => callFailure(error, title, model);
      return checkedVectors(model, texts, async (input) => {
        const body = { model, input, encoding_format: 'float' };
        const answer = await checkedCall(signal, () => ask('embeddings', body, signal), embeddings, explain);
        const vectors = answer.data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
        return { vectors, promptTokens: answer.usage?.prompt_tokens ?? 0 };
      });
    },
  };
}

function bodyOf({ model, system, prompt, format, maxTokens, temperature }: GenerateRequest) {
  return {
    model,
    messages: [
      { role: 'system', content: system },
      { role: 'user', content: prompt },
    ],
    response_format: { type: 'json_schema', json_schema: { name: 'answer', schema: format } },
    stream: false,
    max_tokens: maxTokens,
    temperature,
    top_p: 0.9,
    presence_penalty: 0,
    frequency_penalty: 0,
  };
}
