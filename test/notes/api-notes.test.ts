import { beforeAll, describe, expect, test } from 'vitest';
import { graphEvolve } from '../../features/graph/job.ts';
import { sql } from '../../platform/db/database.ts';
import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';

let app;
beforeAll(async () => {
  app = await startNightloom({ jobs: [graphEvolve], env: { NIGHTLOOM_EVOLVE_QUIET: '1h' } });
});

/** One user's routes. */
function as(user) {
  const at = (key) => `/v1/users/${user}/notes/${encodeURIComponent(key)}`;
  const evolve = async (method = 'GET') => (await app.http(method, `/v1/users/${user}/evolve`)).body;
  return {
    put: (key, note) => app.http('PUT', at(key), note),
    get: (key) => app.http('GET', at(key)),
    remove: (key) => app.http('DELETE', at(key)),
    bulk: (notes) => app.http('POST', `/v1/users/${user}/notes`, { notes }),
    list: async (query = '') => (await app.http('GET', `/v1/users/${user}/notes${query}`)).body,
    graph: (query = '') => app.http('GET', `/v1/users/${user}/graph${query}`),
    settings: (settings) => app.http('PUT', `/v1/users/${user}`, { settings }),
    versions: () => app.db.rows(sql`SELECT key, xmin::text FROM nightloom.notes WHERE user_id = ${user} ORDER BY key`),
    evolve,
    async build() {
      const { builds } = await evolve();
      await evolve('POST');
      await until('the build has ended', async () => {
        const status = await evolve();
        return status.builds > builds && status.state === 'idle';
      });
    },
  };
}

const refusal = (status, detail) => ({ status, detail: expect.stringMatching(detail) });

describe('metadata', () => {
  const text = '{"zebra":[1.5,null],"a":{"__proto__":"kept","nul":"\\u0000"},"__proto__":1,"茶":""}';

  test('it comes back as it came, stays when left out, is cleared by null, and each change is in the feed', async () => {
    const { put, get, bulk } = as('metadata');
    const changes = async (cursor = '') => (await app.http('GET', `/v1/users/metadata/changes?cursor=${cursor}`)).body;
    await put('a', { body: 'Tea.', metadata: { first: true } });
    const { next } = await changes();
    await put('a', { body: 'Tea.', metadata: JSON.parse(text) });
    expect((await changes(next)).items).toEqual([{ key: 'a', op: 'put' }]);
    expect((await bulk([{ key: 'a', body: 'Tea.', metadata: JSON.parse(text) }])).body.unchanged).toBe(1);
    await put('a', { body: 'Green tea.' });
    expect(JSON.stringify((await get('a')).body.metadata)).toBe(text);
    expect(JSON.stringify((await app.http('GET', '/v1/users/metadata/search?q=tea')).body.items[0].metadata)).toBe(
      text,
    );
    expect((await put('a', { body: 'Green tea.', metadata: null })).body.metadata).toBeNull();
  });

  test.each([
    ['"text"', /JSON object/],
    [`{"a":"${'茶'.repeat(1400)}"}`, /4096 bytes/],
  ])('what is no small object is refused, by HTTP and by SQL (%#)', async (given, cause) => {
    await as('refused').put('a', { body: 'Tea.' });
    expect((await as('refused').put('a', { body: '', metadata: JSON.parse(given) })).body.detail).toMatch(cause);
    const update = sql`UPDATE nightloom.notes SET metadata = ${given}::json WHERE user_id = 'refused'`;
    await expect(app.db.run(update)).rejects.toThrow(cause);
  });

  test('a number that would come back rounded is refused', async () => {
    const { body } = await as('refused').put('b', { body: '', metadata: { ids: [2 ** 63] } });
    expect(body.detail).toMatch(/as a string/);
  });
});

