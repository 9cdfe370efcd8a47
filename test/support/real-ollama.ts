import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isCloudModel } from '../../models/model-names.ts';
import { ollamaUrl } from '../../models/ollama-host.ts';
import { CONTEXT_TOKENS } from '../../models/prompt.ts';
import { messageOf } from '../../platform/problem.ts';
import { type Lock, tryLock } from '../../platform/system/process-lock.ts';
import { condaPrograms } from '../../workers/servers/conda.ts';
import { freePort, LOOPBACK } from '../../workers/servers/ports.ts';
import { lastLines, programOnPath, toolsFolder } from '../../workers/servers/programs.ts';
import { downloadModel, HUB_EMBEDDER, HUB_MODELS, type HubModel } from './hub-models.ts';

export interface RealOllama {
  url: string;
  model: string;
  /** Null when no embedding model is wanted or can be had. */
  embedModel: string | null;
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 60_000;
const folder = join(toolsFolder(), 'test-models');
const models = join(folder, 'models');
const say = (message: string) => console.error(message);

/** An Ollama with a loaded model: the given one, else one of our own. Where there is none to be had, says so loudly. */
export async function startRealOllama({ embeds = true } = {}): Promise<RealOllama | undefined> {
  const { OLLAMA_HOST, NIGHTLOOM_MODEL } = process.env;
  try {
    if (!OLLAMA_HOST && !NIGHTLOOM_MODEL) return await setUp(embeds);
    const given = { url: ollamaUrl(OLLAMA_HOST), model: NIGHTLOOM_MODEL || 'qwen3.5:0.8b', stop: async () => {} };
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
  const wanted = process.env.NIGHTLOOM_TEST_MODEL;
  const candidates = HUB_MODELS.filter(({ name }) => !wanted || name === wanted);
  const program = await findOllama();
  await mkdir(folder, { recursive: true });
  // A server that starts removes the blobs that no model uses yet, which would ruin another's import.
  const lock = await takeTurn();
  try {
    const server = await serve(program);
    for (const candidate of candidates) {
      try {
        await install(server.url, candidate);
        await load(server.url, candidate.name);
        const embedModel = embeds
          ? await install(server.url, HUB_EMBEDDER)
              .then(() => loadEmbedder(server.url, HUB_EMBEDDER.name))
              .catch(noEmbedder)
          : null;
        return { url: server.url, model: candidate.name, embedModel, stop: server.stop };
      } catch (error) {
        say(`${candidate.repository} cannot be used: ${messageOf(error)}`);
      }
    }
    await server.stop();
    throw new Error(`None of ${HUB_MODELS.map(({ name }) => name).join(', ')} was both wanted and usable.`);
  } finally {
    await lock.release();
  }
}

async function findOllama(): Promise<string> {
  const onPath = programOnPath('ollama');
  if (onPath) return onPath;
  const bin = await condaPrograms('ollama', ['ollama=0.24.*=cpu*'], say);
  if (!bin) throw new Error('Install Ollama, or micromamba to fetch it, or set OLLAMA_HOST and NIGHTLOOM_MODEL.');
  return join(bin, 'ollama');
}

async function takeTurn(): Promise<Lock> {
  for (let tries = 0; ; tries++) {
    const lock = await tryLock(join(folder, 'lock'));
    if ('release' in lock) return lock;
    if (tries === 0) say(`Waiting for process ${lock.heldBy}, which is setting up a model.`);
    await delay(500);
  }
}

async function serve(program: string) {
  const url = `http://${LOOPBACK}:${await freePort()}`;
  const env = {
    ...process.env,
    HOME: folder,
    OLLAMA_HOST: url,
    OLLAMA_MODELS: models,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_KEEP_ALIVE: '1h',
  };
  const logPath = join(folder, 'ollama.log');
  const log = openSync(logPath, 'w');
  const child = spawn(program, ['serve'], { env, stdio: ['ignore', log, log] });
  closeSync(log);
  const ended = new Promise((resolve) => child.once('close', resolve).once('error', resolve));
  const kill = () => child.kill();
  process.once('exit', kill);
  async function stop() {
    process.off('exit', kill);
    kill();
    await ended;
  }

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await fetch(url, { method: 'HEAD' }).catch(() => undefined))) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`Ollama did not start. See ${logPath}.`);
    }
    await delay(100);
  }
  return { url, stop };
}

async function install(url: string, model: HubModel): Promise<void> {
  if ((await post(url, 'show', { model: model.name })).ok) return;
  say(`Importing ${model.repository} into ${folder}. This takes a minute or two, once.`);
  const response = await post(url, 'create', await downloadModel(model, join(models, 'blobs')));
  // Progress is streamed, so a failure comes as the last line of a 200.
  const outcome = lastLines(await response.text());
  if (!outcome.endsWith('{"status":"success"}')) throw new Error(`Ollama could not import it: ${outcome}`);
}

/** Does without the adapter, so that a fault in it fails the tests and does not skip them. */
async function load(url: string, model: string): Promise<void> {
  if (isCloudModel(model)) throw new Error(`${model} is a cloud model. Choose a local one.`);
  const response = await post(url, 'generate', { model, options: { num_ctx: CONTEXT_TOKENS } });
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
