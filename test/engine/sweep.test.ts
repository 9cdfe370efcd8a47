import { describe, expect, test, vi } from 'vitest';
import { listAbsences } from '../../models/store.ts';
import { sql } from '../../platform/db/database.ts';
import { formatTimeOfDay } from '../../platform/time/time-of-day.ts';
import { DAY, HOUR } from '../../workflows/rules/duration.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import {
  barrier,
  echoPrompt,
  endedRun,
  laneEnded,
  modelJob,
  NOTES_AS_ITEMS,
  noteJob,
  numberedNotes,
  plainJob,
  runsOf,
} from '../support/small-jobs.ts';

const ON_WRITE = { triggers: { write: true } };
const ON_TEMPORAL = { temporal: true };
const SLOW_RETRIES = { NIGHTLOOM_RETRY_DELAY: '1h' };

const start = (jobs, env = {}, options = {}) => startNightloom({ jobs, env, scheduler: false, ...options });
const wake = ({ services }, job) => services.dispatcher.wake(job, { trigger: 'schedule' });
const failures = ({ db }) => db.rows(sql`SELECT * FROM nightloom.item_failures ORDER BY id`);
const setAside = async ({ http }) => (await http('GET', '/v1/set-aside')).body.items;
const someSetAside = (app) => until('an item is set aside', async () => (await setAside(app))[0]);
const noneFailing = (app) => until('no item is failing', async () => (await failures(app)).length === 0);
const asked = ({ ollama }) => ollama.calls.map(({ prompt }) => prompt);

/** How long the lane has chosen to wait after its latest run. */
const timerMs = (app, lane) =>
  until('the lane waits', async () => {
    const { events } = await app.client.workflow.getHandle(`job:${lane}`).fetchHistory();
    return events.at(-1).timerStartedEventAttributes?.startToFireTimeout.seconds * 1000;
  });

/** It fails on the keys in `bad`. */
function pickyJob(declared?) {
  const [bad, tries] = [new Set(['bad']), []];
  async function run({ id }) {
    tries.push({ id, at: Date.now() });
    if (bad.has(id)) throw Object.assign(new Error('It is sour.'), { code: 'sour' });
  }
  return { bad, job: noteJob('picky', run, declared), triesOf: (key) => tries.filter(({ id }) => id === key) };
}