describe('notes', () => {
  test('a PUT makes the user, and answers with the title and tags of the front matter', async () => {
    const body = '---\ntitle: 乌龙茶\ntags: [tea]\n---\nHalf oxidised. #china';
    const { body: note } = await as('first').put('tea/oolong.md', { body, tags: ['drinks'] });
    expect(note).toEqual({
      key: 'tea/oolong.md',
      body,
      title: '乌龙茶',
      tags: ['china', 'drinks', 'tea'].map((name) => ({ name, source: 'user' })),
      index_only: false,
      source: 'api',
      created_at: expect.stringMatching(/^\d{4}-.*Z$/),
      updated_at: note.created_at,
      is_duplicate: false,
      duplicate_of: null,
      superseded_by: null,
      replaced: [],
      importance: 0,
      metadata: null,
      project: null,
    });
    expect((await as('first').get('tea/oolong.md')).body).toEqual(note);
    expect((await as('first').remove('tea/oolong.md')).status).toBe(204);
    expect((await as('first').get('tea/oolong.md')).body).toMatchObject(refusal(404, /tea\/oolong.md/));
    expect((await as('first').remove('tea/oolong.md')).status).toBe(404);
    expect((await as('nobody').get('a.md')).body).toMatchObject(refusal(404, /no user/));
  });

  test.each(['100%.md', 'a%2Fb', 'a b+c?d#e;f&g', "o'; --\\", '__proto__', `${'茶'.repeat(341)}x`])(
    'odd key %# comes back as it went in',
    async (key) => {
      await as('keys').put(key, { body: key });
      expect((await as('keys').get(key)).body).toMatchObject({ key, body: key });
    },
  );

  test('what a PUT leaves out is kept, and null clears it', async () => {
    const user = as('merger');
    await user.put('diary', { body: 'One', title: 'Diary', tags: ['me'], index_only: true });
    expect((await user.put('diary', { body: 'Two' })).body).toMatchObject({
      body: 'Two',
      title: 'Diary',
      tags: [{ name: 'me', source: 'user' }],
      index_only: true,
    });
    const cleared = await user.put('diary', { body: 'Two', title: null, tags: null, index_only: null });
    expect(cleared.body).toMatchObject({ title: null, tags: [], index_only: false });
  });

  test('a PUT that changes nothing writes nothing', async () => {
    const user = as('repeater');
    const note = { body: 'Same', title: 'T', tags: ['x'], updated_at: '2026-03-02T10:00:00+08:00' };
    await user.put('a', note);
    const before = await user.versions();
    await user.put('a', note);
    expect((await user.bulk([{ key: 'a', body: 'Same' }])).body).toEqual({ created: 0, updated: 0, unchanged: 1 });
    expect(await user.versions()).toEqual(before);
    expect(await app.db.rows(sql`SELECT FROM nightloom.sync_operations WHERE user_id = 'repeater'`)).toHaveLength(1);
  });

  test('a date that is given holds, and otherwise a new body is stamped', async () => {
    const user = as('dater');
    const dates = { created_at: '2020-01-01T00:00:00.000Z', updated_at: '2021-01-01T00:00:00.000Z' };
    await user.put('a', { body: 'One', ...dates });
    expect((await user.put('a', { body: 'Two', ...dates })).body).toMatchObject(dates);
    const { created_at, updated_at } = (await user.put('a', { body: 'Three' })).body;
    expect([created_at, updated_at > dates.updated_at]).toEqual([dates.created_at, true]);
  });

  test('an automatic tag that a list of tags leaves out is removed for good', async () => {
    const user = as('tagger');
    await user.put('a', { body: 'Tea', tags: ['mine'] });
    await app.db.run(sql`
      WITH made AS (
        INSERT INTO nightloom.tags (user_id, key, name) VALUES ('tagger', 'good', 'good'), ('tagger', 'bad', 'bad')
        RETURNING id)
      INSERT INTO nightloom.note_tags (note_id, tag_id, source)
      SELECT n.id, made.id, 'auto' FROM made, nightloom.notes n WHERE n.user_id = 'tagger'`);
    const tagsAfter = async (note) => (await user.put('a', note)).body.tags.map((tag) => `${tag.name} ${tag.source}`);
    expect(await tagsAfter({ body: 'More tea' })).toEqual(['mine user', 'bad auto', 'good auto']);
    expect(await tagsAfter({ body: 'More tea', tags: ['mine', 'Good'] })).toEqual(['good user', 'mine user']);
    expect(await app.db.rows(sql`SELECT key FROM nightloom.removed_tags`)).toContainEqual({ key: 'bad' });
  });

  test.each([
    ['nul', { body: 'a\0b' }, 400, /body: It holds a NUL/],
    ['half', { body: 'a\ud83d' }, 400, /body: It holds half of a surrogate pair/],
    ['typo', { body: '', indexOnly: true }, 400, /indexOnly/],
    ['dated', { body: '', created_at: 'yesterday' }, 400, /created_at: Expected a time/],
    ['tagged', { body: '', tags: ['#'] }, 400, /tags.0: A tag cannot be blank/],
    ['茶'.repeat(342), { body: '' }, 400, /1 to 1024 bytes/],
    ['big.md', { body: 'é'.repeat(MAX_NOTE_BYTES / 2 + 1) }, 413, /"big.md" has 5242882 bytes.*5 MB/],
    ['huge.md', { body: 'x'.repeat(33 * 2 ** 20) }, 413, /"huge.md"/],
  ])('bad note %# is refused with its reason', async (key, note, status, detail) => {
    expect((await as('careless').put(key, note)).body).toMatchObject(refusal(status, detail));
    expect(await as('careless').versions()).toEqual([]);
  });

  test("a vault's note is refused with its file's name, and the rest of a bulk write with it", async () => {
    const user = as('vaulted');
    await app.write('vaulted', { 'tea/a.md': 'From a file' });
    await app.db.run(sql`
      WITH vault AS (INSERT INTO nightloom.vaults (user_id, folder) VALUES ('vaulted', '/garden') RETURNING id)
      UPDATE nightloom.notes SET source = 'vault:' || vault.id FROM vault WHERE user_id = 'vaulted'`);
    const before = await user.versions();
    const answers = [
      await user.put('tea/a.md', { body: 'Changed' }),
      await user.remove('tea/a.md'),
      await user.bulk(['new.md', 'tea/a.md'].map((key) => ({ key, body: 'Changed' }))),
    ];
    for (const { body } of answers) expect(body).toMatchObject(refusal(409, /\/garden\/tea\/a\.md/));
    expect(await user.versions()).toEqual(before);
  });

  test('a bulk write names its bad note and writes none', async () => {
    const user = as('bulky');
    const good = { key: 'good', body: 'Fine' };
    expect((await user.bulk([good, { key: 'bad', body: 7 }])).body).toMatchObject(
      refusal(400, /notes.1.body \("bad"\)/),
    );
    expect((await user.bulk([good, good])).body).toMatchObject(refusal(400, /"good" is given twice/));
    expect((await user.bulk(Array(1001).fill(good))).body).toMatchObject(refusal(400, /at most 1000 notes/));
    expect(await user.versions()).toEqual([]);
  });

  test('writes that meet each other all succeed, and each note is made once', async () => {
    const notes = Array.from({ length: 20 }, (_, n) => ({ key: `n${n}`, body: `Note ${n}` }));
    const answers = await Promise.all([notes, notes.toReversed(), notes].map((each) => as('racer').bulk(each)));
    expect(answers.map(({ body }) => body.created).sort()).toEqual([0, 0, 20]);
  });

  test('pages hold each note once, and end early when the notes are large', async () => {
    const user = as('pager');
    await user.settings({ graphify: { auto_evolve: { enabled: false } } });
    const large = `\`\`\`\n${'x'.repeat(MAX_NOTE_BYTES - 4)}`;
    await user.bulk([...'abcdefg'].map((key) => ({ key, body: key < 'e' ? large : key })));
    const pagesOf = async (limit) => {
      const pages: string[] = [];
      for (let cursor = ''; cursor !== null; ) {
        const { items, next } = await user.list(`?limit=${limit}&cursor=${cursor}`);
        pages.push(items.map(({ key }) => key).join(''));
        cursor = next;
      }
      return pages;
    };
    expect(await pagesOf(1000)).toEqual(['abc', 'defg']);
    expect(await pagesOf(2)).toEqual(['ab', 'cd', 'ef', 'g']);
  });
});

