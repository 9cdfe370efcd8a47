import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { findCommunities } from '../../features/graph/communities.ts';
import { readGrouping, saveGrouping } from '../../features/graph/communities-store.ts';
import { RELATIONS } from '../../features/graph/extraction/relation-wording.ts';
import { sql } from '../../platform/db/database.ts';
import { numberedNotes, sentences, startGraphs } from '../support/graphs.ts';
import { noteText, pairsAnswer } from '../support/scripted-answers.ts';
import { until } from '../support/servers.ts';

let app;
async function start(options?) {
  app = await startGraphs({
    env: { NIGHTLOOM_EVOLVE_MIN_INTERVAL: '1h' },
    model: { models: ['qwen3.5:0.8b', 'other'] },
    ...options,
  });
}
beforeAll(() => start());
afterEach(() => app.ollama.script(undefined));

const labels = ({ nodes }) => nodes.map(({ label }) => label).sort();
const paragraphs = (name, count) =>
  Array.from({ length: count }, (_, n) => `${name}${n} uses Loom. ${'and so the thread goes on. '.repeat(15)}`.trim());
const remove = (user, key) => app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`);

async function callsOf(work) {
  const before = app.ollama.calls.length;
  await work();
  return app.ollama.calls.slice(before);
}

describe('what the graph holds', () => {
  it('notes, links, tags and names are published before the model has answered', async () => {
    const release = app.hold();
    await app.write('layers', { 'a.md': 'Layers uses Loom. See [[b]]. #craft', 'b.md': '' });
    await until('the model is asked', () => app.callsWith('Layers').length);
    const early = await app.graph('layers');
    expect(sentences(early)).toEqual(['a links_to b', 'a mentions Loom', 'a tagged craft']);
    expect(early.nodes.find(({ label }) => label === 'Loom')).toMatchObject({ kind: 'entity', found_by: ['name'] });
    release();
    await app.built('layers', 1);
    expect(sentences(await app.graph('layers'), 'model')).toEqual(['Layers uses Loom', 'a mentions Layers']);
  });

  it("every edge cites its notes, a model's edge quotes them, and labels are in the note's language", async () => {
    const notes = {
      'a.md': 'Django depends on Python. See [[茶]]. #web',
      'b.md': 'As we know, Django depends on Python.',
      '茶.md': '「乌龙茶」属于「青茶」。',
    };
    const graph = await app.build('cites', notes);
    expect(sentences(graph)).toEqual(
      expect.arrayContaining(['Django depends_on Python', '乌龙茶 part_of 青茶', 'a links_to 茶']),
    );
    for (const { origin, relation, evidence } of graph.edges) {
      expect(evidence).not.toEqual([]);
      for (const { note, quote } of evidence) expect(notes[note]).toContain(quote);
      if (origin === 'link' || origin === 'tag') continue;
      expect([...RELATIONS, 'mentions']).toContain(relation);
      for (const { quote } of evidence) expect(quote).not.toBe('');
    }
    const shared = graph.edges.find(({ relation }) => relation === 'depends_on');
    expect(shared.evidence.map(({ note }) => note)).toEqual(['a.md', 'b.md']);
  });

  it('a relation that the model denies is dropped, and Redis and redis are one node', async () => {
    app.ollama.script(({ format }) => pairsAnswer(format, () => false));
    const graph = await app.build('ground', { 'a.md': 'Sidekiq needs Redis.', 'b.md': 'We restart [[redis]] daily.' });
    expect(sentences(graph)).toEqual(['a mentions Redis', 'a mentions Sidekiq', 'b mentions Redis']);
    expect(labels(graph)).toEqual(['Redis', 'Sidekiq', 'a', 'b']);
  });

  it('the model reads only the sentences that may relate two things', async () => {
    const notes = { 'a.md': 'It rained all day. Priya works at Northwind. Lunch was late.', 'b.md': 'Rain in Oslo.' };
    const calls = await callsOf(() => app.build('sparing', notes));
    expect(calls.map(({ prompt }) => noteText(prompt).trim())).toEqual(['Priya works at Northwind.']);
  });

  it('communities are found and named, and keep their ids when little changes', async () => {
    const topic = (name) =>
      Object.fromEntries(
        [0, 1, 2, 3].map((n) => [`${name}${n}.md`, `We like ${name}. [[${name}${(n + 1) % 4}|next]]`]),
      );
    const before = await app.build('groups', { ...topic('Tea'), ...topic('Sleep') });
    expect(before.communities).toHaveLength(2);
    for (const name of ['Tea', 'Sleep']) {
      const ids = new Set(before.nodes.filter(({ label }) => label.startsWith(name)).map(({ community }) => community));
      expect(before.communities.filter(({ id }) => ids.has(id))).toMatchObject([
        { name: expect.stringContaining(name), size: 5 },
      ]);
    }

    const after = await app.build('groups', { 'new.md': 'We like Tea. [[Tea0|see]]' });
    expect(after.nodes).toEqual(expect.arrayContaining(before.nodes));
    const communityOf = (label) => after.nodes.find((node) => node.label === label).community;
    expect(communityOf('new')).toBe(communityOf('Tea'));
  });

  it('new nodes are placed by reading only what they touch, and just as the whole graph would place them', async () => {
    const chain = Array.from({ length: 30 }, (_, n) => [
      `n${n}.md`,
      `Name${n} uses Name${(n * 7) % 20}. [[n${n + 2}]]`,
    ]);
    await app.build('placing', { ...Object.fromEntries(chain), 'island.md': 'Atoll uses Reef.' });
    await app.db.run(sql`
      DELETE FROM nightloom.graph_communities WHERE user_id = 'placing' AND (node ~ 'name1[0-4]|atoll|reef' OR node IN (
        SELECT 'note:' || id FROM nightloom.notes WHERE key IN ('n11.md', 'n12.md', 'island.md')))`);
    await app.db.run(sql`INSERT INTO nightloom.graph_communities VALUES ('placing', 'entity:gone', 0)`);

    const [part, whole] = await Promise.all(
      [false, true].map((all) => readGrouping(app.db, 'placing', undefined, () => all)),
    );
    const placed = findCommunities({ ...whole, regroup: false }).membership;
    expect(part.nodes.length).toBeLessThan(whole.nodes.length / 2);
    await saveGrouping(app.db, 'placing', part, findCommunities(part));
    expect(new Map((await readGrouping(app.db, 'placing', undefined, () => true)).previous)).toEqual(new Map(placed));
  });

  it('it is exported as JSON and as GraphML', async () => {
    const { nodes, edges } = await app.build('export', { 'a & b.md': 'Export uses Loom. #out' });
    const { body, headers } = await app.http('GET', '/v1/users/export/graph?format=graphml');
    expect(headers.get('content-type')).toContain('application/graphml+xml');
    expect([nodes.length, edges.length]).toEqual([4, 4]);
    expect([body.match(/<node /g).length, body.match(/<edge /g).length]).toEqual([4, 4]);
    expect(body).toContain('a &#38; b');
  });
});

describe('what a change costs', () => {
  it('editing or inserting a paragraph takes at most two calls, and only its old facts go', async () => {
    let note = paragraphs('Para', 30);
    const build = () => app.build('edit', { 'long.md': note.join('\n\n') });
    expect((await callsOf(build)).length).toBeGreaterThan(4);

    note = note.with(12, 'Edited1 uses Shuttle.');
    expect((await callsOf(build)).length).toBeOneOf([1, 2]);
    note = note.toSpliced(3, 0, ...paragraphs('Inserted', 1));
    expect((await callsOf(build)).length).toBeOneOf([1, 2]);
    const relations = sentences(await app.graph('edit')).filter((edge) => edge.includes(' uses '));
    expect(relations).toEqual(note.map((paragraph) => paragraph.split('.')[0]).sort());
  });

  it('a move, a copy, a deletion and a save without change take no call', async () => {
    const edited = paragraphs('Moved', 30).toSpliced(2, 3).join('\n\n');
    await app.build('move', { 'a.md': paragraphs('Moved', 30).join('\n\n'), 'b.md': 'Spare uses Loom.' });
    const before = await app.build('move', { 'a.md': edited });
    const calls = await callsOf(async () => {
      await app.db.run(sql`UPDATE nightloom.notes SET key = 'c.md' WHERE user_id = 'move' AND key = 'a.md'`);
      await app.build('move');
      await remove('move', 'c.md');
      await app.build('move', { 'a.md': edited });
      await app.build('move', { 'a.md': edited, 'copy.md': 'Spare uses Loom.' });
      await remove('move', 'copy.md');
      expect(sentences(await app.build('move'))).toEqual(sentences(before));
    });
    expect(calls).toEqual([]);
  });

  it("one user's results never serve another", async () => {
    for (const user of ['mei', 'ada'])
      await app.build(user, { 'a.md': 'Twice uses Loom.', [`${user}.md`]: '[[mei|one]] [[ada|two]]' });
    expect(app.callsWith('Twice')).toHaveLength(2);
    expect(labels(await app.graph('ada'))).toEqual(['Loom', 'Twice', 'a', 'ada']);
  });

  it('a note with no words, only an image and an address, takes no call', async () => {
    const calls = await callsOf(() => app.build('wordless', { 'a.md': '![[loom.png]]\n\nhttps://example.com/loom' }));
    expect(calls).toEqual([]);
    expect(labels(await app.graph('wordless'))).toEqual(['a']);
  });

  it('names at the start, the middle and the end of a Chinese note of 20,000 characters all reach the graph', async () => {
    const filler = (from) => Array.from({ length: 770 }, (_, n) => `第${from + n}天我们照常喝茶。`).join('');
    const body = `「陆羽」写了书。${filler(1000)}「武夷山」位于「福建」。${filler(2000)}最后是「紫砂壶」。`;
    expect(body.length).toBeGreaterThan(20_000);
    await app.build('chinese', { '茶.md': body });
    expect(labels(await app.graph('chinese'))).toEqual(expect.arrayContaining(['陆羽', '武夷山', '福建', '紫砂壶']));
  });
});

describe('what goes away', () => {
  const notes = {
    'keep.md': 'Common uses Loom. [[gone|more]]',
    'gone.md': 'Secret uses Loom. Common uses Loom. #own [[keep|back]]',
  };

  it.each([
    ['deleted', (user) => remove(user, 'gone.md')],
    [
      'made index_only',
      (user) => app.http('PUT', `/v1/users/${user}/notes/gone.md`, { body: notes['gone.md'], index_only: true }),
    ],
    [
      'made index_only in its front matter',
      (user) => app.write(user, { 'gone.md': `---\nindex_only: true\n---\n${notes['gone.md']}` }),
    ],
  ])('what a note alone supported is gone as soon as it is %s, without a build', async (how, withdraw) => {
    const user = how.replaceAll(' ', '-');
    await app.write(user, notes);
    await app.built(user, 1);
    expect(labels(await app.graph(user))).toContain('Secret');

    await withdraw(user);
    const graph = await app.graph(user);
    expect(sentences(graph)).toEqual(['Common uses Loom', 'keep mentions Common', 'keep mentions Loom']);
    expect(JSON.stringify(graph)).not.toMatch(/secret|gone|own/i);
    expect((await app.evolve(user)).builds).toBe(1);

    expect(await callsOf(() => app.build(user))).toEqual([]);
    const results = await app.db.rows(sql`SELECT result FROM nightloom.extractions WHERE user_id = ${user}`);
    expect(JSON.stringify(results)).not.toContain('Secret');
  });

  it('a note that turns index_only while its chunk waits for the model reaches no prompt', async () => {
    const release = app.hold();
    await app.write('queued', numberedNotes('Queued', 6));
    await until('both slots are held', () => app.callsWith('Queued').length === 2);
    await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE user_id = 'queued'`);
    release();
    await until('the build ends', async () => (await app.evolve('queued')).builds === 1);
    expect(app.callsWith('Queued')).toHaveLength(2);
    expect((await app.graph('queued')).nodes).toEqual([]);
  });

  it('a change of model asks again, and the new answer replaces the old', async () => {
    await app.build('change', { 'a.md': 'Django uses Loom.', 'b.md': 'Sidekiq uses Loom.' });
    app.ollama.script(({ format }) => pairsAnswer(format, (pair) => pair.includes('Django')));
    await app.choose('change', { model: 'other' });
    const calls = await callsOf(() => app.build('change'));
    expect(calls.map(({ model }) => model)).toEqual(['other', 'other']);
    expect(sentences(await app.graph('change'), 'model')).toEqual(['Django uses Loom']);
  });
});

