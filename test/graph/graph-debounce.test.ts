import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { bringVault } from '../../features/vaults/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { HOUR, SECOND } from '../../workflows/rules/duration.ts';
import { numberedNotes, sentences, startGraphs } from '../support/graphs.ts';
import { tempFolder, until } from '../support/servers.ts';

const timeOf = ({ eventTime }) => Number(eventTime.seconds) * SECOND + Math.floor(eventTime.nanos / 1e6);

/** When the workflow took in a signal: at the start of the next workflow task that it completed. */
function heardAt(events, signal) {
  const completed = events.map((event) => Number(event.workflowTaskCompletedEventAttributes?.startedEventId));
  return timeOf(events[completed.find((id) => id > Number(signal.eventId)) - 1]);
}

describe('with the default waits', () => {
  let app;
  beforeAll(async () => {
    app = await startGraphs({ temporal: true, env: { NIGHTLOOM_EVOLVE_QUIET: '', NIGHTLOOM_EVOLVE_MIN_INTERVAL: '' } });
  });
  afterEach(() => app.ollama.script(undefined));

  const dueAt = async (user) =>
    Date.parse(await until('a build is due', async () => (await app.status(user)).next_build_at));
  const lastHeardAt = async (user, runId?) =>
    heardAt(await app.events(user, runId), (await app.signals(user, 'contentChanged', runId)).at(-1));

  it('a build waits for 300 s of quiet, which each write begins again', async () => {
    await app.write('quiet', { 'a.md': 'Quiet uses Loom.' });
    const first = await dueAt('quiet');
    expect(first).toBe((await lastHeardAt('quiet')) + 300 * SECOND);

    await app.handle('quiet').signal('contentChanged');
    await until('the wait begins again', async () => (await dueAt('quiet')) > first);
    expect(await dueAt('quiet')).toBe((await lastHeardAt('quiet')) + 300 * SECOND);
    expect(await app.evolve('quiet')).toMatchObject({ state: 'waiting', builds: 0, last_success_at: null });
    expect(app.callsWith('Quiet')).toEqual([]);
  });

  it('buildNow skips the wait, and the next write then waits until 1800 s after that success', async () => {
    await app.write('rest', { 'a.md': 'Rest uses Loom.' });
    await dueAt('rest');
    await app.handle('rest').signal('buildNow');
    const { last_success_at, next_build_at } = await app.built('rest', 1);
    expect(next_build_at).toBeNull();

    await app.write('rest', { 'a.md': 'Rest uses Shuttle.' });
    await app.handle('rest').signal('contentChanged');
    expect(await dueAt('rest')).toBe(Date.parse(last_success_at) + 1800 * SECOND);
  });

  it('a first import skips the wait, and a later one does not', async () => {
    const folder = tempFolder();
    writeFileSync(join(folder, 'a.md'), 'Import uses Loom.');
    await bringVault(app.services, undefined, folder, { user: 'import' });
    await until('the import is built', async () => (await app.evolve('import')).builds === 1);

    writeFileSync(join(folder, 'b.md'), 'Later uses Loom.');
    await bringVault(app.services, undefined, folder, { user: 'import' });
    expect(await app.evolve('import')).toMatchObject({ state: 'waiting', builds: 1 });
    expect(await app.signals('import', 'buildNow')).toHaveLength(1);
    expect(sentences(await app.graph('import'))).toContain('Import uses Loom');
  });

  it('a signal for a write that the build under way took in leaves nothing to wait for', async () => {
    const release = app.hold();
    await app.write('echo', { 'a.md': 'Echo uses Loom.' });
    await app.buildNow('echo');
    await until('the model is asked', () => app.callsWith('Echo').length);
    await app.handle('echo').signal('contentChanged');
    release();
    expect(await app.built('echo', 1)).toMatchObject({ builds: 1, next_build_at: null });
  });

  it('switching off stops the timer and switching on brings it back, and buildNow works in between', async () => {
    await app.write('switch', { 'a.md': 'Switch uses Loom.' });
    const due = await dueAt('switch');
    await app.choose('switch', { enabled: false });
    await until('the timer is gone', async () => (await app.status('switch')).state === 'idle');
    expect(await app.evolve('switch')).toMatchObject({ state: 'idle', next_build_at: null });
    await app.choose('switch', { enabled: true });
    expect(await dueAt('switch')).toBe(due);

    await app.choose('switch', { enabled: false });
    expect(sentences(await app.build('switch'))).toContain('Switch uses Loom');
  });

  it('switching off stops a build that was asked for while on, and switching on finishes it', async () => {
    const release = app.hold();
    await app.write('stop', numberedNotes('Stop', 30));
    await app.buildNow('stop');
    await until('the model is asked', () => app.callsWith('Stop').length);
    await app.choose('stop', { enabled: false });
    release();
    expect(await app.built('stop', 0)).toMatchObject({ builds: 0, last_error: null });
    expect(app.callsWith('Stop').length).toBeLessThan(10);

    await app.choose('stop', { enabled: true });
    await app.built('stop', 1);
    expect(app.callsWith('Stop')).toHaveLength(30);
  });

  it('the workflow continues as new in mid-build under a stream of signals, and loses no signal and no call', async () => {
    const release = app.hold((call) => call.prompt.includes('Long') && app.callsWith('Long').length > 20);
    await app.write('long', numberedNotes('Long', 40));
    await app.buildNow('long');
    await until('the build is half done', () => app.callsWith('Long').length > 20);
    const { runId } = await app.handle('long').describe();
    await app.handle('long').signal('buildNow');

    const burst = () => Promise.all(Array.from({ length: 20 }, () => app.handle('long').signal('contentChanged')));
    const describe = () => app.handle('long', runId).describe();
    while ((await describe()).historyLength < 300) await burst();
    release();
    await until('it has continued as new', () =>
      app
        .handle('long')
        .signal('contentChanged')
        .then(async () => (await describe()).status.name === 'CONTINUED_AS_NEW'),
    );

    const { input } = (await app.events('long', runId)).at(-1).workflowExecutionContinuedAsNewEventAttributes;
    const carried: any = defaultPayloadConverter.fromPayload(input.payloads[1]);
    expect(carried.build).not.toBeNull();
    expect(carried.debt.writes.lastAt).toBe(await lastHeardAt('long', runId));
    await until('the request made before it is served', async () => (await app.evolve('long')).builds === 2);
    expect((await app.runs('long')).map(({ processed }) => processed)).toEqual([40, 0]);
    expect(app.callsWith('Long')).toHaveLength(40);
    expect(sentences(await app.graph('long')).filter((edge) => edge.endsWith('uses Loom'))).toHaveLength(40);
  });
});

