import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { migrate } from '../../platform/db/migrate.ts';
import { packagePath } from '../../platform/package-root.ts';
import { newWebhookSecret } from '../../test/support/webhook-secret.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { startDisk } from './disk.ts';
import { startHub } from './encoders.ts';
import { writeHistory } from './history.ts';
import { newJournal } from './journal.ts';
import { startModel } from './model.ts';
import { startOutside } from './outside.ts';
import { WORKERS } from './plan.ts';
import { PROBE_USER } from './probe.ts';
import { keepRunning } from './processes.ts';
import { randomOf } from './random.ts';
import { turnOff } from './safeguards.ts';
import { DRILL, databaseUrl, startServers } from './servers.ts';
import { runEarlierRelease } from './upgrade.ts';
import { waitFor } from './waiting.ts';

/** Only waits are shortened. The time limits that decide how soon work is taken over are the product's own. */
const SETTINGS = {
  NIGHTLOOM_PORT: '0',
  NIGHTLOOM_TIMEZONE: 'UTC',
  NIGHTLOOM_LOG_LEVEL: 'debug',
  NIGHTLOOM_EVOLVE_QUIET: '2s',
  NIGHTLOOM_EVOLVE_MIN_INTERVAL: '0',
  NIGHTLOOM_RETRY_DELAY: '250ms',
  NIGHTLOOM_STARTUP_DELAY: '2s',
  NIGHTLOOM_SWEEP_INTERVAL: '2m',
  NIGHTLOOM_WATCHDOG_INTERVAL: '1m',
  NIGHTLOOM_MODEL_MIN_TIMEOUT: '5s',
  NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true',
  NIGHTLOOM_PLUGINS: packagePath('examples/plugins/journal'),
  NIGHTLOOM_EXECUTORS: JSON.stringify({ echo: { command: ['cat'], users: '*' } }),
};

/** An item's failures are forgotten when it succeeds. A step without a model has no recipe. */
const RECORD_BLAME = `
  CREATE TABLE public.losses (at timestamptz);
  CREATE TABLE public.blamed (job text, step text, error text);
  CREATE FUNCTION public.record_blame() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO public.blamed VALUES (NEW.job, NEW.step, NEW.error); RETURN NULL; END';
  CREATE TRIGGER record_blame AFTER INSERT OR UPDATE ON nightloom.item_failures
    FOR EACH ROW WHEN (NEW.attempts > 0 AND NEW.recipe = '') EXECUTE FUNCTION public.record_blame()`;

/** A request waits for the API to be there, and is sent once. `refusals` gathers the answers that no fault explains. */
function apiClient(api, token: string, refusals: string[]) {
  return async (method: string, path: string, body?) => {
    const info = await waitFor(() => api.info, MINUTE);
    const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
    try {
      const response = await fetch(info.api + path, { method, headers, body: JSON.stringify(body) });
      const [{ ok, status }, text] = [response, await response.text()];
      // A stall can hold a request until the time that it names has passed.
      const explained =
        [409, 503].includes(status) || (method === 'DELETE' && status === 404) || /has passed/.test(text);
      if (!ok && !explained) refusals.push(`${method} ${path} gave ${status}: ${text}`);
      return { ok, body: text && JSON.parse(text) };
    } catch {
      return { ok: false };
    }
  };
}

/** The servers, the model and the outside, and Nightloom's three processes, each behind proxies of its own. */
export async function startWorld(options) {
  const { seed, folder, defer, without } = options;
  const disk = startDisk(options);
  const [servers, hub] = [await startServers(options, disk.path), await startHub(options)];
  const [model, outside] = [await startModel(), await startOutside()];
  defer(model.close);
  defer(outside.close);
  const db = await servers.newDatabase(DRILL);
  const users = Array.from({ length: options.users }, (_, index) => `user-${index + 1}`);
  const [journal, token, vault] = [newJournal(), randomUUID(), join(folder, 'vault')];
  const shared = {
    ...SETTINGS,
    NIGHTLOOM_TOKEN: token,
    NIGHTLOOM_CHARGE_WEBHOOK_URL: `${outside.url}/charge`,
    NIGHTLOOM_CHARGE_WEBHOOK_SECRET: newWebhookSecret(),
    OLLAMA_HOST: model.url,
    TEMPORAL_NAMESPACE: DRILL,
  };
  const ownUrl = databaseUrl(await servers.toPostgres(), DRILL);
  const upgrade = await runEarlierRelease({
    ...{ ...options, home: disk.path, db, journal, user: users[0] },
    env: { ...shared, DATABASE_URL: ownUrl, TEMPORAL_ADDRESS: servers.temporal.current.address },
  });

  await migrate(db, packagePath('platform/db/migrations'));
  await writeHistory({
    db,
    users: [...users, PROBE_USER],
    folder,
    outside,
    journal,
    random: randomOf(seed, 'history'),
  });
  await db.pool.query(RECORD_BLAME);
  const root = await turnOff(without, db, folder);
  mkdirSync(vault);
  const [processes, proxies]: any[] = [{}, {}];
  for (const name of ['api', ...WORKERS]) {
    const [postgres, temporal] = [await servers.toPostgres(), await servers.toTemporal()];
    const env = {
      ...shared,
      ...hub.env,
      DATABASE_URL: databaseUrl(postgres, DRILL),
      TEMPORAL_ADDRESS: temporal.address,
    };
    const args = name === 'api' ? ['up', '--vault', vault, '--user', PROBE_USER] : ['worker'];
    proxies[name] = { postgres, temporal };
    processes[name] = keepRunning({ root, folder, home: disk.path, name, env, args });
    defer(processes[name].stop);
  }
  if (!(await waitFor(() => Object.values<any>(processes).every(({ info }) => info), 2 * MINUTE))) {
    throw new Error('Nightloom did not start.');
  }
  const refusals: string[] = [];
  const http = apiClient(processes.api, token, refusals);
  return {
    ...{ ...options, servers, model, outside, db, users, journal, processes, proxies, http, refusals },
    ...{ disk, hub, vault, upgrade, databaseUrl: ownUrl, histories: [], edits: [] },
  };
}
