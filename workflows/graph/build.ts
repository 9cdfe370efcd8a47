import { condition, scheduleActivity } from '@temporalio/workflow';
import { activitiesOf, activityOptions, callGate, haltOf } from '../activity-proxy.ts';
import { activityName, type GateLimits } from '../contract.ts';
import { type PumpEnd, pump } from '../pump.ts';
import type { Halt } from '../rules/run.ts';
import { activityLimitMs, GRAPHIFY_TURN_MS } from '../rules/time-limits.ts';
import type { Build, GraphActivities } from './contract.ts';
import { GRAPHIFY_QUEUE, type GraphWork } from './contract.ts';

/** Publishing takes at most about this share of a long build. */
const PUBLISHING_SHARE = 0.05;

/** A build under way. `build` keeps it current, so that it can be carried into the workflow's next run. */
export interface Progress extends Build {
  /** Missing until the layer that needs no model has been published. */
  publishAt?: number;
  /** A call has ended since publishing last began. */
  unpublished?: boolean;
}

/**
 * Publishes what needs no model, sends the owed chunks through the gate, and publishes their results beside the calls,
 * so that the model never waits for that. After `unfinished` it is simply called again.
 */
export async function build(job: string, progress: Progress): Promise<PumpEnd> {
  const { runId, gate, publishEveryMs } = progress;
  const activities = activitiesOf<GraphActivities>(job);
  let over = false;
  let failure: unknown;

  async function publish() {
    const startedAt = Date.now();
    progress.unpublished = false;
    while ((await activities.publish({ runId })).more);
    progress.publishAt = Date.now() + Math.max(publishEveryMs, (Date.now() - startedAt) / PUBLISHING_SHARE);
  }

  async function keepPublishing() {
    for (;;) {
      await condition(() => over || progress.unpublished === true);
      if (over || (await condition(() => over, Math.max(1, (progress.publishAt ?? 0) - Date.now())))) return;
      await publish();
    }
  }

  try {
    if (progress.publishAt === undefined) await publish();
    const publishing = keepPublishing().catch((error) => {
      failure = error;
    });
    const end = await pump(
      gate.width,
      (busy) => (failure ? Promise.reject(failure) : activities.nextChunks({ runId, busy })),
      async (chunk) => {
        const halt = await (chunk.documents ? callGraphify : callGate)({ job, step: 'extract', runId, gate }, chunk);
        // A run of graphify that is deferred has stored what it had read by then.
        progress.unpublished ||= halt === null || Boolean(chunk.documents);
        return halt;
      },
    );
    over = true;
    await publishing;
    if (failure) throw failure;
    if (progress.unpublished && end !== 'unfinished') await publish();
    return end;
  } catch (error) {
    return haltOf(error);
  }
}

/** One run of graphify. Its queue has one slot, so it may have to wait out another user's turn. */
function callGraphify(
  at: { job: string; runId: number; gate: GateLimits },
  { priority, fairnessKey, limitMs, documents }: GraphWork,
): Promise<Halt | null> {
  return scheduleActivity<Halt | null>(activityName(at.job, 'graphify'), [{ runId: at.runId, documents }], {
    ...activityOptions(GRAPHIFY_QUEUE, 'command'),
    startToCloseTimeout: activityLimitMs('command', limitMs),
    scheduleToStartTimeout: GRAPHIFY_TURN_MS + at.gate.queueTimeoutMs,
    priority: { priorityKey: priority, fairnessKey },
  }).catch(haltOf);
}
