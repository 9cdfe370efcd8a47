import { isLarge } from '../../../activities/idle-users.ts';
import { type Job, modelFor, usesModel } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import type { Backlog } from '../../../activities/store/items.ts';
import { liveModelSlots } from '../../../activities/store/uptime.ts';
import { timetableOf } from '../../../activities/timetable.ts';
import { backlogOf } from '../../../activities/worklist.ts';
import type { Settings } from '../../../platform/settings.ts';
import { NO_DEBT, nextBuildAt } from '../../../workflows/rules/debounce.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';
import { extractorOf, graphRecipe } from '../../graph/index.ts';
import type { Work } from './facts.ts';
import { type GraphDebt, type JobRecord, listGraphDebts, listPaces } from './health-store.ts';

const COUNT_LIMIT_MS = 5 * SECOND;

export interface GraphProgress {
  user: string;
  chunks_owed: number;
  /** When its build may begin, or could have. */
  due_at: Date;
  /** Null until a pace is known. */
  time_left_ms: number | null;
  last_error: string | null;
}

export interface Owed {
  items: number;
  work: Work[];
  graphs: GraphProgress[];
}

function dueAt({ firstWriteAt, since, lastSuccessAt }: GraphDebt, { evolve }: Settings): Date {
  const writes = { firstAt: Number(firstWriteAt ?? since), lastAt: Number(since) };
  const policy = { ...evolve, enabled: true, lastSuccessAt: lastSuccessAt?.getTime() ?? null };
  return new Date(nextBuildAt({ ...NO_DEBT, writes }, policy) ?? since);
}

/** A graph's chunks are counted by its build, so one that is behind counts as one item until then. */
async function owedGraphs({ db, settings }: Services, job: Job): Promise<Owed> {
  const prompts = (extractorOf(settings).prompts ?? []).map(({ name }) => name);
  const slots = settings.graphifyProgram ? 1 : Math.max(settings.modelSlots, await liveModelSlots(db));
  const debts = await db.snapshot((tx) => listGraphDebts(tx, job, graphRecipe(settings)));
  const paces = new Map((await listPaces(db, prompts)).map(({ model, callMs }) => [model, callMs]));
  const timeLeftMs = ({ model, chunksOwed }: GraphDebt) => {
    const callMs = paces.get(model);
    return callMs === undefined ? null : Math.round(Math.ceil(chunksOwed / slots) * callMs);
  };
  return {
    items: debts.reduce((total, { chunksOwed }) => total + Math.max(1, chunksOwed), 0),
    work: debts.map((debt) => ({ ...debt, dueAt: dueAt(debt, settings) })),
    graphs: debts.map((debt) => ({
      user: debt.user,
      chunks_owed: debt.chunksOwed,
      due_at: dueAt(debt, settings),
      time_left_ms: timeLeftMs(debt),
      last_error: debt.failure,
    })),
  };
}

const keptCounts = new WeakMap<Services, Map<Job, { state: string; until: number; backlog: Promise<Backlog> }>>();

/**
 * A daily job's query may read whole tables, and its backlog raises no alert for two days. So in a large database its
 * count is kept until the job has run, or for a quarter of its period.
 */
async function countBacklog(services: Services, job: Job, record: JobRecord): Promise<Backlog> {
  const count = () => backlogOf(services, job, job.steps, { user: null, since: null, explicit: false });
  const { periodMs } = timetableOf(job, services.settings);
  const { write, append, every } = job.triggers;
  if (write || append || every || !(await isLarge(services))) return count();

  const counts = keptCounts.get(services) ?? new Map();
  keptCounts.set(services, counts);
  const [kept, state] = [counts.get(job), [record.lastSuccessAt, record.progressAt].map(Number).join()];
  if (kept?.state === state && Date.now() < kept.until) return kept.backlog;
  const backlog = count();
  counts.set(job, { state, until: Date.now() + periodMs / 4, backlog });
  backlog.catch(() => counts.delete(job));
  return backlog;
}

async function owedItems(services: Services, job: Job, activity: JobRecord): Promise<Owed> {
  const { items, oldestAt } = await countBacklog(services, job, activity);
  const model = usesModel(job) ? await modelFor(job, services) : null;
  return { items, work: items > 0 ? [{ ...activity, dueAt: oldestAt, model }] : [], graphs: [] };
}

/** Counts that outlasted their limit and still hold a connection. Scrapes must not pile more on top of them. */
const overrunning = new WeakMap<Services, Set<Job>>();

/** Undefined when the job's own query fails or is slow, which must not hide the state of the others. */
export async function countOwed(services: Services, job: Job, activity: JobRecord): Promise<Owed | undefined> {
  const slow = overrunning.get(services) ?? new Set();
  overrunning.set(services, slow);
  if (slow.has(job)) return undefined;

  const counting = job.keyed?.perUser ? owedGraphs(services, job) : owedItems(services, job, activity);
  const overrun = () => {
    slow.add(job);
    counting.catch(() => {}).finally(() => slow.delete(job));
    return Object.assign(new Error('The count took too long.'), { code: 'timeout' });
  };
  return services.clock
    .within(COUNT_LIMIT_MS, overrun, new AbortController().signal, () => counting)
    .catch((error) => void services.log.debug({ error, job: job.name }, 'A backlog could not be counted.'));
}