it('someone who never pauses gets a build within 2 h, and the timer outlasts its worker', async () => {
  const first = await startGraphs({ temporal: true, env: { NIGHTLOOM_EVOLVE_QUIET: '3h' } });
  await first.write('mei', { 'a.md': 'Mei uses Loom.' });
  const { next_build_at } = await until('a build is due', async () => {
    const status: any = await first.status('mei');
    return status.next_build_at && status;
  });
  expect(Date.parse(next_build_at)).toBe(
    heardAt(await first.events('mei'), (await first.signals('mei'))[0]) + 2 * HOUR,
  );

  await first.stop();
  await first.handle('mei').signal('contentChanged');
  const second = await startGraphs({ on: first });
  expect(await second.status('mei')).toMatchObject({ state: 'waiting', next_build_at });
});

describe('with short waits', () => {
  let app;
  beforeAll(async () => {
    app = await startGraphs({ temporal: true, env: { NIGHTLOOM_LOG_LEVEL: 'silent' } });
  });
  afterEach(() => app.ollama.script(undefined));

  /** The relay takes changes in order, so once it has signalled this write it has dealt with every earlier one. */
  async function relayed(marker) {
    await app.write(marker, { 'marker.md': '' });
    await app.built(marker, 1);
  }

  it('one commit of 1,000 notes is one signal, and a rollback or a write that changes nothing is none', async () => {
    const notes = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`${n}.md`, 'Bulk uses Loom.']));
    await app.write('bulk', notes);
    await app.built('bulk', 1);

    const undone = app.db.transaction(async (tx) => {
      await tx.run(sql`UPDATE nightloom.notes SET body = 'Gone' WHERE user_id = 'bulk'`);
      throw new Error('Roll back.');
    });
    await expect(undone).rejects.toThrow('Roll back.');
    await app.write('bulk', notes);
    expect((await app.http('PUT', '/v1/users/bulk/notes/7.md', { body: notes['7.md'] })).status).toBe(200);
    await relayed('after-bulk');

    expect(await app.signals('bulk')).toHaveLength(1);
    expect(await app.evolve('bulk')).toMatchObject({ state: 'idle', builds: 1 });
    expect(app.callsWith('Bulk')).toHaveLength(1);
  });

  it('writes during a build cause exactly one more round', async () => {
    const release = app.hold();
    await app.write('during', { 'a.md': 'Between1 uses Loom.' });
    await until('the model is asked', () => app.callsWith('Between1').length);
    for (const n of [1, 2, 3]) {
      await app.write('during', { [`${n}.md`]: `Meanwhile${n} uses Loom.` });
      await until('the write is signalled', async () => (await app.signals('during')).length > n);
    }
    expect(await app.evolve('during')).toMatchObject({ state: 'building', builds: 0 });
    release();

    await app.built('during', 2);
    expect(await app.runs('during')).toHaveLength(2);
    expect(app.callsWith('Meanwhile')).toHaveLength(3);
    expect(sentences(await app.graph('during'))).toContain('Meanwhile3 uses Loom');
  });

  it('a failed build stays owed, and is tried again after longer and longer waits', async () => {
    await app.db.run(sql`ALTER TABLE nightloom.graph_notes ADD CONSTRAINT broken CHECK (user_id <> 'failing')`);
    await app.write('failing', { 'a.md': 'Failing uses Loom.' });
    await until('four builds have failed', async () => (await app.runs('failing'))[3]?.outcome);
    expect(await app.evolve('failing')).toMatchObject({ builds: 0, last_error: expect.stringContaining('broken') });
    const runs = (await app.runs('failing')).slice(0, 4);
    expect(runs.map(({ outcome }) => outcome)).toEqual(Array(4).fill('failed'));
    const results = (await app.events('failing')).flatMap(
      (event) => event.activityTaskCompletedEventAttributes?.result?.payloads ?? [],
    );
    const waits = results.flatMap((payload) => defaultPayloadConverter.fromPayload<any>(payload)?.retryInMs ?? []);
    expect(waits.slice(0, 3)).toEqual([100, 200, 400]);
    for (const n of [0, 1, 2]) expect(runs[n + 1].started_at - runs[n].finished_at).toBeGreaterThanOrEqual(waits[n]);

    await app.db.run(sql`ALTER TABLE nightloom.graph_notes DROP CONSTRAINT broken`);
    expect(await app.built('failing', 1)).toMatchObject({ last_error: null });
    expect(sentences(await app.graph('failing'))).toContain('Failing uses Loom');
  });

  it('the backstop restarts a workflow that was terminated in mid-build, and what was read is not read again', async () => {
    const release = app.hold(() => app.callsWith('Ended').length > 4);
    await app.write('ended', numberedNotes('Ended', 10));
    await until('both slots are held', () => app.callsWith('Ended').length === 6);
    await app.handle('ended').terminate();
    release();
    expect(await app.evolve('ended')).toMatchObject({ state: 'waiting', builds: 0 });

    await app.client.schedule.getHandle('nightloom-graph-evolve').trigger();
    await app.built('ended', 1);
    expect((await app.runs('ended')).map(({ outcome, code }) => code ?? outcome)).toEqual(['terminated', 'done']);
    expect(app.callsWith('Ended').length).toBeLessThanOrEqual(12);
    expect(sentences(await app.graph('ended')).filter((edge) => edge.endsWith('uses Loom'))).toHaveLength(10);
  });

  it('a user who has switched off gets no signal, build or backlog, and gets the build on switching on', async () => {
    await app.choose('off', { enabled: false });
    await app.write('off', { 'a.md': 'Off uses Loom.' });
    await relayed('after-off');
    expect(await app.run('graph-evolve')).toMatchObject({ rescued: 0 });
    expect(await app.evolve('off')).toMatchObject({ state: 'idle', builds: 0 });
    expect(await app.signals('off')).toEqual([]);
    expect((await app.http('GET', '/v1/jobs')).body.items).toMatchObject([{ healthy: true, backlog: 0 }]);

    await app.choose('off', { enabled: true });
    await app.built('off', 1);
    expect(sentences(await app.graph('off'))).toContain('Off uses Loom');
  });

  it('an automatic build that is switched off halfway is finished on switching on', async () => {
    const release = app.hold();
    await app.write('half', numberedNotes('Half', 12));
    await until('the model is asked', () => app.callsWith('Half').length);
    await app.choose('half', { enabled: false });
    release();
    await app.built('half', 0);
    expect(app.callsWith('Half').length).toBeLessThan(5);

    await app.choose('half', { enabled: true });
    await app.built('half', 1);
    expect(app.callsWith('Half')).toHaveLength(12);
  });
});
