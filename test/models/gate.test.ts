import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { numberedNotes, sentences, startGraphs } from '../support/graphs.ts';
import { pairsAnswer } from '../support/scripted-answers.ts';
import { startScriptedOllama } from '../support/scripted-ollama.ts';
import { freePort, until, whenFinished } from '../support/servers.ts';

const deferredWith = (app, user, code) =>
  until(`a build is deferred with ${code}`, async () =>
    (await app.runs(user)).findLast((run) => run.outcome === 'deferred' && run.code === code),
  );
const failuresOf = (app, user) => app.db.rows(sql`SELECT * FROM nightloom.item_failures WHERE user_id = ${user}`);

it('with no Ollama, then no model, links are built and advice is given, and the rest follows unprompted', async () => {
  const port = await freePort();
  // No retry timer fires within the test, so only noticing the model can bring the rest.
  const app = await startGraphs({ env: { OLLAMA_HOST: `127.0.0.1:${port}`, NIGHTLOOM_RETRY_DELAY: '1h' } });
  await app.write('mei', { 'a.md': 'Mei uses Loom. [[b]]', 'b.md': '#craft' });
  await deferredWith(app, 'mei', 'model_unreachable');
  expect(sentences(await app.graph('mei'))).toEqual([
    'a links_to b',
    'a mentions Loom',
    'a mentions Mei',
    'b tagged craft',
  ]);
  expect(await app.evolve('mei')).toMatchObject({ builds: 0, last_error: expect.stringContaining('ollama serve') });

  const ollama = await startScriptedOllama({ port, models: [] });
  whenFinished(ollama.close);
  await until('it says what to pull', () => app.said.some((line) => line.includes('ollama pull qwen3.5:0.8b')));
  expect(await failuresOf(app, 'mei')).toEqual([]);

  ollama.models.push('qwen3.5:0.8b');
  expect(await app.built('mei', 1)).toMatchObject({ last_error: null });
  expect(sentences(await app.graph('mei'))).toContain('Mei uses Loom');
});

it('if the tenth call hangs once, it is aborted at the time limit and the build makes eleven calls in all', async () => {
  const app = await startGraphs({ env: { NIGHTLOOM_MODEL_MIN_TIMEOUT: '2s' } });
  app.ollama.script((_, n) => (n === 10 ? 'hang' : undefined));
  await app.write('mei', numberedNotes('Hang', 10));
  expect(await app.built('mei', 1)).toMatchObject({ builds: 1 });
  const { calls } = app.ollama;
  expect(calls).toHaveLength(11);
  expect(calls[9]).toMatchObject({ aborted: true, prompt: calls[10].prompt });
  expect(sentences(await app.graph('mei')).filter((edge) => edge.endsWith('uses Loom'))).toHaveLength(10);
});

it('calls never outnumber the slots, and one that waits too long defers its build, which then goes on', async () => {
  const app = await startGraphs({
    temporal: true,
    env: { NIGHTLOOM_MODEL_SLOTS: '1', NIGHTLOOM_MODEL_QUEUE_TIMEOUT: '1s' },
  });
  const release = app.hold();
  await app.write('mei', { 'a.md': 'First uses Loom.' });
  await until('the slot is taken', () => app.ollama.calls.length);
  await app.write('ada', { 'a.md': 'Second uses Loom.' });
  expect((await deferredWith(app, 'ada', 'model_overloaded')).reason).toContain('overloaded');
  expect(app.ollama.calls).toHaveLength(1);

  release();
  await app.built('ada', 1);
  expect(app.ollama.calls).toHaveLength(2);
});