describe('a long build', () => {
  beforeAll(async () => {
    await app.stop();
    await start({ temporal: true });
  });

  it('publishes a consistent graph as it goes, and takes a fresh write ahead of its backlog', async () => {
    const release = app.hold(() => app.callsWith('Backlog').length > 6);
    await app.write('long', numberedNotes('Backlog', 40));
    const partial = await until('some results are published', async () => {
      const graph = await app.graph('long');
      return sentences(graph, 'model').length > 0 && graph.nodes.every(({ community }) => community !== null) && graph;
    });
    expect(await app.evolve('long')).toMatchObject({ state: 'building', builds: 0 });
    expect(sentences(partial).join()).not.toContain('undefined');

    await app.write('long', { 'fresh.md': 'Fresh uses Loom.' });
    await until('the write is signalled', async () => (await app.signals('long')).length === 2);
    const calls = await callsOf(async () => {
      release();
      await until('the build ends', async () => (await app.evolve('long')).builds === 1);
    });
    expect(calls.length).toBeGreaterThan(30);
    expect(calls.slice(0, 12).filter(({ prompt }) => prompt.includes('Fresh'))).toHaveLength(1);
  });

  it("lets no note's text, key or tag into Temporal's history, even when a call fails", async () => {
    app.ollama.script(({ prompt }) =>
      prompt.includes('Quokka') ? { status: 500, error: 'Quokka broke it' } : undefined,
    );
    await app.write('history', {
      'wombat.md': 'Numbat uses Bilby. #dingo [[echidna]]',
      'echidna.md': 'Quokka uses Bilby.',
    });
    await app.built('history', 1);
    expect(await app.run('graph-evolve', { user: 'history' })).toMatchObject({ failed: 1 });

    const lane = await app.client.workflow.getHandle('job:graph-evolve').fetchHistory();
    const textOf = (value) => {
      if (value instanceof Uint8Array) return Buffer.from(value).toString();
      return typeof value === 'object' && value ? Object.values(value).map(textOf).join(' ') : String(value);
    };
    const text = textOf([await app.events('history'), lane.events]);
    expect(text).toContain('"noteId"');
    expect(text).not.toMatch(/wombat|numbat|bilby|dingo|echidna|quokka/i);
  });

  it("of a note just under 5 MB holds up neither that user's next note nor another user", async () => {
    const body = paragraphs('Huge', 12_500)
      .join('\n\n')
      .slice(0, 5 * 1024 * 1024 - 1);
    expect(body).toHaveLength(5 * 1024 * 1024 - 1);
    await app.write('huge', { 'huge.md': body });
    expect(sentences(await app.build('beside', { 'a.md': 'Beside uses Loom.' }))).toContain('Beside uses Loom');

    await until('the model is reading it', () => app.callsWith('Huge').length);
    await app.write('huge', { 'small.md': 'Small uses Loom.' });
    await until('the small note is read', () => app.callsWith('Small').length);
    expect(await app.evolve('huge')).toMatchObject({ state: 'building', last_error: null });
    expect(app.callsWith('Huge').length).toBeLessThan(1000);
    await app.http('DELETE', '/v1/users/huge');
  });
});
