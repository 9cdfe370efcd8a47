import { beforeAll, describe, expect, test, vi } from 'vitest';
import { dedupe } from '../../features/dedupe/job.ts';
import { dailySummary } from '../../features/digests/summaries-job.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { autotag } from '../../features/tags-titles/autotag-job.ts';
import { estimateTokens } from '../../models/token-estimate.ts';
import { sql } from '../../platform/db/database.ts';
import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { diarist } from '../support/digests.ts';
import { startGraphs } from '../support/graphs.ts';
import { mcpOverHttp } from '../support/mcp.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startGraphs({
    jobs: [graphEvolve, autotag, dedupe, dailySummary],
    env: { NIGHTLOOM_EVOLVE_QUIET: '1h' },
  });
});

async function agent(user = `agent${++users}`, options?) {
  await app.http('PUT', `/v1/users/${user}`);
  const { token, id } = (await app.http('POST', `/v1/users/${user}/tokens`)).body;
  const mcp = await mcpOverHttp(`${app.url}/mcp`, token, options);
  return {
    ...mcp,
    user,
    token,
    tokenId: id,
    save: (text, more = {}) => mcp.call('save_memory', { text, ...more }),
    keys: async (tool, input = {}) => (await mcp.call(tool, input)).items.map(({ key }) => key),
  };
}

describe('saving', () => {
  let careless;
  beforeAll(async () => {
    careless = await agent();
  });

  test('the same text makes one memory, even from calls at once, and HTTP shows it as a note', async () => {
    const { save, keys, user } = await agent();
    const given = { tags: ['tea'], importance: 7, project: 'shop' };
    const saved = await Promise.all([1, 2, 3].map(() => save('Mei drinks 乌龙茶.', given)));
    expect(saved.map(({ status }) => status).sort()).toEqual(['created', 'unchanged', 'unchanged']);
    expect(await keys('list_memories')).toEqual([saved[0].key]);
    expect((await app.http('GET', `/v1/users/${user}/notes`)).body.items).toMatchObject([
      { ...given, body: 'Mei drinks 乌龙茶.', tags: [{ name: 'tea' }], created_at: saved[0].created_at },
    ]);
  });

  test('a repeat leaves the automatic tags on', async () => {
    const { save, call, user } = await agent();
    const text = 'The kettle needs descaling, because the kettle is full of limescale.';
    const { key } = await save(text, { tags: ['chores'] });
    await app.run('autotag', { user });
    expect((await save(text, { tags: ['chores'] })).status).toBe('unchanged');
    expect((await call('get_memory', { key })).tags).toEqual(expect.arrayContaining(['chores', 'kettle']));
  });

  test('a key replaces, and the old text saved anew does not overwrite its correction', async () => {
    const { save, call, keys } = await agent();
    const { key } = await save('The editor is Vim.', { importance: 9 });
    expect(await save('The editor is Helix.', { key })).toMatchObject({ key, status: 'updated' });
    expect(await keys('search_memories', { query: 'vim' })).toEqual([]);
    const again = await save('The editor is Vim.');
    expect(await save('The editor is Vim.')).toMatchObject({ key: again.key, status: 'unchanged' });
    expect(await call('get_memory', { key })).toMatchObject({ text: 'The editor is Helix.', importance: 9 });
  });

  test('a date and metadata come back, and the same words on another date are another memory', async () => {
    const { save, call } = await agent();
    const metadata = { turn: 7, from: { app: 'chat' } };
    const first = await save('Ran by the river.', { created_at: '2024-05-03', metadata });
    await save('Ran by the river.', { created_at: '2024-06-01T07:00:00+02:00' });
    expect(await save('Ran by the river.', { created_at: '2024-05-03' })).toEqual({ ...first, status: 'unchanged' });
    expect((await call('list_memories')).items).toMatchObject([
      { created_at: '2024-06-01T05:00:00.000Z', metadata: null },
      { created_at: '2024-05-03T00:00:00.000Z', updated_at: '2024-05-03T00:00:00.000Z', metadata },
    ]);
    expect((await call('get_memory', { key: first.key })).metadata).toEqual(metadata);
    expect((await call('get_context', { until: '2024-05-04' })).context).toBe('[1] 2024-05-03\nRan by the river.');
  });

  test.each([
    ['save_memory', { text: 'a', created_at: 'last week' }, /created_at/],
    ['save_memory', { text: 'a', metadata: [1] }, /metadata: Expected a JSON object/],
    ['save_memory', { text: ' \n' }, /text: It is blank/],
    ['save_memory', { text: 'a\0b' }, /NUL/],
    ['save_memory', { content: 'a' }, /"content"/],
    ['save_memory', { text: 'a', user: 'another' }, /"user"/],
    ['save_memory', { text: 'a', importance: 0.5 }, /importance/],
    ['save_memory', { text: 'a'.repeat(MAX_NOTE_BYTES + 1) }, /limit is 5 MB/],
    ['search_memories', { query: ' ' }, /blank/],
    ['list_memories', { cursor: 'x' }, /cursor/],
    ['list_memories', { since: '2026-03-02', until: '2026-03-01' }, /lies after/],
    ['get_summary', { period: '2026-02-30' }, /2026-W10/],
    ['forget_memory', { key: 'nothing' }, /no note with the key "nothing"/],
    ['get_job_status', { job: 'nothing' }, /The jobs are graph-evolve/],
    ['remember', {}, /The tools are .*save_memory/],
  ])('bad input %#, to %s, is refused with its cause and stores nothing', async (tool, input, cause) => {
    const { call, keys } = careless;
    await expect(call(tool, input)).rejects.toThrow(cause);
    expect(await keys('list_memories')).toEqual([]);
  });
});

