import { describe, expect, test, vi } from 'vitest';
import { recordSuccess } from '../../activities/store/job-states.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { autotag } from '../../features/tags-titles/autotag-job.ts';
import { pauseModel, resumeModel } from '../../models/store.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { laneWorkflowId, scheduleId, WORKFLOW_QUEUE } from '../../workflows/contract.ts';
import { chore, passTime, startWatched } from '../support/health.ts';
import { until } from '../support/servers.ts';

const RECOVERED = expect.stringMatching(/^Recovered\./);
const about = (pattern: RegExp) => expect.stringMatching(pattern);

test('a watchdog with nothing to say ends idle', async () => {
  const app = await startWatched([graphEvolve]);
  expect(await app.run('watchdog')).toMatchObject({ outcome: 'idle', processed: 0 });
  expect(await app.told()).toEqual([]);
});

test('a job that keeps failing is told of once, again on recovery, and anew when it fails again', async () => {
  const { job, state } = chore();
  const app = await startWatched([job], { env: { NIGHTLOOM_RETRY_DELAY: '1h' } });
  state.error = 'The disk is full.';
  await app.run('chore');
  await passTime(app, '13 days');
  expect(await app.told()).toEqual([]);

  await passTime(app, '2 days');
  expect(await app.told()).toEqual([about(/chore has not succeeded for 15d.*The disk is full\.\nRun `nightloom run/)]);
  expect(await app.told()).toEqual([]);

  state.error = undefined;
  await app.run('chore');
  expect(await app.told()).toEqual([RECOVERED]);
  await passTime(app, '15 days');
  expect(await app.told()).toEqual([about(/chore has not succeeded/)]);
});

test('time in which no worker was awake raises nothing', async () => {
  const app = await startWatched([chore().job]);
  await passTime(app, '100 days', { awake: false });
  expect(await app.told()).toEqual([]);
});

test('a paused job is no fault, nor is it one just after the pause', async () => {
  const app = await startWatched([chore().job]);
  await app.services.dispatcher.setPaused('chore', true);
  await passTime(app, '15 days');
  expect(await app.told()).toEqual([]);
  await app.services.dispatcher.setPaused('chore', false);
  expect(await app.told()).toEqual([]);
});

test('a backlog that successful runs leave standing is told of', async () => {
  let overlooked = true;
  const { job } = chore({
    due: ({ run }) =>
      sql`SELECT key AS item, body_hash AS input_hash, created_at AS since FROM nightloom.notes
        WHERE ${run === null || !overlooked}`,
  });
  const app = await startWatched([job]);
  await app.write('mei', { 'a.md': 'Tea.' });
  await passTime(app, '15 days');
  await app.run('chore');
  expect(await app.told()).toEqual([about(/backlog of chore is ageing/)]);

  overlooked = false;
  await app.run('chore');
  expect(await app.told()).toEqual([RECOVERED]);
});

describe('the event chain', () => {
  test('is reported broken when the trigger is disabled and a backstop rescues notes', async () => {
    const app = await startWatched([graphEvolve]);
    await app.db.run(sql`ALTER TABLE nightloom.notes DISABLE TRIGGER notes_outbox_insert`);
    expect(await app.told()).toEqual([about(/event chain is broken.*notes_outbox_insert is disabled/)]);

    await app.write('mei', { 'a.md': 'Oolong is a tea.' });
    await app.run('graph-evolve');
    expect(await app.told()).toEqual([about(/event chain is broken: a backstop rescued work/)]);

    await app.db.run(sql`ALTER TABLE nightloom.notes ENABLE TRIGGER notes_outbox_insert`);
    expect(await app.told()).toEqual([about(/^Recovered.*disabled/)]);
    await passTime(app, '15 days');
    await app.run('graph-evolve');
    expect(await app.told()).toEqual([about(/^Recovered.*rescued/)]);
  });

  test('is mended by the statements that the alert gives, when the triggers are gone', async () => {
    const app = await startWatched([]);
    const definitions = () =>
      app.db.rows(sql`
        SELECT pg_get_triggerdef(oid), tgname FROM pg_trigger WHERE tgname LIKE 'notes_outbox%' ORDER BY 1`);
    const before = await definitions();
    for (const { tgname } of before) await app.db.run(raw(`DROP TRIGGER ${tgname} ON nightloom.notes`));
    const [alert] = await app.told();
    expect(alert).toMatch(/notes_outbox_update is missing/);

    await app.db.pool.query(alert.split('Run this in Postgres:')[1]);
    expect(await definitions()).toEqual(before);
    expect(await app.told()).toEqual([RECOVERED]);
  });

  test('is reported when the outbox cannot be emptied', async () => {
    const app = await startWatched([], { env: { NIGHTLOOM_LOG_LEVEL: 'silent' } });
    await app.db.run(sql`ALTER TABLE nightloom.sync_operations ADD CONSTRAINT jam CHECK (false)`);
    await app.write('mei', { 'a.md': 'Tea.' });
    await passTime(app, '5 days');
    expect(await app.told()).toEqual([about(/outbox is not being emptied/)]);

    await app.db.run(sql`ALTER TABLE nightloom.sync_operations DROP CONSTRAINT jam`);
    await drainOutbox(app.db);
    expect(await app.told()).toEqual([RECOVERED]);
  });

  test('is reported when wake-ups stay unsent', async () => {
    const app = await startWatched([chore().job]);
    await app.db.run(sql`
      INSERT INTO nightloom.wakeups (job, cause, owed, not_before) VALUES ('chore', 'retry', 1, now() + interval '1 day')`);
    await passTime(app, '5 days');
    expect(await app.told()).toEqual([about(/Wake-ups are not reaching Temporal/)]);

    await app.db.run(sql`UPDATE nightloom.wakeups SET not_before = now()`);
    await until('it is sent', () => app.db.first(sql`SELECT FROM nightloom.wakeups WHERE job = 'chore' AND sent = 1`));
    expect(await app.told()).toEqual([RECOVERED]);
  });
});

test('a Schedule that is gone is told of, and is not taken for back while it cannot be checked', async () => {
  const { job } = chore();
  const app = await startWatched([job]);
  await app.client.schedule.getHandle(scheduleId('chore')).delete();
  expect(await app.told()).toEqual([about(/Schedule of chore is gone/)]);

  vi.spyOn(app.services.dispatcher, 'schedule').mockRejectedValue(new Error('No answer.'));
  expect(await app.told()).toEqual([]);

  await app.stop();
  const restarted = await startWatched([job], { on: app });
  expect(await restarted.told()).toEqual([about(/^The Schedule/), RECOVERED]);
});

test('a workflow that keeps failing its task is told of, until it is ended', async () => {
  const app = await startWatched([chore().job], { temporal: true });
  const stuck = await app.client.workflow.start('fromAnotherRelease', {
    workflowId: laneWorkflowId('chore'),
    taskQueue: WORKFLOW_QUEUE,
    workflowTaskTimeout: '1s',
  });
  await until('it counts as stuck', async () => !(await readHealth(app.services)).healthy);
  expect(await app.told()).toEqual([about(/workflow job:chore is stuck/)]);

  await stuck.terminate();
  expect(await app.told()).toEqual([RECOVERED]);
});

describe('the graph', () => {
  const built = (app, builds: number) =>
    until('it is built', () => app.db.first(sql`SELECT FROM nightloom.graph_states WHERE builds = ${builds}`));

  test('is late only after its quiet time, and never for a user who switched it off', async () => {
    const app = await startWatched([graphEvolve], {
      env: { NIGHTLOOM_EVOLVE_QUIET: '10d', NIGHTLOOM_EVOLVE_MAX_WAIT: '0' },
    });
    await app.write('mei', { 'a.md': 'Oolong is a tea.' });
    await drainOutbox(app.db);
    await until('the write is signalled', () => app.db.first(sql`SELECT FROM nightloom.wakeups WHERE sent > 0`));
    const toldAfter = async (interval: string) => {
      await passTime(app, interval);
      await recordSuccess(app.db, 'graph-evolve');
      return app.told();
    };
    expect(await toldAfter('20 days')).toEqual([]);
    expect(await toldAfter('121 hours')).toEqual([about(/backlog of graph-evolve is ageing.* 15d/)]);

    await app.db.run(sql`UPDATE nightloom.users SET settings = '{"graphify": {"auto_evolve": {"enabled": false}}}'`);
    expect(await app.told()).toEqual([RECOVERED]);
    expect(await readHealth(app.services)).toMatchObject({ graphs: [], jobs: [{ backlog: 0 }, { backlog: 0 }] });
  });

  test('makes one alert with the other jobs when the model is away, and none while model work is paused', async () => {
    const app = await startWatched([graphEvolve, autotag], { model: { models: [] } });
    const deferBoth = async () => {
      for (const job of ['graph-evolve', 'autotag']) expect(await app.run(job)).toMatchObject({ outcome: 'deferred' });
    };
    await app.write('mei', { 'a.md': 'Oolong is a partly oxidised tea from Fujian, and Puer is a fermented tea.' });
    await deferBoth();

    await pauseModel(app.db, undefined);
    await passTime(app, '15 days');
    await deferBoth();
    expect(await app.told()).toEqual([]);

    await resumeModel(app.db);
    expect(await app.told()).toEqual([about(/has been away for (15d|14d 23h).*\n.*ollama pull qwen3.5:0.8b/)]);

    app.ollama.models.push('qwen3.5:0.8b');
    await built(app, 1);
    await expect.poll(app.told).toEqual([RECOVERED]);
  });
});
