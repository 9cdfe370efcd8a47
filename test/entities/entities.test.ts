import { Readable } from 'node:stream';
import { beforeAll, expect, test } from 'vitest';
import { entitySummaries } from '../../features/entities/job.ts';
import { entityTools } from '../../features/entities/tools.ts';
import { findPath, readNeighbours } from '../../features/graph/connections.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { restoreUsers } from '../../features/transfer/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { sentences, startGraphs } from '../support/graphs.ts';
import { exported, tablesHolding } from '../support/worlds.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startGraphs({
    jobs: [graphEvolve, entitySummaries],
    env: { NIGHTLOOM_EVOLVE_MIN_INTERVAL: '1h' },
    model: { models: ['qwen3.5:0.8b', 'other'] },
  });
});

async function userWith(notes) {
  const user = `user${++users}`;
  const http = (method, path, body?) => app.http(method, `/v1/users/${user}/${path}`, body);
  const items = async (path) => (await http('GET', path)).body.items;
  const find = async (q) => (await items(`entities?q=${encodeURIComponent(q)}`))[0];
  return {
    ...{ user, http, items, find },
    graph: await app.build(user, notes),
    build: (more = {}) => app.build(user, more),
    names: async (q = '') => (await items(`entities?q=${q}`)).map(({ name }) => name).sort(),
    page: async (q) => (await http('GET', `entities/${(await find(q)).id}`)).body,
    remove: (key) => app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`),
    path: (from, to) => findPath(app.services, user, from, to),
  };
}

const NAMESAKES = { n1: 'Li Wei works at Acme.', n2: 'Li Wei works at Borel.' };

test('a note is the entity that it is about, under its aliases, plural and abbreviation too', async () => {
  const { graph, find, names, http } = await userWith({
    'PostgreSQL.md': '---\naliases: [Postgres, PG Server]\n---\nPostgreSQL keeps a write-ahead log (WAL).',
    n1: 'Sidekiq uses Postgres. We prune the WAL, and sync by CRDTs.',
    n2: 'We like one CRDT.',
  });
  const node = graph.nodes.find(({ key }) => key === 'PostgreSQL.md');
  expect(await find('postgres')).toMatchObject({
    id: node.entity,
    name: 'PostgreSQL',
    note: 'PostgreSQL.md',
    node: node.id,
  });
  expect((await find('postgres')).aliases.sort()).toEqual(['PG Server', 'Postgres']);
  expect(await names()).toEqual(['CRDT', 'PostgreSQL', 'Sidekiq', 'write-ahead log']);
  expect(graph.nodes.filter(({ label }) => /^postgres/i.test(label))).toEqual([node]);
  expect(graph.nodes.filter(({ community }) => community === null)).toEqual([]);
  expect(sentences(graph)).toContain('Sidekiq uses PostgreSQL');

  for (const { id } of graph.nodes) {
    const { edges } = (await http('GET', `graph?around=${encodeURIComponent(id)}`)).body;
    expect(edges).toEqual(graph.edges.filter(({ source, target }) => source === id || target === id));
  }
});

test('no path runs through namesakes, whose split is proposed and then keeps them apart', async () => {
  const { items, find, http, path, build, page } = await userWith(NAMESAKES);
  expect(await find('Li Wei')).toMatchObject({ in_doubt: true, mentions: 2 });
  expect(await path('Acme', 'Borel')).toMatchObject({ connected: false, notice: expect.stringContaining('Li Wei') });
  expect(await path('Li Wei', 'Borel')).toMatchObject({ connected: true });

  const [proposal] = await items('entity-proposals');
  expect(proposal).toMatchObject({
    action: 'split',
    notes: ['n2'],
    evidence: [{ quote: NAMESAKES.n1 }, { quote: NAMESAKES.n2 }],
  });
  const made = (await http('POST', `entity-proposals/${proposal.id}/accept`)).body;
  const graph = await build({ n2: 'Li Wei works at Borel. We like Li Wei.' });
  expect(graph.nodes.filter(({ label }) => label === 'Li Wei')).toHaveLength(2);
  expect((await page('Li Wei')).facts.map(({ text }) => text)).toEqual([NAMESAKES.n1]);
  expect([await items('entity-proposals'), await path('Acme', 'Borel')]).toEqual([[], { connected: false, path: [] }]);

  await http('POST', `entity-corrections/${made.correction}/undo`);
  await http('POST', `entity-proposals/${proposal.id}/dismiss`);
  expect(await path('Acme', 'Borel')).toMatchObject({ connected: true });
});

test('a change of job, or a common acquaintance, puts no name in doubt', async () => {
  const { items } = await userWith({
    n1: 'Ana Silva works at Acme. Bo Lund lives in Oslo with Kari Holm.',
    n2: 'Ana Silva now works at Borel.',
    n3: 'Bo Lund lives in Bergen with Kari Holm.',
  });
  expect(await items('entity-proposals')).toEqual([]);
});

test('corrections outlast edits, a new model and a restore, and each can be undone', async () => {
  const notes = {
    n1: 'Sidekiq uses Postgres.',
    n2: 'We like Postgres.',
    n3: 'Django uses PostgreSQL.',
    ...{ n4: NAMESAKES.n1, n5: NAMESAKES.n2 },
  };
  const { user, http, items, find, names, build } = await userWith(notes);
  const before = await items('entities');
  const [{ id: from }, { id: into }] = await items('entities?q=postgres');
  expect(await items('entity-proposals')).toContainEqual(expect.objectContaining({ id: `merge-${from}-${into}` }));

  expect((await http('POST', `entities/${from}/merge`, { into })).body).toMatchObject({
    id: into,
    name: 'PostgreSQL',
    aliases: ['Postgres'],
  });
  await http('PATCH', `entities/${(await find('Acme')).id}`, { name: 'Acme Tools', kind: 'Company' });
  await http('PATCH', `entities/${(await find('Sidekiq')).id}`, { hidden: true });
  await http('POST', `entities/${(await find('Li Wei')).id}/split`, { notes: ['n5'] });
  async function expectCorrected() {
    expect(await names()).toEqual(['Acme Tools', 'Borel', 'Django', 'Li Wei', 'Li Wei', 'PostgreSQL']);
    expect(await find('acme t')).toMatchObject({ kind: 'company', aliases: ['Acme'] });
    expect(await items('entities?hidden=true')).toMatchObject([{ name: 'Sidekiq' }]);
    expect(sentences(await app.graph(user), 'model')).toEqual([
      'Django uses PostgreSQL',
      'Li Wei works_at Acme Tools',
      'Li Wei works_at Borel',
    ]);
  }
  await expectCorrected();

  await build(Object.fromEntries(Object.keys(notes).map((key) => [key, 'nothing'])));
  expect(await names()).toEqual([]);
  await app.choose(user, { model: 'other' });
  await build(notes);
  await expectCorrected();
  await restoreUsers(app, Readable.from([await exported(app.db, { user })]), { replace: true });
  await build();
  await expectCorrected();

  for (const { id } of await items('entity-corrections')) await http('POST', `entity-corrections/${id}/undo`);
  expect(await names()).toEqual(before.map(({ name }) => name).sort());
});

test("a wrong correction, or one of another user's entity, is refused with its cause", async () => {
  const [{ http, find, user }, other] = [await userWith(NAMESAKES), await userWith(NAMESAKES)];
  const [{ id }, foreign] = [await find('Li Wei'), await other.find('Acme')];
  const answers = [
    await http('POST', `entities/${id}/merge`, { into: id }),
    await http('POST', `entities/${id}/split`, { notes: ['n1', 'n2'] }),
    await http('POST', `entities/${id}/split`, { notes: ['n3'] }),
    await http('PATCH', `entities/${id}`, {}),
    await http('PATCH', `entities/${id}`, { name: ' ' }),
    await http('POST', `entities/${id}/merge`, { into: foreign.id }),
    await http('GET', `entities/${foreign.id}`),
  ];
  expect(answers.map(({ status }) => status)).toEqual([400, 400, 400, 400, 400, 404, 404]);

  const [get, correct] = entityTools.map((tool) => (input) => tool.run(input, { services: app.services, user } as any));
  const made = await correct({ entity: 'li wei', split_off: ['n2'] });
  await expect(get({ entity: 'Li Wei' })).rejects.toThrow(/Several entities.*Acme.*Borel/);
  expect(await get({ entity: String(made.id) })).toMatchObject({ facts: [{ text: NAMESAKES.n2 }] });
  expect((await other.http('POST', `entity-corrections/${made.correction}/undo`)).status).toBe(404);
});

test('a page gives what holds and what held, each with its quote, and neighbours lead with what holds', async () => {
  const [old, moved] = ['Mei Lin lives in Seattle.', 'Mei Lin moved to Oslo.'];
  const { user, page, remove } = await userWith({
    n1: `It rained. ${old}`,
    n2: moved,
    n3: 'Coffee for Mei Lin and Bo Lund.',
  });
  await app.db.run(sql`
    WITH said AS (
      INSERT INTO nightloom.statements (user_id, note_id, quote, said_at, added, announces, keys)
      SELECT user_id, id, quote, at, false, false, '{}' FROM nightloom.notes
      JOIN (VALUES ('n1', ${old}, '2026-01-05Z'::timestamptz), ('n2', ${moved}, '2026-06-01Z')) v (key, quote, at) USING (key)
      WHERE user_id = ${user} ORDER BY at RETURNING id)
    INSERT INTO nightloom.statement_pairs (user_id, earlier_id, later_id, markable, conflicting, judged_at)
    SELECT ${user}, min(id), max(id), true, true, now() FROM said`);
  const { facts, related, notes } = await page('Mei Lin');
  expect(facts).toMatchObject([
    { text: 'Coffee for Mei Lin and Bo Lund.', valid_to: null },
    { text: moved, valid_to: null, evidence: [{ note: 'n2', quote: moved }] },
    { text: old, valid_to: '2026-06-01T00:00:00.000Z', replaced_by: { note: 'n2', quote: moved } },
  ]);
  expect(related.map(({ relation, name }) => `${relation} ${name}`)).toEqual([
    'lives_in Oslo',
    'mentioned_with Bo Lund',
    'lives_in Seattle',
  ]);
  expect(notes).toContainEqual({ note: 'n1', quote: old });
  const { connections } = await readNeighbours(app.services, user, 'mei lin', 10);
  expect(connections[0].target.name).toBe('Oslo');
  expect(connections.find(({ target }) => target.name === 'Seattle').evidence).toMatchObject([
    { replaced_by: { quote: moved } },
  ]);

  await remove('n2');
  expect((await page('Mei Lin')).facts.map(({ valid_to }) => valid_to)).toEqual([null, null]);
});

test('a summary keeps only what its quotes bear out, and a deleted note leaves no word in it or in a correction', async () => {
  const { user, http, find, page, remove, build, items } = await userWith({
    n1: 'Kari Holm works at Quillon.',
    n2: 'Kari Holm plays the cello.',
    n3: 'Kari Holm lives in Bergen.',
  });
  const points = ['Kari Holm plays the cello.', 'Kari Holm owns 3 boats.'].map((text) => ({
    text,
    sources: [1, 2, 3],
  }));
  app.ollama.script(() => ({ points, topics: [] }));
  await app.run('entity-summaries', { user });
  app.ollama.script(undefined);
  expect((await page('Kari')).summary).toMatchObject([
    { text: points[0].text, evidence: expect.arrayContaining([{ note: 'n2', quote: points[0].text }]) },
  ]);
  const { id } = await find('Quillon');
  await http('PATCH', `entities/${id}`, { name: 'Quillon Zymurgy' });
  await http('POST', `entities/${(await find('Bergen')).id}/merge`, { into: (await find('Kari')).id });

  await remove('n1');
  const shown = [
    await page('Kari'),
    await items('entities'),
    await items('entity-corrections'),
    await items('entities?q=zym'),
  ];
  expect(shown[0].summary).toBeNull();
  expect(JSON.stringify(shown)).not.toMatch(/quillon|zymurgy/i);
  expect((await http('GET', `entities/${id}`)).status).toBe(404);
  await build();
  expect(await tablesHolding(app.db, /quillon|zymurgy/i)).toEqual([]);
  expect(await items('entity-corrections')).toMatchObject([{ action: 'merge' }]);
});
