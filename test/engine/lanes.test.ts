import { expect, test } from 'vitest';
import { runJob } from '../../features/jobs/jobs.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { barrier, endedRun, laneEnded, noteJob, plainJob, runsOf } from '../support/small-jobs.ts';

const ON_TEMPORAL = { temporal: true };

const start = (jobs, options = {}) => startNightloom({ jobs, scheduler: false, ...options });
const wake = ({ services }, job, trigger = 'write') => services.dispatcher.wake(job, { trigger });

/** Jobs of one lane that note their turns. The one named `held` waits at the barrier. */
function sharedLane(names, held) {
  const [turns, hold] = [[], barrier()];
  const take = (name) => async () => {
    turns.push(name);
    if (name === held) await hold.pass();
  };
  return { turns, hold, jobs: names.map((name) => plainJob(name, take(name), { lane: 'shared' })) };
}

test('two services run a job one at a time, and wake-ups during a run make exactly one more', async () => {
  const { jobs, turns, hold } = sharedLane(['only'], 'only');
  const one = await start(jobs, ON_TEMPORAL);
  const other = await start(jobs, { on: one });
  await wake(one, 'only');
  await hold.reached();
  await Promise.all([one, other].flatMap((app) => ['write', 'schedule', 'startup'].map((by) => wake(app, 'only', by))));
  hold.open();

  expect(await laneEnded(one, 'shared')).toEqual({ outcome: 'done', processed: 1, failed: 0, rescued: 0 });
  const [first, second, ...more] = await runsOf(one, 'only');
  expect([turns.length, more]).toEqual([2, []]);
  expect(second.triggers.sort()).toEqual(['schedule', 'startup', 'write']);
  expect(+second.started_at).toBeGreaterThanOrEqual(+first.finished_at);
});

test('each request queues by itself with its arguments, once however often it is sent', async () => {
  const { jobs, hold } = sharedLane(['only'], 'only');
  const app = await start(jobs);
  await app.write('mei', {});
  const { key: running } = await runJob(app.services, 'only', {});
  await hold.reached();
  const { key } = await runJob(app.services, 'only', { user: 'mei' });
  await app.services.dispatcher.wake('only', { trigger: 'request', key, user: 'mei' });
  await app.services.dispatcher.wake('only', { trigger: 'request', key: running });
  await wake(app, 'only');
  await runJob(app.services, 'only', { since: '2026-03-02' });
  hold.open();

  await laneEnded(app, 'shared');
  expect((await runsOf(app, 'only')).map(({ triggers, user, since }) => [...triggers, user, since])).toEqual([
    ['request', null, null],
    ['request', 'mei', null],
    ['write', null, null],
    ['request', null, '2026-03-02'],
  ]);
});

test('jobs that share a lane run in catalogue order, and a rerun waits for those that have had no turn', async () => {
  const { jobs, turns, hold } = sharedLane(['a', 'b', 'c', 'd'], 'b');
  const app = await start(jobs);
  await wake(app, 'b');
  await hold.reached();
  for (const job of ['d', 'b', 'c', 'a']) await wake(app, job);
  await app.client.workflow.getHandle('job:shared').signal('wake');
  hold.open();

  await laneEnded(app, 'shared');
  expect(turns).toEqual(['b', 'a', 'c', 'd', 'b']);
});

test('a job that hangs delays only its own lane, and one that fails delays nobody', async () => {
  const { jobs, turns, hold } = sharedLane(['hangs', 'behind'], 'hangs');
  const broken = plainJob('broken', undefined, { lane: 'other', step: { due: () => sql`SELECT nonsense AS item` } });
  const app = await start([...jobs, broken, plainJob('sound', undefined, { lane: 'other' })]);
  await wake(app, 'hangs');
  await hold.reached();
  await wake(app, 'behind');

  expect(await app.run('broken')).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('nonsense') });
  expect(await app.run('sound')).toMatchObject({ outcome: 'done' });
  expect(turns).toEqual(['hangs']);
  hold.open();
  await endedRun(app, 'behind');
});

test('a terminated lane leaves no lock, and its run that overlaps the next takes no effect', async () => {
  const hold = barrier();
  const [began, ended, written] = [[], [], []];
  const job = noteJob('copy', async ({ id }, { commit }) => {
    if (began.push(id) === 1) await hold.pass();
    await commit(async () => void written.push(id)).finally(() => ended.push(id));
  });
  const app = await start([job], ON_TEMPORAL);
  await app.write('mei', { a: 'Tea.' });
  await wake(app, 'copy');
  await hold.reached();
  await app.client.workflow.getHandle('job:copy').terminate();

  expect(await app.run('copy')).toMatchObject({ outcome: 'done', processed: 1 });
  hold.open();
  await until('both have ended', () => ended.length === 2);
  expect(written).toEqual(['a']);
  expect((await runsOf(app, 'copy')).map(({ outcome, code }) => [outcome, code])).toEqual([
    ['failed', 'terminated'],
    ['done', null],
  ]);
});

test('a terminated run keeps its count of failures, but not the list of them', async () => {
  const hold = barrier();
  const job = noteJob('copy', async ({ id }) => {
    if (id === 'bad') throw new Error('Too sour.');
    await hold.pass();
  });
  const app = await start([job]);
  await app.write('mei', { bad: 'Lemon.', good: 'Tea.' });
  await wake(app, 'copy');
  await hold.reached();
  const listedFor = ({ id }) => app.db.rows(sql`SELECT FROM nightloom.run_failures WHERE run_id = ${id}`);
  const [first] = await runsOf(app, 'copy');
  await until('the failure is listed', async () => (await listedFor(first)).length === 1);
  await app.client.workflow.getHandle('job:copy').terminate();
  hold.open();

  await app.run('copy');
  expect((await runsOf(app, 'copy'))[0]).toMatchObject({ code: 'terminated', failed: 1 });
  expect(await listedFor(first)).toEqual([]);
});

test('a long run continues as new without losing its place or its queue', async () => {
  const [seen, hold] = [[], barrier()];
  const job = plainJob(
    'long',
    async ({ id }) => {
      if (seen.push(Number(id)) === 1) await hold.pass();
    },
    { step: { due: () => sql`SELECT ${seen.length}::int AS item, 'x' AS input_hash WHERE ${seen.length < 60}` } },
  );
  // An item leaves the list once it is seen, so `commit` must not look for it there.
  job.steps[0].keyedByInput = true;
  const app = await start([job], ON_TEMPORAL);
  await wake(app, 'long');
  await hold.reached();
  const { runId } = await app.client.workflow.getHandle('job:long').describe();
  await wake(app, 'long', 'startup');
  hold.open();

  await laneEnded(app, 'long');
  expect((await app.client.workflow.getHandle('job:long', runId).describe()).status.name).toBe('CONTINUED_AS_NEW');
  expect(seen).toEqual([...Array(60).keys()]);
  expect(await runsOf(app, 'long')).toMatchObject([
    { outcome: 'done', processed: 60 },
    { outcome: 'idle', triggers: ['startup'] },
  ]);
});
