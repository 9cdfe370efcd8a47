import { sql } from '../../platform/db/database.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { MODEL_QUEUE } from '../../workflows/contract.ts';
import { writeShortNotes } from './crowd.ts';
import { settingsFor } from './growth.ts';
import { startCrowd } from './idle.ts';
import { nightloom } from './processes.ts';
import { figure, row } from './rows.ts';

const COUNTS = [1, 2, 4];
/** Quicker than any real model, and slow enough that two cores can feed four of them. */
const CALL_MS = 500;
const NOTES_FOR_A_WORKER = 60;

/** Calls a second in one user's first build, from the first call's start to the last one's end. */
async function rateWith(count: number, home: string) {
  const servers = [];
  while (servers.length < count) servers.push(await startScriptedOllama({ oneAtATime: true, delayMs: CALL_MS }));
  const env = (server) => ({ ...settingsFor(server), NIGHTLOOM_JOBS: 'graph-evolve', NIGHTLOOM_MODEL_SLOTS: '2' });
  const { db, until, stop } = await startCrowd(home, env(servers[0]));
  const workers = servers.slice(1).map((server) => nightloom(home, ['worker', '--queue', MODEL_QUEUE], env(server)));
  await Promise.all(workers.map((worker) => worker.report()));

  await writeShortNotes(db, 'bench', count * NOTES_FOR_A_WORKER);
  await until(() => db.first(sql`SELECT FROM nightloom.graph_states WHERE builds > 0 AND chunks_owed = 0`), 500);
  const calls = servers.flatMap((server) => server.calls);
  if (new Set(calls.map(({ prompt }) => prompt)).size !== calls.length) throw new Error('A call was made twice.');
  await Promise.all(workers.map((worker) => worker.stop()));
  await Promise.all([stop(), ...servers.map((server) => server.close())]);
  const ms = Math.max(...calls.map(({ endedAt }) => endedAt)) - Math.min(...calls.map(({ startedAt }) => startedAt));
  console.error(
    `With ${figure(count, 'workers')}, the servers took ${servers.map(({ calls }) => calls.length).join(', ')} calls.`,
  );
  return (1000 * calls.length) / ms;
}

/** Work that waits only for the model, with more and more processes that each have a model server of their own. */
export async function workers({ tempFolder }) {
  const rates = [];
  for (const count of COUNTS) rates.push(await rateWith(count, tempFolder()));
  const gain = rates.at(-1) / rates[0];
  return [
    ...COUNTS.map((count, at) => row(`Model calls with ${figure(count, 'workers')}`, rates[at], 'a second', '', true)),
    row(`${COUNTS.at(-1)} workers over one`, gain, 'times', 'at least 3.5 times', gain >= 3.5),
  ];
}
