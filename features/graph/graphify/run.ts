import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo, cancellationSignal } from '@temporalio/activity';
import type { Services } from '../../../activities/services.ts';
import { findOwed } from '../../../activities/store/items.ts';
import type { ItemAt } from '../../../activities/sweep/commit.ts';
import { worklistOf } from '../../../activities/worklist.ts';
import { BadAnswer } from '../../../models/errors.ts';
import { plainText } from '../../../platform/markdown/plain-text.ts';
import { CommandFailure } from '../../../platform/system/command.ts';
import { formatDuration, SECOND } from '../../../workflows/rules/duration.ts';
import { GRAPHIFY_TURN_MS, graphifyLimitMs } from '../../../workflows/rules/time-limits.ts';
import { eligibleChunks } from '../extraction/store.ts';
import type { Answerer } from './chat-server.ts';
import type { Fragment } from './fragments.ts';
import { type PrivateCopy, withPrivateCopy } from './private-copy.ts';
import { runGraphify } from './program.ts';
import { graphifyPrompt } from './prompt.ts';

const WITHDRAW_EVERY_MS = SECOND;

/** A chunk, as a file of the private copy. */
export interface Document {
  at: ItemAt;
  name: string;
  chunk: string;
  /** It was kept from the model, or has left the notes. The run says nothing about it. */
  passed?: boolean;
  /** It has failed before. */
  retry?: boolean;
  /** The model found nothing in it. */
  blank?: boolean;
  error?: BadAnswer;
}

export interface GraphifyRun {
  fragments: Map<string, Fragment>;
  /** What kept the later documents from the model, such as a pause. */
  obstacle?: unknown;
}

/** Takes out of the copy what has left the notes, until `over` aborts. With nothing left it aborts `over` itself. */
async function keepWithdrawing({ db }: Services, copy: PrivateCopy, documents: Document[], over: AbortController) {
  const user = documents[0]?.at.item.user ?? null;
  const hashes = documents.map(({ at }) => at.item.id);
  while (await sleep(WITHDRAW_EVERY_MS, true, { signal: over.signal }).catch(() => false)) {
    // An outage of Postgres also stops the calls, and so ends the run.
    const left = await eligibleChunks(db, user, hashes).catch(() => hashes);
    for (const document of documents.filter(({ at }) => !left.includes(at.item.id))) {
      document.passed = true;
      await copy.withdraw(document.name);
    }
    if (left.length === 0) over.abort();
  }
}

/**
 * Runs graphify on one user's documents, with each of its calls going through the gate. At an obstacle or the end of
 * its turn the remaining calls are refused, so that it still writes what it has.
 */
export async function readWithGraphify(
  services: Services,
  program: string,
  documents: Document[],
): Promise<GraphifyRun> {
  const { db, gate, clock } = services;
  const limitMs = graphifyLimitMs(documents.length);
  const late = () => new CommandFailure('command_failed', `${program} took more than ${formatDuration(limitMs)}.`);
  const [limit, over] = [clock.limit(limitMs, late), new AbortController()];
  const signal = AbortSignal.any([cancellationSignal(), limit.signal, over.signal]);
  let waitedMs = Math.max(0, Date.now() - activityInfo().currentAttemptScheduledTimestampMs);
  let turnEnd: number | undefined;
  let obstacle: unknown;

  const answer: Answerer = async ({ document: name, system, message }) => {
    const document = documents.find((each) => each.name === name);
    if (!document) return undefined;
    const { job, step, scope, item } = document.at;
    turnEnd ??= clock.now() + GRAPHIFY_TURN_MS;
    try {
      const open = obstacle === undefined && clock.now() < turnEnd;
      const owed = open && (await findOwed(db, await worklistOf(job, step, scope), item));
      if (owed) {
        const retry = owed.attempts !== null;
        const asker = { job: job.name, model: scope.model, refusesReasoning: true, retry, waitedMs, signal };
        [document.retry, waitedMs] = [retry, 0];
        const fragment = await gate.ask(asker, { ...graphifyPrompt, system }, message);
        document.blank = fragment.nodes.length === 0;
        return fragment;
      }
    } catch (error) {
      if (error instanceof BadAnswer) document.error = error;
      else obstacle = error;
    }
    document.passed ||= !document.error;
    return undefined;
  };

  const texts = documents.map(({ name, chunk }) => ({ name, text: plainText(chunk) }));
  try {
    return await withPrivateCopy(texts, async (copy) => {
      const withdrawing = keepWithdrawing(services, copy, documents, over).catch((error) => over.abort(error));
      try {
        return { fragments: await runGraphify(program, copy, answer, signal), obstacle };
      } catch (error) {
        if (over.signal.aborted && documents.every(({ passed }) => passed)) return { fragments: new Map() };
        throw error;
      } finally {
        over.abort();
        await withdrawing;
      }
    });
  } finally {
    limit.clear();
  }
}