describe('the graph', () => {
  const keysIn = ({ body }) => body.nodes.flatMap(({ key }) => key ?? []).sort();

  test('it is served as JSON and as GraphML, for its own user only', async () => {
    const user = as('grapher');
    await app.write('grapher', { 'Oolong.md': 'Made by [[Oxidation]].', 'Oxidation.md': 'It browns a leaf.' });
    await user.build();
    const { body } = await user.graph();
    expect(body.edges).toContainEqual(
      expect.objectContaining({ origin: 'link', evidence: [{ note: 'Oolong.md', quote: expect.any(String) }] }),
    );
    const graphml = await user.graph('?format=graphml');
    expect(graphml.headers.get('content-type')).toContain('application/graphml+xml');
    expect(graphml.body.match(/<node /g)).toHaveLength(body.nodes.length);
    await as('stranger').settings({});
    expect((await as('stranger').graph()).body.nodes).toEqual([]);
    expect((await as('nobody').graph()).status).toBe(404);
  });

  test('a note that is hidden or deleted leaves it without a build', async () => {
    const user = as('hider');
    await app.write('hider', { a: 'One', b: 'Two', c: 'Three', d: 'Four' });
    await user.build();
    expect(keysIn(await user.graph())).toEqual(['a', 'b', 'c', 'd']);
    await user.put('a', { body: 'One', index_only: true });
    await user.remove('b');
    await app.write('hider', { c: '---\nindex_only: true\n---\nThree' });
    expect(keysIn(await user.graph())).toEqual(['d']);
  });

  test('a write shows as waiting at once, unless automatic builds are off', async () => {
    const user = as('waiter');
    await app.write('waiter', { a: 'One' });
    await user.build();
    await app.write('waiter', { a: 'Two' });
    expect(await user.evolve()).toMatchObject({ state: 'waiting', last_error: null });
    await user.settings({ graphify: { auto_evolve: { enabled: false } } });
    await until('it is idle', async () => (await user.evolve()).state === 'idle');
    await user.build();
    expect((await user.evolve()).last_success_at).toMatch(/Z$/);
  });
});
