import type { Queryable } from '../../platform/db/database.ts';
import { setAlarm } from '../../platform/db/wakeups.ts';
import type { Settings } from '../../platform/settings.ts';
import type { Ending, RunEnd } from '../../workflows/contract.ts';
import { formatDuration, MINUTE } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';
import { type Halt, type Outcome, outcomeOf } from '../../workflows/rules/run.ts';
import type { Job, Step } from '../job.ts';
import type { Services } from '../services.ts';
import { type Backlog, dropStaleFailures } from '../store/items.ts';
import { recordSuccess } from '../store/job-states.ts';
import { closeRun, findRun, pruneRuns, type Run } from '../store/runs.ts';
import { backlogOf, recordIdleUsers, scopeOf, wholeListOf } from '../worklist.ts';
import { markIfWhole } from './marker.ts';

export const NO_RUN: Ending = { result: null, retryInMs: null };

export interface Closing {
  reason: string | null;
  /** Missing when the run failed, perhaps in the very query that would count it. */
  backlog: Backlog | undefined;
}

function reasonOf(run: Run, { code }: Halt, settings: Settings): string {
  if (code === 'model_overloaded' && run.code !== code) {
    const waited = formatDuration(settings.modelQueueTimeoutMs);
    return `A call waited more than ${waited} for the model, which is overloaded or has no worker. The work goes on later.`;
  }
  return run.code === code && run.reason ? run.reason : `It stopped with the code ${code}.`;
}

export function retryAfter(halt: Halt | null, backlog: Backlog | undefined, setbacks: number, settings: Settings) {
  if (halt) return backoffMs(settings.retryDelayMs, setbacks);
  if (backlog?.readyInMs !== 0) return backlog?.readyInMs ?? null;
  // What is ready already came during the run. Its own wake-up usually comes first, but an alarm or a retry has none.
  return Math.min(backoffMs(settings.retryDelayMs, setbacks), MINUTE, backlog.alarmInMs ?? Infinity);
}

/** Records how a run ended and says when to try again. `also` joins the transaction, once for each run. */
export async function endRun(
  services: Services,
  job: Job,
  steps: Step[],
  { runId, halt, setbacks }: RunEnd,
  { outcome: stated, also }: { outcome?: Outcome; also?(tx: Queryable, closing: Closing): Promise<void> } = {},
): Promise<Ending> {
  const { db, settings, log } = services;
  const run = await findRun(db, { id: runId });
  if (!run) return NO_RUN;

  let backlog: Backlog | undefined;
  if (halt?.outcome !== 'failed') {
    await recordIdleUsers(services, job, run);
    // Seen as the next run will see it, which nobody has asked for.
    const next = { ...run, triggers: ['retry' as const] };
    for (const step of steps)
      await dropStaleFailures(db, await wholeListOf(job, step, await scopeOf(services, job, step, next)));
    backlog = await backlogOf(services, job, steps, next);
  }

  const outcome = run.outcome ?? stated ?? outcomeOf(run, halt);
  const stop: Halt | null = halt ?? (outcome === 'failed' ? { outcome, code: 'items_failed' } : null);
  const why = stop && { ...stop, reason: reasonOf(run, stop, settings) };
  await db.transaction(async (tx) => {
    // Before the run is closed, which forgets that its steps without items were done.
    if (!halt && !run.finished_at) await markIfWhole(tx, services, job, run);
    if (!(await closeRun(tx, run, outcome, why))) return;
    if (!stop) await recordSuccess(tx, job.name);
    if (backlog) await setAlarm(tx, job.name, backlog.alarmInMs, { sawAll: run.user === null });
    await also?.(tx, { reason: why?.reason ?? null, backlog });
  });
  await pruneRuns(db, job.name, settings.runRetentionMs);

  const { processed, failed, rescued } = run;
  const result = { outcome, processed, failed, rescued };
  log[outcome === 'failed' ? 'warn' : 'debug'](
    { job: job.name, run: runId, ...result, code: why?.code },
    'A run ended.',
  );
  return { result, retryInMs: retryAfter(halt, backlog, setbacks, settings) };
}
