import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase, sql } from '../../platform/db/database.ts';
import { isAlive, markOf, signal } from '../../platform/system/processes.ts';
import { runningService } from '../../workers/home.ts';
import { HEARTBEAT_TIMEOUT_MS } from '../../workflows/rules/time-limits.ts';
import { serve } from '../support/command-line.ts';
import { SHORT_WAITS, writeNotes } from '../support/nightloom.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';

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
