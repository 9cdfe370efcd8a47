import { join } from 'node:path';
import { type Job, usesModel } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import { bytesOf, DEFAULT_MODEL, FALLBACK_MODEL } from '../models/chat-models.ts';
import { formatBytes } from '../models/downloads.ts';
import { sameModel } from '../models/model-names.ts';
import { importFromHub, pull, RegistryUnreachable, type Target } from '../models/ollama-fetch.ts';
import { listAbsences } from '../models/store.ts';
import { publishSupply, type Shortfall } from '../models/supply.ts';
import {
  adoptDefaultModel,
  endFetchRequest,
  type FetchRequest,
  readFetchRequest,
  recordDefaultModel,
  recordOwnServer,
  reliesOnGivenServer,
} from '../models/supply-store.ts';
import { type Loop, startLoop } from '../platform/loop.ts';
import { messageOf } from '../platform/problem.ts';
import { modelOf, modelWatchIntervalMs } from '../platform/settings.ts';
import { MINUTE, SECOND } from '../workflows/rules/duration.ts';
import { holdsModels, type OwnOllama, startOllama } from './servers/ollama.ts';
import { clearLeftover } from './servers/supervisor.ts';

const LOOK_EVERY_MS = 3 * SECOND;
const RETRY = { firstMs: MINUTE, longestMs: 60 * MINUTE };
const HOW_TO_ASK = 'run `nightloom fetch-model`, or press "Fetch the model" on the page';

export interface SupplyOptions {
  /** Into the user's own Ollama, nothing is ever fetched unasked. */
  fetch: 'unasked' | 'when asked' | 'never';
  say(line: string): void;
}

const knownBytes = (model: string) => (sameModel(model, DEFAULT_MODEL.name) ? DEFAULT_MODEL.bytes : undefined);

function withSize(model: string): string {
  const bytes = knownBytes(model);
  return bytes ? `${model} (${formatBytes(bytes)})` : model;
}

function fetching(models: string[], coming = models): Shortfall {
  const notice = `Nightloom is fetching ${coming.map(withSize).join(' and ')} in the background.`;
  return { models, state: 'fetching', notice };
}

/**
 * Sees that there is a chat model: chooses one where none is named, starts a server where none answers, and fetches what
 * is missing. It returns once a model that is already there can be used, and asks the server only while one is not.
 */
