import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { listSetAside } from '../../activities/store/failures.ts';
import { hasMarker } from '../../activities/store/markers.ts';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { embeddingBackfill } from '../../features/search/embedding-backfill-job.ts';
import { searchIndex } from '../../features/search/search-index-job.ts';
import { pauseModel, resumeModel } from '../../models/store.ts';
import { sql } from '../../platform/db/database.ts';
import { checkModels } from '../../workers/cli/doctor/model.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { until } from '../support/servers.ts';

const MODEL = 'qwen3-embedding:0.6b';
const start = (more = {}) => startNightloom({ jobs: [searchIndex, embeddingBackfill], scheduler: false, ...more });
const sent = ({ ollama }) => ollama.embeddings.splice(0).map(({ input }) => input);
const vectorsOf = async ({ db }, user) =>
  (await db.rows(sql`SELECT model FROM nightloom.chunk_vectors WHERE user_id = ${user} ORDER BY 1`)).map(
    (row) => row.model,
  );

describe('with one model', () => {
  let app: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    app = await start();
  });
  beforeEach(() => {
    app.ollama.scriptEmbedding(undefined);
    sent(app);
  });

  test("a model's vanishingly small numbers fail no search", async () => {
    const user = searcher(app, 'tiny');
    app.ollama.scriptEmbedding(({ input }) => input.map(() => [1, 1e-33, -1e-40]));
    await user.put('garage', 'Red car.');
    await app.run('search-index');
    expect(await user.search('automobile')).toMatchObject({ items: [{ key: 'garage' }] });
  });

  test("meaning finds what keywords cannot, within the user's own notes and the filter", async () => {
    const user = searcher(app, 'mei');
    await app.write('ana', { theirs: 'Red car.' });
    await user.put('garage', 'Red car.', { index_only: true, project: 'home' });
    await user.put('word', 'Red automobile.');
    await user.put('tea', 'Green oolong.');
    await app.run('search-index');
    expect(await user.search('automobile')).toMatchObject({
      mode: 'hybrid',
      notice: null,
      items: [
        { key: 'word', matched: ['keywords', 'meaning'] },
        { key: 'garage', matched: ['meaning'], snippet: 'Red car.' },
      ],
    });
    expect([await user.keys('automobile', '&project=home'), await user.keys('volcano')]).toEqual([['garage'], []]);
  });

  test('only changed chunks are embedded, in batches, and a vector goes with its text', async () => {
    const paragraphs = Array.from({ length: 12 }, (_, n) => `Part ${n}. ${'Words fill the page. '.repeat(50).trim()}`);
    const short = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [n, `Memory ${n}.`]));
    await app.write('edit', { ...short, long: paragraphs.join('\n\n') });
    await app.run('search-index');
    const [batches, { length }] = [sent(app), await vectorsOf(app, 'edit')];
    expect([batches.flat().length, length > 23, batches.length <= 5]).toEqual([length, true, true]);

    await app.write('edit', { long: paragraphs.join('\n\n').replace('Part 7.', 'Part seven.') });
    await app.db.run(
      sql`UPDATE nightloom.notes SET title = 'Named', key = 'moved' WHERE user_id = 'edit' AND key = '3'`,
    );
    await app.run('search-index');
    expect(sent(app)).toEqual([[expect.stringContaining('Part seven.')]]);
    expect(await vectorsOf(app, 'edit')).toHaveLength(length);
    await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = 'edit'`);
    expect(await vectorsOf(app, 'edit')).toEqual([]);
  });

  test('with the model overloaded, silent or paused, keywords answer and say so, and vectors stay owed', async () => {
    const user = searcher(app, 'busy');
    await user.put('a', 'Red car.');
    await app.run('search-index');
    const byKeywords = (why) => ({ mode: 'keywords', notice: expect.stringMatching(why), items: [{ key: 'b' }] });

    app.ollama.scriptEmbedding(() => 503);
    await user.put('b', 'Kind doctor.');
    expect(await user.search('doctor')).toMatchObject(byKeywords(/overloaded/));
    expect(await app.run('search-index')).toMatchObject({ outcome: 'deferred', failed: 0 });
    expect(await vectorsOf(app, 'busy')).toHaveLength(1);

    app.ollama.scriptEmbedding(({ input }) => (input[0].includes('Query:') ? 'hang' : undefined));
    sent(app);
    const late = byKeywords(/no answer within 2/);
    expect(await Promise.all([user.search('doctor'), user.search('doctor')])).toMatchObject([late, late]);
    await until(
      'one query is left to load the model',
      () => app.ollama.embeddings.filter((e) => e.aborted).length === 1,
    );

    app.ollama.scriptEmbedding(undefined);
    await pauseModel(app.db, undefined);
    expect(await user.search('doctor')).toMatchObject(byKeywords(/paused/));
    await resumeModel(app.db);
    await app.run('search-index');
    expect(await user.keys('physician')).toEqual(['b']);
  });

  test('a chunk that gives no vector is set aside by name, and holds up none of its batch', async () => {
    app.ollama.scriptEmbedding(({ input }) => (input.includes('Poison.') ? input.map(() => [0, 0]) : undefined));
    await app.write('bad', { a: 'Red car.', b: 'Poison.', c: 'Kind doctor.' });
    const setAside = await until('it is set aside', async () => (await listSetAside(app.db, {}, 0, 10))[0]);
    expect(setAside).toMatchObject({ job: 'search-index', note: 'b' });
    expect(await vectorsOf(app, 'bad')).toHaveLength(2);
  });
});

test('a change of model is a backfill, through which each vector meets only a query of its own model', async () => {
  const first = await start({ model: { models: [MODEL, 'other-embedder'] } });
  await first.write('mei', { car: 'Red car.', doctor: 'Kind doctor.' });
  await first.run('search-index');
  await first.run('embedding-backfill');
  await first.stop();

  const app = await start({ on: first, env: { NIGHTLOOM_EMBED_MODEL: 'other-embedder' } });
  const user = searcher(app, 'mei');
  const other = 'other-embedder:latest';
  await user.put('new', 'Blue car.');
  await app.run('search-index');
  expect(await vectorsOf(app, 'mei')).toEqual([other, MODEL, MODEL]);
  expect((await user.keys('automobile')).sort()).toEqual(['car', 'new']);

  app.ollama.models.shift();
  expect(await user.search('automobile')).toMatchObject({
    items: [{ key: 'new' }],
    notice: expect.stringMatching(/^Some notes/),
  });
  app.ollama.scriptEmbedding(() => 503);
  expect(await app.run('embedding-backfill')).toMatchObject({ outcome: 'deferred' });
  expect(await hasMarker(app.db, `embeddings:${other}`)).toBe(false);

  app.ollama.scriptEmbedding(undefined);
  await app.run('embedding-backfill');
  expect(await vectorsOf(app, 'mei')).toEqual([other, other, other]);
  expect([await hasMarker(app.db, `embeddings:${other}`), await hasMarker(app.db, `embeddings:${MODEL}`)]).toEqual([
    true,
    false,
  ]);
  expect(await user.search('physician')).toMatchObject({ items: [{ key: 'doctor' }], notice: null });

  await app.db.run(sql`UPDATE nightloom.chunk_vectors SET model = 'restored:latest'`);
  await app.run('search-index');
  expect(await vectorsOf(app, 'mei')).toEqual([other, other, other]);
});

test('a missing model is said once and is no problem; a remote one gets no text', async () => {
  const app = await start({ model: { models: ['qwen3.5:0.8b'] } });
  const user = searcher(app, 'mei');
  const pull = expect.stringContaining(`ollama pull ${MODEL}`);
  await user.put('a', 'Red car.');
  await app.run('search-index');
  await app.db.run(sql`UPDATE nightloom.uptime_spans SET started_at = now() - interval '9 days'`);
  await app.db.run(sql`UPDATE nightloom.model_absences SET since = now() - interval '8 days'`);
  const settings = { ...app.services.settings, watchdogIntervalMs: 300_000 };
  const problems = async () => (await readHealth({ ...app.services, settings })).problems.map(({ kind }) => kind);
  expect([app.said, await problems(), await user.search('car')]).toMatchObject([[pull], [], { notice: pull }]);
  expect((await checkModels(settings, [searchIndex]))[1]).toMatchObject({ state: 'warning', mend: pull });

  app.ollama.models.push({ name: MODEL, remote_host: 'https://example.com' });
  await until('it is there', () => app.said.some((line) => line.includes('is there')));
  expect(await app.run('search-index')).toMatchObject({
    outcome: 'deferred',
    reason: expect.stringContaining('cloud'),
  });
  await app.db.run(sql`UPDATE nightloom.model_absences SET since = now() - interval '8 days'`);
  expect(await problems()).toEqual(['model-away']);
  expect(sent(app)).toEqual([]);
});
