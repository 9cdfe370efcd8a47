import { CancelledFailure, cancellationSignal, heartbeat } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { isConnectionLoss, isContention } from '../platform/db/database.ts';
import { storable } from '../platform/markdown/limits.ts';
import { codeOf, isUnavailable, messageOf } from '../platform/problem.ts';
import { HEARTBEAT_EVERY_MS } from '../workflows/rules/time-limits.ts';
import type { Activities } from './job.ts';
import type { Services } from './services.ts';
import { explainRun } from './store/runs.ts';

export function isOutage(error: unknown): boolean {
  if (isConnectionLoss(error) || isContention(error) || isUnavailable(error)) return true;
  return error instanceof Error && error.cause !== undefined && isOutage(error.cause);
}

/**
 * Gives an activity its heartbeat, and lets only a code of its failure into Temporal's history.
 * An outage is retried without end. Anything else fails the run, with the message in the run's record.
 */
export function guarded({ db, log }: Services, name: string, activity: Activities[string]): Activities[string] {
  return async (input) => {
    const beating = setInterval(() => heartbeat(), HEARTBEAT_EVERY_MS);
    try {
      return await activity(input);
    } catch (error) {
      if (cancellationSignal().aborted) {
        const { reason } = cancellationSignal();
        throw reason instanceof CancelledFailure ? reason : new CancelledFailure('cancelled');
      }
      const code = codeOf(error) ?? 'error';
      const outage = isOutage(error);
      log[outage ? 'debug' : 'error']({ error, activity: name }, 'An activity failed.');
      const { runId } = input as { runId?: number };
      const explained =
        runId === undefined || outage
          ? true
          : await explainRun(db, runId, code, storable(messageOf(error))).then(
              () => true,
              () => false,
            );
      throw ApplicationFailure.create({ message: code, type: code, nonRetryable: !outage && explained });
    } finally {
      clearInterval(beating);
    }
  };
}
