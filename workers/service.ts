import type { Job } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import { registerJobs } from '../activities/store/job-states.ts';
import { timetableOf } from '../activities/timetable.ts';
import { removeAbandonedCopies } from '../features/graph/index.ts';
import { ROLES } from '../models/encoders/catalogue.ts';
import { oweLostWakeups } from '../platform/db/wakeups.ts';
import { type Loop, startLoop } from '../platform/loop.ts';
import { jobQueue, MODEL_QUEUE } from '../workflows/contract.ts';
import { SECOND } from '../workflows/rules/duration.ts';
import { watchEncoders } from './encoder-watch.ts';
import { jobWarnings, servedJobs } from './jobs.ts';
import { followDefaultModel, type SupplyOptions, supplyModels } from './model-supply.ts';
import { watchModel } from './model-watch.ts';
import { claimNamespace } from './namespace.ts';
import { startRelay } from './relay.ts';
import { reconcileSchedules } from './schedules.ts';
import { startWorkers } from './temporal-workers.ts';
import { recordUptime } from './uptime.ts';
import { prepareDatabase, type Wiring } from './wiring.ts';

const CLAIM_CHECK_MS = 5 * SECOND;

export interface ServiceOptions {
  /** `workers` only polls queues. `all` also runs the relay and, with the scheduler on, Schedules and start-up runs. */
  role: 'all' | 'workers';
  scheduler: boolean;
  queues?: string[];
  /** When a chat model that is missing is fetched. The default is `when asked`. */
  fetch?: SupplyOptions['fetch'];
  say(line: string): void;
}

export interface Service {
  queues: string[];
  /** Rejects if a worker stops by itself. */
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

/** Jobs with the same delay are woken in catalogue order, which is the order of a lane that they share. */
function startupRuns({ dispatcher, settings, log }: Services, jobs: Job[]): Loop[] {
  const delayOf = (job: Job) => timetableOf(job, settings).startupMs;
  return [...new Set(jobs.map(delayOf))].flatMap((delayMs) => {
    const left = jobs.filter((job) => delayOf(job) === delayMs);
    async function wake() {
      for (; left[0]; left.shift()) await dispatcher.wake(left[0].name, { trigger: 'startup' });
      return null;
    }
    return delayMs === null ? [] : startLoop(log, 'call for start-up runs', wake, delayMs);
  });
}

/** Everything that runs in the background. */
export async function startService(
  { services, temporal }: Wiring,
  options: ServiceOptions,
  poll = startWorkers,
): Promise<Service> {
  const { db, settings } = services;
  const { role, queues, fetch = 'when asked', say } = options;
  const scheduler = role === 'all' && options.scheduler;
  const jobs = servedJobs(services.jobs, settings);
  jobWarnings(services.jobs, settings).forEach(say);

  /** An emptied Temporal has lost its claim, its Schedules and every timer, so each job looks at what it owes. */
  async function refillTemporal() {
    const present = await claimNamespace(temporal, db);
    if (present === claim) return CLAIM_CHECK_MS;
    await oweLostWakeups(db, present);
    if (scheduler) await reconcileSchedules(temporal, settings, jobs);
    const starting = jobs.filter((job) => scheduler && timetableOf(job, settings).startupMs !== null);
    for (const { name } of starting) await services.dispatcher.wake(name, { trigger: 'startup' });
    say('Temporal had lost its data. No work is lost, but a job that was paused runs again.');
    claim = present;
    return CLAIM_CHECK_MS;
  }

  await removeAbandonedCopies();
  await prepareDatabase(db);
  let claim = await claimNamespace(temporal, db);
  await oweLostWakeups(db, claim);
  await registerJobs(
    db,
    jobs.map((job) => job.name),
  );
  if (scheduler) await reconcileSchedules(temporal, settings, jobs);
  // On a shared Temporal the Schedules may be another process's, and their ticks are served like any task.
  const ticks = options.scheduler || !temporal.target.embedded;
  // Work is keyed by its model, so the choice comes before any is taken.
  const supply = role === 'all' ? await supplyModels(services, jobs, { fetch, say }) : undefined;
  const choice = supply ?? (await followDefaultModel(services));
  const workers = await poll(services, temporal.target, { jobs, queues, ticks }).catch(async (error) => {
    await choice.stop();
    throw error;
  });

  const polled = jobs.filter((job) => workers.queues.includes(jobQueue(job.name)));
  const parts: { stop(): Promise<void> }[] = [
    { stop: () => workers.stop().finally(choice.stop) },
    recordUptime(services, {
      scheduler,
      jobs: polled.map((job) => job.name),
      callsModel: workers.queues.includes(MODEL_QUEUE),
    }),
  ];
  if (workers.queues.includes(MODEL_QUEUE)) parts.push(watchModel(services, jobs, supply?.sayTheRest ?? say));
  // Only the process that answers searches reranks.
  if (role === 'all') parts.push(watchEncoders(services, jobs, ROLES, say));
  else if (polled.length > 0) parts.push(watchEncoders(services, jobs, ['embedder'], say));
  if (scheduler) parts.push(...startupRuns(services, jobs));
  if (role === 'all') {
    const refill = startLoop(services.log, 'refilling of Temporal', refillTemporal, CLAIM_CHECK_MS);
    temporal.target.events?.on('emptied', refill.nudge);
    parts.push(refill);
    const relay = startRelay(services, jobs);
    services.nudge = relay.nudge;
    parts.push(relay);
  }
  return {
    queues: workers.queues,
    ended: workers.ended,
    stop: async () => void (await Promise.all(parts.map((part) => part.stop()))),
  };
}
