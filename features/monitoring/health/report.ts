import type { Job } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import { listSpans } from '../../../activities/store/uptime.ts';
import { timetableOf } from '../../../activities/timetable.ts';
import { embedModelOf } from '../../../models/embed-model-store.ts';
import { isBuiltIn } from '../../../models/encoders/catalogue.ts';
import { type Absence, listAbsences, modelPause } from '../../../models/store.ts';
import type { Queryable } from '../../../platform/db/database.ts';
import { isDiskFull } from '../../../platform/system/disk.ts';
import { awakeTime } from '../../../platform/time/awake-time.ts';
import type { ScheduleState } from '../../../workflows/contract.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { listTables } from '../../tables/index.ts';
import { countOwed, type GraphProgress, type Owed } from './backlogs.ts';
import type { Facts, JobFacts } from './facts.ts';
import {
  countSetAside,
  findBrokenTriggers,
  findIdleLocker,
  isPostgresDiskFull,
  type JobRecord,
  type LastRun,
  readChain,
  readJobRecords,
  readLastRuns,
  readVaultFacts,
} from './health-store.ts';
import { outageCause } from './outage.ts';
import { isJobHealthy, type Judgement, judge, limitsOf } from './rules.ts';
import { findStuck, readSchedule, temporalAnswers } from './temporal.ts';

/** As long as Nightloom's own transactions may idle. */
const IDLE_LOCK_MS = 20 * SECOND;

export interface JobHealth {
  name: string;
  summary: string;
  healthy: boolean;
  /** A running process serves it. */
  served: boolean;
  /** Null when Temporal does not answer in time. */
  paused: boolean | null;
  last_run: LastRun | null;
  last_success_at: Date | null;
  next_run_at: Date | null;
  /** Null when it could not be counted. */
  backlog: number | null;
  /** For how long the oldest item has been due, in time awake. */
  backlog_age_ms: number;
  set_aside: number;
  rescued_last_day: number;
  unsent_wakeups: number;
}

export interface Health extends Judgement {
  checked_at: Date;
  healthy: boolean;
  workers: number;
  scheduler: boolean;
  temporal: boolean;
  jobs: JobHealth[];
  /** Those that are behind, longest first. */
  graphs: GraphProgress[];
  outbox: { rows: number; lag_ms: number; rescued_last_day: number };
  model: { pause: { until: Date | null } | null; absences: (Absence & { optional: boolean })[] };
}

interface Survey {
  job: Job;
  record: JobRecord;
  owed: Owed | undefined;
  setAside: number;
  schedule: ScheduleState | 'gone' | undefined;
  stuck: string[] | undefined;
}

async function readRecords(tx: Queryable, names: string[]) {
  return {
    chain: await readChain(tx),
    spans: await listSpans(tx),
    records: await readJobRecords(tx, names),
    lastRuns: await readLastRuns(tx, names),
    brokenTriggers: await findBrokenTriggers(tx),
    locker: await findIdleLocker(tx, IDLE_LOCK_MS),
    vaults: await readVaultFacts(tx),
    tables: await listTables(tx),
    pause: await modelPause(tx),
    absences: await listAbsences(tx),
  };
}

/** Backlogs are counted one at a time, to leave the pool to the work itself. Temporal is asked meanwhile. */
async function surveyJobs(services: Services, records: JobRecord[]): Promise<Survey[]> {
  const schedules = services.jobs.map((job) => readSchedule(services, job));
  const surveys: Promise<Survey>[] = [];
  for (const [index, job] of services.jobs.entries()) {
    const record = records.find(({ name }) => name === job.name);
    if (!record) continue;
    const owed = await countOwed(services, job, record);
    const setAside = record.setAside > 0 ? await countSetAside(services.db, job) : 0;
    const stuck = findStuck(services, job, owed?.graphs.map(({ user }) => user) ?? []);
    surveys.push(
      Promise.all([schedules[index], stuck]).then(([schedule, ids]) => {
        const unsure = job.keyed?.perUser && !owed && ids?.length === 0;
        return { job, record, owed, setAside, schedule, stuck: unsure ? undefined : ids };
      }),
    );
  }
  return Promise.all(surveys);
}

