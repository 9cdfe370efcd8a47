import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Database,
  giveWay,
  isConnectionLoss,
  isContention,
  lock,
  type Queryable,
} from '../../platform/db/database.ts';
import { holdNote } from '../../platform/db/notes.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { backoffMs } from '../../workflows/rules/retry.ts';
import { type Counts, type Item, itemKey } from '../../workflows/rules/run.ts';
import type { Job, Scope, Step, StepContext } from '../job.ts';
import type { Services } from '../services.ts';
import { findOwed, keepOwed, markDone } from '../store/items.ts';
import { addCounts, addItemCounts, type Run } from '../store/runs.ts';
import { listAround, worklistOf } from '../worklist.ts';

const CONTENDED_TRIES = 6;

/** Holds on to a result through an outage of Postgres or a held row, since making it again may cost a model call. */
export async function persistently<T>(db: Database, signal: AbortSignal, work: (tx: Queryable) => Promise<T>) {
  for (let tries = 0; ; tries++) {
    signal.throwIfAborted();
    try {
      return await db.transaction(work);
    } catch (error) {
      if (!isConnectionLoss(error) && !(isContention(error) && tries < CONTENDED_TRIES)) throw error;
      await sleep(backoffMs(50, tries, 2 * SECOND));
    }
  }
}

export interface ItemAt {
  job: Job;
  step: Step;
  scope: Scope & { run: Run };
  item: Item;
}

const lockOf = ({ job, step }: Pick<ItemAt, 'job' | 'step'>, item: Item) =>
  `item:${job.name}:${step.name}:${itemKey(item)}`;

/** Two runs can overlap after a takeover. The lock and the second look let only one of them take effect. */
export function commitOf(db: Database, { job, step, scope, item }: ItemAt, signal: AbortSignal): StepContext['commit'] {
  return (write) =>
    persistently(db, signal, async (tx) => {
      await lock(tx, lockOf({ job, step }, item));
      await giveWay(tx);
      const noteId = step.keyedByInput ? null : item.noteId;
      if (noteId !== null) await holdNote(tx, noteId);
      const list = await (step.keyedByInput
        ? worklistOf(job, step, scope, tx)
        : listAround(job, step, scope, item, tx));
      if (!step.keyedByInput && !(await findOwed(tx, list, item))) return false;
      const counts = (await write(tx)) as Counts | undefined;
      await markDone(tx, list, [{ ...item, noteId }]);
      await addItemCounts(tx, scope.run.id, step.name, item, { processed: 1, ...counts });
      return true;
    });
}

/** Likewise for a whole page, where the step can write one. False leaves each item to its own try, and its own blame. */
export async function commitPage(services: Services, at: Omit<ItemAt, 'item'>, items: Item[]): Promise<boolean> {
  const { job, step, scope } = at;
  const { writePage } = step;
  if (!writePage || items.length < 2) return false;
  try {
    await services.db.transaction(async (tx) => {
      await lock(tx, ...items.map((item) => lockOf(at, item)));
      await giveWay(tx);
      for (const { noteId } of items) if (noteId !== null) await holdNote(tx, noteId);
      const list = await worklistOf(job, step, scope, tx);
      const owed = await keepOwed(tx, list, items);
      if (owed.length === 0) return;
      const counts = await writePage(tx, owed, scope);
      await markDone(tx, list, owed);
      await addCounts(tx, scope.run.id, counts);
    });
  } catch (error) {
    if (isConnectionLoss(error)) throw error;
    services.log.debug({ error, job: job.name, step: step.name }, 'A page failed. Its items are tried one by one.');
    return false;
  }
  services.nudge();
  return true;
}
