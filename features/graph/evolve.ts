import type { Services } from '../../activities/services.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { hasSwitchedOn, noSuchUser, requireUser } from '../../platform/db/users.ts';
import { oweWakeup, unsentCauses } from '../../platform/db/wakeups.ts';
import { within } from '../../platform/time/deadline.ts';
import { type EvolveStatus, userWorkflowId } from '../../workflows/contract.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { buildTraces } from './builds-store.ts';
import { graphRecipe } from './extraction/step.ts';
import { graphEvolve } from './job.ts';
import { readGraphState } from './states-store.ts';

const QUERY_LIMIT_MS = 2 * SECOND;

type Live = Pick<EvolveStatus, 'state' | 'next_build_at'>;

async function askWorkflow({ db, dispatcher }: Services, user: string): Promise<Live> {
  const job = graphEvolve.name;
  try {
    return (await within(QUERY_LIMIT_MS, dispatcher.userStatus(job, user))) ?? { state: 'idle', next_build_at: null };
  } catch {
    const { building, requested } = await buildTraces(db, job, user, userWorkflowId(job, user));
    return { state: building ? 'building' : requested ? 'waiting' : 'idle', next_build_at: null };
  }
}

/** Work moves from the wake-ups to the workflow to the graph's record, and they are read in that order to miss none. */
export async function evolveStatus(services: Services, user: string): Promise<EvolveStatus & { workflow_id: string }> {
  const { db, dispatcher, settings } = services;
  await requireUser(services, user);
  await drainOutbox(db);
  const requested = (await unsentCauses(db, graphEvolve.name, user)).includes('request');
  const live = await askWorkflow(services, user);
  const graph = await readGraphState(db, user, graphRecipe(settings));
  if (!graph) throw noSuchUser(user);
  const owed = requested || (graph.behindSince !== null && (await hasSwitchedOn(db, graphEvolve, user)));
  return {
    state: live.state === 'idle' && owed ? 'waiting' : live.state,
    builds: graph.builds,
    last_success_at: graph.lastSuccessAt?.toISOString() ?? null,
    next_build_at: live.next_build_at,
    last_error: graph.lastError,
    workflow_id: dispatcher.temporalId(userWorkflowId(graphEvolve.name, user)),
  };
}

/** Asks for a build that skips the wait. The request is kept in Postgres until Temporal has taken it. */
export async function requestBuild(services: Services, user: string): Promise<void> {
  await requireUser(services, user);
  await oweWakeup(services.db, graphEvolve.name, 'request', user);
  services.nudge();
}
