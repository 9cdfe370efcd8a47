import { describe, expect, test } from 'vitest';
import { registerJobs } from '../../activities/store/job-states.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { wikiLint } from '../../features/lint/job.ts';
import { watchdog } from '../../features/monitoring/health/watchdog-job.ts';
import { autotag } from '../../features/tags-titles/autotag-job.ts';
import { sql } from '../../platform/db/database.ts';
import { claimWakeups, oweWakeup } from '../../platform/db/wakeups.ts';
import { startRelay } from '../../workers/relay.ts';
import { readSettings } from '../../workers/settings.ts';
import { wire } from '../../workers/wiring.ts';
import { SHORT_WAITS, startNightloom, writeNotes } from '../support/nightloom.ts';
import { databaseEngine, freePort, privateDatabase, until, whenFinished } from '../support/servers.ts';
import { endedRun, laneEnded, noteJob, numberedNotes, runsOf } from '../support/small-jobs.ts';

const listener = noteJob('listener', undefined, { triggers: { write: true } });

/** Relays without workers. What they send goes to `receive`; without it, to a Temporal that is not there. */
async function startRelays({ receive, env = {}, count = 1 }: any = {}) {
  const { url, db } = await privateDatabase();
  const jobs = [listener, graphEvolve];
  const temporal = { address: `127.0.0.1:${await freePort(0)}`, namespace: 'default', embedded: true };
  const { services, close } = wire(readSettings({ ...SHORT_WAITS, ...env }), jobs, { databaseUrl: url, temporal });
  whenFinished(close);
  if (receive) {
    services.dispatcher.wake = async (job) => receive(job);
    services.dispatcher.signalUser = async (_, user) => receive(user);
  }
  await registerJobs(db, ['listener', 'graph-evolve']);
  const relays = Array.from({ length: count }, () => startRelay(services, jobs));
  for (const relay of relays) whenFinished(relay.stop);
  const owed = () => db.rows<any>(sql`SELECT job, owner, failures FROM nightloom.wakeups WHERE owed > sent`);
  return {
    db,
    services,
    owed,
    async write(user, notes) {
      await writeNotes(db, user, notes);
      for (const relay of relays) relay.nudge();
    },
    /** Waits until the relay has caught up, and gives the change log. */
    async log() {
      for (const relay of relays) relay.nudge();
      await until('the outbox is empty', async () => !(await db.first(sql`SELECT FROM nightloom.outbox`)));
      const rows = await db.rows<any>(sql`SELECT op, key FROM nightloom.sync_operations ORDER BY seq`);
      return rows.map(({ op, key }) => `${op} ${key}`);
    },
  };
}

