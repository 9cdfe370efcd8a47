import { defineJob } from '../../activities/job.ts';
import { healthRoutes } from '../../features/monitoring/health/routes.ts';
import { watchdog } from '../../features/monitoring/health/watchdog-job.ts';
import { metricsRoutes } from '../../features/monitoring/metrics-routes.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { startNightloom } from './nightloom.ts';
import { until } from './servers.ts';

/** Long enough that no tick comes by itself. Fifteen days pass every limit that follows from them. */
const PERIODS = { NIGHTLOOM_SWEEP_INTERVAL: '7d', NIGHTLOOM_WATCHDOG_INTERVAL: '2d' };

const TIMES = {
  job_states: ['created_at', 'last_success_at', 'excused_at'],
  job_runs: ['started_at', 'finished_at', 'progress_at'],
  graph_states: ['last_success_at'],
  user_heads: ['changed_at'],
  sync_operations: ['logged_at'],
  outbox: ['queued_at'],
  wakeups: ['owed_since'],
  model_absences: ['since'],
  notes: ['created_at'],
  uptime_spans: ['started_at'],
};

const KEEP_HEADS = `UPDATE nightloom.note_heads h SET content_hash = n.content_hash FROM nightloom.notes n
  WHERE n.id = h.note_id AND n.body_hash = h.body_hash`;

/** A job on the backstops' interval, which fails while `state.error` is set. */
export function chore(step = {}) {
  const state: { error?: string } = {};
  const job = defineJob({
    name: 'chore',
    summary: 'A chore.',
    triggers: { every: 'sweep' },
    steps: [
      {
        name: 'work',
        executor: 'sql',
        async run() {
          if (state.error) throw new Error(state.error);
        },
        ...step,
      },
    ],
  });
  return { job, state };
}

/** A service with these jobs and the watchdog. `told()` runs the watchdog and gives what the operator was newly told. */
export async function startWatched(jobs, { env = {}, ...options }: any = {}) {
  const app = await startNightloom({
    jobs: [...jobs, watchdog],
    routes: [healthRoutes, metricsRoutes],
    env: { ...PERIODS, ...env },
    ...options,
  });
  await until('the worker is on record', () => app.db.first(sql`SELECT FROM nightloom.uptime_spans WHERE NOT ended`));
  let lastId = 0;
  async function told(): Promise<string[]> {
    const { outcome, reason } = await app.run('watchdog');
    if (outcome === 'failed') throw new Error(`The watchdog failed: ${reason}`);
    const rows = await app.db.rows(sql`
      SELECT id, text FROM nightloom.notifications WHERE user_id IS NULL AND id > ${lastId} ORDER BY id`);
    lastId = rows.at(-1)?.id ?? lastId;
    return rows.map((row) => row.text);
  }
  return { ...app, told };
}

/** Moves the records into the past, as if the service had been awake, or asleep, for that long since. */
export async function passTime({ db }, interval: string, { awake = true } = {}) {
  for (const [table, columns] of Object.entries(TIMES)) {
    if (table === 'uptime_spans' && !awake) continue;
    const earlier = columns.map((column) => `${column} = ${column} - interval '${interval}'`);
    // With the triggers on, a note's new date would count as a write.
    const shift = `UPDATE nightloom.${table} SET ${earlier.join(', ')}`;
    await db.run(raw(`SET LOCAL session_replication_role = replica; ${shift}; ${KEEP_HEADS}`));
  }
}
