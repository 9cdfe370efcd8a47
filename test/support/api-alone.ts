import { startApi } from '../../workers/http/server.ts';
import { readSettings } from '../../workers/settings.ts';
import { prepareDatabase, wire } from '../../workers/wiring.ts';
import { httpClient, SHORT_WAITS, TOKEN } from './nightloom.ts';
import { startScriptedOllama } from './scripted-ollama.ts';
import { privateDatabase, tempFolder, whenFinished } from './servers.ts';

/** The API on a private database, with no job, no model and no Temporal. */
export async function startApiAlone(env = {}) {
  const [{ url: databaseUrl, db }, ollama] = await Promise.all([
    privateDatabase(),
    startScriptedOllama({ models: [] }),
  ]);
  const settings = readSettings({ ...SHORT_WAITS, NIGHTLOOM_HOME: tempFolder(), OLLAMA_HOST: ollama.url, ...env });
  const temporal = { address: 'unused.invalid', namespace: 'unused', embedded: false };
  const { services, close } = wire(settings, [], { databaseUrl, temporal });
  await prepareDatabase(services.db);
  const api = await startApi(services, { token: TOKEN });
  whenFinished(() => api.stop().then(close).then(ollama.close));
  return { db, services, url: api.url, token: TOKEN, http: httpClient(api.url) };
}