describe('the relay', () => {
  test('logs COPY, UPDATE, DELETE and TRUNCATE, but no rollback and no write that changes nothing', async () => {
    const { db, write, log } = await startRelays({ receive: () => {} });
    let seen = 0;
    async function logOf(statement) {
      await db.pool.query(statement);
      const added = (await log()).slice(seen);
      seen += added.length;
      return added.sort();
    }
    await write('mei', {});
    // PGlite runs no program.
    const copy =
      (await databaseEngine()) === 'postgres'
        ? String.raw`COPY nightloom.notes (user_id, key, body) FROM PROGRAM 'printf "mei,%s,Tea\n" a b c' (FORMAT csv)`
        : `INSERT INTO nightloom.notes (user_id, key, body) SELECT 'mei', unnest('{a,b,c}'::text[]), 'Tea'`;

    expect(await logOf(copy)).toEqual(['put a', 'put b', 'put c']);
    expect(await logOf(`UPDATE nightloom.notes SET body = replace(body, 'Tea', 'Tea')`)).toEqual([]);
    expect(await logOf(`BEGIN; DELETE FROM nightloom.notes; ROLLBACK`)).toEqual([]);
    expect(await logOf(`UPDATE nightloom.notes SET body = 'Rope' WHERE key = 'a'`)).toEqual(['put a']);
    expect(await logOf(`UPDATE nightloom.notes SET key = 'd' WHERE key = 'b'`)).toEqual(['delete b', 'put d']);
    expect(await logOf(`DELETE FROM nightloom.notes WHERE key = 'c'`)).toEqual(['delete c']);
    expect(await logOf(`TRUNCATE nightloom.notes CASCADE`)).toEqual(['delete a', 'delete d']);
  });

  test('logs each write once, with three relays and many writers', async () => {
    const { write, log } = await startRelays({ receive: () => {}, count: 3 });
    const notes = Object.entries(numberedNotes(150));
    await Promise.all(notes.map(([key, body], index) => write(`user-${index % 5}`, { [key]: body })));
    expect((await log()).sort()).toEqual(notes.map(([key]) => `put ${key}`).sort());
  });

  test('logs writes while Temporal is unreachable, and sends what it owes when Temporal is back', async () => {
    const { write, log, owed, services } = await startRelays();
    await write('mei', { a: 'Tea.' });
    await until('both wake-ups have failed', async () => (await owed()).filter((row) => row.failures).length === 2);
    await write('mei', { b: 'Rope.' });
    expect(await log()).toEqual(['put a', 'put b']);

    const sent = new Set();
    services.dispatcher.wake = services.dispatcher.signalUser = async (job) => void sent.add(job);
    await until('nothing is owed', async () => (await owed()).length === 0);
    expect(sent).toEqual(new Set(['listener', 'graph-evolve']));
  });

  test("signals a user's first write at once, and holds the next", async () => {
    const sent = [];
    const receive = (target) => sent.push(target);
    const { write, owed } = await startRelays({ receive, env: { NIGHTLOOM_EVOLVE_QUIET: '10h' } });
    await write('mei', { a: 'Tea.' });
    await until('it is sent', () => sent.includes('mei'));
    await write('mei', { b: 'Rope.' });
    await write('ana', { a: 'Tea.' });
    await until("another user's is sent", () => sent.includes('ana'));
    expect(sent.toSorted()).toEqual(['ana', 'listener', 'mei']);
    expect((await owed()).map(({ owner }) => owner)).toContain('mei');
  });

  test('signals at most once in a tenth of the quiet time, and always after the last write', async () => {
    const sentAt = [];
    const receive = (target) => target === 'mei' && sentAt.push(Date.now());
    const { write, log, owed } = await startRelays({ receive, env: { NIGHTLOOM_EVOLVE_QUIET: '5s' } });
    let [writes, lastWriteAt] = [0, 0];
    await until('three signals are sent', async () => {
      const enough = sentAt.length >= 3;
      lastWriteAt = Date.now();
      await write('mei', { a: `Draft ${writes++}.` });
      await log();
      return enough;
    });
    await until('the trailing one is sent', async () => sentAt.at(-1) >= lastWriteAt && (await owed()).length === 0);
    expect(Math.min(...sentAt.slice(1).map((at, index) => at - sentAt[index]))).toBeGreaterThanOrEqual(499);
  });

  test('sends a first wake-up before those that were held back, unless very many of them wait', async () => {
    const { db } = await privateDatabase();
    const hold = (from, to) =>
      db.run(sql`
        WITH added AS (INSERT INTO nightloom.users (id) SELECT generate_series(${from}::int, ${to}::int) RETURNING id)
        INSERT INTO nightloom.wakeups (job, user_id, cause, owed, owed_since, not_before)
        SELECT 'graph-evolve', id, 'write', 1, now() - interval '30s', now() - interval '1s' FROM added`);
    const next = async () => (await claimWakeups(db, ['graph-evolve'], 1, 0))[0].user;
    await hold(1, 100);
    await writeNotes(db, 'mei', { a: 'Tea.' });
    await oweWakeup(db, 'graph-evolve', 'retry', 'mei');
    expect(await next()).toBe('mei');
    await hold(101, 600);
    await oweWakeup(db, 'graph-evolve', 'request', 'mei');
    expect(await next()).not.toBe('mei');
  });

  test('lets one target back off alone, and waits for none that hangs', async () => {
    const tries = { failing: [], hanging: [], sound: [], listener: [] };
    let release;
    function receive(target) {
      tries[target].push(Date.now());
      if (target === 'failing') throw new Error('Too many signals.');
      if (target === 'hanging') return new Promise((resolve) => (release = resolve));
    }
    const { write, owed } = await startRelays({ receive });
    whenFinished(() => release?.());
    await Promise.all(['failing', 'hanging'].map((user) => write(user, { a: 'Tea.' })));
    await until('both were tried', () => tries.failing.length > 0 && tries.hanging.length > 0);
    for (const count of [1, 2, 3]) {
      await Promise.all(['failing', 'sound'].map((user) => write(user, { a: `Draft ${count}.` })));
      await until('the sound one is signalled', () => tries.sound.length === count);
    }

    await until('it has been tried three times', () => tries.failing.length >= 3);
    const [first, second, third] = tries.failing;
    expect(second - first).toBeGreaterThanOrEqual(499);
    expect(third - second).toBeGreaterThanOrEqual(999);
    expect((await owed()).map(({ owner }) => owner)).toContain('failing');
  });
});

