import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import pg from 'pg';
import { beforeAll, describe, expect, test } from 'vitest';
import { defineJob } from '../../activities/job.ts';
import { findRun } from '../../activities/store/runs.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { runJob } from '../../features/jobs/jobs.ts';
import { sql } from '../../platform/db/database.ts';
import { startApi } from '../../workers/http/server.ts';
import { wire } from '../../workers/wiring.ts';
import { httpClient, startNightloom } from '../support/nightloom.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';

const poisoned = new Set<string>();
let hold = Promise.resolve();

const visit = defineJob({
  name: 'visit',
  summary: 'Visits each note once.',
  triggers: { every: '3000d' },
  steps: [
    {
      name: 'note',
      executor: 'network',
      due: () => sql`SELECT user_id, id AS item, id AS note_id, body_hash AS input_hash FROM nightloom.notes`,
      async run({ user }, { commit }) {
        await hold;
        if (poisoned.has(user ?? '')) throw new Error('This note cannot be visited.');
        await commit(async () => {});
      },
      preview: async () => ['Visit a note.'],
    },
  ],
});
const jobs = [graphEvolve, visit];

/** Makes visits wait until the function that it returns is called. */
function holdVisits() {
  let release = () => {};
  hold = new Promise((resolve) => {
    release = resolve;
  });
  whenFinished(release);
  return release;
}

let app;
beforeAll(async () => {
  app = await startNightloom({ temporal: true, jobs, env: { NIGHTLOOM_EVOLVE_QUIET: '1h' } });
});

const post = async (path, body?, token?) => (await app.http('POST', path, body, token)).body;
const get = async (path, token?) => (await app.http('GET', path, undefined, token)).body;
const openRunOf = (user) =>
  until('a run is open', () =>
    app.db.first(sql`SELECT key FROM nightloom.job_runs WHERE job = 'visit' AND user_id = ${user} AND outcome IS NULL`),
  );

describe('running a job', () => {
  test('a dry run previews, a run does the work, and the next finds none', async () => {
    await app.write('runner', { a: 'One', b: 'Two' });
    const change = { user: 'runner', change: 'Visit a note.' };
    expect(await post('/v1/jobs/visit/run?user=runner&dry_run=true')).toEqual({
      steps: [{ step: 'note', due: 2, changes: [change, change] }],
    });
    const path = '/v1/jobs/visit/run?user=runner&wait=true';
    expect(await post(path)).toEqual({ outcome: 'done', processed: 2, failed: 0, rescued: 0, reason: null });
    expect(await post(`${path}&since=2026-03-02`)).toMatchObject({ outcome: 'idle', processed: 0 });

    const newest = await get('/v1/jobs/visit/runs?limit=1');
    expect(newest.items).toMatchObject([{ outcome: 'idle', since: '2026-03-02', triggers: ['request'] }]);
    expect((await get(`/v1/jobs/visit/runs?limit=1&cursor=${newest.next}`)).items).toMatchObject([{ processed: 2 }]);
  });

  test('without waiting, the answer is the key of the run to come', async () => {
    await app.write('hasty', { a: 'One' });
    const { status, body } = await app.http('POST', '/v1/jobs/visit/run?user=hasty');
    expect(status).toBe(202);
    await until('the run is done', async () => (await findRun(app.db, body))?.processed === 1);
  });

  test.each([
    ['/v1/jobs/visits/run', undefined, 404, /graph-evolve, visit/],
    ['/v1/jobs/visit/run?user=nobody', undefined, 404, /no user named "nobody"/],
    ['/v1/jobs/visit/run?since=2026-02-30', undefined, 400, /since: Expected a date/],
    ['/v1/jobs/visit/run?dryrun=true', undefined, 400, /dryrun/],
    ['/v1/jobs/visit/run', { dry_run: true }, 400, /in the query/],
    ['/v1/jobs/visits/pause', undefined, 404, /graph-evolve, visit/],
    ['/v1/model/pause?for=soon', undefined, 400, /duration/],
    ['/v1/set-aside/retry?id=999', undefined, 404, /999/],
  ])('POST %s with %j is refused', async (path, body, status, detail) => {
    expect(await post(path, body)).toMatchObject({ status, detail: expect.stringMatching(detail) });
  });

  test('waiting for graph-evolve lasts until the builds have ended', async () => {
    await app.write('builder', { 'a.md': 'Redis depends on Linux.' });
    expect((await post('/v1/jobs/graph-evolve/run?user=builder&wait=true')).outcome).toBe('done');
    expect((await get('/v1/users/builder/graph')).nodes).toContainEqual(expect.objectContaining({ key: 'a.md' }));
  });

  test('giving up ends the waiting and not the run', async () => {
    await app.write('quitter', { a: 'One' });
    const [release, leaving] = [holdVisits(), new AbortController()];
    const waiting = app.run('visit', { user: 'quitter', signal: leaving.signal });
    const run = await openRunOf('quitter');
    leaving.abort();
    await expect(waiting).rejects.toThrow(/aborted/);
    release();
    await until('the run is done', async () => (await findRun(app.db, run))?.outcome === 'done');
  });

  test('a request whose lane was terminated is sent again', async () => {
    await app.write('patient', { a: 'One' });
    const release = holdVisits();
    const waiting = app.run('visit', { user: 'patient' });
    await openRunOf('patient');
    await app.client.workflow.getHandle('job:visit').terminate();
    release();
    expect(await waiting).toMatchObject({ outcome: 'done', processed: 1 });
  });
});

