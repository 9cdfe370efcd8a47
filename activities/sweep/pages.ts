import { MODEL_PAUSED } from '../../models/gate.ts';
import { modelPause } from '../../models/store.ts';
import type { Settings } from '../../platform/settings.ts';
import { formatTimeOfDay, withinHours } from '../../platform/time/time-of-day.ts';
import type { GateLimits, Page, QueuedItem } from '../../workflows/contract.ts';
import type { Job, Step } from '../job.ts';
import type { Services } from '../services.ts';
import { fitIntoSlots, NETWORK_SLOTS, SLOTS_FOR_ONE_HOST } from '../slots.ts';
import { type OwedItem, readNetworkPage, readPage } from '../store/items.ts';
import { rankAndKeep, readKeptPage } from '../store/rankings.ts';
import { explainRun, type Run } from '../store/runs.ts';
import { liveModelSlots } from '../store/uptime.ts';
import { scopeOf, wholeListOf } from '../worklist.ts';

const PAGE_ITEMS = { sql: 200, encoder: 50, network: NETWORK_SLOTS, command: 10_000 };
/** Which of the others' items can start depends on those under way. */
const KEEPS_RANKING = ['sql', 'encoder', 'model'];
/** Lower numbers go first. */
const PRIORITY = { review: 1, fresh: 2, backlog: 3 };

/** One call more than there are slots, so that a slot that comes free finds its next call waiting. */
export function gateLimits(settings: Settings): GateLimits {
  return { width: settings.modelSlots + 1, queueTimeoutMs: settings.modelQueueTimeoutMs };
}

export function outsideBacklogHours({ backlogHours, timezone }: Settings): boolean {
  return backlogHours !== undefined && !withinHours(backlogHours, new Date(), timezone);
}

export async function nextPage(
  services: Services,
  at: { job: Job; step: Step; run: Run },
  { busy, afterUser, most }: { busy: string[]; afterUser: string | null; most?: number },
): Promise<Page> {
  const { db, settings, parser } = services;
  const { job, step, run } = at;
  const more = (step.readsParses ?? job.triggers.write) ? await parser.catchUp({ user: run.user }) : false;
  const scope = await scopeOf(services, job, step, run);
  const modelSlots = Math.max(settings.modelSlots, step.executor === 'model' ? await liveModelSlots(db) : 0);
  const limit = most ?? (step.executor === 'model' ? 2 * modelSlots : PAGE_ITEMS[step.executor]);
  async function read(freshOnly: boolean): Promise<OwedItem[]> {
    const page = { limit, busy, afterUser, freshOnly };
    const keeps = KEEPS_RANKING.includes(step.executor) && most === undefined && !freshOnly;
    const kept = keeps ? await readKeptPage(db, { job: job.name, step: step.name, runId: run.id }, page) : [];
    if (kept.length > 0) return kept;
    const list = await wholeListOf(job, step, scope);
    if (keeps) return rankAndKeep(db, list, page);
    return db.snapshot((tx) =>
      step.executor === 'network'
        ? readNetworkPage(tx, list, { slots: limit, perHost: SLOTS_FOR_ONE_HOST, busy, afterUser })
        : readPage(tx, list, page),
    );
  }
  const defer = async (code: string, reason: string): Promise<Page> => {
    await explainRun(db, run.id, code, reason);
    return { items: [], more: false, halt: { outcome: 'deferred', code } };
  };

  let owed = await read(false);
  if (step.executor === 'model' && owed.length > 0) {
    if (await modelPause(db)) return defer('model_paused', MODEL_PAUSED);
    if (!step.urgent && settings.backlogHours && outsideBacklogHours(settings) && owed.some((item) => !item.fresh)) {
      owed = await read(true);
      const start = formatTimeOfDay(settings.backlogHours.start);
      if (owed.length === 0 && !more && busy.length === 0) {
        return defer('backlog_hours', `The backlog waits until ${start}, as NIGHTLOOM_BACKLOG_HOURS asks.`);
      }
    }
  }
  const items = owed.map(({ user, id, noteId, inputHash, fresh }) => ({
    ...{ user, id, noteId, inputHash },
    priority: step.urgent ? PRIORITY.review : fresh ? PRIORITY.fresh : PRIORITY.backlog,
    fairnessKey: services.dispatcher.fairnessKey(user),
  }));
  if (step.executor === 'command') return { items: await commandsToStart(services, at, items, busy), more, halt: null };
  if (step.executor === 'model' && most === undefined)
    return { items, more, halt: null, width: gateLimits({ ...settings, modelSlots }).width };
  if (step.executor !== 'network') return { items, more, halt: null };
  const limited = items.map(async (item) => ({ ...item, limitMs: await step.limitMs?.(item, scope) }));
  return { items: await Promise.all(limited), more, halt: null };
}

/** Those of a `command` step's items that can start now, each with its time limit. */
export async function commandsToStart(
  services: Services,
  { job, step, run }: { job: Job; step: Step; run: Run },
  waiting: QueuedItem[],
  busy: string[],
): Promise<QueuedItem[]> {
  const scope = await scopeOf(services, job, step, run);
  const limited = async (item: QueuedItem) => ({ ...item, limitMs: await step.limitMs?.(item, scope) });
  return Promise.all(fitIntoSlots(waiting, busy).map(limited));
}
