import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { timetableOf } from '../../activities/timetable.ts';
import { openDatabase, sql } from '../../platform/db/database.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { runningService } from '../../workers/home.ts';
import { readSettings } from '../../workers/settings.ts';
import { scheduleId } from '../../workflows/contract.ts';
import { HOUR } from '../../workflows/rules/duration.ts';
import { firstUser, multiply, NOTES_EACH } from './crowd.ts';
import { up } from './processes.ts';
import { atMost, figure, percentile, row } from './rows.ts';
import { costOf, peakMegabytes } from './usage.ts';

const TOKEN = 'the-benchmarks-token';
const USERS = 10_000;
const ROUNDS = 3;
const QUIET_MS = 30_000;
const AFTERMATH_MS = 5000;
const DEFAULTS = readSettings({});
const HOURLY = CATALOGUE.filter((job) => timetableOf(job, DEFAULTS).periodMs <= HOUR).map(({ name }) => name);

const DAILY = CATALOGUE.map(({ name }) => name).filter((name) => !HOURLY.includes(name));

const median = (values) => percentile(values, 0.5);

/** No timed run comes by itself. It is about noon in the zone, so no day's work falls due meanwhile. */
export function environment(ollama) {
  const hoursBehind = new Date().getUTCHours() - 12;
  return {
    OLLAMA_HOST: ollama.url,
    NIGHTLOOM_TOKEN: TOKEN,
    NIGHTLOOM_ENCODERS: 'off',
    NIGHTLOOM_EMBED_MODEL: 'qwen3-embedding:0.6b',
    NIGHTLOOM_TIMEZONE: `Etc/GMT${hoursBehind < 0 ? '' : '+'}${hoursBehind}`,
    NIGHTLOOM_EVOLVE_QUIET: '1s',
    NIGHTLOOM_EVOLVE_MIN_INTERVAL: '0',
    NIGHTLOOM_STARTUP_DELAY: '1d',
    NIGHTLOOM_SWEEP_INTERVAL: '3000d',
    NIGHTLOOM_WATCHDOG_INTERVAL: '3000d',
  };
}

export async function startCrowd(home: string, env) {
  const service = up(home, [], env);
  const { api } = await service.report();
  const { pid, databaseUrl, temporalAddress } = await runningService(home);
  const db = openDatabase(databaseUrl);
  const connection = await Connection.connect({ address: temporalAddress });
  const client = new Client({ connection });
  const http = (path, method = 'GET') => fetch(api + path, { method, headers: { authorization: `Bearer ${TOKEN}` } });

  /** Fires the jobs' Schedules at once, as the clock does, and gives the runs when all have ended. */
  async function tick(jobs: string[]) {
    const { last } = await db.one(sql`SELECT max(id) AS last FROM nightloom.job_runs`);
    await Promise.all(jobs.map((job) => client.schedule.getHandle(scheduleId(job)).trigger()));
    return service.until(async () => {
      const runs = await db.rows(sql`SELECT * FROM nightloom.job_runs WHERE id > ${last}`);
      const ticked = (job) => runs.some((run) => run.job === job && run.triggers.includes('schedule'));
      return jobs.every(ticked) && runs.every(({ finished_at }) => finished_at) && runs;
    });
  }

  /** The last hour's comparison of notes and change log is an hour old, and so cannot stand in for this one. */
  async function hour() {
    await db.run(
      sql`UPDATE nightloom.system_configs SET updated_at = now() - interval '1 hour' WHERE key = 'notes_compared'`,
    );
    return costOf(pid, () => tick(HOURLY));
  }

  const stop = () => Promise.all([db.close(), connection.close()]).then(service.stop);
  return { pid, db, client, http, tick, hour, until: service.until, stop };
}

const wasBusy = ({ outcome }) => outcome !== 'idle';

async function editNote(db, user: string): Promise<number> {
  const { id } = await db.one(sql`
    UPDATE nightloom.notes SET body = 'Lantern uses Paraffin, and paraffin burns in a lantern. ' || gen_random_uuid()
    WHERE user_id = ${user} AND key = '50.md' RETURNING id`);
  return id;
}

/** Whether the note's edit reaches the graph, the vectors and the tags within a minute, and every run ends. */
async function arrives({ db, until }, id: number): Promise<boolean> {
  const arrived = () =>
    db.first(sql`
      SELECT FROM nightloom.note_chunks c JOIN nightloom.chunk_vectors v ON v.note_id = c.note_id AND v.chunk_hash = c.hash
      JOIN nightloom.notes n ON n.id = c.note_id AND n.body_hash = c.body_hash
      WHERE c.note_id = ${id} AND EXISTS (SELECT FROM nightloom.graph_facts WHERE note_id = ${id} AND chunk_hash = c.hash)
        AND EXISTS (SELECT FROM nightloom.item_marks WHERE note_id = ${id} AND job = 'autotag' AND input_hash = c.hash)
        AND NOT EXISTS (SELECT FROM nightloom.job_runs WHERE finished_at IS NULL)`);
  const deadline = Date.now() + 60_000;
  return (await until(async () => (await arrived()) ?? (Date.now() > deadline && 'late'))) !== 'late';
}

/** An edit that no trigger saw must be found by the next backstop. */
async function rescuesLostChange(crowd): Promise<boolean> {
  const id = await crowd.db.transaction(async (tx) => {
    await tx.run(sql`SET LOCAL session_replication_role = replica`);
    return editNote(tx, 'user-7');
  });
  const { result: runs } = await crowd.hour();
  return runs.some(({ rescued }) => rescued > 0) && (await arrives(crowd, id));
}

