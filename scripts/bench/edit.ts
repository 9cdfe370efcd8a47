import { openDatabase, sql } from '../../platform/db/database.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { runningService } from '../../workers/home.ts';
import { writeShortNotes } from './crowd.ts';
import { up } from './processes.ts';
import { atMost, figure, row } from './rows.ts';
import { peakMegabytes } from './usage.ts';

const TOKEN = 'the-benchmarks-token';
const NOTES = 10_000;
const EDITS = 5;
/** Many slots make a first build cheap, and so the target harder to reach. */
const SLOTS = '16';

/** The graph's job alone, with a model that answers at once. */
export async function edit({ tempFolder, options }) {
  const notes = Number(options.notes ?? NOTES);
  const [home, ollama] = [tempFolder(), await startScriptedOllama()];
  const env = { NIGHTLOOM_JOBS: 'graph-evolve', NIGHTLOOM_TOKEN: TOKEN, NIGHTLOOM_MODEL_SLOTS: SLOTS };
  const service = up(home, ['--scheduler-disabled'], { ...env, NIGHTLOOM_ENCODERS: 'off', OLLAMA_HOST: ollama.url });
  const { api } = await service.report();
  const { pid, databaseUrl } = await runningService(home);
  const db = openDatabase(databaseUrl);
  const builds = async () => (await db.first(sql`SELECT builds FROM nightloom.graph_states`))?.builds ?? 0;

  /** From the request to the end of the build, less the time in which the model was answering. */
  async function buildSeconds(pollMs: number) {
    const [before, modelMs, startedAt] = [await builds(), ollama.busyMs(), performance.now()];
    await fetch(`${api}/v1/users/bench/evolve`, { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` } });
    await service.until(async () => (await builds()) > before, pollMs);
    return (performance.now() - startedAt - (ollama.busyMs() - modelMs)) / 1000;
  }

  await writeShortNotes(db, 'bench', notes);
  const first = await buildSeconds(250);
  const { edges } = await db.one(sql`
    SELECT (SELECT count(*) FROM nightloom.graph_facts) + (SELECT count(*) FROM nightloom.graph_links) AS edges`);
  const [calls, edits] = [ollama.calls.length, []];
  for (let n = 0; n < EDITS; n++) {
    const { id } = await db.one(sql`
      UPDATE nightloom.notes SET body = ${`Benchmark${n} uses Stopwatch${n}, as [[${notes - 1 - n}]] says. `} || body
      WHERE key = ${`${n}.md`} RETURNING id`);
    edits.push(await buildSeconds(20));
    const published = await db.first(sql`
      SELECT FROM nightloom.graph_facts f JOIN nightloom.graph_communities c ON c.user_id = f.user_id AND c.node = f.target
      WHERE note_id = ${id} AND target_label = ${`Stopwatch${n}`} AND EXISTS (
        SELECT FROM nightloom.graph_links WHERE note_id = ${id} AND quote LIKE '%says%')`);
    if (!published) throw new Error('An edit did not reach the graph.');
  }
  const megabytes = peakMegabytes(pid);
  console.error(`The first build made ${figure(calls, 'calls')} and ${figure(edges, 'edges')}.`);
  console.error(`The edits took ${edits.map((seconds) => `${seconds.toFixed(2)} s`).join(', ')}.`);
  await db.close();
  await Promise.all([service.stop(), ollama.close()]);
  const what = `The slowest of ${EDITS} edits to ${figure(notes, 'notes')}, of a first build's ${figure(first, 's')}`;
  return [
    atMost(what, (100 * Math.max(...edits)) / first, '%', 5),
    row('Peak memory of the Node process', megabytes, 'MB', 'under 500 MB', megabytes < 500),
  ];
}