describe('an item that fails', () => {
  test('backs off, is set aside in sight with a timer for the next day, and is retried on request', async () => {
    const { job, bad, triesOf } = pickyJob(ON_WRITE);
    const app = await start([job], {}, ON_TEMPORAL);
    await app.write('mei', { bad: 'Lemon.', good: 'Tea.' });

    const item = await someSetAside(app);
    expect(item).toMatchObject({ user: 'mei', note: 'bad', attempts: 3, code: 'sour', error: 'It is sour.' });
    const [first, second, third, ...more] = triesOf('bad').map(({ at }) => at);
    expect([triesOf('good').length, more]).toEqual([1, []]);
    expect(second - first).toBeGreaterThanOrEqual(100);
    expect(third - second).toBeGreaterThanOrEqual(200);
    expect((await timerMs(app, 'picky')) / DAY).toBeCloseTo(1);

    await wake(app, 'picky');
    expect(await endedRun(app, 'picky', (run) => run.triggers.includes('schedule'))).toMatchObject({ outcome: 'idle' });
    expect(await app.run('picky')).toMatchObject({ outcome: 'failed', failed: 1, reason: 'It is sour.' });
    bad.clear();
    expect((await app.http('POST', `/v1/set-aside/retry?id=${item.id}`)).body).toEqual({ retried: 1 });
    await noneFailing(app);
    expect(triesOf('bad')).toHaveLength(5);
  });

  test('counts once in a run that outlasts its backoff, and again in the next run', async () => {
    let tries = 0;
    async function run({ id }, { db }) {
      if (id === 'bad') throw new Error(`Try ${++tries}.`);
      await until('its backoff is over', () =>
        db.first(sql`SELECT FROM nightloom.item_failures WHERE retry_at < now()`),
      );
    }
    const app = await start([noteJob('slow', run)]);
    await app.write('mei', { bad: 'Lemon.', good: 'Tea.' });
    expect(await app.run('slow')).toMatchObject({ outcome: 'done', processed: 1, failed: 1 });
    await someSetAside(app);
    const failedRuns = (await runsOf(app, 'slow')).filter(({ failed }) => failed > 0);
    expect(failedRuns.length).toBeLessThan(tries);
    expect(await app.run('slow')).toMatchObject({ outcome: 'failed', failed: 1, reason: 'Try 4.' });
    expect(await app.db.rows(sql`SELECT FROM nightloom.run_failures`)).toEqual([]);
  });

  test('counts once in a run where its step reports the failure itself, twice', async () => {
    let tries = 0;
    const due = () => sql`SELECT 'feed' AS item, least(${tries}::int, 1) AS input_hash`;
    async function run(_, { commit }) {
      await commit(async () => ({ processed: 0, failed: 1, tries: 1 }));
      tries++;
    }
    const app = await start([plainJob('poll', run, { step: { due } })]);
    expect(await app.run('poll')).toMatchObject({ outcome: 'failed', failed: 1 });
    expect(await runsOf(app, 'poll')).toMatchObject([{ counts: { tries: 2 } }]);
  });

  test('begins afresh when it changes, and is forgotten when it goes', async () => {
    const { job, triesOf } = pickyJob(ON_WRITE);
    const app = await start([job]);
    await app.write('mei', { bad: 'Lemon.' });
    await someSetAside(app);
    await app.write('mei', { bad: 'Lime.' });
    await until('it has had three more tries', () => triesOf('bad').length === 6);
    await app.db.run(sql`UPDATE nightloom.notes SET index_only = true`);
    await noneFailing(app);
    expect(triesOf('bad')).toHaveLength(6);
  });

  test('is tried again when the model changes', async () => {
    const jobs = [modelJob('ask', ON_WRITE)];
    const app = await start(jobs, {}, { model: { models: ['qwen3.5:0.8b', 'better'] } });
    app.ollama.script(({ model, prompt }) => (model !== 'better' && prompt === 'hard' ? 'no JSON' : undefined));
    await app.write('mei', { hard: 'Lemon.', easy: 'Tea.' });
    expect(await someSetAside(app)).toMatchObject({ note: 'hard' });
    await app.stop();

    await wake(await start(jobs, { NIGHTLOOM_MODEL: 'better' }, { on: app }), 'ask');
    await expect
      .poll(() => app.ollama.calls.filter(({ model }) => model === 'better'))
      .toMatchObject([{ prompt: 'hard' }]);
    await noneFailing(app);
  });

  test('leaves nothing of what it wrote, even if its step hides the error or a row is missing', async () => {
    const write = (id) => async (tx) => {
      await tx.run(sql`INSERT INTO nightloom.users (id) VALUES (${id})`);
      if (id === 'hidden') throw new Error('It is sour.');
      await tx.run(sql`INSERT INTO nightloom.tokens (user_id, hash) VALUES ('nobody', '')`);
    };
    const job = noteJob('careless', ({ id }, { commit }) => commit(write(id)).catch(() => {}));
    const app = await start([job], SLOW_RETRIES);
    await app.write('mei', { hidden: 'Lemon.', dangling: 'Lime.' });
    expect(await app.run('careless')).toMatchObject({ outcome: 'failed', processed: 0, failed: 2 });
    expect(await app.db.rows(sql`SELECT id FROM nightloom.users`)).toEqual([{ id: 'mei' }]);
  });

  test('never silences a step without items, which is retried by a timer and then in every run', async () => {
    let tries = 0;
    const app = await start([plainJob('whole', () => Promise.reject(new Error(`Try ${++tries}.`)))], {}, ON_TEMPORAL);
    await wake(app, 'whole');
    await someSetAside(app);
    await timerMs(app, 'whole');
    await wake(app, 'whole');
    expect(await endedRun(app, 'whole', (run) => run.reason === 'Try 4.')).toMatchObject({ outcome: 'failed' });
    expect(await app.db.rows(sql`SELECT last_success_at AS at FROM nightloom.job_states`)).toEqual([{ at: null }]);
  });
});

