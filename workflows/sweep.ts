import { condition, continueAsNew, getExternalWorkflowHandle, setHandler, uuid4 } from '@temporalio/workflow';
import { activitiesOf, callIfServed, haltOf } from './activity-proxy.ts';
import { type Ending, type RunStart, runEnded, type Sweep, type SweepActivities, wake } from './contract.ts';
import { historyIsLong } from './history.ts';
import { MINUTE } from './rules/duration.ts';
import { enqueue, type Round, type RunRequest, takeTurn } from './rules/lane.ts';
import type { RunResult } from './rules/run.ts';
import { advance, type SweepRun } from './sweep-run.ts';

interface Lane extends Round {
  run: SweepRun | null;
  last: RunResult | null;
  /** By job. */
  retries: Record<string, { at: number; order: number }>;
  setbacks: Record<string, number>;
}

/** When even the run's record could not be written. The watchdog sees that the job does not succeed. */
function unrecorded(error: unknown): Ending {
  haltOf(error);
  return { result: { outcome: 'failed', processed: 0, failed: 0, rescued: 0 }, retryInMs: MINUTE };
}

/**
 * Runs the jobs of one lane, one at a time. Its fixed id is the lock, and its queue remembers what was asked for
 * meanwhile. It ends, with the counts of its last run, when nothing is queued and no retry is set.
 */
export async function sweep(carried?: Lane): Promise<RunResult | null> {
  const lane: Lane = carried ?? { queue: [], served: [], run: null, last: null, retries: {}, setbacks: {} };
  let wakeups = 0;

  setHandler(wake, (request) => {
    // One that was sent by hand may lack its argument, and an error here would leave the lane stuck.
    if (!request?.job || !Array.isArray(request.triggers) || !Array.isArray(request.replyTo)) return;
    wakeups++;
    const running = request.key !== undefined && request.key === lane.run?.request.key;
    if (!running) lane.queue = enqueue(lane.queue, request);
  });

  async function end({ job, order, key, replyTo }: RunRequest, { result, retryInMs }: Ending) {
    lane.run = null;
    lane.last = result ?? lane.last;
    // A request may have seen only one user's work, so it can bring a retry forward but never put one off.
    if (result && key === undefined) delete lane.retries[job];
    if (retryInMs !== null) {
      lane.retries[job] = { at: Math.min(Date.now() + retryInMs, lane.retries[job]?.at ?? Infinity), order };
    }
    const setBack = retryInMs !== null && !result?.processed && result?.outcome !== 'idle';
    lane.setbacks[job] = setBack ? (lane.setbacks[job] ?? 0) + 1 : 0;
    // A Schedule's run may have stopped waiting.
    await Promise.allSettled(replyTo.map((id) => getExternalWorkflowHandle(id).signal(runEnded, result)));
  }

  async function begin(request: RunRequest) {
    const { job, key = request.triedKey ?? uuid4() } = request;
    const woken = [request, ...lane.queue].some((asked) => asked.job === job && asked.triggers.includes('write'));
    const setbacks = lane.setbacks[job] ?? 0;
    const start: RunStart = { key, request, unwokenAt: woken ? null : Date.now(), setbacks };
    const begun = await callIfServed<Sweep | Ending>(job, 'begin', start).catch(unrecorded);
    // Nobody serves the job just now. The request is kept, and the lane's other jobs have their turn first.
    if (!begun) lane.queue = enqueue(lane.queue, { ...request, triedKey: key });
    else if ('runId' in begun) lane.run = { ...begun, request, afterUser: null, halt: null };
    else await end(request, begun);
  }

  async function proceed(run: SweepRun) {
    await advance(run, () => wakeups);
    if (run.steps.length > 0) return;
    const { runId, halt, request } = run;
    const { finish } = activitiesOf<SweepActivities>(request.job);
    await end(request, await finish({ runId, halt, setbacks: lane.setbacks[request.job] ?? 0 }).catch(unrecorded));
  }

  for (;;) {
    if (historyIsLong()) return continueAsNew<typeof sweep>(lane);
    if (lane.run) {
      await proceed(lane.run);
      continue;
    }
    for (const [job, { at, order }] of Object.entries(lane.retries)) {
      if (at > Date.now()) continue;
      delete lane.retries[job];
      lane.queue = enqueue(lane.queue, { job, order, triggers: ['retry'], replyTo: [] });
    }
    const { request, ...round } = takeTurn(lane);
    Object.assign(lane, round);
    const retryAt = Math.min(...Object.values(lane.retries).map((retry) => retry.at));
    if (request) await begin(request);
    else if (retryAt === Infinity) return lane.last;
    else await condition(() => lane.queue.length > 0, retryAt - Date.now());
  }
}
