import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { lastingFaultsOf } from './lasting-faults.ts';
import { LASTING, TIMED_KILL, UPGRADE } from './plan.ts';
import { probesOf } from './probe.ts';
import { watchTakeovers } from './takeover.ts';
import { waitFor } from './waiting.ts';

const PATIENCE_MS = MINUTE;

/** Each fault gives `hit` if it met something to harm. A kill of Nightloom also gives how long its work stood still. */
function faultsOf({ servers, processes, proxies, model }) {
  const takeovers = watchTakeovers(servers.client);
  const ready = (name: string) => waitFor(() => processes[name].info, PATIENCE_MS);

  /** Suspends the process at a moment when it holds an activity. */
  async function catchAtWork(victim) {
    await ready(victim.name);
    return waitFor(async () => {
      const stoppedAt = Date.now();
      victim.signal('SIGSTOP');
      const held = await takeovers.heldBy(victim.pid).catch(() => undefined);
      if (held?.activities.length) return { held, stoppedAt };
      victim.signal('SIGCONT');
    }, PATIENCE_MS);
  }

  async function timeTakeover(pid: number, diedAt: number) {
    const held = await waitFor(() => takeovers.heldBy(pid), PATIENCE_MS);
    if (!held?.activities.length) return undefined;
    const { at, workflowId } = await takeovers.lastTakenUp(held, 2 * PATIENCE_MS);
    return { held: held.activities, diedAt, takeoverMs: at - diedAt, slowest: workflowId };
  }

  async function killProcess({ victim, forMs }) {
    const hit = Boolean(await ready(victim));
    const [{ pid }, diedAt] = [processes[victim], Date.now()];
    await processes[victim].kill(forMs);
    return { hit, later: timeTakeover(pid, diedAt) };
  }

  const killServer = (server) => async (fault) => {
    await server.kill(() => sleep(fault.forMs));
    return { hit: true };
  };

  const stall = (server: string) => async (fault) => {
    await ready(fault.victim);
    const proxy = proxies[fault.victim][server];
    proxy.stall();
    await sleep(fault.forMs);
    await waitFor(proxy.holds, PATIENCE_MS);
    return { hit: proxy.resume(fault) > 0 };
  };

  const mood = (name: string) => async (fault) => {
    const before = model.spoiled[name];
    model.mood = name;
    await sleep(fault.forMs);
    const hit = await waitFor(() => model.spoiled[name] > before, PATIENCE_MS);
    model.mood = undefined;
    return { hit };
  };

  return {
    'kill-worker': killProcess,
    'kill-api': killProcess,
    'kill-temporal': killServer(servers.temporal),
    'kill-postgres': killServer(servers.postgres),
    'stall-postgres': stall('postgres'),
    'stall-temporal': stall('temporal'),
    'model-hang': mood('hang'),
    'model-fail': mood('fail'),
    'model-babble': mood('babble'),

    async 'freeze-worker'({ victim }) {
      const caught = await catchAtWork(processes[victim]);
      const hit = caught && (await takeovers.lastTakenUp(caught.held, PATIENCE_MS)).at < Infinity;
      processes[victim].signal('SIGCONT');
      return { hit, held: caught?.held.activities };
    },

    async [TIMED_KILL]({ victim, forMs }) {
      // An activity's result can be on its way as its worker is stopped, and then there is nothing to time.
      for (let tries = 0; tries < 3; tries++) {
        await Promise.all(Object.keys(processes).map(ready));
        const caught = await catchAtWork(processes[victim]);
        if (!caught) break;
        const { pid } = processes[victim];
        await processes[victim].kill(forMs);
        const takeover = await timeTakeover(pid, caught.stoppedAt);
        if (takeover) return { hit: true, ...takeover };
      }
      return { hit: false };
    },
  };
}

/** What a fault has to itself. One that finds it taken waits for its turn, and the others go on. */
function targetOf({ kind, victim }) {
  if (kind.startsWith('model')) return 'model';
  if (kind.startsWith('stall')) return `${kind} ${victim}`;
  return ['kill-temporal', 'kill-postgres'].includes(kind) ? kind : victim;
}

const seconds = (ms: number) => `${(ms / SECOND).toFixed(1)} s`;

function describe({ kind, victim, hit, takeoverMs, namedMs, resumedMs, last }: any): string {
  return [
    kind + (/worker|stall|timed/.test(kind) ? ` of ${victim}` : ''),
    !hit && 'which met nothing',
    takeoverMs && `taken over in ${seconds(takeoverMs)}`,
    namedMs && `named in ${seconds(namedMs)}`,
    resumedMs && `work went on in ${seconds(resumedMs)} (last: the ${last})`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** Each outcome says when its fault began and ended. After a round, and after each fault that comes alone, new work is timed. */
export async function injectFaults(world, plan) {
  const probes = probesOf(world);
  const faults = { ...faultsOf(world), ...lastingFaultsOf(world, probes), [UPGRADE]: async () => world.upgrade };
  const [turns, outcomes] = [new Map(), []];

  async function inject(fault, number: number, probed: boolean) {
    const [began, beganAt] = [world.elapsed(), Date.now()];
    const outcome = { ...fault, beganAt, ...(await faults[fault.kind](fault)), endedAt: Date.now() };
    if (probed) Object.assign(outcome, await probes.resumption(outcome.endedAt));
    world.say(`Fault ${number}, from ${began}: ${describe(outcome)}`);
    return outcome;
  }

  let round = [];
  async function endRound() {
    if (round.length === 0) return;
    const [final] = (await Promise.all(round)).sort((a, b) => b.endedAt - a.endedAt);
    Object.assign(final, await probes.resumption(final.endedAt));
    world.say(
      `After ${round.length} faults together, work went on in ${seconds(final.resumedMs)} (last: the ${final.last})`,
    );
    round = [];
  }

  for (const [index, fault] of plan.entries()) {
    if ([UPGRADE, TIMED_KILL, ...LASTING].includes(fault.kind)) {
      await endRound();
      outcomes.push(await inject(fault, index + 1, fault.kind !== TIMED_KILL));
      continue;
    }
    await sleep(fault.afterMs);
    const turn = Promise.resolve(turns.get(targetOf(fault))).then(() => inject(fault, index + 1, false));
    turn.catch(() => {});
    turns.set(targetOf(fault), turn);
    round.push(turn);
    outcomes.push(turn);
  }
  await endRound();
  return Promise.all(
    (await Promise.all(outcomes)).map(async ({ later, ...known }) => ({ ...known, ...(await later) })),
  );
}
