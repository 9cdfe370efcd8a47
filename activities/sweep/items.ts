import { activityInfo, cancellationSignal } from '@temporalio/activity';
import { BadAnswer, ModelUnavailable } from '../../models/errors.ts';
import { isConnectionLoss, isContention, ping } from '../../platform/db/database.ts';
import { clip, storable } from '../../platform/markdown/limits.ts';
import { codeOf, isUnavailable, messageOf, Problem } from '../../platform/problem.ts';
import type { StepActivity } from '../../workflows/contract.ts';
import { formatDuration, SECOND } from '../../workflows/rules/duration.ts';
import { afterFailure, type Blame, Hopeless } from '../../workflows/rules/retry.ts';
import type { Halt, Item } from '../../workflows/rules/run.ts';
import { itemLimitMs, SLICE_MS } from '../../workflows/rules/time-limits.ts';
import type { Job, Step, StepContext } from '../job.ts';
import { refusesReasoning } from '../job.ts';
import type { Services } from '../services.ts';
import { recordFailure } from '../store/failures.ts';
import { findOwed } from '../store/items.ts';
import { dropFromRanking } from '../store/rankings.ts';
import { addItemCounts, explainRun, findRun } from '../store/runs.ts';
import { listAround, scopeOf, worklistOf } from '../worklist.ts';
import { commitOf, commitPage, type ItemAt, persistently } from './commit.ts';

const LONGEST_ERROR_BYTES = 1000;
/** A short note is encoded sooner than it is read and saved, so one at a time would leave the encoders waiting. */
const USERS_AT_ONCE = 4;
const PROBE_LIMIT_MS = 2 * SECOND;
/** Postgres's code for a broken foreign key. */
const MISSING_ROW = '23503';

/** The item may have changed or been done since its page was read. Then nothing is held against it. */
export async function blame({ db, settings, log }: Services, at: ItemAt, error: unknown, who: Blame): Promise<void> {
  const { job, step, scope, item } = at;
  const code = codeOf(error) ?? 'error';
  const longestMs = (await step.retryWithinMs?.(item, scope)) ?? Infinity;
  await persistently(db, cancellationSignal(), async (tx) => {
    const list = await worklistOf(job, step, scope, tx);
    const owed = await findOwed(tx, list, item);
    if (!owed) return;
    const verdict = afterFailure(who, owed.attempts ?? undefined, settings.retryDelayMs);
    const message = clip(storable(messageOf(error)), LONGEST_ERROR_BYTES);
    const retryInMs = verdict.retryInMs === null ? null : Math.min(verdict.retryInMs, longestMs);
    await recordFailure(tx, list, owed, { ...verdict, retryInMs, code, error: message });
    if (verdict.attempts <= (owed.attempts ?? 0)) return;
    await addItemCounts(tx, scope.run.id, step.name, item, { failed: 1 });
    await explainRun(tx, scope.run.id, 'items_failed', message);
    const said = verdict.setAside ? 'An item was set aside. `nightloom set-aside` lists it.' : 'An item failed.';
    log[verdict.setAside ? 'warn' : 'info']({ error, job: job.name, step: step.name, note: item.noteId }, said);
  });
}

/**
 * An item whose time ran out may only have been waiting for Postgres, and this throws that outage. Silence does not
 * excuse a step of SQL, whose own slow query may be what keeps the database busy.
 */
async function requirePostgres({ db, clock }: Services, { executor }: Step): Promise<void> {
  const silent = () => new Problem('unavailable', 'Postgres does not answer.');
  await clock
    .within(PROBE_LIMIT_MS, silent, cancellationSignal(), () => ping(db))
    .catch((error) => {
      if (executor !== 'sql' || !isUnavailable(error)) throw error;
    });
}

