import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { messageOf } from '../../platform/problem.ts';
import { EMBEDDER, RERANKER, type Role } from './catalogue.ts';
import type { Runtime } from './runtime.ts';
import { windowsOf } from './windows.ts';

/** What is used of ONNX Runtime, which is no dependency and so brings no types. */
interface Onnx {
  env: { wasm: { numThreads?: number } };
  Tensor: new (type: 'int64', data: BigInt64Array, shape: number[]) => object;
  InferenceSession: { create(weights: string, options: object): Promise<Session> };
}
interface Framed {
  tokens: string[];
  token_type_ids?: number[];
}
interface Session {
  run(feeds: Record<string, object>): Promise<Record<string, { data: Float32Array }>>;
}

/** Models this small gain nothing from more. */
const THREADS = Math.min(4, availableParallelism());
const MOST_QUERY_TOKENS = 128;

let onnx: Onnx;
const loaded = {} as Record<Role, { tokenizer: Tokenizer; session: Session }>;

/** One input at a time: quantization scales a batch as a whole, so a result would depend on its neighbours. */
async function run(role: Role, first: string[], second?: string[]) {
  const { tokenizer, session } = loaded[role];
  const { tokens, token_type_ids: types }: Framed = tokenizer.post_processor(first, second, true);
  const tensor = (values: number[]) => new onnx.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
  const outputs = await session.run({
    input_ids: tensor(tokens.map((token) => tokenizer.token_to_id(token) ?? tokenizer.model?.unk_token_id ?? 0)),
    attention_mask: tensor(tokens.map(() => 1)),
    token_type_ids: tensor(types ?? tokens.map(() => 0)),
  });
  return { output: Object.values(outputs)[0]?.data ?? new Float32Array(), length: tokens.length };
}

const operations = {
  async start(folder: string, runtime: Runtime) {
    onnx = createRequire(join(folder, 'package.json'))(runtime);
    onnx.env.wasm.numThreads = THREADS;
  },

  async load(role: Role, paths: { weights: string; tokenizer: string }) {
    const tokenizer = new Tokenizer(JSON.parse(await readFile(paths.tokenizer, 'utf8')), {});
    // Threads that spin while they wait would take the cores from the database.
    const extra = { session: { intra_op: { allow_spinning: '0' } } };
    const options = { intraOpNumThreads: THREADS, logSeverityLevel: 3, extra };
    loaded[role] = { tokenizer, session: await onnx.InferenceSession.create(paths.weights, options) };
  },

  async split(text: string) {
    return windowsOf<string>(text, (part) => loaded.embedder.tokenizer.tokenize(part), EMBEDDER.contextTokens - 2);
  },

  /** The sum of the tokens' states, which points where their mean does. */
  async embed(window: string[]) {
    const { output, length } = await run('embedder', window);
    const sum = new Float32Array(output.length / length);
    output.forEach((value, at) => {
      (sum[at % sum.length] as number) += value;
    });
    return sum;
  },

  async score(query: string, passage: string) {
    const { tokenizer } = loaded.reranker;
    const asked = tokenizer.tokenize(query).slice(0, MOST_QUERY_TOKENS);
    const read = tokenizer.tokenize(passage).slice(0, RERANKER.contextTokens - 3 - asked.length);
    return (await run('reranker', asked, read)).output[0] ?? Number.NaN;
  },
};

export type Operations = typeof operations;
export type Reply = { result: unknown } | { error: string };

process.title = 'nightloom encoders';
// Ctrl-C reaches the whole group. This process ends when its parent does, however that comes about.
process.on('SIGINT', () => {}).on('disconnect', () => process.exit());
process.on('message', async ([name, ...args]: [keyof Operations, ...never[]]) => {
  const reply: Reply = await (operations[name] as (...args: never[]) => Promise<unknown>)(...args).then(
    (result) => ({ result }),
    (error) => ({ error: messageOf(error) }),
  );
  process.send?.(reply, () => {});
});
