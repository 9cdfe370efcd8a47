// Records this version's histories into test/histories. docs/architecture.md says when and how to run it.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { expect, test } from 'vitest';
import { billing } from '../../features/billing/job.ts';
import { dailyReview } from '../../features/digests/daily-review-job.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { DYNAMIC_CONFIG, startTemporal } from '../../workers/servers/temporal.ts';
import { diarist } from '../support/digests.ts';
import { installGraphify } from '../support/graphify.ts';
import { startGraphs } from '../support/graphs.ts';
import { privateServers, startNightloom } from '../support/nightloom.ts';
import { customer, DECLINED, outcomeOf, PRO, paymentSystem } from '../support/payments.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';
import { barrier, endedRun, laneEnded, modelJob, numberedNotes, plainJob, runsOf } from '../support/small-jobs.ts';

const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
const FOLDER = packagePath(`test/histories/${version}`);
/** They name the machine, its processes and its paths, and replay reads none of them. */
const DROPPED = ['identity', 'stackTrace', 'workerVersion', 'binaryChecksum', 'prevAutoResetPoints', 'taskId'];

/** A Temporal that suggests continuing as new early, so that the histories are short. */
async function serversWithShortHistories() {
  Object.assign(DYNAMIC_CONFIG, { 'limit.historyCount.suggestContinueAsNew': 120 });
  const temporal = await startTemporal({ home: tempFolder(), namespace: 'default', say: () => {}, disposable: true });
  whenFinished(temporal.stop);
  const connection = await Connection.connect({ address: temporal.address });
  whenFinished(() => connection.close());
  const servers = await privateServers({ env: { TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: 'default' } });
  return { ...servers, inProcess: undefined, client: new Client({ connection }) };
}

function scrub(key, value) {
  if (DROPPED.includes(key)) return undefined;
  return key === 'taskQueue' && value.normalName ? { ...value, name: 'sticky' } : value;
}

