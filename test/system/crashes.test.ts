import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ServiceError } from '@temporalio/client';
import { expect, test } from 'vitest';
import { wasSignalled } from '../../features/graph/states-store.ts';
import { openDatabase, sql } from '../../platform/db/database.ts';
import { isAlive, markOf, signal } from '../../platform/system/processes.ts';
import { startProxy } from '../../scripts/drill/proxy.ts';
import { createDispatcher } from '../../workers/dispatcher.ts';
import { runningService } from '../../workers/home.ts';
import { SOCKET_NAME } from '../../workers/servers/postgres-socket.ts';
import { temporalClient } from '../../workers/temporal-client.ts';
import { HEARTBEAT_TIMEOUT_MS } from '../../workflows/rules/time-limits.ts';
import { serve } from '../support/command-line.ts';
import { privateServers, SHORT_WAITS, startNightloom, writeNotes } from '../support/nightloom.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';
import { freePort, tempFolder, until, whenFinished } from '../support/servers.ts';
import { endedRun, modelJob, plainJob } from '../support/small-jobs.ts';

const SLOTS = 2;
const names = (amount) => Array.from({ length: amount }, (_, index) => `Thing${index}`);
const notesAbout = (things) => Object.fromEntries(things.map((name) => [`${name}.md`, `${name} depends on Water.`]));
const evolve = async (service, user) => (await service.http('GET', `/v1/users/${user}/evolve`)).body;
const built = (service, user) =>
  until(`${user}'s graph is built`, async () => (await evolve(service, user)).builds > 0);

async function dependents(service, user) {
  const { nodes, edges } = (await service.http('GET', `/v1/users/${user}/graph`)).body;
  const sources = edges.filter((edge) => edge.relation === 'depends_on').map((edge) => edge.source);
  return sources.map((id) => nodes.find((node) => node.id === id).label).sort();
}

/** Lets `amount` more calls be answered, and holds the rest until they are released. */
function holdAfter(ollama, amount) {
  const limit = ollama.calls.length + amount;
  let release;
  const released = new Promise((resolve) => (release = resolve));
  ollama.script((_, n) => (n > limit ? released : undefined));
  return { release, full: until('every slot holds a call', () => ollama.calls.length >= limit + SLOTS) };
}

/** A service on embedded servers of its own. */
async function embedded(settings) {
  const ollama = await startScriptedOllama();
  whenFinished(ollama.close);
  const home = tempFolder();
  const env = { ...SHORT_WAITS, NIGHTLOOM_HOME: home, OLLAMA_HOST: ollama.url, ...settings };
  const service = await serve(['up'], env);
  const db = openDatabase((await runningService(home)).databaseUrl);
  whenFinished(db.close);
  const server = (name) => JSON.parse(readFileSync(join(home, 'run', `${name}.json`), 'utf8')).server;
  return { ollama, env, service, db, server };
}

test('a timer and a half-done build survive kill -9 of Postgres, of Temporal and of Nightloom', async () => {
  const { ollama, env, service, db, server } = await embedded({
    NIGHTLOOM_JOBS: 'graph-evolve',
    NIGHTLOOM_EVOLVE_QUIET: '1h',
  });
  await writeNotes(db, 'kai', { 'later.md': 'Written before the crashes.' });
  const timer = await until("kai's timer is set", async () => {
    const sent = await db.first(sql`SELECT FROM nightloom.wakeups WHERE user_id = 'kai' AND sent > 0`);
    return sent && (await evolve(service, 'kai')).next_build_at;
  });

  let held = holdAfter(ollama, 3);
  await writeNotes(db, 'mei', notesAbout(names(24)));
  await service.http('POST', '/v1/users/mei/evolve');
  const victims = [
    () => process.kill(server('postgres').pid, 'SIGKILL'),
    () => process.kill(server('temporal').pid, 'SIGKILL'),
  ];
  for (const kill of victims) {
    await held.full;
    kill();
    held.release();
    held = holdAfter(ollama, 3);
  }
  await held.full;
  await service.kill();
  held.release();

  const next = await serve(['up'], env);
  await built(next, 'mei');
  expect(await dependents(next, 'mei')).toEqual(names(24).sort());
  expect(ollama.calls.length).toBeLessThanOrEqual(24 + 3 * SLOTS);
  expect(await evolve(next, 'kai')).toMatchObject({ state: 'waiting', builds: 0, next_build_at: timer });

  const servers = ['postgres', 'temporal'].map(server);
  expect(servers.map(isAlive)).toEqual([true, true]);
  expect((await next.kill('SIGINT')).status).toBe(0);
  expect(servers.map(isAlive)).toEqual([false, false]);
});

