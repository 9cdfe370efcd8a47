import { join } from 'node:path';
import type { Settings } from '../platform/settings.ts';
import { ModelUnavailable } from './errors.ts';
import { connectOllama } from './ollama.ts';
import { connectOpenAi } from './openai.ts';
import type { ModelServer } from './server.ts';
import { readSupply, type Supply } from './supply.ts';

/** Advice to install Ollama or to pull a model is wrong where Nightloom sees to that itself. */
function advised(error: unknown, { ownUrl, shortfall }: Supply, { home }: Settings, model?: string): unknown {
  if (!(error instanceof ModelUnavailable) || !['model_missing', 'model_unreachable'].includes(error.code))
    return error;
  if (shortfall && (model === undefined || shortfall.models.includes(model))) {
    // A missing model raises an alert at once, and one that is on its way is given time.
    return new ModelUnavailable(
      shortfall.state === 'fetching' ? 'model_unreachable' : 'model_missing',
      shortfall.notice,
    );
  }
  if (!ownUrl) return error;
  return new ModelUnavailable(
    error.code,
    error.code === 'model_missing'
      ? `${model} is not on this machine. Run \`nightloom fetch-model ${model}\`.`
      : `Nightloom's own model server does not answer. Its log is ${join(home, 'logs', 'ollama.log')}.`,
  );
}

/** The user's Ollama or, from the moment that the home's service has started one, its own. */
function givenOrOwn(settings: Settings): ModelServer {
  let supply: Supply = {};
  const current = () => connectOllama((!settings.ollamaIsNamed && supply.ownUrl) || settings.ollamaUrl);

  async function call<T>(model: string | undefined, ask: (server: ModelServer) => Promise<T>): Promise<T> {
    supply = await readSupply(settings);
    return ask(current()).catch((error) => {
      throw advised(error, supply, settings, model);
    });
  }

  return {
    get url() {
      return current().url;
    },
    get title() {
      return current().title;
    },
    lacks: (model, listed) =>
      advised(current().lacks(model, listed), supply, settings, model) as ModelUnavailable | undefined,
    defaultModel: (listed) => current().defaultModel(listed),
    models: (signal) => call(undefined, (server) => server.models(signal)),
    inspect: (model, signal, purpose) => call(model, (server) => server.inspect(model, signal, purpose)),
    generate: (request, signal) => call(request.model, (server) => server.generate(request, signal)),
    embed: (model, texts, signal) => call(model, (server) => server.embed(model, texts, signal)),
  };
}

/** An embedding model that only Ollama has stays there, so that a change of chat server costs no vectors. */
function besideOllama(server: ModelServer, { ollamaUrl, embedModel }: Settings): ModelServer {
  const ollama = connectOllama(ollamaUrl);
  const onOllama = new Set<string>();

  const inspect: ModelServer['inspect'] = (model, signal, purpose) =>
    (onOllama.has(model) && purpose === 'embedding' ? ollama : server)
      .inspect(model, signal, purpose)
      .catch(async (error) => {
        if (purpose !== 'embedding' || onOllama.has(model)) throw error;
        const found = await ollama.inspect(model, signal, purpose).catch(() => Promise.reject(error));
        onOllama.add(model);
        return found;
      });

  return {
    ...server,
    inspect,
    async models(signal) {
      const listed = await server.models(signal);
      if (embedModel && server.lacks(embedModel, listed))
        await inspect(embedModel, signal, 'embedding').catch(() => {});
      return listed;
    },
    lacks: (model, listed) => (onOllama.has(model) ? undefined : server.lacks(model, listed)),
    embed: (model, texts, signal) => (onOllama.has(model) ? ollama : server).embed(model, texts, signal),
  };
}

/** Nothing is connected until it is used. */
export function connectModelServer(settings: Settings): ModelServer {
  return settings.compatibleServer
    ? besideOllama(connectOpenAi(settings.compatibleServer), settings)
    : givenOrOwn(settings);
}