function factsOf({ settings }: Services, { job, record, owed, setAside, schedule, stuck }: Survey): JobFacts {
  return {
    ...record,
    setAside,
    lane: job.lane,
    punctual: job.punctual ?? false,
    periodMs: timetableOf(job, settings).periodMs,
    schedule: typeof schedule === 'object' ? (schedule.paused ? 'paused' : 'active') : schedule,
    work: owed?.work,
    stuck,
  };
}

async function findFullDisk({ db, settings: { home } }: Services): Promise<Facts['fullDisk']> {
  if (isDiskFull(home)) return { folder: home };
  return (await isPostgresDiskFull(db)) ? { folder: null } : null;
}

/**
 * What ran, what is due and what is wrong. It needs only Postgres: when Temporal or the workers are down, it says so
 * and gives the rest.
 */
export async function readHealth(services: Services): Promise<Health> {
  const names = services.jobs.map(({ name }) => name);
  const read = await services.db
    .snapshot((tx) => readRecords(tx, names))
    .catch((error) => {
      throw outageCause(error, services.settings.home) ?? error;
    });
  const { chain, spans, brokenTriggers, vaults, tables, pause } = read;
  // To go without search by meaning is a choice that one may make, by not fetching its model.
  const embedModel = await embedModelOf(services);
  const absences = read.absences.map((absence) => ({
    ...absence,
    optional: (absence.model === embedModel || isBuiltIn(absence.model)) && absence.code === 'model_missing',
  }));
  const surveys = await surveyJobs(services, read.records);
  const facts: Facts = {
    ...{ spans, brokenTriggers, vaults, tables, locker: read.locker },
    fullDisk: await findFullDisk(services),
    absences: absences.filter(({ optional }) => !optional),
    temporalAnswers: await temporalAnswers(
      services,
      surveys.map(({ schedule }) => schedule),
    ),
    jobs: surveys.map((survey) => factsOf(services, survey)),
    outbox: chain,
    rescuedAt: chain.rescuedAt,
    modelPaused: pause !== undefined,
  };
  const judgement = judge(facts, limitsOf(services.settings));
  const live = spans.filter((span) => span.live);
  const age = awakeTime(spans);

  function healthOf({ job: { name, summary }, record, owed, schedule }: Survey): JobHealth {
    const serving = live.filter(({ jobs }) => jobs.includes(name));
    const state = typeof schedule === 'object' ? schedule : undefined;
    const ticks = state && !state.paused && serving.some(({ scheduler }) => scheduler);
    const dueAt = owed?.work.reduce((first, work) => Math.min(first, Number(work.dueAt ?? Infinity)), Infinity);
    return {
      name,
      summary,
      healthy: isJobHealthy({ name, work: owed?.work }, judgement.problems),
      served: serving.length > 0,
      paused: schedule === undefined ? null : (state?.paused ?? false),
      last_run: read.lastRuns.get(name) ?? null,
      last_success_at: record.lastSuccessAt,
      next_run_at: ticks ? state.nextRunAt : null,
      backlog: owed?.items ?? null,
      backlog_age_ms: age(dueAt ?? Infinity),
      set_aside: record.setAside,
      rescued_last_day: record.rescued,
      unsent_wakeups: record.wakeups,
    };
  }

  return {
    checked_at: chain.now,
    healthy: judgement.problems.length === 0,
    ...judgement,
    workers: live.length,
    scheduler: live.some(({ scheduler }) => scheduler),
    temporal: facts.temporalAnswers,
    jobs: surveys.map(healthOf),
    graphs: surveys.flatMap(({ owed }) => owed?.graphs ?? []),
    outbox: {
      rows: chain.rows,
      lag_ms: Math.max(0, Number(chain.now) - Number(chain.oldestAt ?? chain.now)),
      rescued_last_day: chain.rescued,
    },
    model: { pause: pause ?? null, absences },
  };
}
