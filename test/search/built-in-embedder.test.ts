import { expect, test } from 'vitest';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { embeddingBackfill } from '../../features/search/embedding-backfill-job.ts';
import { searchIndex } from '../../features/search/search-index-job.ts';
import { vectorModels } from '../../features/search/vectors-store.ts';
import { BUILT_IN_MODEL } from '../../models/encoders/catalogue.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import { pauseModel } from '../../models/store.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { until } from '../support/servers.ts';

const SERVED = 'qwen3-embedding:0.6b';
const start = (more = {}) =>
  startNightloom({ jobs: [searchIndex, embeddingBackfill], scheduler: false, encoders: 'scripted', ...more });
const LONG = `${'Words fill this page and say little. '.repeat(60)}\n${'Kind doctor. '.repeat(90)}`;

test('it needs no server, no pgvector and no end to a pause, finds the end of a long passage, and says when it is away', async () => {
  const app = await start({ model: { models: [] } });
  const user = searcher(app, 'mei');
  await app.db.run(sql`DROP EXTENSION IF EXISTS vector`);
  await pauseModel(app.db, undefined);
  await app.write('mei', { long: LONG, tea: 'Green oolong.' });
  expect(await app.run('search-index')).toMatchObject({ outcome: 'done' });
  expect(await user.search('physician')).toMatchObject({ mode: 'hybrid', notice: null, items: [{ key: 'long' }] });
  expect((await user.search('physician')).items[0].snippet).toMatch(/^….*Kind doctor/);
  expect([app.said, app.ollama.embeddings]).toEqual([[], []]);

  const absences = async () => (await readHealth(app.services)).model.absences.map(({ reason }) => reason);
  const cause = expect.stringContaining('No network.');
  app.services.encoders.away = new ModelUnavailable('model_missing', 'No network.');
  await user.put('car', 'Red car.');
  expect(await app.run('search-index')).toMatchObject({ outcome: 'deferred', failed: 0, reason: cause });
  expect(await user.search('car')).toMatchObject({ mode: 'keywords', notice: cause, items: [{ key: 'car' }] });
  await until('both are recorded', async () => (await absences()).length === 2);
  expect(await absences()).toEqual([cause, cause]);

  app.services.encoders.away = undefined;
  await until('the work goes on by itself', async () => (await user.keys('automobile')).includes('car'));
  await until('nothing is missing', async () => (await absences()).length === 0);
});

test("a home keeps its vectors' model while that answers, and then goes over to the built-in one", async () => {
  const first = await start({ encoders: undefined });
  await first.write('mei', { long: LONG });
  await first.run('search-index');
  await first.stop();

  const app = await start({ on: first, env: { NIGHTLOOM_WATCHDOG_INTERVAL: '1s' } });
  const user = searcher(app, 'mei');
  await user.put('car', 'Red car.');
  await app.run('search-index');
  await app.run('embedding-backfill');
  expect([await vectorModels(app.db, 'mei'), await user.keys('automobile')]).toEqual([[SERVED], ['car']]);

  const models = app.ollama.models.splice(0);
  await until('it is replaced', async () => (await vectorModels(app.db, 'mei')).join() === BUILT_IN_MODEL);
  expect(app.said).toContainEqual(expect.stringContaining(`NIGHTLOOM_EMBED_MODEL=${SERVED}`));
  expect(await user.search('automobile')).toMatchObject({ notice: null, items: [{ key: 'car' }] });
  await app.stop();

  app.ollama.models.push(...models);
  const back = await start({ on: app, env: { NIGHTLOOM_EMBED_MODEL: SERVED } });
  await back.run('embedding-backfill');
  expect(await vectorModels(back.db, 'mei')).toEqual([SERVED]);
});
