import { beforeAll, expect, test } from 'vitest';
import { resolveEntities } from '../../features/graph/index.ts';
import { sql } from '../../platform/db/database.ts';
import { randomOf } from '../../scripts/drill/random.ts';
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

test('after an edit, resolving all entities again changes none, nor which of them get a summary', async () => {
  const random = randomOf(1, 'entities');
  const crowd = Array.from({ length: 50 }, (_, n) => `Bo${'bdfgklmnpr'[n % 10]}${'aeiou'[Math.floor(n / 10)]}ta`);
  const says = (...names) => names.map((name) => `We spoke of ${name} today.`).join(' ');
  const everyone = `${says(...crowd.slice(0, 25))}\n\n# More\n\n${says(...crowd.slice(25))}`;
  await app.build('bo', {
    '1.md': everyone,
    '2.md': `Again. ${everyone}`,
    '3.md': says('Zorbs', 'Quill', 'WHO'),
    '4.md': 'Text',
  });
  const entities = () =>
    app.db.rows(sql`
      SELECT e.*, ARRAY(SELECT note_id || node FROM nightloom.entity_mentions WHERE entity_id = e.id ORDER BY 1) AS mentions
      FROM nightloom.entities e WHERE user_id = 'bo' ORDER BY id`);
  expect((await entities()).filter(({ summary_input }) => summary_input)).toHaveLength(50);

  const edits = [
    ...[says('Quill'), says('Zorb'), says('Quill'), says('the World Health Organization (WHO)'), 'Text'].map(
      (body) => ({ '4.md': body }),
    ),
    { '4.md': says('Quill'), '1.md': `${everyone} ${says('Quill')}` },
    { '4.md': 'Text', '1.md': everyone },
    ...[1, 2, 3].map(() => ({ '4.md': says(random.pick(crowd), random.pick(['Zorb', 'Quills', 'Quill'])) })),
  ];
  for (const edit of edits) {
    await app.write('bo', edit);
    await settled('bo');
    const followed = await entities();
    await app.db.transaction((tx) => resolveEntities(tx, 'bo'));
    expect(followed, JSON.stringify(edit['4.md'])).toEqual(await entities());
  }
});
