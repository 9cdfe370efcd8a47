import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { sameModel } from '../../models/model-names.ts';
import { defaultAnswer } from './scripted-answers.ts';
import { wordVector } from './scripted-vectors.ts';

export interface ScriptedModel {
  name: string;
  remote_host?: string;
  capabilities?: string[];
  family?: string;
}

export interface Call {
  model: string;
  system: string;
  prompt: string;
  format: unknown;
  options: { num_ctx?: number; num_predict?: number; temperature?: number };
  body: Record<string, unknown>;
  /** When the request arrived, in epoch milliseconds. */
  startedAt: number;
  endedAt?: number;
  /** The text that it was given back. */
  answer?: string;
  /** The client left before it was answered. */
  aborted: boolean;
}

export type Reply =
  | 'hang' // never answers
  | 'drop' // cuts the connection
  | (string & {}) // the model's raw text
  | number // an HTTP status
  | { status: number; error?: string }
  | { response?: string; thinking?: string; done?: boolean; done_reason?: string } // overrides the default response
  | object; // the model's answer, as JSON

/** `n` counts every generate call from 1. Without a reply, the default answer is given. */
export type Script = (call: Call, n: number) => Reply | undefined | Promise<Reply | undefined>;

export interface Embedding {
  model: string;
  input: string[];
  /** The client left before it was answered. */
  aborted: boolean;
}

/** Gives vectors, an HTTP status or no answer at all. Without a reply, each text gets the vector of its words. */
export type EmbedScript = (call: Embedding) => EmbedReply | Promise<EmbedReply>;
type EmbedReply = number[][] | number | 'hang' | undefined;

export interface ScriptedOllamaOptions {
  models?: (string | ScriptedModel)[];
  delayMs?: number;
  /** Makes calls wait for each other, as a model with one slot does. */
  oneAtATime?: boolean;
  port?: number;
}

export type ScriptedOllama = Awaited<ReturnType<typeof startScriptedOllama>>;

const RESPONSE_FIELDS = ['response', 'thinking', 'done', 'done_reason'];

/** Stands in for Ollama on loopback. It counts a token for each byte, the worst that a tokenizer does. */
export async function startScriptedOllama(options: ScriptedOllamaOptions = {}) {
  let script: Script | undefined;
  let embedScript: EmbedScript | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  const busy = { calls: 0, since: 0, totalMs: 0 };

  const server = createServer((request, response) => {
    route(request, response).catch((error) => send(response, 500, { error: String(error) }));
  });
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const ollama = {
    url: `http://127.0.0.1:${port}`,
    port,
    calls: [] as Call[],
    embeddings: [] as Embedding[],
    /** The path of every request. */
    requests: [] as string[],
    models: [...(options.models ?? ['qwen3.5:0.8b', 'qwen3-embedding:0.6b'])],
    script(next: Script | undefined) {
      script = next;
    },
    scriptEmbedding(next: EmbedScript | undefined) {
      embedScript = next;
    },
    /** For how long at least one call was being answered. */
    busyMs: () => busy.totalMs + (busy.calls > 0 ? performance.now() - busy.since : 0),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };

  const installed = () => ollama.models.map((model) => (typeof model === 'string' ? { name: model } : model));
  const lookUp = (name: string) => installed().find((model) => sameModel(model.name, name));
  const missing = (name: string) => ({ error: `model '${name}' not found` });

  async function route(request: IncomingMessage, response: ServerResponse) {
    ollama.requests.push(request.url ?? '');
    if (request.url === '/api/version') return send(response, 200, { version: '0.24.0' });
    if (request.url === '/api/tags') {
      return send(response, 200, { models: installed().map((model) => ({ ...model, model: model.name })) });
    }
    if (request.url === '/api/generate') return generate((await json(request)) as Call['body'], response);
    if (request.url === '/api/embed') return embed((await json(request)) as Embedding, response);
    if (request.url !== '/api/show') return send(response, 404, { error: 'no such page' });
    const { model: name } = (await json(request)) as { model: string };
    const model = lookUp(name);
    if (!model) return send(response, 404, missing(name));
    const {
      remote_host,
      capabilities = [name.includes('embed') ? 'embedding' : 'completion'],
      family = 'llama',
    } = model;
    send(response, 200, { remote_host, capabilities, details: { family }, model_info: {} });
  }

  async function embed({ model, input }: Embedding, response: ServerResponse) {
    const call = { model, input, aborted: false };
    ollama.embeddings.push(call);
    response.once('close', () => (call.aborted = !response.headersSent));
    if (!lookUp(model)) return send(response, 404, missing(model));
    const reply = (await embedScript?.(call)) ?? input.map((text) => wordVector(model, text));
    if (typeof reply === 'number') return send(response, reply, { error: 'scripted failure' });
    if (reply !== 'hang') send(response, 200, { embeddings: reply, prompt_eval_count: input.join('').length });
  }

  async function generate(body: Call['body'], response: ServerResponse) {
    const { model = '', system = '', prompt = '', format, options: given = {} } = body as Partial<Call>;
    const call: Call = { model, system, prompt, format, options: given, body, startedAt: Date.now(), aborted: false };
    const n = ollama.calls.push(call);
    const closed = once(response, 'close').then(() => {
      call.aborted = call.endedAt === undefined;
      call.endedAt ??= Date.now();
    });
    const finish = (status: number, payload: object) => {
      call.endedAt ??= Date.now();
      send(response, status, payload);
    };

    const found = lookUp(model);
    if (!found) return finish(404, missing(model));
    if (found.capabilities?.includes('completion') === false) {
      return finish(400, { error: `"${model}" does not support generate` });
    }
    if (Buffer.byteLength(system + prompt) > (given.num_ctx ?? 4096)) {
      return finish(400, { error: 'the input length exceeds the context length' });
    }

    async function answer() {
      const [reply] = await Promise.all([script?.(call, n), options.delayMs && delay(options.delayMs)]);
      if (reply === 'hang') return;
      if (reply !== 'drop') return finish(...httpReply(call, reply));
      call.endedAt ??= Date.now();
      response.destroy();
    }

    async function occupy() {
      if (call.aborted) return;
      if (busy.calls++ === 0) busy.since = performance.now();
      answer().catch((error) => finish(500, { error: String(error) }));
      await closed;
      if (--busy.calls === 0) busy.totalMs += performance.now() - busy.since;
    }

    queue = options.oneAtATime ? queue.then(occupy) : occupy();
  }

  return ollama;
}

function httpReply(call: Call, reply: Reply | undefined): [status: number, payload: object] {
  if (typeof reply === 'number') return [reply, { error: 'scripted failure' }];
  if (typeof reply === 'object' && 'status' in reply && typeof reply.status === 'number') {
    return [reply.status, { error: 'error' in reply ? reply.error : 'scripted failure' }];
  }
  const overrides = typeof reply === 'object' && RESPONSE_FIELDS.some((field) => field in reply) ? reply : undefined;
  const answer = (overrides ? undefined : reply) ?? defaultAnswer(call.format, call.prompt) ?? {};
  const response = typeof answer === 'string' ? answer : JSON.stringify(answer);
  call.answer = response;
  const counts = {
    prompt_eval_count: Buffer.byteLength(call.system + call.prompt),
    eval_count: Buffer.byteLength(response),
  };
  return [200, { model: call.model, response, done: true, done_reason: 'stop', ...counts, ...overrides }];
}

function send(response: ServerResponse, status: number, payload: object) {
  if (response.destroyed || response.headersSent) return;
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(payload));
}