test('items set aside are shown to their own user, and a retry takes them up', async () => {
  for (const user of ['ann', 'bob']) {
    poisoned.add(user);
    await app.write(user, { [`${user}.md`]: 'Poison' });
  }
  await app.run('visit');
  await until('both are set aside', async () => (await get('/v1/set-aside?job=visit')).items.length === 2);
  const { token } = await post('/v1/users/ann/tokens');
  expect((await get('/v1/users/ann/set-aside?user=bob', token)).items).toMatchObject([
    { job: 'visit', note: 'ann.md', attempts: 3 },
  ]);
  const [bobs] = (await get('/v1/set-aside?user=bob')).items;
  expect((await post(`/v1/users/ann/set-aside/retry?id=${bobs.id}`, undefined, token)).status).toBe(404);

  poisoned.clear();
  expect(await post('/v1/users/ann/set-aside/retry', undefined, token)).toEqual({ retried: 1 });
  await until("Ann's has succeeded", async () => (await get('/v1/users/ann/set-aside')).items.length === 0);
  expect((await get('/v1/set-aside')).items).toEqual([bobs]);
});

describe('pauses', () => {
  test("a job's pause is its Schedule's, and resuming takes up what is due", async () => {
    const isPaused = async () => (await app.client.schedule.getHandle('nightloom-visit').describe()).state.paused;
    expect(await post('/v1/jobs/visit/pause')).toEqual({ job: 'visit', paused: true });
    expect(await isPaused()).toBe(true);
    await app.write('paused', { a: 'One' });
    await post('/v1/jobs/visit/resume');
    expect(await isPaused()).toBe(false);
    await until('the note is visited', () =>
      app.db.first(sql`SELECT FROM nightloom.item_marks WHERE job = 'visit' AND user_id = 'paused'`),
    );
  });

  test("the model's pause defers a build, which goes on when it is lifted", async () => {
    const pause = await post('/v1/model/pause?for=2h');
    expect(Math.round((Date.parse(pause.until) - Date.now()) / 3_600_000)).toBe(2);
    expect(await get('/v1/model/pause')).toEqual(pause);
    await app.write('sleeper', { 'a.md': 'Kafka depends on ZooKeeper, which keeps the state of its cluster.' });
    expect(await app.run('graph-evolve', { user: 'sleeper' })).toMatchObject({ outcome: 'deferred' });
    expect((await get('/v1/users/sleeper/evolve')).last_error).toMatch(/paused/);
    expect(await post('/v1/model/resume')).toEqual({ paused: false, until: null });
    await until('the build has ended', async () => (await get('/v1/users/sleeper/evolve')).builds > 0);
  });
});