describe('the backstop', () => {
  const WRITE_JOBS = ['graph-evolve', 'autotag', 'wiki-lint'];
  const rescued = async (app, job) => (await runsOf(app, job)).reduce((sum, run) => sum + run.rescued, 0);
  const get = async ({ http }, path) => (await http('GET', `/v1/${path}`)).body;

  /** The keys of the notes that are tagged, linted and in the graph. */
  async function kept(app) {
    const tagged = await app.db.rows(sql`
      SELECT key FROM nightloom.notes WHERE id IN (SELECT note_id FROM nightloom.note_tags) ORDER BY key`);
    const linted = (await get(app, 'users/mei/lint')).items.filter(({ rule }) => rule === 'broken-link');
    const { edges } = await get(app, 'users/mei/graph');
    const inGraph = edges.flatMap(({ origin, evidence }) => (origin === 'model' ? evidence : []));
    const keys = (rows) => [...new Set(rows.map(({ key, note }) => key ?? note))].sort();
    return [tagged, linted, inGraph].map(keys);
  }
  const expectKept = (app, keys) => expect.poll(() => kept(app)).toEqual([keys, keys, keys]);

  test('rescues what is written with the trigger disabled, and only that, and the operator is told', async () => {
    const jobs = [graphEvolve, autotag, wikiLint, watchdog];
    const app = await startNightloom({ temporal: true, jobs, env: { NIGHTLOOM_SWEEP_INTERVAL: '2s' } });
    await app.write('mei', { heard: 'Oolong uses Charcoal. See [[nowhere]].', doomed: 'Sencha uses Steam. [[gone]]' });
    await expectKept(app, ['doomed', 'heard']);
    const since = new Date();
    for (const job of WRITE_JOBS) {
      await endedRun(app, job, (run) => run.triggers.includes('schedule') && run.started_at > since);
      expect(await rescued(app, job)).toBe(0);
    }

    await app.db.pool.query(`
      ALTER TABLE nightloom.notes DISABLE TRIGGER USER;
      DELETE FROM nightloom.notes WHERE key = 'doomed';
      INSERT INTO nightloom.notes (user_id, key, body) VALUES ('mei', 'unheard', 'Matcha uses Shade. [[lost]]')`);
    await expectKept(app, ['heard', 'unheard']);
    for (const job of WRITE_JOBS) await until(`${job} counts both`, async () => (await rescued(app, job)) >= 2);
    expect(await app.db.rows(sql`SELECT op FROM nightloom.sync_operations WHERE rescued AND key = 'doomed'`)).toEqual([
      { op: 'delete' },
    ]);
    await app.run('watchdog');
    expect(JSON.stringify(await get(app, 'notifications'))).toContain('The event chain is broken');
  });

  test('counts a wake-up that was lost as rescued, once, but not work that waited for a pause', async () => {
    const app = await startNightloom({ jobs: [listener] });
    const { dispatcher } = app.services;
    const { wake } = dispatcher;
    async function writeLongAgo(notes) {
      const sent = async () =>
        (await app.db.first<any>(sql`SELECT sent FROM nightloom.wakeups WHERE cause = 'write'`))?.sent;
      const before = await sent();
      await app.write('mei', notes);
      await until('the wake-up is sent', async () => (await sent()) > (before ?? 0));
      await app.db.run(sql`UPDATE nightloom.wakeups SET sent_at = sent_at - interval '1 hour'`);
    }

    await app.http('POST', '/v1/jobs/listener/pause');
    await writeLongAgo({ held: 'Tea.' });
    await until('the pause holds it', () => app.db.first(sql`SELECT FROM nightloom.job_states WHERE heard_seq > 0`));
    await app.http('POST', '/v1/jobs/listener/resume');
    expect(await endedRun(app, 'listener')).toMatchObject({ processed: 1, rescued: 0 });

    dispatcher.wake = async (job, given) => (given.trigger === 'write' ? undefined : wake(job, given));
    await laneEnded(app, 'listener');
    await writeLongAgo({ lost: 'Rope.' });
    await app.run('listener');
    await app.run('listener');
    expect(await rescued(app, 'listener')).toBe(1);
    expect((await runsOf(app, 'listener')).filter((run) => run.rescued)).toMatchObject([{ processed: 1 }]);
  });

  test('builds a graph whose workflow was terminated', async () => {
    const env = { NIGHTLOOM_EVOLVE_QUIET: '1h' };
    const app = await startNightloom({ temporal: true, jobs: [graphEvolve], env, scheduler: false });
    await app.write('mei', { a: 'Oolong uses Charcoal.' });
    const status = () => app.services.dispatcher.userStatus('graph-evolve', 'mei');
    await until('it waits for quiet', async () => (await status())?.state === 'waiting');
    await app.client.workflow.getHandle('graph-evolve:mei').terminate();
    await app.stop();
    await app.db.run(sql`UPDATE nightloom.wakeups SET sent_at = sent_at - interval '1 hour'`);

    const next = await startNightloom({
      on: app,
      jobs: [graphEvolve],
      env: { ...SHORT_WAITS, NIGHTLOOM_STARTUP_DELAY: '0' },
    });
    await endedRun(next, 'graph-evolve', (run) => run.user === 'mei' && run.processed === 1);
    expect(await rescued(next, 'graph-evolve')).toBe(1);
  });
});