describe('a run', () => {
  test('sets a timer for work that is not ready, which a request for another user does not put off', async () => {
    const due = () => sql`SELECT *, dated AS not_before FROM (${NOTES_AS_ITEMS}) notes`;
    const app = await start([noteJob('later', undefined, { step: { due } })], {}, ON_TEMPORAL);
    const readyIn = (user, wait) =>
      app.db.run(sql`UPDATE nightloom.notes SET updated_at = now() + ${wait}::interval WHERE user_id = ${user}`);
    await Promise.all([app.write('mei', { a: 'Tea.' }), app.write('ana', { b: 'Rope.' })]);
    await Promise.all([readyIn('mei', '1 hour'), readyIn('ana', '5 hours')]);
    expect(await app.run('later')).toMatchObject({ outcome: 'idle' });
    await app.run('later', { user: 'ana' });
    expect((await timerMs(app, 'later')) / HOUR).toBeCloseTo(1, 1);

    await readyIn('mei', '1 second');
    await wake(app, 'later');
    const done = await endedRun(app, 'later', (run) => run.processed === 1);
    const { at } = await app.db.one(sql`SELECT updated_at AS at FROM nightloom.notes WHERE user_id = 'mei'`);
    expect(+done.finished_at).toBeGreaterThanOrEqual(+at);
  });

  test('drops the result for a note that changed meanwhile, and works on the new text', async () => {
    const [hold, written] = [barrier(), []];
    async function run({ noteId }, { db, commit }) {
      const { body } = await db.one(sql`SELECT body FROM nightloom.notes WHERE id = ${noteId}`);
      await hold.pass();
      await commit(async () => void written.push(body));
    }
    const app = await start([noteJob('copy', run, ON_WRITE)]);
    await app.write('mei', { a: 'Old.' });
    await hold.reached();
    await app.write('mei', { a: 'New.' });
    hold.open();
    await endedRun(app, 'copy', (run) => run.processed > 0);
    expect([written, await failures(app)]).toEqual([['New.'], []]);
  });

  test('ends even if its query gives nulls, and prunes the old records of its own job', async () => {
    const due = () => sql`SELECT NULL AS item, NULL AS input_hash, NULL::boolean AS fresh`;
    const app = await start([plainJob('nulls', undefined, { step: { due } }), plainJob('other')]);
    const age = (days) =>
      app.db.run(sql`
        UPDATE nightloom.job_runs SET started_at = started_at - make_interval(days => ${days}),
          finished_at = finished_at - make_interval(days => ${days})`);
    await app.run('other');
    for (const days of [2, 29, 0]) {
      expect(await app.run('nulls')).toMatchObject({ outcome: 'done', processed: 1 });
      await age(days);
    }
    await laneEnded(app, 'nulls');
    const ages = async (job) => (await runsOf(app, job)).map((run) => Math.round((Date.now() - run.started_at) / DAY));
    expect([await ages('nulls'), await ages('other')]).toEqual([[29, 0], [31]]);
  });

  test('leaves out a user who has switched the job off, until they switch it on', async () => {
    const users = [];
    const app = await start([noteJob('autotag', async ({ user }) => users.push(user), ON_WRITE)]);
    const turn = (enabled) => app.http('PUT', '/v1/users/mei', { settings: { jobs: { autotag: { enabled } } } });
    await turn(false);
    await app.write('mei', { a: 'Tea.' });
    await app.write('ana', { b: 'Rope.' });
    await app.run('autotag');
    expect(await app.run('autotag', { user: 'mei' })).toMatchObject({ outcome: 'idle' });
    expect(users).toEqual(['ana']);
    await turn(true);
    await until("mei's note is done", () => users.includes('mei'));
    expect((await runsOf(app, 'autotag')).filter((run) => run.rescued > 0)).toEqual([]);
  });
});