async function runItem(services: Services, at: ItemAt, ownMs?: number): Promise<Halt | null> {
  const { db, gate, clock } = services;
  const { job, step, scope, item } = at;
  // Work that `commit` cannot roll back, or does not check, is not begun for an item that is done.
  const checkedByCommit = step.executor === 'sql' && !step.keyedByInput;
  const owed = checkedByCommit ? null : await findOwed(db, await listAround(job, step, scope, item), item);
  if (owed === undefined) return null;

  async function work(signal: AbortSignal) {
    const commit = commitOf(db, at, signal);
    let committing: Promise<boolean> | undefined;
    const asker = {
      job: job.name,
      model: scope.model,
      refusesReasoning: refusesReasoning(job),
      retry: typeof owed?.attempts === 'number',
      lastTry: afterFailure('answer', owed?.attempts ?? undefined, 0).setAside,
      waitedMs: Math.max(0, Date.now() - activityInfo().currentAttemptScheduledTimestampMs),
      signal,
    };
    const context: StepContext = {
      ...{ ...scope, services, signal, retry: asker.retry },
      async ask(prompt, input) {
        if (step.executor !== 'model') throw new Error(`Only a step whose executor is "model" may ask the model.`);
        return gate.ask(asker, prompt, input);
      },
      async embed(texts) {
        if (step.executor !== 'model') throw new Error(`Only a step whose executor is "model" may embed.`);
        return gate.embed(asker, texts);
      },
      commit(write) {
        committing = commit(write);
        committing.catch(() => {});
        return committing;
      },
    };
    await step.run(item, context);
    // A failed commit fails the item even if the step let it pass. Else it would be due again at once, without end.
    await (committing ?? commit(async () => {}));
  }

  const sleeps = clock.sleeps();
  const limitMs = itemLimitMs(step.executor, ownMs);
  const timeout = Object.assign(new Error(`It took more than ${formatDuration(limitMs)}.`), { code: 'timeout' });
  try {
    await clock.within(limitMs, () => timeout, cancellationSignal(), work);
  } catch (error) {
    cancellationSignal().throwIfAborted();
    if (isConnectionLoss(error) || isUnavailable(error)) throw error;
    if (error === timeout) await requirePostgres(services, step);
    if (error instanceof ModelUnavailable) {
      await explainRun(db, scope.run.id, error.code, error.message);
      return { outcome: 'deferred', code: error.code };
    }
    // A row that went meanwhile takes its item with it, so a missing row is the fault of an item that is still due.
    const blameless = clock.sleeps() !== sleeps || (isContention(error) && codeOf(error) !== MISSING_ROW);
    const fault = error instanceof Hopeless ? 'input' : error instanceof BadAnswer ? 'answer' : 'item';
    await blame(services, at, error, blameless ? 'nobody' : fault);
  }
  return null;
}

/** Keeps the order. No group has two items of one user. */
function groupsOf<Work extends Item>(items: Work[], most: number): Work[][] {
  const groups: Work[][] = [];
  for (const item of items) {
    const last = groups.at(-1);
    if (last && last.length < most && last.every(({ user }) => user !== item.user)) last.push(item);
    else groups.push([item]);
  }
  return groups;
}

/** Works through a page for one slice of time. What it leaves is on the next page. */
export function stepActivity(services: Services, job: Job, step: Step): StepActivity {
  return async ({ runId, items, limitMs }) => {
    const run = await findRun(services.db, { id: runId });
    if (!run || run.finished_at) return null;
    const scope = { ...(await scopeOf(services, job, step, run)), run };
    const tried = (await commitPage(services, { job, step, scope }, items)) ? [...items] : [];
    let halt: Halt | null = null;
    const until = performance.now() + SLICE_MS;
    for (const together of groupsOf(items.slice(tried.length), step.executor === 'encoder' ? USERS_AT_ONCE : 1)) {
      const halts = together.map((item) => runItem(services, { job, step, scope, item }, limitMs));
      await Promise.allSettled(halts);
      halt = (await Promise.all(halts)).find(Boolean) ?? null;
      tried.push(...together);
      if (halt || performance.now() > until) break;
    }
    await dropFromRanking(services.db, runId, step.name, tried);
    return halt;
  };
}
