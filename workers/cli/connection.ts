import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findJob } from '../../activities/job.ts';
import type { Services } from '../../activities/services.ts';
import type { ConnectOptions } from '../../features/feature.ts';
import { adoptDefaultModel } from '../../models/supply-store.ts';
import { Problem } from '../../platform/problem.ts';
import type { Settings } from '../../platform/settings.ts';
import { type Lifetime, withLifetime } from '../../platform/system/lifetime.ts';
import { say } from '../../platform/system/terminal.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { lockHome, runningService, type ServiceInfo } from '../home.ts';
import { loadJobs } from '../jobs.ts';
import { hasDatabase, startPostgres } from '../servers/postgres.ts';
import { readSettings } from '../settings.ts';
import { prepareDatabase, type Wiring, wire } from '../wiring.ts';

const HOME_WAIT_MS = 30 * SECOND;
export const STOP_WITHIN_MS = 5 * SECOND;

export interface Connection extends Wiring {
  /** The `nightloom up` that runs in this home, if there is one. */
  service: ServiceInfo | undefined;
  lifetime: Lifetime;
}

export function notRunning({ home }: Settings): Problem {
  return new Problem(
    'unavailable',
    `Nightloom is not running in ${home}. Start it with \`npm start\` or \`nightloom up\`.`,
  );
}

/** The home's service, else an embedded database for as long as the command runs. Either may be just starting. */
async function findDatabase(
  settings: Settings,
  lifetime: Lifetime,
  { needsService, makesDatabase }: ConnectOptions,
): Promise<ServiceInfo | string> {
  const { home, databaseUrl } = settings;
  for (const until = Date.now() + HOME_WAIT_MS; ; await sleep(200, undefined, { signal: lifetime.signal })) {
    const service = await runningService(home);
    if (service && (databaseUrl ?? service.databaseUrl) === service.databaseUrl) return service;
    if (databaseUrl) return databaseUrl;
    if (!existsSync(home) && !makesDatabase) throw notRunning(settings);
    const lock = await lockHome(home).catch((error) => {
      if (Date.now() > until) throw error;
    });
    if (!lock) continue;
    lifetime.defer(() => lock.release());
    if (needsService || !(makesDatabase || hasDatabase(home))) throw notRunning(settings);
    const postgres = await startPostgres({ home, say });
    lifetime.defer(postgres.stop);
    return postgres.url;
  }
}

/** A running service's own settings win, so that a command sees the same jobs, models and waits. */
export async function connect(lifetime: Lifetime, options: ConnectOptions = {}): Promise<Connection> {
  const own = readSettings(process.env);
  const found = await findDatabase(own, lifetime, options).catch(async (error) => {
    if (options.job) findJob(await loadJobs(own), options.job);
    throw error;
  });
  const [service, databaseUrl] = typeof found === 'string' ? [undefined, found] : [found, found.databaseUrl];
  Object.assign(process.env, { ...service?.env, ...(options.ownSettingsWin && process.env) });
  const settings = readSettings(process.env);
  const address = service?.temporalAddress ?? settings.temporalAddress ?? null;
  const jobs = await loadJobs(settings);
  if (options.job) findJob(jobs, options.job);
  if (options.needsService && address === null) throw notRunning(settings);

  const temporal = {
    address,
    namespace: settings.temporalNamespace,
    embedded: address !== settings.temporalAddress,
    key: service?.temporalKey,
  };
  const wiring = wire(settings, jobs, { databaseUrl, temporal });
  lifetime.defer(wiring.close, STOP_WITHIN_MS);
  if (!service && !options.untouched) await prepareDatabase(wiring.services.db);
  // A database that is down is for the command to report.
  await adoptDefaultModel(wiring.services.db, settings).catch(() => {});
  return { ...wiring, service, lifetime };
}

export function withServices<T>(
  work: (services: Services, connection: Connection) => Promise<T>,
  options?: ConnectOptions,
): Promise<T> {
  return withLifetime(async (lifetime) => {
    const connection = await connect(lifetime, options);
    return work(connection.services, connection);
  });
}