describe('model work', () => {
  test('is held by a pause, with no attempt used, and goes on by itself when the pause ends', async () => {
    const app = await start([modelJob('ask', ON_WRITE), noteJob('plain')], SLOW_RETRIES);
    await app.http('POST', '/v1/model/pause');
    await app.write('mei', { a: 'Tea.' });
    expect(await app.run('ask')).toMatchObject({ outcome: 'deferred', reason: expect.stringContaining('paused') });
    expect(await app.run('plain')).toMatchObject({ outcome: 'done' });
    expect([asked(app), await failures(app)]).toEqual([[], []]);

    // Long enough for the model watch to see it. The lane's own timer is an hour away.
    await app.http('POST', '/v1/model/pause?for=4s');
    expect(await endedRun(app, 'ask', (run) => run.processed > 0)).toMatchObject({ outcome: 'done', rescued: 0 });
  });

  test('leaves the time since which the model is away as it is, while its retry is under way', async () => {
    const retry = barrier();
    let tries = 0;
    async function run({ id }, { ask }) {
      if (++tries === 3) await retry.pass();
      await ask(echoPrompt, id);
    }
    const models = [{ name: 'qwen3.5:0.8b', remote_host: 'https://ollama.example' }];
    const app = await start([modelJob('ask', { ...ON_WRITE, step: { run } })], {}, { model: { models } });
    await app.write('mei', { a: 'Tea.' });
    await until('a retry is under way', () => tries === 3);
    const [before, looks] = [await listAbsences(app.db), vi.spyOn(app.services.modelServer, 'models')];
    const isForgotten = async () => (await listAbsences(app.db)).length === 0;
    await until('the model has been looked for', () => looks.mock.calls.length > 2 || isForgotten());
    const after = await listAbsences(app.db);
    retry.open();
    expect(before).toMatchObject([{ code: 'model_refused' }]);
    expect(after).toEqual(before);
  });

  test('keeps its backlog to NIGHTLOOM_BACKLOG_HOURS, but not fresh writes or urgent steps', async () => {
    const inHours = (hours) => formatTimeOfDay({ hour: (new Date().getUTCHours() + hours) % 24, minute: 0 });
    const jobs = [modelJob('ask'), modelJob('review', { step: { urgent: true } })];
    const app = await start(jobs, { ...SLOW_RETRIES, NIGHTLOOM_BACKLOG_HOURS: `${inHours(3)}-${inHours(5)}` });
    await app.write('mei', numberedNotes(11));
    await app.write('ana', { fresh: 'Tea.' });
    const reason = expect.stringContaining(`waits until ${inHours(3)}`);
    expect(await app.run('ask')).toMatchObject({ outcome: 'deferred', processed: 1, reason });
    expect(asked(app)).toEqual(['fresh']);
    expect(await app.run('review')).toMatchObject({ outcome: 'done', processed: 12 });
    await app.stop();

    await start(jobs, { NIGHTLOOM_BACKLOG_HOURS: `${inHours(23)}-${inHours(2)}` }, { on: app });
    expect(await endedRun(app, 'ask', (run) => run.outcome === 'done')).toMatchObject({ processed: 11 });
  });

  test('is deferred when a call waits too long for a slot, and uses no attempt', async () => {
    const app = await start(
      [modelJob('ask')],
      { NIGHTLOOM_MODEL_SLOTS: '1', NIGHTLOOM_MODEL_QUEUE_TIMEOUT: '500ms' },
      ON_TEMPORAL,
    );
    const hold = barrier();
    app.ollama.script(() => hold.pass());
    await app.write('mei', numberedNotes(3));
    await wake(app, 'ask');
    await hold.reached();
    await until('a call has waited in vain', async () => {
      const { events } = await app.client.workflow.getHandle('job:ask').fetchHistory();
      return events.some((event) => event.activityTaskTimedOutEventAttributes);
    });
    hold.open();
    expect(await endedRun(app, 'ask')).toMatchObject({ outcome: 'deferred', code: 'model_overloaded', failed: 0 });
    await laneEnded(app, 'ask');
    expect(asked(app).sort()).toEqual(['n0', 'n1', 'n2']);
  });

  test("serves a second user's note within a few calls while an import of 2,000 is under way", async () => {
    const app = await start([modelJob('ask', ON_WRITE)], {}, ON_TEMPORAL);
    const hold = barrier();
    app.ollama.script(() => hold.pass());
    await app.write('mei', numberedNotes(2000));
    await hold.reached(2);
    await app.http('PUT', '/v1/users/ana', {});
    await app.http('PUT', '/v1/users/ana/notes/single', { body: 'Tea.' });
    await until('it is logged', () => app.db.first(sql`SELECT FROM nightloom.note_heads WHERE user_id = 'ana'`));
    hold.open();
    await until('it is served', () => asked(app).includes('single'));
    expect(asked(app).indexOf('single')).toBeLessThan(10);
  });
});
