import { beforeAll, expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { sentences, startGraphs } from '../support/graphs.ts';
import { randomChanges } from '../support/random-changes.ts';
import { until } from '../support/servers.ts';

let app;
beforeAll(async () => {
  app = await startGraphs({ env: { NIGHTLOOM_EVOLVE_QUIET: '10ms', NIGHTLOOM_EVOLVE_MIN_INTERVAL: '0' } });
});

const settled = (user) =>
  until('the graph lacks nothing', () =>
    app.db.first(sql`
      SELECT FROM nightloom.graph_states JOIN nightloom.user_heads USING (user_id)
      WHERE user_id = ${user} AND settled_seq = seq AND NOT EXISTS (SELECT FROM nightloom.outbox)`),
  );

test('a build of the changed notes gives the graph that a build of all notes does', async () => {
  await app.build('mei', { 'first.md': 'Text' });
  const change = randomChanges(app.db, 'mei');
  for (let round = 0; round < 10; round++) {
    await change();
    await settled('mei');
    const [followed, whole] = [await app.graph('mei'), await app.build('mei')];
    expect([followed.nodes, followed.edges], `round ${round}`).toEqual([whole.nodes, whole.edges]);
  }
});

test('an edit has only its note and the links to it read, and a request all', async () => {
  await app.build('ann', { 'a.md': '[[Pot]]', 'b.md': 'Text', 'far.md': '[[b2]]', 'b2.md': 'Text' });
  await app.db.run(sql`DELETE FROM nightloom.graph_links WHERE user_id = 'ann'`);
  await app.write('ann', { 'b.md': '---\naliases: [Pot]\n---\nText' });
  await settled('ann');
  expect(sentences(await app.graph('ann'), 'link')).toEqual(['a links_to b']);
  expect(sentences(await app.build('ann'), 'link')).toEqual(['a links_to b', 'far links_to b2']);
});