describe('recalling', () => {
  test('search and list filter by project, tag and time, and give dates', async () => {
    const { save, call, keys, user } = await agent();
    await save('Deploy on Fridays.', { key: 'a', project: 'shop', tags: ['Ops'] });
    await save('Deploy never on Fridays.', { key: 'b', project: 'blog' });
    await app.http('PUT', `/v1/users/${user}/notes/c`, { body: 'Deploy by hand.', created_at: '2020-01-01' });
    for (const [tool, input] of [
      ['search_memories', { query: 'deploy' }],
      ['list_memories', {}],
    ] as const) {
      expect(await keys(tool, { ...input, project: 'blog' })).toEqual(['b']);
      expect(await keys(tool, { ...input, tags: ['#ops'] })).toEqual(['a']);
      expect((await call(tool, { ...input, until: '2021-01-01' })).items).toMatchObject([
        { key: 'c', text: 'Deploy by hand.', partial: false, updated_at: '2020-01-01T00:00:00.000Z' },
      ]);
    }
  });

  test('a list pages newest first through notes that were written in one moment', async () => {
    const { call, user } = await agent();
    await app.write(user, { a: 'one', b: 'two', c: 'three' });
    await app.write(user, { d: 'four' });
    const first = await call('list_memories', { limit: 2 });
    const second = await call('list_memories', { limit: 2, cursor: first.next });
    expect([...first.items, ...second.items].map(({ key }) => key)).toEqual(['d', 'c', 'b', 'a']);
    expect(second.next).toBeNull();
  });

  test('a long note is found by its passage, and read whole in parts', async () => {
    const { save, call } = await agent();
    const text = `x${'😀'.repeat(12_000)}\n\nThe safe opens with a brass key.\n\n${'More words. '.repeat(200)}`;
    const { key } = await save(text);
    const [found] = (await call('search_memories', { query: 'brass' })).items;
    expect(found).toMatchObject({ partial: true, text: expect.stringContaining('a brass key') });
    const first = await call('get_memory', { key });
    const second = await call('get_memory', { key, offset: first.next_offset });
    expect([first.text + second.text, second.next_offset]).toEqual([text, null]);
    expect(first.text).not.toMatch(/\p{Cs}/u);
  });

  test('context keeps to its budget, names its sources, and holds no index_only note', async () => {
    const { save, call, user } = await agent();
    const notes = Array.from({ length: 30 }, (_, n) => [`n${n}`, `Greenhouse bed ${n} grows beans.`]);
    await save('---\ntitle: Repairs\n---\nThe greenhouse door sticks.', { key: 'door', importance: 50 });
    await app.write(user, {
      ...Object.fromEntries(notes),
      secret: '---\nindex_only: true\n---\nGreenhouse door code.',
    });

    const small = await call('get_context', { query: 'greenhouse door', max_tokens: 300 });
    expect(estimateTokens(JSON.stringify(small))).toBeLessThanOrEqual(300);
    expect(small).toMatchObject({ more: true, sources: expect.arrayContaining([expect.objectContaining({ ref: 2 })]) });
    expect(small.sources[0]).toMatchObject({ ref: 1, key: 'door' });
    expect(small.context).toMatch(/^\[1\] \d{4}-\d\d-\d\d Repairs\nThe greenhouse door sticks\.\n\n\[2\] /);

    for (const query of ['greenhouse door', undefined]) {
      const whole = await call('get_context', { query, max_tokens: 10_000 });
      expect([whole.sources.length, whole.sources[0].key, whole.more]).toEqual([31, 'door', false]);
      expect(whole.context).not.toContain('code');
    }
  });

  test("a project's context holds what belongs to no project, and the important though it does not match", async () => {
    const { save, call, user } = await agent();
    await save('Mei is allergic to peanuts.', { key: 'allergy', importance: 90 });
    await save('Deploy only with a review.', { key: 'general' });
    await save('Deploy the blog by hand.', { key: 'other', project: 'blog', importance: 100 });
    await save('---\nindex_only: true\n---\nThe door code.', { key: 'secret', importance: 100 });
    const notes = Array.from({ length: 20 }, (_, n) => ({ key: `s${n}`, body: `Deploy shop ${n}.`, project: 'shop' }));
    await app.http('POST', `/v1/users/${user}/notes`, { notes });
    const keys = async (input) => (await call('get_context', { project: 'shop', ...input })).sources.map((s) => s.key);
    for (const query of ['deploy', undefined]) {
      expect((await keys({ query })).filter((key) => !/^s\d/.test(key)).sort()).toEqual(['allergy', 'general']);
    }
    const few = await keys({ query: 'deploy shop', max_tokens: 300 });
    expect([few[0], few.at(-1)]).toEqual([expect.stringMatching(/^s\d/), 'allergy']);
  });

  test('a period without a summary gives its memories and says so, and later its summary', async () => {
    const mei = await diarist(app);
    const { call } = await agent(mei.id);
    await mei.write(1, 'kiln', 'The kiln cracked during the second firing.');
    await mei.write(1, 'private', 'A secret.', { index_only: true });
    await mei.write('2020-03-04', 'old', 'The glaze arrived.');
    expect(await call('get_summary', { period: 'yesterday' })).toMatchObject({
      period: mei.day(1),
      summary: null,
      memories: [{ key: 'kiln' }],
      notice: expect.stringContaining('no summary'),
    });
    for (const period of ['2020-W10', '2020-03']) {
      expect((await call('get_summary', { period })).memories).toMatchObject([{ key: 'old' }]);
    }
    await mei.run('daily-summary');
    expect(await call('get_summary', { period: mei.day(1) })).toMatchObject({
      summary: { body: expect.stringContaining('[[kiln]]'), memory_count: 1 },
      memories: [],
      notice: null,
    });
  });

  test('neighbours and paths come with dated quotes', async () => {
    const { call, user } = await agent();
    const tagged = { d: '[[e]] #seed', e: '[[f]]', f: '[[g]]', g: '#seed', h: '#seed' };
    await app.build(user, {
      a: 'Atlas uses Redis.',
      b: 'Borealis depends on Redis.',
      c: 'Quince is a Fruit.',
      ...tagged,
    });
    const said = (connections) => connections.map((c) => `${c.source.name} ${c.relation} ${c.target.name}`);
    const around = await call('get_neighbours', { entity: 'redis', limit: 2 });
    expect([said(around.connections), around.total]).toEqual([['Atlas uses Redis', 'Borealis depends_on Redis'], 4]);
    const { updated_at } = await call('get_memory', { key: 'a' });
    expect(around.connections[0].evidence).toEqual([{ key: 'a', quote: 'Atlas uses Redis.', updated_at }]);
    const { path } = await call('find_path', { from: 'Borealis', to: 'Atlas' });
    expect(said(path)).toEqual(['Borealis depends_on Redis', 'Atlas uses Redis']);
    expect(await call('find_path', { from: 'Atlas', to: 'Quince' })).toEqual({ connected: false, path: [] });
    const relations = async (to) => (await call('find_path', { from: 'd', to })).path.map(({ relation }) => relation);
    expect(await relations('g')).toEqual(['links_to', 'links_to', 'links_to']);
    expect(await relations('h')).toEqual(['tagged', 'tagged']);
    await expect(call('get_neighbours', { entity: 'Boreal' })).rejects.toThrow(/nothing named "Boreal".*"Borealis"/);
  });

  test("job status counts only this user's work", async () => {
    const [busy, idle] = [await agent(), await agent()];
    await busy.save('The boiler was serviced in March.');
    const waiting = async ({ call }) =>
      (await call('get_job_status', { job: 'autotag' })).jobs.map((job) => job.waiting);
    expect([await waiting(busy), await waiting(idle)]).toEqual([[1], [0]]);
    expect(await busy.call('get_job_status')).toMatchObject({ graph: { state: 'waiting' }, jobs: { length: 4 } });
  });
});

