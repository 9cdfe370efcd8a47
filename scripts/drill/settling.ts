import { setTimeout as sleep } from 'node:timers/promises';
import { raw, sql } from '../../platform/db/database.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import { scheduleId } from '../../workflows/contract.ts';
import { MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { waitFor } from './waiting.ts';

/** With no progress for this long, what is left is stuck. */
const STUCK_MS = 90 * SECOND;
const LONGEST_MS = 10 * MINUTE;
const LOOK_EVERY_MS = 250;
const POLLING = ['rss', 'plugin-sync'];
/** The jobs that no write wakes. Every other has to catch up by itself. */
const BY_THE_CLOCK = [
  'dedupe',
  ...Object.keys(DIGEST_KINDS),
  'entity-summaries',
  'tag-sweep',
  'oplog-gc',
  'daily-report',
  'watchdog',
];

/** Read from the tables, so that it does not rest on Nightloom's own count of its backlog. */
const OWED = {
  'outbox row': 'SELECT key FROM nightloom.outbox',
  'unsent wake-up': 'SELECT job FROM nightloom.wakeups WHERE owed > sent',
  'unparsed note': 'SELECT key FROM nightloom.note_heads WHERE unparsed IS NOT NULL',
  'open run': 'SELECT workflow_id FROM nightloom.job_runs WHERE finished_at IS NULL',
  'item to retry': `SELECT job || ' ' || code FROM nightloom.item_failures WHERE NOT set_aside`,
  'unsent notification': 'SELECT user_id FROM nightloom.deliveries',
  'unsent reminder': 'SELECT user_id FROM nightloom.todos WHERE reminded_at IS NULL AND task_hash IS NULL',
  'unsent message': 'SELECT user_id FROM nightloom.scheduled_messages WHERE next_at IS NOT NULL',
  'plugin to sync': 'SELECT user_id FROM nightloom.plugin_syncs WHERE asked',
  'open task': 'SELECT id FROM nightloom.tasks WHERE outcome IS NULL',
  'unpaid renewal': 'SELECT user_id FROM nightloom.subscriptions WHERE period = 1',
  'note without a vector': `SELECT note_id FROM nightloom.note_chunks c
    WHERE note_id IS NOT NULL AND NOT EXISTS (SELECT FROM nightloom.chunk_vectors WHERE note_id = c.note_id AND chunk_hash = c.hash)`,
  'graph behind': `SELECT user_id FROM nightloom.user_heads h LEFT JOIN nightloom.graph_states s USING (user_id)
    WHERE h.seq > coalesce(s.built_seq, 0)`,
};

const progressOf = async ({ db }) => (await db.one(sql`SELECT sum(processed) AS done FROM nightloom.job_runs`)).done;

/** The backlog of a job that polls holds its next poll too. */
async function readOwed({ db, http }, excused: string[]): Promise<string[]> {
  const parts = Object.entries(OWED).map(([what, query]) => `SELECT '${what}: ' || x AS what FROM (${query}) q (x)`);
  const rows = await db.rows(raw(parts.join(' UNION ALL ')));
  if (rows.length > 0) return rows.map(({ what }) => what);
  const { body } = await http('GET', '/v1/jobs');
  return body.items
    .filter(({ name, backlog }) => backlog !== 0 && ![...POLLING, ...excused].includes(name))
    .map(({ name, backlog }) => `backlog: ${name} ${backlog}`);
}

/** Gives what is still owed when nothing moves any more. */
async function drain(world, excused: string[]): Promise<string[]> {
  const end = performance.now() + LONGEST_MS;
  for (let [done, movedAt] = [0, performance.now()]; ; await sleep(LOOK_EVERY_MS)) {
    const before = await progressOf(world);
    const owed = await readOwed(world, excused).catch((error) => [`unreadable: ${error.message}`]);
    const after = await progressOf(world);
    // One job's result can give another work, so the look counts only if nothing was done during it.
    if (owed.length === 0 && after === before) return [];
    if (after !== done) [done, movedAt] = [after, performance.now()];
    if (performance.now() > Math.min(end, movedAt + STUCK_MS)) return owed.length > 0 ? owed : ['work without end'];
  }
}

/** Waits until a run of each job has begun. */
async function wake({ db }, jobs: string[], how) {
  const { at } = await db.one(sql`SELECT now() AS at`);
  const hasBegun = (job: string) =>
    db.first(sql`SELECT FROM nightloom.job_runs WHERE job = ${job} AND started_at > ${at} AND user_id IS NULL`);
  await Promise.all(jobs.map((job) => waitFor(() => how(job), MINUTE)));
  for (const job of jobs) await waitFor(() => hasBegun(job), STUCK_MS, LOOK_EVERY_MS);
}

/** It only brings the next poll and the next tick forward. A tick, unlike a request, retries nothing before its time. */
export async function settle(world): Promise<string[]> {
  await wake(world, POLLING, async (job) => (await world.http('POST', `/v1/jobs/${job}/run`)).ok);
  const owed = await drain(world, BY_THE_CLOCK);
  if (owed.length > 0) return owed;
  const tick = (job) => world.servers.client.schedule.getHandle(scheduleId(job)).trigger('ALLOW_ALL');
  await wake(world, BY_THE_CLOCK, (job) => tick(job).then(() => true));
  return drain(world, []);
}
