import { condition, continueAsNew, setHandler, uuid4 } from '@temporalio/workflow';
import { activitiesOf, haltOf } from '../activity-proxy.ts';
import { buildNow, contentChanged, type Ending, recheck, status } from '../contract.ts';
import { historyIsLong } from '../history.ts';
import { type Debt, NO_DEBT, nextBuildAt, withWrite } from '../rules/debounce.ts';
import { MINUTE } from '../rules/duration.ts';
import { build, type Progress } from './build.ts';
import type { GraphActivities, GraphPolicy } from './contract.ts';

interface Evolution {
  debt: Debt;
  build: Progress | null;
  policy: GraphPolicy | null;
  /**
   * `tables`: also owe a build if Postgres says that the graph is behind.
   * `built`: also forget the writes that were signalled, if it says that the build took them in.
   */
  reread: 'settings' | 'tables' | 'built' | null;
  /** A `recheck` came during this build, so what deferred it may already be over. */
  rechecked: boolean;
  setbacks: number;
  lastError: string | null;
}

const iso = (at: number | null | undefined) => (typeof at === 'number' ? new Date(at).toISOString() : null);

/** One for each user, for as long as the user exists: waits for quiet, builds, and waits again. */
export async function graphEvolve({ job, user }: { job: string; user: string }, carried?: Evolution): Promise<void> {
  const activities = activitiesOf<GraphActivities>(job);
  const state: Evolution = carried ?? {
    debt: NO_DEBT,
    build: null,
    policy: null,
    reread: 'settings',
    rechecked: false,
    setbacks: 0,
    lastError: null,
  };
  const dueAt = () => state.policy && nextBuildAt(state.debt, state.policy);

  setHandler(contentChanged, () => {
    if (!state.debt.writes || !state.policy?.enabled) state.reread ??= 'settings';
    state.debt = withWrite(state.debt, Date.now());
  });
  setHandler(buildNow, () => {
    state.debt = { ...state.debt, requestedAt: Date.now() };
  });
  setHandler(recheck, () => {
    state.reread = 'tables';
    state.rechecked = true;
    if (state.debt.retryAt !== null) state.debt = { ...state.debt, retryAt: Date.now() };
  });

  /** What the status is while an activity decides it. */
  let passing: 'waiting' | 'building' | null = null;
  setHandler(status, () => ({
    state: passing ?? (state.build ? 'building' : dueAt() !== null || state.reread ? 'waiting' : 'idle'),
    builds: state.policy?.builds ?? 0,
    last_success_at: iso(state.policy?.lastSuccessAt),
    next_build_at: iso(dueAt()),
    last_error: state.lastError,
  }));

  function unrecorded(error: unknown): Ending {
    state.lastError = haltOf(error).code;
    return { result: null, retryInMs: MINUTE };
  }

  function end({ result, retryInMs }: Ending) {
    state.build = null;
    if (state.reread !== 'tables') state.reread = 'built';
    state.setbacks = retryInMs === null || result?.processed ? 0 : state.setbacks + 1;
    if (retryInMs !== null) state.debt = { ...state.debt, retryAt: Date.now() + (state.rechecked ? 0 : retryInMs) };
  }

  /** False when the user is gone. */
  async function readPolicy(): Promise<boolean> {
    const { reread, debt } = state;
    state.reread = null;
    passing = 'waiting';
    state.policy = await activities.policy({ user });
    passing = null;
    const behindSince = state.policy?.behindSince ?? null;
    if (reread === 'tables' && behindSince !== null && dueAt() === null)
      state.debt = withWrite(state.debt, behindSince);
    // A write that was signalled during the reading may have been logged after it.
    if (reread === 'built' && behindSince === null && state.debt === debt) state.debt = { ...debt, writes: null };
    return state.policy !== null;
  }

  /** The debt is cleared first, so whatever is signalled from here on makes one more round. */
  async function begin() {
    const { requestedAt, writes } = state.debt;
    const trigger = requestedAt !== null ? 'request' : writes ? 'write' : 'retry';
    state.debt = NO_DEBT;
    state.rechecked = false;
    passing = 'building';
    const begun = await activities
      .beginBuild({ key: uuid4(), user, trigger, setbacks: state.setbacks })
      .catch(unrecorded);
    passing = null;
    if ('runId' in begun) state.build = begun;
    else end(begun);
  }

  async function proceed(current: Progress) {
    const stop = await build(job, current);
    if (stop === 'unfinished') return;
    const halt = stop === 'drained' ? null : stop;
    state.lastError = halt?.code ?? null;
    end(await activities.finishBuild({ runId: current.runId, halt, setbacks: state.setbacks }).catch(unrecorded));
  }

  for (;;) {
    if (historyIsLong()) return continueAsNew<typeof graphEvolve>({ job, user }, state);
    const due = dueAt();
    if (state.build) await proceed(state.build);
    else if (state.reread) {
      if (!(await readPolicy())) return;
    } else if (due !== null && due <= Date.now()) await begin();
    else {
      const changed = () => state.reread !== null || dueAt() !== due || historyIsLong();
      await (due === null ? condition(changed) : condition(changed, due - Date.now()));
    }
  }
}