describe('the endpoint', () => {
  test('a token reaches only its own user, until it is revoked', async () => {
    const [mei, tom] = [await agent(), await agent()];
    const { key } = await mei.save('The locker number is 4711.');
    expect(await tom.keys('search_memories', { query: 'locker' })).toEqual([]);
    await expect(tom.call('forget_memory', { key })).rejects.toThrow(/no note/);
    const status = async (path, token) => (await app.http('POST', path, {}, token)).status;
    expect(await status(`/v1/users/${mei.user}/mcp`, tom.token)).toBe(403);
    expect([await status('/mcp', ''), await status('/mcp', app.token)]).toEqual([401, 403]);

    const operator = await mcpOverHttp(`${app.url}/v1/users/${mei.user}/mcp`, app.token);
    expect((await operator.call('get_memory', { key })).text).toContain('4711');
    await app.http('DELETE', `/v1/users/${mei.user}/tokens/${mei.tokenId}`);
    await expect(mei.call('get_memory', { key })).rejects.toThrow(/revoked/);
  });

  test('a client that chooses sets of tools is shown those, and can call no other', async () => {
    const { token } = await agent();
    const { tools, call } = await mcpOverHttp(`${app.url}/mcp?tools=conversations,save_memory`, token);
    expect(tools.map(({ name }) => name)).toEqual([
      'save_memory',
      'append_messages',
      'get_conversation',
      'read_messages',
    ]);
    await expect(call('list_todos')).rejects.toThrow(/no such tool/);
    expect((await app.http('POST', '/mcp?tools=memroy', {}, token)).body.detail).toMatch(/"memroy".*memory/);
  });

  test('a page of another origin is refused', async () => {
    const headers = { authorization: `Bearer ${(await agent()).token}`, origin: 'https://example.com' };
    expect((await fetch(`${app.url}/mcp`, { method: 'POST', headers, body: '{}' })).status).toBe(403);
  });

  test('clients of both eras of the protocol get the same tools, whose every argument is described', async () => {
    const [older, newer] = [await agent(), await agent(undefined, { versionNegotiation: { mode: 'auto' } })];
    expect([older.client.getProtocolEra(), newer.client.getProtocolEra()]).toEqual(['legacy', 'modern']);
    expect(newer.tools).toEqual(older.tools);
    expect((await newer.save('A fact.')).status).toBe('created');
    expect(new Set(older.tools.map(({ name }) => name)).size).toBe(older.tools.length);
    const undescribed = older.tools.flatMap(({ name, inputSchema: { properties = {} } }) =>
      Object.entries<any>(properties).flatMap(([field, { description }]) => (description ? [] : `${name}.${field}`)),
    );
    expect(undescribed).toEqual([]);
  });

  test("an unexpected error's message, which may quote a note, reaches no client", async () => {
    const { call } = await agent();
    const logged = vi.spyOn(app.services.log, 'error').mockImplementation(() => {});
    await app.db.run(sql`
      ALTER TABLE nightloom.notes ADD CONSTRAINT odd CHECK (CASE WHEN key = 'odd' THEN body::int > 0 ELSE true END)`);
    await expect(call('save_memory', { key: 'odd', text: 'a secret' })).rejects.toThrow(/^Something went wrong in/);
    expect(logged).toHaveBeenCalledWith(expect.objectContaining({ tool: 'save_memory' }), 'A tool failed.');
    logged.mockRestore();
  });
});
