import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from '../../platform/db/database.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { FIRST_USER, firstUser } from './crowd.ts';
import { environment, startCrowd } from './idle.ts';
import { atMost, figure, percentile } from './rows.ts';
import { shortNotes } from './short-notes.ts';
import { costOf } from './usage.ts';

const EDITS = 5;
/** Longer than the quiet period, which is the longest that any job waits after a write. */
const RESTING_MS = 2500;
const EDITED_JOBS = [
  ...['graph-evolve', 'search-index', 'autotag', 'title-backfill', 'wiki-lint', 'link-suggestions'],
  ...['reconcile', 'digest-files', 'vault-tasks'],
];

export const settingsFor = (ollama) => ({ ...environment(ollama), NIGHTLOOM_MODEL_SLOTS: '16' });

/** Waits until every job has heard of every write, and none has run for a while. */
export function rest({ db, until }) {
  const busy = sql`
    SELECT FROM nightloom.outbox UNION ALL SELECT FROM nightloom.wakeups WHERE owed > sent
    UNION ALL SELECT FROM nightloom.job_runs WHERE coalesce(finished_at, now()) > now() - ${`${RESTING_MS} ms`}::interval
    UNION ALL SELECT FROM nightloom.user_heads LEFT JOIN nightloom.graph_states USING (user_id) WHERE seq > coalesce(built_seq, 0)`;
  return until(async () => !(await db.first(busy)), 500);
}

/** Changes a sentence, a name and a link of one note, and gives the CPU seconds of all that follows. */
export async function editOnce(crowd, { key }, number: number) {
  const { cpu } = await costOf(crowd.pid, async () => {
    const { id, seq } = await crowd.db.one(sql`
      UPDATE nightloom.notes SET body = ${`Benchmark${number} uses Stopwatch${number}, as [[lost ${number}]] says. `} || body
      WHERE user_id = ${FIRST_USER} AND key = ${key} RETURNING id, (SELECT max(id) FROM nightloom.job_runs) AS seq`);
    await sleep(RESTING_MS);
    await rest(crowd);
    const ran = await crowd.db.rows(sql`SELECT DISTINCT job FROM nightloom.job_runs WHERE id > ${seq}`);
    const missing = EDITED_JOBS.filter((name) => !ran.some(({ job }) => job === name));
    if (missing.length > 0) throw new Error(`An edit did not reach ${missing.join(', ')}.`);
    const found = await crowd.db.first(sql`
      SELECT FROM nightloom.lint_findings l JOIN nightloom.graph_facts f USING (note_id)
      WHERE note_id = ${id} AND l.target = ${`lost ${number}`} AND f.target_label = ${`Stopwatch${number}`}`);
    if (!found) throw new Error('An edit did not reach the graph and the lint.');
  });
  return cpu;
}

/** The median cost of an edit among these notes, once every job has done all that they bring. */
async function costAmong(home: string, notes) {
  const ollama = await startScriptedOllama();
  await firstUser(home, settingsFor(ollama), notes);
  const crowd = await startCrowd(home, settingsFor(ollama));
  await rest(crowd);
  await crowd.db.run(sql`ANALYZE`);
  const costs = [];
  for (let n = 0; n < EDITS; n++) costs.push(await editOnce(crowd, notes[n], n));
  await Promise.all([crowd.stop(), ollama.close()]);
  const median = (of) => percentile(costs.map(of), 0.5);
  const [all, postgres] = [median((cpu) => cpu.node + cpu.postgres + cpu.temporal), median((cpu) => cpu.postgres)];
  console.error(
    `An edit among ${figure(notes.length, 'notes')}: ${all.toFixed(2)} s of CPU, ${postgres.toFixed(2)} in Postgres.`,
  );
  return all;
}

/** As a site's folders have them: each note is an `index.md`, and links to `[[index]]`, which fits them all. */
const indexFiles = (count: number) =>
  shortNotes(count).map((note, n) => ({ ...note, key: `${n}/index.md`, body: `${note.body}\nBack to [[index]].\n` }));

const scene =
  (what: string, notesOf, usual: number, most: number) =>
  async ({ tempFolder, options }) => {
    const count = Number(options.notes ?? usual);
    const [few, many] = [
      await costAmong(tempFolder(), notesOf(count / 10)),
      await costAmong(tempFolder(), notesOf(count)),
    ];
    return [atMost(`One edit among ${figure(count, what)}, over a tenth as many`, many / few, 'times', most)];
  };

export const growth = scene('notes', shortNotes, 10_000, 1.5);
export const namesakes = scene('files named index.md', indexFiles, 1000, 10);
