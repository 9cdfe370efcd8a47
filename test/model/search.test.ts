import { expect, test } from 'vitest';
import { searchIndex } from '../../features/search/search-index-job.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { real } from './ask.ts';

test('a question finds its note though they share no word', async () => {
  expect(real.embedModel, 'an embedding model').not.toBeNull();
  const env = { OLLAMA_HOST: real.url, NIGHTLOOM_EMBED_MODEL: real.embedModel };
  const app = await startNightloom({ jobs: [searchIndex], env, scheduler: false });
  await app.write('mei', {
    1: 'The mechanic replaced the brake pads and changed the engine oil.',
    2: 'Knead the dough, let it rise overnight, and put the loaf in a hot oven.',
    // Longer than a small model's context.
    3: 'The quarterly budget review moved to Thursday, so invoices wait. '.repeat(70),
  });
  expect(await app.run('search-index')).toMatchObject({ failed: 0, reason: null });
  expect(await app.db.pool.query('SELECT FROM nightloom.chunk_vectors')).toMatchObject({ rowCount: 3 });

  const search = (q) =>
    until('the model answers in time', async () => {
      const { body } = await app.http('GET', `/v1/users/mei/search?${new URLSearchParams({ q })}`);
      return body.mode === 'hybrid' && body.items;
    });
  expect((await search('car repair'))[0]).toMatchObject({ key: '1', matched: ['meaning'] });
  expect((await search('how to bake bread'))[0]).toMatchObject({ key: '2', matched: ['meaning'] });
});
