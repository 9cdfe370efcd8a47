import { createHash } from 'node:crypto';
import { findJob, usesModel } from '../../activities/job.ts';
import type { Services } from '../../activities/services.ts';
import { backlogOf } from '../../activities/worklist.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import { listAbsences, modelPause } from '../../models/store.ts';
import { readSupply } from '../../models/supply.ts';
import { requireUser } from '../../platform/db/users.ts';
import { modelOf } from '../../platform/settings.ts';
import { userWorkflowId } from '../../workflows/contract.ts';
import { QUERY_LIMIT_MS } from '../../workflows/rules/time-limits.ts';
import { chosenGraphModel, extractorOf, graphEvolve } from '../graph/index.ts';
import { searchIndex } from '../search/index.ts';
import { readDownloads } from './downloads.ts';
import { readHealth } from './health/report.ts';
import { chunksRead, countBuilt, digestsOfMonth, lastWrite, readHoldings, recentRuns } from './overview-store.ts';

const RUNS_SHOWN = 30;

/** The server is asked too, since a new install has not needed its model yet. One that is slow to answer is just busy. */
async function readModel({ db, settings, modelServer }: Services, name: string) {
  const { shortfall } = await readSupply(settings);
  const supply = shortfall?.models.includes(name) ? shortfall.state : undefined;
  const model = { name, reason: null, offered: supply === 'offered' };
  if (await modelPause(db)) return { ...model, state: 'paused' } as const;
  if (supply === 'fetching') return { ...model, state: 'fetching' } as const;
  const ask = () =>
    modelServer.inspect(name, AbortSignal.timeout(QUERY_LIMIT_MS)).then(
      () => undefined,
      (error) => (error instanceof ModelUnavailable ? { code: error.code, reason: error.message } : undefined),
    );
  const absence = (await ask()) ?? (await listAbsences(db)).find(({ model }) => model === name);
  if (!absence) return { ...model, state: 'ready' } as const;
  return { ...model, state: absence.code === 'model_missing' ? 'missing' : 'away', reason: absence.reason } as const;
}

export async function readUserOverview(services: Services, user: string) {
  const { db, settings } = services;
  const { timezone } = await requireUser(services, user);
  const model = (await chosenGraphModel(db, user)) ?? modelOf(settings, graphEvolve.name);
  return {
    timezone: timezone ?? settings.timezone,
    ...(await readHoldings(db, user)),
    model: await readModel(services, model),
    telegram_bot: Boolean(settings.telegram.token),
  };
}

export async function readOverview(services: Services, temporalUiUrl: string | undefined) {
  const { db, jobs, settings } = services;
  const names = jobs.map(({ name }) => name);
  const [health, runs, model] = await Promise.all([
    readHealth(services),
    recentRuns(db, names, RUNS_SHOWN),
    readModel(services, settings.model),
  ]);
  const queue = health.jobs.filter(({ name, backlog }) => backlog && usesModel(findJob(jobs, name)));
  const ui = (settings.temporalUiUrl ?? temporalUiUrl)?.replace(/\/+$/, '');
  return {
    problems: health.problems,
    jobs: health.jobs.map((job) => ({ ...job, runs: runs.filter((run) => run.job === job.name) })),
    model: { ...model, queue: queue.map(({ name, backlog }) => ({ job: name, items: backlog ?? 0 })) },
    workflows_url: ui ? `${ui}/namespaces/${encodeURIComponent(settings.temporalNamespace)}/workflows` : null,
  };
}

export async function readBuildProgress(services: Services, user: string) {
  await requireUser(services, user);
  const owed = await backlogOf(services, graphEvolve, [extractorOf(services.settings)], {
    user,
    since: null,
    explicit: true,
  });
  return { done: await chunksRead(services.db, userWorkflowId(graphEvolve.name, user)), left: owed.items };
}

export async function readSummary(services: Services, user: string) {
  const { left } = await readBuildProgress(services, user);
  const { read, ...built } = await countBuilt(services.db, user);
  const embedders = searchIndex.steps.filter(({ executor }) => executor !== 'sql');
  const owed = await backlogOf(services, searchIndex, embedders, { user, since: null, explicit: false });
  return { ...built, reading: { done: read, left }, embedding: owed.items > 0 };
}

export async function readPulse({ db, settings }: Services) {
  const state = JSON.stringify([await lastWrite(db), await readDownloads(settings)]);
  return { pulse: createHash('sha256').update(state).digest('base64url') };
}

export async function readCalendar(services: Services, user: string, month: string) {
  await requireUser(services, user);
  return { items: await digestsOfMonth(services.db, user, `${month}-01`), next: null };
}