/** Saves the latest run of a workflow, and those that it continues. */
async function save({ client }, name, workflowId) {
  const runs = [];
  for (let runId; runs.length === 0 || runId; ) {
    runs.unshift(await client.workflow.getHandle(workflowId, runId).fetchHistory());
    runId = runs[0].events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  mkdirSync(FOLDER, { recursive: true });
  for (const old of readdirSync(FOLDER)) if (old.replace(/-\d+\.json$/, '') === name) rmSync(join(FOLDER, old));
  for (const [index, history] of runs.entries()) {
    const events = JSON.parse(historyToJSON(history), scrub).events.map((event) => JSON.stringify(event));
    const text = `{"events":[\n${events.join(',\n')}\n]}\n`;
    for (const local of [`@${hostname()}`, packagePath('.'), '127.0.0.1']) expect(text).not.toContain(local);
    writeFileSync(join(FOLDER, `${name}-${index + 1}.json`), text);
  }
}

test('records the shapes', async () => {
  const hold = barrier();
  let tries = 0;
  const jobs = [
    graphEvolve,
    dailyReview,
    modelJob('ask'),
    plainJob('slow', () => hold.pass(), { lane: 'shared' }),
    plainJob('flaky', async () => ++tries > 1 || Promise.reject(new Error('Not yet.')), { lane: 'shared' }),
    plainJob('once', undefined, { shape: 'backfill', marker: () => 'once_v1' }),
    plainJob('broken', undefined, { step: { due: () => sql`SELECT nonsense AS item` } }),
  ];
  const env = { NIGHTLOOM_RETRY_DELAY: '2s', NIGHTLOOM_LOG_LEVEL: 'silent' };
  const app = await startNightloom({ on: await serversWithShortHistories(), jobs, env });
  const { dispatcher } = app.services;
  async function tick(job) {
    const schedule = app.client.schedule.getHandle(`nightloom-${job}`);
    await schedule.trigger();
    const { action } = await until('it ticks', async () => (await schedule.describe()).info.recentActions[0]);
    return app.client.workflow.getHandle(action.workflow.workflowId);
  }

  // A tick, wake-ups that fold, a request, a shared lane and a retry timer.
  const waiting = await tick('slow');
  await hold.reached();
  for (const job of ['slow', 'flaky', 'slow']) await dispatcher.wake(job, { trigger: 'write' });
  await dispatcher.wake('slow', { trigger: 'request', key: 'a-request', since: '2026-03-02' });
  hold.open();
  await Promise.all([laneEnded(app, 'shared'), waiting.result()]);
  await save(app, 'sweep-shared-lane', 'job:shared');
  await save(app, 'tick-done', waiting.workflowId);

  const failing = await tick('broken');
  await expect(failing.result()).rejects.toThrow();
  await save(app, 'sweep-failed', 'job:broken');
  await save(app, 'tick-failed', failing.workflowId);

  // A deferral, a bad answer and a continue-as-new in mid-run, in both shapes.
  const installed = app.ollama.models.splice(0);
  const answered = new Set();
  app.ollama.script(({ prompt }) => {
    if (!/n3|Kettle3/.test(prompt) || answered.has(prompt)) return undefined;
    answered.add(prompt);
    return 'no JSON';
  });
  const related = Object.keys(numberedNotes(12)).map((key, n) => [key, `Kettle${n} uses Oolong${n}.`]);
  await app.write('mei', Object.fromEntries(related));
  await app.run('ask');
  await endedRun(app, 'graph-evolve', (run) => run.outcome === 'deferred');
  app.ollama.models.push(...installed);
  await laneEnded(app, 'ask');
  await save(app, 'sweep-model', 'job:ask');

  const built = (builds) =>
    until('it is built', async () => {
      const status = await dispatcher.userStatus('graph-evolve', 'mei');
      return status.builds >= builds && status.state === 'idle';
    });
  await built(1);
  await app.http('POST', '/v1/users/mei/evolve');
  await built(2);
  await app.http('DELETE', '/v1/users/mei');
  await app.client.workflow.getHandle('graph-evolve:mei').result();
  await save(app, 'graph-evolve', 'graph-evolve:mei');

  const user = await diarist(app);
  await user.write(1, 'day.md', 'Tuned the cache for the launch and wrote down the results.');
  await user.run('daily-review');
  await laneEnded(app, 'daily-review');
  await save(app, 'review', 'job:daily-review');
  await app.run('once');
  await laneEnded(app, 'once');
  await save(app, 'backfill', 'job:once');
  await save(app, 'claim', 'nightloom-claim');
});

test('records a build by graphify', async () => {
  const env = { NIGHTLOOM_GRAPH_EXECUTOR: 'graphify', NIGHTLOOM_GRAPHIFY_PROGRAM: await installGraphify() };
  const app = await startGraphs({ temporal: true, env, scheduler: false });
  await app.build('mei', numberedNotes(2));
  await app.http('DELETE', '/v1/users/mei');
  await app.handle('mei').result();
  await save(app, 'graphify', 'graph-evolve:mei');
});

test('records a renewal', async () => {
  const payments = await paymentSystem();
  const env = { ...payments.env, NIGHTLOOM_RETRY_DELAY: '500ms' };
  const app = await startNightloom({ on: await serversWithShortHistories(), jobs: [billing], env, scheduler: false });
  await app.http('PUT', '/v1/plans/pro', PRO);
  const user = await customer(app, 'mei');

  // A timer that fires after an unknown outcome, timers that a recheck cuts short, and a continue-as-new.
  const [unknown, declines] = [3, 3];
  payments.scripts.mei = (nth, take) => (nth <= unknown ? [503, {}] : nth <= unknown + declines ? DECLINED : take());
  const key = await user.paidFor(1);
  for (let nth = unknown + 1; nth <= unknown + declines; nth++) {
    await until('it waits after a decline', async () => {
      if (payments.asked('mei').length !== nth) return false;
      const { events } = await app.client.workflow.getHandle(key).fetchHistory();
      const waits = events.at(-1).timerStartedEventAttributes?.startToFireTimeout.seconds;
      return Number(waits) > 3600;
    });
    await user.subscribe();
  }
  expect(await outcomeOf(app, key)).toBe('paid');
  await save(app, 'renewal', key);
});

test('records network and command steps', async () => {
  const holds = { network: barrier(), command: barrier() };
  const due = () => sql`SELECT user_id, key AS item, body_hash AS input_hash FROM nightloom.notes`;
  async function work(executor, id) {
    if (id === 'broken') throw new Error('Never.');
    if (id === 'slow') await holds[executor].pass();
  }
  const jobs = Object.keys(holds).map((executor) =>
    plainJob(executor, ({ id }) => work(executor, id), { step: { executor, due, limitMs: () => 600_000 } }),
  );
  const env = { NIGHTLOOM_RETRY_DELAY: '1h', NIGHTLOOM_LOG_LEVEL: 'silent' };
  const app = await startNightloom({ on: await serversWithShortHistories(), jobs, env, scheduler: false });

  // While one item hangs: one that fails, a timer that fires, a wake-up that brings more, and a continue-as-new.
  for (const [job, hold] of Object.entries(holds)) {
    await app.write(job, { slow: '', broken: '' });
    const running = app.run(job, { user: job });
    await hold.reached();
    const lane = app.client.workflow.getHandle(`job:${job}`);
    const happens = (event) => until(event, async () => (await lane.fetchHistory()).events.some((each) => each[event]));
    await happens('timerFiredEventAttributes');
    await app.write(job, { later: '', ...numberedNotes(8) });
    await app.services.dispatcher.wake(job, { trigger: 'request', key: `more-${job}`, user: job });
    await until('the later ones are done', async () => (await runsOf(app, job))[0].processed > 0);
    hold.open();
    await running;
    await until('the next run has ended', async () => (await runsOf(app, job))[1]?.outcome);
    await save(app, `sweep-${job}`, `job:${job}`);
  }
});
