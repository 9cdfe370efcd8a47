import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { compileFunction } from 'node:vm';
import { msToNumber } from '@temporalio/common';
import * as sdk from '@temporalio/workflow';
import { buildSync } from 'esbuild';
import { packagePath } from '../../platform/package-root.ts';

/** About what a timer, a signal or an activity adds to a history, so that workflows still continue as new. */
const EVENTS_PER_STEP = 5;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

let compiled;

/** The real workflows, with `api` in the SDK's place. Each run gets a copy of the module, as it does in the sandbox. */
function workflowsWith(api) {
  if (!compiled) {
    const entryPoints = [packagePath('workflows/index.ts')];
    const built = buildSync({ entryPoints, bundle: true, write: false, format: 'cjs', external: ['@temporalio/*'] });
    compiled = compileFunction(built.outputFiles[0].text, ['require', 'module'], { filename: 'workflows' });
  }
  const module = { exports: {} };
  compiled(() => ({ ...sdk, ...api }), module);
  return module.exports;
}

/** One run of a workflow. As under a worker, it hears of events only between its turns, and only while it is served. */
export function runWorkflow(server, { type, workflowId, args, memo }) {
  const inbox: (() => void)[] = [];
  const handlers = new Map();
  const conditions = new Set<{ holds(): boolean; resolve(held: boolean): void }>();
  const timers = new Set<NodeJS.Timeout>();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const info = { workflowId, runId: randomUUID(), startTime: new Date(), searchAttributes: {}, historyLength: 0 };
  let unheard = [];
  let turn: NodeJS.Immediate | undefined;
  let settle: (end: { result?; error?; next? }) => void;

  function activate() {
    turn ??= setImmediate(() => {
      turn = undefined;
      if (run.status !== 'RUNNING' || !server.servesWorkflows()) return;
      const events = inbox.splice(0);
      for (const event of events) event();
      const met = [...conditions].filter(({ holds }) => holds());
      for (const condition of met) condition.resolve(true);
      if (events.length + met.length > 0) activate();
    });
  }

  function post(event: () => void) {
    info.historyLength += EVENTS_PER_STEP;
    inbox.push(event);
    activate();
  }

  const inTurn = (work: Promise<unknown>) =>
    new Promise((resolve, reject) => {
      work.then(
        (value) => post(() => resolve(value)),
        (error) => post(() => reject(error)),
      );
    });

  function condition(holds, timeout?) {
    return new Promise<boolean>((resolve) => {
      const waiting = { holds, resolve: end };
      const timer =
        timeout === undefined
          ? undefined
          : setTimeout(() => post(() => end(false)), Math.min(Math.max(1, msToNumber(timeout)), LONGEST_TIMER_MS));
      function end(held) {
        clearTimeout(timer);
        timers.delete(timer);
        conditions.delete(waiting);
        resolve(held);
      }
      timers.add(timer);
      conditions.add(waiting);
    });
  }

  function hear() {
    const signals = unheard;
    unheard = signals.filter(({ name }) => !handlers.has(name));
    for (const { name, args } of signals) handlers.get(name)?.(...args);
  }

  function close(status, end) {
    if (run.status !== 'RUNNING') return;
    run.status = status;
    timers.forEach(clearTimeout);
    closing.abort();
    settle(end);
  }

  const api = {
    condition,
    sleep: (ms) => condition(() => false, ms),
    uuid4: randomUUID,
    patched: () => true,
    workflowInfo: () => info,
    setHandler({ name }, handler) {
      handlers.set(name, handler);
      hear();
    },
    scheduleActivity: (name, args, options) => inTurn(server.runActivity(name, args, options, info, closing.signal)),
    getExternalWorkflowHandle: (id) => ({ signal: (...signal) => inTurn(server.handle(id).signal(...signal)) }),
    continueAsNew(...args) {
      close('CONTINUED_AS_NEW', { next: server.start(type, { workflowId, args, memo }) });
      return new Promise(() => {});
    },
  };

  const run = {
    status: 'RUNNING',
    runId: info.runId,
    memo,
    activate,
    ended: new Promise<any>((resolve) => {
      settle = resolve;
    }),
    signal(name, args) {
      unheard.push({ name, args });
      post(hear);
    },
    async query(name) {
      while (run.status === 'RUNNING' && turn) await nextTurn();
      return handlers.get(name)();
    },
    terminate: () => close('TERMINATED', { error: new sdk.TerminatedFailure('Workflow execution terminated') }),
  };

  post(async () => {
    try {
      close('COMPLETED', { result: server.carry(await workflowsWith(api)[type](...args)) });
    } catch (error) {
      if (!(error instanceof sdk.TemporalFailure)) server.bugs.push(error);
      close('FAILED', { error });
    }
  });
  return run;
}
