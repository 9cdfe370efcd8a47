import { activitiesOf, callGate, callItem, callJob, haltOf } from './activity-proxy.ts';
import type { StepPlan, Sweep, SweepActivities } from './contract.ts';
import { historyIsLong } from './history.ts';
import { type PumpEnd, pump } from './pump.ts';
import type { RunRequest } from './rules/lane.ts';
import type { Halt } from './rules/run.ts';

/** For a run that 0.1.0 began, whose plan has no width. Its replay depends on this number. */
const UNPLANNED_COMMAND_WIDTH = 6;

/** A run under way. It is plain data, so that it can be carried over a continue-as-new. */
export interface SweepRun extends Sweep {
  request: RunRequest;
  /** The last user served, so that the next page starts with somebody else. */
  afterUser: string | null;
  halt: Halt | null;
}

async function runStep(run: SweepRun, { name, executor, width }: StepPlan, wakeups: () => number): Promise<PumpEnd> {
  const { runId, gate } = run;
  const { job } = run.request;
  async function nextPage(busy: string[]) {
    const known = run.ahead?.first?.step === name ? run.ahead.first.page : undefined;
    const page =
      known ?? (await activitiesOf<SweepActivities>(job).plan({ runId, step: name, busy, afterUser: run.afterUser }));
    run.ahead = page.ahead;
    run.afterUser = page.items.at(-1)?.user ?? run.afterUser;
    return page;
  }

  const slots = width ?? (executor === 'command' ? UNPLANNED_COMMAND_WIDTH : undefined);
  if (slots)
    return pump(slots, nextPage, (item) => callItem({ job, step: name, runId, executor }, item), {
      longCalls: true,
      wakeups,
    });
  if (executor === 'model')
    return pump(gate.width, nextPage, (item) => callGate({ job, step: name, runId, gate }, item));

  while (!historyIsLong()) {
    const { items, more, halt } = await nextPage([]);
    if (items.length === 0 && !more) return halt ?? 'drained';
    const stopped = items.length > 0 && (await callJob<Halt | null>(job, name, executor, { runId, items }));
    if (stopped) return stopped;
  }
  return 'unfinished';
}

/** Works through the steps that are left, dropping each as it ends. A step that halts lets the next go on. */
export async function advance(run: SweepRun, wakeups: () => number): Promise<void> {
  for (let [step] = run.steps; step; [step] = run.steps) {
    const end = run.ahead?.idle.includes(step.name) ? 'drained' : await runStep(run, step, wakeups).catch(haltOf);
    if (end === 'unfinished') return;
    if (end !== 'drained' && run.halt?.outcome !== 'failed') run.halt = end;
    run.steps.shift();
  }
}