export async function supplyModels(services: Services, served: Job[], options: SupplyOptions) {
  const { db, settings, modelServer, log } = services;
  const askers = served.filter((job) => usesModel(job) && !job.embeds);
  const wanted = () => [...new Set(askers.map(({ name }) => modelOf(settings, name)))];
  const mayBring = !settings.compatibleServer && !settings.ollamaIsNamed;
  const store = join(settings.modelCache, 'ollama');
  const stopping = new AbortController();
  const said = new Set<string>();
  let own: OwnOllama | undefined;
  let shortfall: Shortfall | undefined;
  let [settled, answered] = [false, false];
  let failure: { message: string; waitMs: number; retryAt: number } | undefined;

  function say(line: string) {
    if (!said.has(line)) options.say(line);
    said.add(line);
  }

  async function publish(next: Shortfall | undefined) {
    if (JSON.stringify(next) === JSON.stringify(shortfall)) return;
    shortfall = next;
    await publishSupply(settings, { ownUrl: own?.url, shortfall });
    if (next) say(next.notice);
  }

  async function startOwn() {
    own = await startOllama({ home: settings.home, store, say: options.say });
    await publishSupply(settings, { ownUrl: own.url, shortfall });
    await recordOwnServer(db);
  }

  /** The server's models, if it answers. The default model is chosen from them. */
  async function survey(): Promise<string[] | undefined> {
    const listed = await modelServer.models(AbortSignal.timeout(LOOK_EVERY_MS)).catch(() => undefined);
    // What failed for want of a server is over when the user starts one.
    if (listed && !answered && !own) failure = undefined;
    answered = listed !== undefined;
    if (!listed || settings.modelIsNamed) return listed;
    const stays = modelServer.lacks(settings.model, listed) ? DEFAULT_MODEL.name : settings.model;
    const chosen = modelServer.defaultModel(listed) ?? stays;
    if (chosen !== settings.model) await recordDefaultModel(db, chosen);
    settings.model = chosen;
    if (chosen !== DEFAULT_MODEL.name) say(`The chat model is ${chosen}.`);
    return listed;
  }

  const missingOf = (models: string[], listed: string[] | undefined) =>
    models.filter((model) => !listed || modelServer.lacks(model, listed));

  function offer(models: string[], listed: string[] | undefined): Shortfall | undefined {
    const names = models.map(withSize).join(' and ');
    const isTheirs = listed && !own;
    if (failure && !settings.downloads) return { models, state: 'missing', notice: failure.message };
    if (failure) return { models, state: 'offered', notice: `${failure.message} To try again now, ${HOW_TO_ASK}.` };
    if (!settings.downloads) {
      const notice = `${names} is not on this machine, and NIGHTLOOM_DOWNLOADS is off. Turn it on, or start your own Ollama with \`ollama serve\`.`;
      return isTheirs ? undefined : { models, state: 'missing', notice };
    }
    const lack = isTheirs
      ? `${modelServer.title} does not have ${names}. To fetch it, run \`ollama pull ${models[0]}\`, or ${HOW_TO_ASK}.`
      : `There is no chat model yet. To fetch ${names}, ${HOW_TO_ASK}.${own ? '' : ' Or start your own Ollama.'}`;
    const instead = ` If its registry cannot be reached, ${FALLBACK_MODEL.name} (${formatBytes(bytesOf(FALLBACK_MODEL))}) comes from the model hub.`;
    return { models, state: 'offered', notice: lack + (models.some(mayReplace) ? instead : '') };
  }

  const mayReplace = (model: string) => !settings.modelIsNamed && model === settings.model;

  async function fetchModel(model: string, replaceable: boolean) {
    const target: Target = { url: modelServer.url, store: own && store, settings, say, signal: stopping.signal };
    await pull(target, model, knownBytes(model)).catch(async (error) => {
      if (!(error instanceof RegistryUnreachable && (replaceable || sameModel(model, FALLBACK_MODEL.name))))
        throw error;
      say(error.message);
      await publish(fetching([model], [FALLBACK_MODEL.name]));
      await importFromHub(target, FALLBACK_MODEL).catch((second) => {
        throw new Error(`${error.message} ${messageOf(second)}`);
      });
    });
  }

  /** With `fetches` false, it is quick. */
  async function provide(request: FetchRequest | undefined, fetches: boolean): Promise<void> {
    let listed = await survey();
    const isFree = mayBring && (own ? true : !listed && !(await reliesOnGivenServer(db, wanted())));
    const mayTry = Boolean(request) || Date.now() >= (failure?.retryAt ?? 0);
    if (isFree && !own && mayTry && (await holdsModels(store))) listed = await startOwn().then(survey);

    const needed = missingOf(wanted(), listed);
    const models = [...new Set([...needed, ...missingOf(request?.model ? [request.model] : [], listed)])];
    settled = needed.length === 0;
    const isStuck = settings.compatibleServer || (!listed && (own || !mayBring));
    // The call throws why the server does not answer.
    if (isStuck && request) await modelServer.models(AbortSignal.timeout(LOOK_EVERY_MS));
    if (isStuck || models.length === 0) return publish(undefined);
    const allowed = request || (isFree && mayTry && options.fetch === 'unasked');
    if (!allowed || !settings.downloads) return publish(offer(models, listed));

    if (request && shortfall?.state !== 'fetching') said.clear();
    await publish(fetching(models));
    if (!fetches) return;
    if (!listed) await startOwn().then(survey);
    for (const model of missingOf(models, await survey()))
      await fetchModel(model, needed.includes(model) && mayReplace(model));
    failure = undefined;
    await survey();
    await publish(undefined);
  }

  async function pass(fetches: boolean): Promise<number> {
    const asked = options.fetch === 'never' ? undefined : await readFetchRequest(db);
    const request = asked?.error === undefined ? asked : undefined;
    const isDue = !settled || request || (await listAbsences(db)).some(({ model }) => wanted().includes(model));
    try {
      if (isDue && (askers.length > 0 || request)) await provide(request, fetches);
      if (request && fetches) await endFetchRequest(db, request);
    } catch (error) {
      if (stopping.signal.aborted) return 0;
      const waitMs = failure ? Math.min(2 * failure.waitMs, RETRY.longestMs) : RETRY.firstMs;
      failure = { message: messageOf(error), waitMs, retryAt: Date.now() + waitMs };
      if (request) await endFetchRequest(db, request, failure.message);
      await publish(settled ? undefined : offer(wanted(), undefined));
    }
    return modelWatchIntervalMs(settings);
  }

  await clearLeftover({ home: settings.home, name: 'Ollama', say });
  await adoptDefaultModel(db, settings);
  await pass(false);
  const loop = startLoop(log, 'supply of models', () => pass(true));
  return {
    /** A notice is also the reason that the model is away, and need not be heard twice. */
    sayTheRest(text: string) {
      const lines = text.split('\n').filter((line) => !said.has(line));
      if (lines.length > 0) options.say(lines.join('\n'));
    },
    async stop() {
      stopping.abort();
      await loop.stop();
      await publishSupply(settings, {});
      await own?.stop();
    },
  };
}

/** For a further worker, which leaves the choice to the service. */
export async function followDefaultModel({ db, settings, log }: Services): Promise<Loop> {
  const adopt = () => adoptDefaultModel(db, settings).then(() => (settings.modelIsNamed ? null : LOOK_EVERY_MS));
  return startLoop(log, 'look at the default model', adopt, await adopt());
}
