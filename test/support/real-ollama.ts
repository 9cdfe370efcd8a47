import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_MODEL, FALLBACK_MODEL, type HubModel } from '../../models/chat-models.ts';
import { isCloudModel } from '../../models/model-names.ts';
import { importFromHub } from '../../models/ollama-fetch.ts';
import { ollamaUrl } from '../../models/ollama-host.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { messageOf } from '../../platform/problem.ts';
import { startOllama } from '../../workers/servers/ollama.ts';
import { toolsFolder } from '../../workers/servers/programs.ts';
import { readSettings } from '../../workers/settings.ts';

export interface RealOllama {
  url: string;
  model: string;
  /** Null when no embedding model is wanted or can be had. */
  embedModel: string | null;
  stop(): Promise<void>;
}

const EMBEDDER: HubModel = {
  name: 'all-minilm:l6-v2',
  repository: 'sentence-transformers/all-MiniLM-L6-v2',
  files: {
    'config.json': [612, '953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41'],
    'modules.json': [349, '84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf'],
    '1_Pooling/config.json': [190, '4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23'],
    'special_tokens_map.json': [112, '303df45a03609e4ead04bc3dc1536d0ab19b5358db685b6f3da123d05ec200e3'],
    'tokenizer_config.json': [350, 'acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b'],
    'tokenizer.json': [466_247, 'be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037'],
    'model.safetensors': [90_868_376, '53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db'],
  },
};

/** Apart from the product's own, so that a test run does not decide which model `npm start` uses. */
const store = join(toolsFolder(), 'test-models', 'models');
const say = (message: string) => console.error(message);

/** An Ollama with a loaded model: the given one, else one of our own. Where there is none to be had, says so loudly. */
export async function startRealOllama({ embeds = true } = {}): Promise<RealOllama | undefined> {
  const { OLLAMA_HOST, NIGHTLOOM_MODEL } = process.env;
  try {
    if (!OLLAMA_HOST && !NIGHTLOOM_MODEL) return await setUp(embeds);
    const given = { url: ollamaUrl(OLLAMA_HOST), model: NIGHTLOOM_MODEL || DEFAULT_MODEL.name, stop: async () => {} };
    await load(given.url, given.model);
    const embedModel = process.env.NIGHTLOOM_EMBED_MODEL || 'qwen3-embedding:0.6b';
    return { ...given, embedModel: embeds ? await loadEmbedder(given.url, embedModel).catch(noEmbedder) : null };
  } catch (error) {
    const rule = '!'.repeat(100);
    say(`\n${rule}\nNO REAL MODEL CAN BE HAD, SO NOTHING WAS TESTED AGAINST ONE.\n${messageOf(error)}\n${rule}\n`);
    return undefined;
  }
}

async function setUp(embeds: boolean): Promise<RealOllama> {
  const home = await mkdtemp(join(tmpdir(), 'nightloom-ollama-'));
  const server = await startOllama({ home, store, say, niceness: 0 });
  const { url } = server;
  const stop = () => server.stop().then(() => rm(home, { recursive: true, force: true }));
  const settings = { ...readSettings(process.env), downloads: true };

  async function install(model: HubModel): Promise<string> {
    if (!(await post(url, 'show', { model: model.name })).ok)
      await importFromHub({ url, store, settings, say, signal: new AbortController().signal }, model);
    return model.name;
  }

  try {
    await load(url, await install(FALLBACK_MODEL));
    const embedModel = embeds
      ? await install(EMBEDDER)
          .then((name) => loadEmbedder(url, name))
          .catch(noEmbedder)
      : null;
    return { url, model: FALLBACK_MODEL.name, embedModel, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Does without the adapter, so that a fault in it fails the tests and does not skip them. */
async function load(url: string, model: string): Promise<void> {
  if (isCloudModel(model)) throw new Error(`${model} is a cloud model. Choose a local one.`);
  const response = await post(url, 'generate', { model, keep_alive: '1h', options: { num_ctx: CONTEXT_TOKENS } });
  if (!response.ok) throw new Error(`Ollama at ${url} cannot load ${model}: ${await response.text()}`);
}

async function loadEmbedder(url: string, model: string): Promise<string> {
  if (isCloudModel(model)) throw new Error(`${model} is a cloud model. Choose a local one.`);
  const response = await post(url, 'embed', { model, input: 'Hello' });
  if (!response.ok) throw new Error(`Ollama at ${url} cannot load ${model}: ${await response.text()}`);
  return model;
}

function noEmbedder(error: unknown): null {
  say(`!!! NO EMBEDDING MODEL, SO SEARCH BY MEANING IS NOT TESTED. ${messageOf(error)}`);
  return null;
}

function post(url: string, endpoint: string, body: object): Promise<Response> {
  return fetch(`${url}/api/${endpoint}`, { method: 'POST', body: JSON.stringify(body) }).catch((cause) => {
    throw new Error(`Ollama does not answer at ${url}.`, { cause });
  });
}