describe('the gate', () => {
  let app;
  beforeAll(async () => {
    const models = [
      'qwen3.5:0.8b',
      'other',
      'deepseek-r1:7b',
      'gemma3:cloud',
      { name: 'renamed', family: 'gptoss' },
      { name: 'stub', remote_host: 'https://ollama.example' },
    ];
    app = await startGraphs({ model: { models } });
  });
  afterEach(() => app.ollama.script(undefined));
  const setAside = async (user) => (await app.http('GET', `/v1/users/${user}/set-aside`)).body.items;

  it.each([
    ['deepseek-r1:7b', 'reasoning model'],
    ['renamed', 'reasoning model'],
    ['gemma3:cloud', 'cloud model'],
    ['stub', 'cloud model'],
  ])('refuses %s as a %s when it is set, and again when it would be used', async (model, reason) => {
    const user = model.split(':')[0];
    expect((await app.choose(user, { model })).body.detail).toContain(reason);

    const settings = { graphify: { auto_evolve: { model } } };
    await app.db.run(sql`INSERT INTO nightloom.users (id, settings) VALUES (${user}, ${JSON.stringify(settings)})`);
    await app.write(user, { 'a.md': 'Refused uses Loom. #kept' });
    await deferredWith(app, user, 'model_refused');
    expect((await app.evolve(user)).last_error).toContain(reason);
    expect(sentences(await app.graph(user))).toEqual(['a mentions Loom', 'a tagged kept']);

    await app.choose(user, { model: 'other' });
    await app.built(user, 1);
    expect(sentences(await app.graph(user))).toContain('Refused uses Loom');
    expect(app.ollama.calls.filter((call) => call.model === model)).toEqual([]);
  });

  it('refuses a model that thinks although it was told not to, and keeps nothing of its answer', async () => {
    app.ollama.script(() => ({ thinking: 'Let me see.' }));
    await app.write('thinker', { 'a.md': 'Thinker uses Loom.' });
    expect((await deferredWith(app, 'thinker', 'model_refused')).reason).toContain('reasoning model');
    expect(sentences(await app.graph('thinker'), 'model')).toEqual([]);
    await app.http('DELETE', '/v1/users/thinker');
  });

  it('takes a change of model in the middle of a build', async () => {
    const release = app.hold();
    await app.write('midway', numberedNotes('Midway', 8));
    await until('both slots are held', () => app.callsWith('Midway').length === 2);
    await app.choose('midway', { model: 'other' });
    release();
    await app.built('midway', 1);
    expect(app.callsWith('Midway').map(({ model }) => model)).toEqual([
      ...Array(2).fill('qwen3.5:0.8b'),
      ...Array(8).fill('other'),
    ]);
  });

  it('sets aside in sight a chunk that always fails, publishes the rest, and tries again on request', async () => {
    app.ollama.script(({ prompt }) => (prompt.includes('Poison') ? 'not JSON' : undefined));
    await app.write('poison', { ...numberedNotes('Fine', 4), 'bad.md': 'Poison uses Loom.' });
    await until('it is set aside', async () => (await setAside('poison')).length);
    await app.built('poison', 1);
    expect(await setAside('poison')).toMatchObject([
      { job: 'graph-evolve', note: 'bad.md', code: 'malformed', attempts: 3 },
    ]);
    expect(app.callsWith('Poison')).toHaveLength(3);
    expect(sentences(await app.graph('poison')).filter((edge) => edge.endsWith('uses Loom'))).toHaveLength(4);

    app.ollama.script(undefined);
    await app.http('POST', '/v1/users/poison/set-aside/retry');
    await until('it is published', async () => sentences(await app.graph('poison')).includes('Poison uses Loom'));
    expect(await setAside('poison')).toEqual([]);
  });

  it.each([
    ['prose', 'Certainly! Here is your graph.'],
    ['inventions', { pairs: { 'Zanzibar and Cloves': 'uses' } }],
    ['half-answers', { response: '{"pairs":{', done: false }],
    ['errors', 500],
  ])('blames the model and no note when it answers only %s, and the graph does not shrink', async (user, reply) => {
    const before = await app.build(user, { 'a.md': 'Warp uses Loom. Weft uses Loom.', 'b.md': 'Reed uses Loom.' });
    app.ollama.script(() => reply);
    await app.write(user, {
      'a.md': 'Warp uses Loom. Weft uses Loom. Heddle uses Loom.',
      'b.md': 'Reed uses Loom. So it does.',
    });
    await deferredWith(app, user, 'model_failing');
    expect(sentences(await app.graph(user))).toEqual(expect.arrayContaining(sentences(before)));
    expect(sentences(await app.graph(user))).not.toContain('Heddle uses Loom');
    expect((await failuresOf(app, user)).filter(({ attempts }) => attempts > 0)).toEqual([]);

    app.ollama.script(undefined);
    await until('the edit is read', async () => sentences(await app.graph(user)).includes('Heddle uses Loom'));
    await app.built(user, 2);
  });

  it('keeps the names of an edited note when the model confirms nothing, and drops what it no longer says', async () => {
    await app.build('blank', { 'a.md': 'Django uses Loom.\n\nSidekiq uses Shuttle.' });
    app.ollama.script(({ format }) => pairsAnswer(format, () => false));
    const graph = await app.build('blank', { 'a.md': 'Django uses Loom.\n\nThe rest is gone.' });
    expect(sentences(graph)).toEqual(['a mentions Django', 'a mentions Loom']);
  });
});
