import { Client, Connection } from '@temporalio/client';
import { runJob } from '../../features/jobs/jobs.ts';
import { sql } from '../../platform/db/database.ts';
import { startThreads } from '../../platform/threads.ts';
import { startApi } from '../../workers/http/server.ts';
import { loadJobs } from '../../workers/jobs.ts';
import { startService } from '../../workers/service.ts';
import { readSettings } from '../../workers/settings.ts';
import { wire } from '../../workers/wiring.ts';
import { fetchRealEncoders, scriptedEncoders } from './encoders.ts';
import { inProcessTemporal } from './in-process-temporal.ts';
import { startScriptedOllama } from './scripted-ollama.ts';
import { privateDatabase, privateNamespace, tempFolder, whenFinished } from './servers.ts';

/** A thread takes long to load its code and keeps no state, so the services of this process share theirs. */
const threads = startThreads();

export const TOKEN = 'the-operators-token';

/** Writes take effect soon, and no timed run comes unless a test asks for it. */
export const SHORT_WAITS = {
  NIGHTLOOM_PORT: '0',
  NIGHTLOOM_TOKEN: TOKEN,
  NIGHTLOOM_TIMEZONE: 'UTC',
  NIGHTLOOM_LOG_LEVEL: process.env.NIGHTLOOM_LOG_LEVEL ?? 'error',
  NIGHTLOOM_DOWNLOADS: 'off',
  NIGHTLOOM_ENCODERS: 'off',
  NIGHTLOOM_EMBED_MODEL: 'qwen3-embedding:0.6b',
  NIGHTLOOM_EVOLVE_QUIET: '300ms',
  NIGHTLOOM_EVOLVE_MIN_INTERVAL: '0',
  NIGHTLOOM_RETRY_DELAY: '100ms',
  NIGHTLOOM_STARTUP_DELAY: '1h',
  NIGHTLOOM_SWEEP_INTERVAL: '3000d',
  NIGHTLOOM_WATCHDOG_INTERVAL: '3000d',
};

export function httpClient(url, operator = TOKEN) {
  return async (method, path, body?, token = operator) => {
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
      },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    const json = text && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: json ? JSON.parse(text) : text };
  };
}

/** Writes notes by plain SQL, in one statement, and makes the user if there is none. */
export async function writeNotes(db, user, notes) {
  await db.run(sql`INSERT INTO nightloom.users (id) VALUES (${user}) ON CONFLICT DO NOTHING`);
  await db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body) SELECT ${user}::text, key, value FROM jsonb_each_text(${JSON.stringify(notes)}::jsonb)
    ON CONFLICT (user_id, key) DO UPDATE SET body = excluded.body`);
}

async function realTemporal() {
  const { address, namespace } = await privateNamespace();
  const connection = await Connection.connect({ address });
  whenFinished(() => connection.close());
  return {
    client: new Client({ connection, namespace }),
    env: { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace },
  };
}

/**
 * A private database and scripted model, and the settings that point a service at them. Workflows run in this process
 * unless `temporal` asks for a namespace on a real server, which costs several times as much. `REAL_TEMPORAL=1`
 * asks for it in every test.
 */
export async function privateServers({ model = {}, env = {}, temporal = process.env.REAL_TEMPORAL === '1' } = {}) {
  const [{ url, db }, real, ollama] = await Promise.all([
    privateDatabase(),
    temporal ? realTemporal() : undefined,
    startScriptedOllama(model),
  ]);
  const inProcess = real ? undefined : inProcessTemporal();
  whenFinished(() => ollama.close());
  whenFinished(() => inProcess?.close());
  return {
    db,
    ollama,
    inProcess,
    client: (real ?? inProcess).client as Client,
    write: (user, notes) => writeNotes(db, user, notes),
    env: {
      ...SHORT_WAITS,
      NIGHTLOOM_HOME: tempFolder(),
      DATABASE_URL: url,
      OLLAMA_HOST: ollama.url,
      ...real?.env,
      ...env,
    },
  };
}

/**
 * A whole service in this process. Pass an earlier one as `on` to start another on the same servers. The scripted
 * Ollama embeds, unless `encoders` asks for the built-in ones: `scripted` or `real`.
 */
export async function startNightloom(options: any = {}) {
  const { env = {}, jobs, routes, model, on, scheduler = true, temporal, encoders } = options;
  if (encoders === 'real') await fetchRealEncoders();
  const servers = on ?? (await privateServers({ model, temporal }));
  const environment = {
    ...servers.env,
    ...(encoders && { NIGHTLOOM_ENCODERS: 'on', NIGHTLOOM_EMBED_MODEL: '' }),
    ...env,
  };
  const settings = readSettings(environment);
  const target = {
    address: environment.TEMPORAL_ADDRESS ?? null,
    namespace: settings.temporalNamespace,
    embedded: true,
  };
  const wiring = wire(settings, jobs ?? (await loadJobs(settings)), {
    databaseUrl: environment.DATABASE_URL,
    temporal: target,
  });
  servers.inProcess?.connect(wiring);
  const { services } = wiring;
  if (encoders === 'scripted') services.encoders = scriptedEncoders();
  services.threads.run = threads.run;
  const said: string[] = [];
  const stops = [wiring.close];
  async function stop() {
    for (const each of stops.splice(0).reverse()) await each();
  }
  whenFinished(stop);

  const say = (line) => said.push(line);
  stops.push((await startService(wiring, { role: 'all', scheduler, say }, servers.inProcess?.startWorkers)).stop);
  const api = await startApi(services, { token: TOKEN, routes });
  stops.push(api.stop);
  return {
    ...servers,
    env: environment,
    services,
    said,
    stop,
    url: api.url,
    token: TOKEN,
    http: httpClient(api.url),
    run: (job, options = {}) => runJob(services, job, { ...options, wait: true }),
  };
}