/** What one ordinary edit costs all jobs together. The tags that it gains wake them once more. */
async function costOfEdit(crowd) {
  const { result, cpu } = await costOf(crowd.pid, async () => {
    const arrived = await arrives(crowd, await editNote(crowd.db, 'user-8'));
    await sleep(AFTERMATH_MS);
    return arrived;
  });
  if (!result) throw new Error('An edit did not reach every job.');
  return cpu;
}

/** With `thorough`, every job is first asked to run, which reads the content of all users and trusts no record. */
export async function measure(home: string, env, ollama, thorough: boolean) {
  const crowd = await startCrowd(home, env);
  const { pid, db, client, http, tick, hour } = crowd;
  const modelCalls = () => ollama.calls.length + ollama.embeddings.length;
  const callsBefore = modelCalls();
  const runs = (await hour()).result;
  for (const job of thorough ? HOURLY : []) {
    const asked = await costOf(pid, () => http(`/v1/jobs/${job}/run?wait=true`, 'POST').then((reply) => reply.json()));
    runs.push({ job, ...asked.result });
    if (asked.seconds > 1) console.error(`A requested run of ${job} took ${figure(asked.seconds, 's')}.`);
  }
  const hours = [];
  while (hours.length < ROUNDS) hours.push(await hour());
  runs.push(...hours.flatMap(({ result }) => result));
  const watchdog = await costOf(pid, () => tick(['watchdog']));
  const metrics = await costOf(pid, () => http('/metrics').then((reply) => reply.text()));
  const quiet = await costOf(pid, () => sleep(QUIET_MS));
  const daily = await costOf(pid, () => tick(DAILY));
  const idleCpu = (name) =>
    100 *
    (quiet.cpu[name] / quiet.seconds +
      (1000 * watchdog.cpu[name]) / DEFAULTS.watchdogIntervalMs +
      (1000 * median(hours.map(({ cpu }) => cpu[name]))) / HOUR);

  const figures = {
    ...(await db.one(
      sql`SELECT count(*) AS notes, pg_database_size(current_database()) / 1e9::float8 AS gigabytes FROM nightloom.notes`,
    )),
    seconds: median(hours.map(({ seconds }) => seconds)),
    rounds: hours.map(({ seconds }) => seconds),
    postgresSeconds: median(hours.map(({ cpu }) => cpu.postgres)),
    watchdogSeconds: watchdog.seconds,
    dailySeconds: daily.seconds,
    metricsSeconds: metrics.seconds,
    idleCpu: Object.fromEntries(Object.keys(quiet.cpu).map((name) => [name, idleCpu(name)])),
    quietCpu: Object.fromEntries(Object.entries(quiet.cpu).map(([name, cpu]) => [name, (100 * cpu) / quiet.seconds])),
    busy: runs.filter(wasBusy).map(({ job, outcome }) => `${job} ${outcome}`),
    calls: modelCalls() - callsBefore,
    workflows: (await client.workflow.count(`WorkflowType = 'graphEvolve'`)).count,
    megabytes: peakMegabytes(pid),
    editCpuSeconds: await costOfEdit(crowd),
    rescued: await rescuesLostChange(crowd),
  };
  await crowd.stop();
  console.error(JSON.stringify(figures, (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value)));
  return figures;
}

export function rowsOf(small, large) {
  const at = `${figure(large.notes / NOTES_EACH, 'users')} and ${figure(large.notes, 'notes')}`;
  const [growth, memoryGrowth] = [large.seconds / small.seconds, large.megabytes / small.megabytes];
  const rescued = Number(small.rescued) + Number(large.rescued);
  return [
    atMost(`All ${HOURLY.length} hourly runs, at ${at}`, large.seconds, 's', 7.6),
    atMost(`Over the ${figure(small.seconds, 's')} at a tenth of the size`, growth, 'times', 10),
    atMost('Runs that found work or failed, at both sizes', small.busy.length + large.busy.length, 'runs', 0),
    atMost('Model calls', small.calls + large.calls, 'calls', 0),
    atMost('Workflows for a user', small.workflows + large.workflows, 'workflows', 0),
    row('Changes made with triggers off that were rescued', rescued, 'changes', 'one at each size', rescued === 2),
    row('Peak memory of the Node process', large.megabytes, 'MB', 'under 500 MB', large.megabytes < 500),
    atMost(`Of the ${figure(small.megabytes, 'MB')} at a tenth of the size`, 100 * memoryGrowth, '%', 110),
    row('Idle CPU of the Node process', large.idleCpu.node, '%', 'under 2% of a core', large.idleCpu.node < 2),
  ];
}

/** What a large installation costs while nobody writes, beside one of a tenth of the size. */
export async function idle({ tempFolder, options }) {
  const most = options.notes ? Number(options.notes) / NOTES_EACH : USERS;
  const ollama = await startScriptedOllama();
  const [env, template] = [environment(ollama), tempFolder()];
  await firstUser(template, env);
  const figures = [];
  for (const users of [most / 10, most]) {
    const home = tempFolder();
    cpSync(template, home, { recursive: true });
    console.error(`Making ${figure(users, 'users')}.`);
    await multiply(home, users);
    figures.push(await measure(home, env, ollama, users < most));
  }
  await ollama.close();
  return rowsOf(...figures);
}
