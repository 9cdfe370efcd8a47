import { createReadStream } from 'node:fs';
import { expect, test } from 'vitest';
import { restoreUsers } from '../../features/transfer/operations.ts';
import { packagePath } from '../../platform/package-root.ts';
import { sentences, startGraphs } from '../support/graphs.ts';
import { until } from '../support/servers.ts';

test('a graph of 0.1.0 opens whole, and loses nothing to a build without a model', async () => {
  const app = await startGraphs({ model: { models: [] } });
  await restoreUsers(app.services, createReadStream(packagePath('test/exports/0.1.0.jsonl.gz')), { replace: true });
  const stored = await app.graph('mei');
  expect(sentences(stored, 'model')).toEqual(expect.arrayContaining(['Oolong uses Oxidation', '乌龙茶 part_of 青茶']));

  await app.buildNow('mei');
  await until('the build is deferred', async () =>
    (await app.runs('mei')).some(({ code }) => code === 'model_missing'),
  );
  // A note and the entity that it is about become one node, so only the edge between those two goes.
  const now = sentences(await app.graph('mei'));
  const gone = ['Oolong mentions Oolong', 'Oxidation mentions Oxidation', 'Prices mentions Price'];
  expect(sentences(stored).filter((sentence) => !now.includes(sentence))).toEqual(gone);
  expect(app.ollama.calls).toEqual([]);
});
