import { describe, expect, test } from 'vitest';
import { defineJob } from '../../activities/job.ts';
import { timetableOf } from '../../activities/timetable.ts';
import { reconcileSchedules } from '../../workers/schedules.ts';
import { readSettings } from '../../workers/settings.ts';
import { temporalClient } from '../../workers/temporal-client.ts';
import { HOUR, MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { privateServers, startNightloom } from '../support/nightloom.ts';
import { privateDatabase, until, whenFinished } from '../support/servers.ts';
import { endedRun, noteJob, plainJob, runsOf } from '../support/small-jobs.ts';

const timed = (name, triggers) => plainJob(name, undefined, { triggers });
const scheduleOf = ({ client }, job) => client.schedule.getHandle(`nightloom-${job}`);
const triggersOf = async (app, job) => (await runsOf(app, job)).flatMap((run) => run.triggers);

/** What Temporal's UI shows for the latest tick. */
async function latestTick(app, job) {
  const { action } = await until('it ticks', async () =>
    (await scheduleOf(app, job).describe()).info.recentActions.at(-1),
  );
  return app.client.workflow.getHandle(action.workflow.workflowId).result();
}

describe('a declaration', () => {
  const settings = readSettings({});

  test('that listens to writes gets its backstop, whatever else it asks for, and cannot refuse it', () => {
    expect(timetableOf(timed('a', { write: true }), settings)).toMatchObject({
      intervalsMs: [HOUR],
      startupMs: 120 * SECOND,
    });
    expect(timetableOf(timed('a', { write: true, every: '2d', startup: 1.5 }), settings)).toMatchObject({
      periodMs: HOUR,
      startupMs: 180 * SECOND,
    });
    expect(() => timed('a', { write: true, startup: false })).toThrow('cannot go without its start-up run');
  });

  test.each([
    [{ triggers: { startup: true } }, 'Expected `write`, `append`, `every` or `at`'],
    [{ triggers: { every: 'often' } }, 'Expected a duration'],
    [{ name: 'Tea Time' }, 'lower-case words'],
    [{ shape: 'spiral' }, 'shape'],
    [{ steps: [{ name: 'begin', executor: 'sql', run() {} }] }, 'Reserved'],
  ])('with %j is refused', (fault, complaint) => {
    expect(() => defineJob({ ...plainJob('sound'), ...fault } as any)).toThrow(complaint);
  });
});

describe('reconciling', () => {
  async function reconciler() {
    const servers = await privateServers({ temporal: true });
    const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = servers.env;
    const temporal = temporalClient({ address, namespace, embedded: true });
    whenFinished(temporal.close);
    const reconcile = (jobs, env = {}) => reconcileSchedules(temporal, readSettings({ ...servers.env, ...env }), jobs);
    return { ...servers, reconcile };
  }

  test('makes Schedules, leaves those that are right alone, and keeps a pause through an update', async () => {
    const app = await reconciler();
    const at = (weekday?) => ({ at: () => ({ hour: 3, minute: 15, weekday }) });
    const jobs = [timed('often', { every: '5m' }), timed('daily', at()), timed('weekly', at(7))];
    const described = () => Promise.all(jobs.map(({ name }) => scheduleOf(app, name).describe()));
    await app.reconcile(jobs);
    await app.reconcile(jobs);
    const [often, daily, weekly] = await described();
    expect(often.spec.intervals).toMatchObject([{ every: 5 * MINUTE }]);
    expect(daily.info.nextActionTimes[0].toISOString()).toContain('T03:15:00');
    expect(weekly.info.nextActionTimes[0].toUTCString()).toMatch(/^Sun.* 03:15:00/);
    expect((await described()).map(({ info }) => info.lastUpdatedAt)).toEqual([undefined, undefined, undefined]);

    await scheduleOf(app, 'often').pause('Not today');
    await app.reconcile([timed('often', { every: '7m' }), jobs[1]], { NIGHTLOOM_TIMEZONE: 'asia/chongqing' });
    const [paused, moved] = await described();
    expect(paused).toMatchObject({
      spec: { intervals: [{ every: 7 * MINUTE }] },
      state: { paused: true, note: 'Not today' },
    });
    expect(moved.info.nextActionTimes[0].toISOString()).toContain('T19:15:00');
  });

  test('leaves the Schedule of an unknown job alone', async () => {
    const app = await reconciler();
    await app.reconcile([plainJob('unknown')]);
    await app.reconcile([plainJob('known')]);
    expect((await scheduleOf(app, 'unknown').describe()).action.args).toEqual(['unknown']);
  });
});

describe('a service', () => {
  test('can start together with another, and a tick shows how its run ended', async () => {
    const on = await privateServers({ temporal: true });
    const jobs = [plainJob('sound'), plainJob('broken', () => Promise.reject(new Error('It is sour.')))];
    const [app] = await Promise.all([startNightloom({ on, jobs }), startNightloom({ on, jobs })]);
    await Promise.all(jobs.map(({ name }) => scheduleOf(app, name).trigger()));
    expect(await latestTick(app, 'sound')).toEqual({ outcome: 'done', processed: 1, failed: 0, rescued: 0 });
    expect(await triggersOf(app, 'sound')).toEqual(['schedule']);
    await expect(latestTick(app, 'broken')).rejects.toMatchObject({ cause: { type: 'RunFailed' } });
  });

  test('runs after start-up only the jobs that ask for it or listen to writes', async () => {
    const jobs = [plainJob('not'), timed('listens', { write: true }), timed('asks', { every: '3000d', startup: 2 })];
    const app = await startNightloom({ jobs, env: { NIGHTLOOM_STARTUP_DELAY: '100ms' } });
    await Promise.all([endedRun(app, 'listens'), endedRun(app, 'asks')]);
    expect(await Promise.all(jobs.map(({ name }) => triggersOf(app, name)))).toEqual([[], ['startup'], ['startup']]);
  });

  test('keeps a pause through a restart, where it holds write and start-up runs but no request', async () => {
    const jobs = [noteJob('held', undefined, { triggers: { write: true } })];
    const first = await startNightloom({ temporal: true, jobs });
    await scheduleOf(first, 'held').pause();
    await first.stop();
    const app = await startNightloom({ on: first, jobs, env: { NIGHTLOOM_STARTUP_DELAY: '0' } });
    await app.write('mei', { a: 'Tea.' });
    await until('the lane has heard of both', async () => {
      const { events } = await app.client.workflow.getHandle('job:held').fetchHistory();
      const heard = events
        .map((event) => event.workflowExecutionSignaledEventAttributes?.input.payloads[0].data)
        .join();
      return heard.includes('"startup"') && heard.includes('"write"');
    });
    expect(await app.run('held')).toMatchObject({ outcome: 'done', processed: 1, rescued: 0 });
    expect(await triggersOf(app, 'held')).toEqual(['request']);

    await app.write('mei', { b: 'Rope.' });
    await scheduleOf(app, 'held').unpause();
    await endedRun(app, 'held', (run) => run.processed === 1 && !run.triggers.includes('request'));
  });

  test('with the scheduler off makes no Schedule and has no timed or start-up run, but hears writes', async () => {
    const old = timed('old', { write: true });
    const first = await startNightloom({ temporal: true, jobs: [old] });
    await first.stop();
    const env = { NIGHTLOOM_STARTUP_DELAY: '0' };
    const app = await startNightloom({ on: first, jobs: [old, plainJob('new')], env, scheduler: false });
    await scheduleOf(app, 'old').trigger();
    expect(await latestTick(app, 'old')).toEqual({ outcome: 'skipped' });
    await app.write('mei', { a: 'Tea.' });
    await endedRun(app, 'old');
    expect(await triggersOf(app, 'old')).toEqual(['write']);
    await expect(scheduleOf(app, 'new').describe()).rejects.toThrow(/not found/i);
  });

  test('runs only the jobs in NIGHTLOOM_JOBS, and warns of an unknown one with a list of the known', async () => {
    const jobs = [timed('left-out', { write: true }), timed('chosen', { write: true })];
    const app = await startNightloom({
      jobs,
      env: { NIGHTLOOM_JOBS: 'chosen, typo', NIGHTLOOM_STARTUP_DELAY: '0' },
    });
    expect(app.said).toEqual(['NIGHTLOOM_JOBS: There is no job named "typo". The jobs are left-out, chosen.']);
    await app.write('mei', { a: 'Tea.' });
    await endedRun(app, 'chosen', (run) => run.triggers.includes('write'));
    await expect(app.client.workflow.getHandle('job:left-out').describe()).rejects.toThrow(/not found/i);
    await expect(scheduleOf(app, 'left-out').describe()).rejects.toThrow(/not found/i);
  });

  test("refuses another database's namespace before it touches a Schedule, until the claim is ended", async () => {
    const owner = await startNightloom({ temporal: true, jobs: [plainJob('mine')] });
    // A copy of the migrated template would have the same identity.
    const { url } = await privateDatabase({ migrated: false });
    const stranger = { on: owner, jobs: [plainJob('theirs')], env: { DATABASE_URL: url } };
    await expect(startNightloom(stranger)).rejects.toThrow('belongs to another Nightloom database');
    await expect(scheduleOf(owner, 'theirs').describe()).rejects.toThrow(/not found/i);

    await owner.stop();
    await owner.client.workflow.getHandle('nightloom-claim').terminate();
    expect(await (await startNightloom(stranger)).run('theirs')).toMatchObject({ outcome: 'done' });
  });
});
