import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { allSteps, usesModel } from '../../activities/job.ts';
import { listSetAside } from '../../activities/store/failures.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { itemKey } from '../../workflows/rules/run.ts';
import { privateServers, startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { endedRun, runsOf } from '../support/small-jobs.ts';
import { allRows } from '../support/worlds.ts';
import { FIXTURES } from './checklist-fixtures.ts';

const WORDS = { ana: ['Juniper', 'Marigold', 'Tamarind'], mei: ['Bergamot', 'Osmanthus', 'Saffron'] };
const USERS = Object.keys(WORDS);
const EVERY_WORD = Object.values(WORDS).flat();
const SECRETS = ['Hemlock', 'Wolfsbane'];
/** These change whenever a job runs, whatever it finds. */
const BOOKKEEPING = ['job_runs', 'job_states', 'wakeups', 'uptime_spans', 'idle_users'];
/** All that an `index_only` note may be in. */
const INDEX = ['notes', 'note_parses', 'note_chunks', 'note_links', 'note_names', 'note_terms'];

/** A backfill leaves one even when it finds nothing to do. */
const isMarker = (row) => JSON.parse(row).value?.backfill !== undefined;
const bodyAbout = (word) => `${word} grows here. We like ${word}, see [[${word}]].`;
const callsOf = ({ ollama }) => ollama.calls.length + ollama.embeddings.length;
const wordsIn = (text, words = EVERY_WORD) => words.filter((word) => text.toLowerCase().includes(word.toLowerCase()));

async function tables({ db }, except: string[] = []): Promise<Record<string, string[]>> {
  const kept = Object.entries(await allRows(db)).filter(([name]) => !except.includes(name));
  return Object.fromEntries(kept.map(([name, rows]) => [name, rows.filter((row) => !isMarker(row))]));
}

const textOf = (value) =>
  value instanceof Uint8Array
    ? Buffer.from(value).toString()
    : typeof value === 'object' && value !== null
      ? Object.values(value).map(textOf).join(' ')
      : String(value);

/** The job, with `around` standing in for the `run` of one step, which then takes its items one by one. */
function tampered(job, name, around) {
  const wrap = (step) =>
    step.name === name ? { ...step, writePage: undefined, run: (item, context) => around(step, item, context) } : step;
  return {
    ...job,
    steps: job.steps.map(wrap),
    ...(job.keyed?.perUser && {
      keyed: { ...job.keyed, perUser: { ...job.keyed.perUser, steps: job.keyed.perUser.steps.map(wrap) } },
    }),
  };
}

/** The first job of each shape meets a real Temporal. In the release run, all do. */
const leadsItsShape = (job) => CATALOGUE.find(({ shape }) => shape === job.shape) === job;

async function prepare(job, options?) {
  const [fixture, servers] = await Promise.all([FIXTURES[job.name](), privateServers(options)]);
  let app;

  /** Users share their keys, which are no titles. */
  async function give(user, word, { place, indexOnly = false, frontMatter = '' }) {
    await servers.write(user, {});
    const { id } = await servers.db.one<{ id: number }>(sql`
      INSERT INTO nightloom.notes (user_id, key, body, index_only)
      VALUES (${user}, ${`Untitled ${place}.md`}, ${frontMatter + bodyAbout(word)}, ${indexOnly}) RETURNING id`);
    await fixture.make?.(servers, { user, word, noteId: id });
  }

  async function done() {
    const found = USERS.map(async (user) => {
      const results = await fixture.results(app, user, WORDS[user]);
      return [user, results.flatMap((text) => wordsIn(text, [...EVERY_WORD, ...SECRETS])).sort()];
    });
    return Object.fromEntries(await Promise.all(found));
  }

  return {
    ...servers,
    step: allSteps(job).find(({ name }) => name === fixture.step),
    polls: fixture.polls,
    give,
    done,
    allDone: () => expect.poll(done).toEqual(WORDS),
    async makeWork() {
      for (const user of USERS) for (const [place, word] of WORDS[user].entries()) await give(user, word, { place });
    },
    async start(around?) {
      const jobs = [around ? tampered(job, fixture.step, around) : job];
      app = await startNightloom({ on: servers, jobs, env: fixture.env, scheduler: false });
      return { ...app, tick: () => app.services.dispatcher.wake(job.name, { trigger: 'schedule' }) };
    },
    attemptsUsed: () => servers.db.rows(sql`SELECT error FROM nightloom.item_failures WHERE attempts > 0`),
  };
}

async function historiesOf(app, job) {
  const workflows = new Set((await runsOf(app, job.name)).map((run) => run.workflow_id));
  return until('every workflow is listed', async () => {
    const listed = [];
    for await (const each of app.client.workflow.list().intoHistories()) listed.push(each);
    return [...workflows].every((id) => listed.some(({ workflowId }) => workflowId === id)) && textOf(listed);
  });
}

/** Two users stay apart, `index_only` notes stay out, and no text gets into Temporal. */
async function expectPrivacy(app, job) {
  const ownersIn = (text) => USERS.filter((user) => wordsIn(text, WORDS[user]).length > 0);
  const prompts = app.ollama.calls.map(({ body }) => JSON.stringify(body));
  const rows = Object.values(await tables(app)).flat();
  // Embedding serves search, so it is the one model call that may hold an `index_only` note.
  const batches = app.ollama.embeddings.map(({ input }) => input.join());
  expect(prompts.length + batches.length > 0).toBe(usesModel(job));
  expect([...prompts, ...batches, ...rows].filter((text) => ownersIn(text).length > 1)).toEqual([]);
  expect(rows.filter((row) => ownersIn(row).some((user) => (JSON.parse(row).user_id ?? user) !== user))).toEqual([]);

  // A document's bytes are its note as it came in.
  const { documents, ...others } = await tables(app, INDEX);
  const beside = documents.map((row) => JSON.stringify({ ...JSON.parse(row), bytes: undefined }));
  const derived = [...beside, ...Object.values(others).flat()];
  expect([...prompts, ...derived].filter((text) => wordsIn(text, SECRETS).length > 0)).toEqual([]);

  const histories = app.inProcess ? app.inProcess.payloads.join(' ') : await historiesOf(app, job);
  expect(wordsIn(histories, [...EVERY_WORD, ...SECRETS, 'Untitled', '"runId"'])).toEqual(['"runId"']);
}

test('every job in the catalogue has a fixture in test/engine/checklist-fixtures.ts', () => {
  expect(Object.keys(FIXTURES).sort()).toEqual(CATALOGUE.map(({ name }) => name).sort());
});

const JOBS = CATALOGUE.map((job) => [job.name, job] as const);

describe.each(JOBS)('%s', (name, job) => {
  test('is idle when nothing is due, changes nothing in a second run, and keeps text private', async () => {
    const world = await prepare(job, leadsItsShape(job) ? { temporal: true } : {});
    await world.write('idle', {});
    const app = await world.start();
    async function timedRun() {
      const last = (await runsOf(app, name)).at(-1)?.id ?? 0;
      await app.tick();
      return endedRun(app, name, ({ id }) => id > last);
    }
    async function expectIdleRun() {
      // The job's own writes are logged and parsed like any other.
      await drainOutbox(app.db);
      await app.services.parser.catchUp({});
      const before = [await tables(app, BOOKKEEPING), callsOf(app)];
      const result = await (world.polls ? timedRun() : app.run(name));
      expect(result).toMatchObject({ outcome: 'idle', processed: 0, failed: 0, rescued: 0 });
      expect([await tables(app, BOOKKEEPING), callsOf(app)]).toEqual(before);
    }

    await expectIdleRun();
    await world.give('mei', SECRETS[0], { place: 8, indexOnly: true });
    await world.give('mei', SECRETS[1], { place: 9, frontMatter: '---\nindex_only: true\n---\n' });
    await world.makeWork();
    await app.run(name);
    expect(await world.done()).toEqual(WORDS);
    await until('no run is open', async () => (await runsOf(app, name)).every(({ outcome }) => outcome));
    await expectIdleRun();
    expect(await world.done()).toEqual(WORDS);
    expect((await runsOf(app, name)).filter((run) => run.rescued > 0 || run.user === 'idle')).toEqual([]);
    await expectPrivacy(app, job);
  });

  test('loses and doubles nothing when its worker is stopped in mid-page', async () => {
    const world = await prepare(job);
    const committed = [];
    let [writes, cut] = [0, false];
    const around = (step, item, context) =>
      step.run(item, {
        ...context,
        async commit(write) {
          const took = await context.commit(async (tx) => {
            const counts = await write(tx);
            if (++writes !== (step.due ? 2 : 1)) return counts;
            cut = true;
            await once(context.signal, 'abort');
            throw context.signal.reason;
          });
          if (took) committed.push(`${itemKey(item)} ${item.inputHash}`);
          return took;
        },
      });
    await world.makeWork();
    const first = await world.start(around);
    await first.tick();
    await until('it has written an item and not committed it', () => cut);
    await first.stop();

    const second = await world.start(around);
    await world.allDone();
    await until('no run is open', async () => (await runsOf(second, name)).every(({ outcome }) => outcome));
    expect(await world.done()).toEqual(WORDS);
    expect(committed).toEqual([...new Set(committed)]);
    expect(committed.length).toBeGreaterThan(0);
    expect(await world.attemptsUsed()).toEqual([]);
    expect((await runsOf(second, name)).filter(({ outcome }) => outcome === 'failed')).toEqual([]);
  });

  test('sets one poisoned item aside, does the rest, and does that one on request', async () => {
    const world = await prepare(job);
    let [poisoned, cured] = [undefined, false];
    await world.makeWork();
    const app = await world.start(async (step, item, context) => {
      poisoned ??= item;
      if (!cured && itemKey(item) === itemKey(poisoned)) throw new Error('It is poisoned.');
      return step.run(item, context);
    });
    await app.tick();

    const setAside = () => listSetAside(app.db, {}, 0, 10);
    await until('it is set aside', async () => (await setAside()).length > 0);
    await until('the rest is done', async () => {
      const done = await world.done();
      // An item that is no note may stand for all of its owner's work.
      const mayLose = (user) => ((poisoned.user ?? user) !== user ? 0 : poisoned.noteId === null ? Infinity : 1);
      return USERS.every((user) => WORDS[user].length - done[user].length <= mayLose(user));
    });
    expect(await world.done()).not.toEqual(WORDS);
    expect(await setAside()).toMatchObject([{ job: name, item: poisoned.id, attempts: 3, error: 'It is poisoned.' }]);

    cured = true;
    await app.http('POST', '/v1/set-aside/retry');
    await world.allDone();
    await until('it is off the list', async () => (await setAside()).length === 0);
  });
});

describe.each(JOBS.filter(([, job]) => usesModel(job)))('%s', (name, job) => {
  test('writes nothing while the model is away, and catches up by itself', async () => {
    const world = await prepare(job);
    const installed = world.ollama.models.splice(0);
    await world.makeWork();
    const app = await world.start();
    expect(await app.run(name)).toMatchObject({ outcome: 'deferred', failed: 0 });
    expect(await world.done()).toEqual({ ana: [], mei: [] });
    const { item_marks, item_failures } = await tables(app);
    expect([item_marks.filter((row) => JSON.parse(row).step === world.step.name), item_failures]).toEqual([[], []]);

    world.ollama.models.push(...installed);
    await world.allDone();
    expect((await runsOf(app, name)).filter(({ rescued }) => rescued > 0)).toEqual([]);
  });
});
