import type { Services } from '../../../activities/services.ts';
import { databaseId } from '../../../platform/db/system-configs.ts';
import { Problem } from '../../../platform/problem.ts';
import { within } from '../../../platform/time/deadline.ts';
import { WORKFLOW_QUEUE } from '../../../workflows/contract.ts';
import { SECOND } from '../../../workflows/rules/duration.ts';

const PROBE_LIMIT_MS = 2 * SECOND;

/** Throws a problem that names all that is missing. */
export async function checkReady({ db, dispatcher }: Services, isReady?: () => boolean | Promise<boolean>) {
  const probe = (ask: () => Promise<unknown>, ifNo: string, ifSilent = ifNo) =>
    within(PROBE_LIMIT_MS, ask()).then(
      (answer) => (answer ? [] : [ifNo]),
      () => [ifSilent],
    );
  const faults = await Promise.all([
    probe(() => databaseId(db), 'Postgres does not answer.'),
    probe(() => dispatcher.isPolled(WORKFLOW_QUEUE), 'No worker polls Temporal.', 'Temporal does not answer in time.'),
    probe(async () => isReady?.() ?? true, 'Nightloom is starting or stopping.'),
  ]);
  if (faults.flat().length > 0) throw new Problem('unavailable', faults.flat().join(' '));
}