/** Passes connections on to `target` while it is up. */
async function cable(at, target) {
  const sockets = new Set<Socket>();
  const state = { up: true, refused: 0 };
  const server = createServer((near) => {
    if (!state.up) {
      state.refused++;
      return near.destroy();
    }
    const far = connect(target);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => {}).on('close', () => to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(at), 'listening');
  const cut = () => {
    state.up = false;
    for (const socket of sockets) socket.destroy();
  };
  whenFinished(() => [cut(), server.close()]);
  return { state, cut, port: (server.address() as any).port };
}

/** An API without workers or a relay, whose lines to the servers of `on` can be cut. */
async function cabledApi(on) {
  const { host, port, user, password, database } = new pg.Client({ connectionString: on.env.DATABASE_URL });
  const folder = tempFolder();
  const postgres = await cable({ path: join(folder, '.s.PGSQL.5432') }, { path: join(host, `.s.PGSQL.${port}`) });
  const temporalPort = Number(on.env.TEMPORAL_ADDRESS.split(':').at(-1));
  const temporal = await cable({ host: '127.0.0.1', port: 0 }, { host: '127.0.0.1', port: temporalPort });
  const { services, close } = wire(on.services.settings, jobs, {
    databaseUrl: `postgres://${user}:${password ?? ''}@localhost/${database}?host=${folder}&port=5432`,
    temporal: { address: `127.0.0.1:${temporal.port}`, namespace: on.env.TEMPORAL_NAMESPACE, embedded: true },
  });
  whenFinished(close);
  const api = await startApi(services, { token: on.token });
  whenFinished(api.stop);
  return { postgres, temporal, services, http: httpClient(api.url) };
}

describe('outages', () => {
  test('without Postgres requests get 503, and a wait for a run outlasts it', async () => {
    const { postgres, services, http } = await cabledApi(app);
    await app.write('survivor', { a: 'One' });
    const release = holdVisits();
    const waiting = runJob(services, 'visit', { user: 'survivor', wait: true });
    await openRunOf('survivor');
    postgres.cut();
    await until('the wait has met the outage', () => postgres.state.refused > 0);
    const away = { status: 503, detail: expect.stringMatching(/Postgres does not answer/) };
    expect((await http('PUT', '/v1/users/survivor/notes/b', { body: 'Two' })).body).toMatchObject(away);
    expect((await http('GET', '/readyz')).body).toMatchObject(away);
    expect((await http('GET', '/healthz')).status).toBe(200);
    postgres.state.up = true;
    release();
    expect(await waiting).toMatchObject({ outcome: 'done', processed: 1 });
  });

  test('without Temporal a run gets 503, while writes and a request for a build are kept', async () => {
    const own = await startNightloom({ temporal: true, jobs });
    await own.stop();
    const { temporal, http } = await cabledApi(own);
    temporal.cut();
    await http('PUT', '/v1/users/mei', { settings: { graphify: { auto_evolve: { enabled: false } } } });
    expect((await http('PUT', '/v1/users/mei/notes/a.md', { body: 'Tea.' })).status).toBe(200);
    const away = { status: 503, detail: expect.stringMatching(/Temporal does not answer/) };
    const [run, ready, before] = await Promise.all([
      http('POST', '/v1/jobs/visit/run?wait=true'),
      http('GET', '/readyz'),
      http('GET', '/v1/users/mei/evolve'),
    ]);
    expect([run.body, ready.body, before.body]).toMatchObject([away, away, { state: 'idle' }]);
    expect(await http('POST', '/v1/users/mei/evolve')).toMatchObject({ status: 202, body: { state: 'waiting' } });

    const again = await startNightloom({ jobs, on: own });
    await until('the build has ended', async () => (await again.http('GET', '/v1/users/mei/evolve')).body.builds === 1);
  });
});