function processTree(root) {
  const table = execFileSync('ps', ['-axo', 'pid=,ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const below = (parent) => [parent, ...table.filter(([, ppid]) => ppid === parent).flatMap(([pid]) => below(pid))];
  return below(root).flatMap((pid) => markOf(pid) ?? []);
}

test('after a sleep longer than the time limits, work resumes with no alert and no attempt used', async () => {
  const { ollama, service, db } = await embedded({
    NIGHTLOOM_JOBS: 'graph-evolve,watchdog',
    NIGHTLOOM_MODEL_MIN_TIMEOUT: '8s',
    NIGHTLOOM_MODEL_QUEUE_TIMEOUT: '8s',
    NIGHTLOOM_WATCHDOG_INTERVAL: '6s',
  });
  const held = holdAfter(ollama, 4);
  await writeNotes(db, 'mei', notesAbout(names(12)));
  await held.full;

  const tree = processTree(service.child.pid);
  const wakeUp = () => tree.map((process) => signal(process, 'SIGCONT'));
  whenFinished(wakeUp);
  for (const process of tree) signal(process, 'SIGSTOP');
  const wakeAt = Date.now() + 1.5 * HEARTBEAT_TIMEOUT_MS;
  await until('every limit has passed', () => Date.now() > wakeAt);
  wakeUp();
  await service.http('POST', '/v1/jobs/watchdog/run?wait=true');
  held.release();

  await built(service, 'mei');
  expect(await dependents(service, 'mei')).toEqual(names(12).sort());
  await service.http('POST', '/v1/jobs/watchdog/run?wait=true');
  expect((await service.http('GET', '/v1/notifications')).body.items).toEqual([]);
  expect(await db.rows(sql`SELECT job, reason FROM nightloom.job_runs WHERE failed > 0 OR outcome = 'failed'`)).toEqual(
    [],
  );
});

test('an item whose time runs out while Postgres is stalled or down uses no attempt', async () => {
  const servers = await privateServers({ temporal: true });
  const url = new URL(servers.env.DATABASE_URL);
  let down = false;
  const proxy = await startProxy(() => ({ path: join(url.searchParams.get('host'), down ? 'gone' : SOCKET_NAME) }));
  whenFinished(proxy.close);
  const outages = [];
  const job = plainJob('send', async () => outages.pop()?.(), { step: { executor: 'network', limitMs: () => 1000 } });
  const DATABASE_URL = `postgresql://${url.username}@${proxy.address}${url.pathname}?sslmode=disable`;
  const app = await startNightloom({ on: servers, env: { DATABASE_URL }, jobs: [job], scheduler: false });

  function crash() {
    down = true;
    proxy.resume({ lose: true });
  }
  for (const [before, outage] of [proxy.stall, crash].entries()) {
    outages.push(outage);
    await app.services.dispatcher.wake('send', { trigger: 'retry' });
    await until('Temporal is told of an outage', async () => {
      const { raw } = await app.client.workflow.getHandle('job:send').describe();
      return raw.pendingActivities.some(
        ({ activityType, lastFailure }) => activityType.name === 'send.work' && lastFailure,
      );
    });
    down = false;
    proxy.resume();
    const ended = sql`SELECT outcome, failed FROM nightloom.job_runs WHERE outcome IS NOT NULL ORDER BY id OFFSET ${before}`;
    expect(await until('the run has ended', () => servers.db.first(ended))).toEqual({ outcome: 'done', failed: 0 });
  }
});

test('what a Temporal that is recovering answers is an outage, and a wrong request is not', async () => {
  const temporal = temporalClient({ address: `127.0.0.1:${await freePort()}`, namespace: 'default', embedded: true });
  whenFinished(temporal.close);
  async function kindOf(code) {
    const cause = Object.assign(new Error('Refused.'), { code, details: 'Refused.', metadata: {} });
    const call = () => temporal.call(() => Promise.reject(new ServiceError('Failed to describe schedule', { cause })));
    return (
      await createDispatcher({ ...temporal, call }, [])
        .schedule('autotag')
        .catch((error) => error)
    ).kind;
  }
  const codes = { unknown: 2, notReady: 9, aborted: 10, internal: 13 };
  for (const [name, code] of Object.entries(codes)) expect(await kindOf(code), name).toBe('unavailable');
  expect(await kindOf(3)).toBeUndefined();
});

test("a model that is down for an item's last try, and back just after, does not get it set aside", async () => {
  const app = await startNightloom({ jobs: [modelJob('ask', { triggers: { write: true } })], scheduler: false });
  // The third call is the test of the model that follows the second failure.
  app.ollama.script((_, n) => ([1, 2, 4].includes(n) ? 'Babble.' : undefined));
  await app.write('mei', { a: 'A note.' });
  await until('the model has failed for the last time', () => app.ollama.calls.length >= 5);
  await endedRun(app, 'ask', ({ processed }) => processed === 1);
  expect(await app.db.rows(sql`SELECT code FROM nightloom.item_failures`)).toEqual([]);
});

test("the graph's backstop blames nobody for a workflow that cannot answer yet", async () => {
  const env = { NIGHTLOOM_JOBS: 'graph-evolve', NIGHTLOOM_EVOLVE_QUIET: '1h' };
  const app = await startNightloom({ env, scheduler: false });
  let asked = 0;
  app.services.dispatcher.userStatus = async () => {
    asked++;
    throw new ServiceError('Failed to query Workflow');
  };
  await app.write('mei', { 'a.md': 'A note.' });
  await until('the write has been signalled', () => wasSignalled(app.db, 'graph-evolve', 'mei'));
  await app.services.dispatcher.wake('graph-evolve', { trigger: 'schedule' });
  expect(await endedRun(app, 'graph-evolve')).toMatchObject({ outcome: 'done', failed: 0, rescued: 0 });
  expect(asked).toBe(1);
});
