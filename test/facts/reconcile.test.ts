import { beforeAll, beforeEach, expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { tablesHolding } from '../support/worlds.ts';

const [LEEDS, YORK] = ['Ana lives in Leeds.', 'Ana moved to York.'];
const WHERE = 'Where does Ana live?';

let app;
beforeAll(async () => {
  const jobs = CATALOGUE.filter(({ name }) =>
    ['reconcile', 'search-index', 'wiki-lint', 'weekly-review'].includes(name),
  );
  app = await startNightloom({ jobs, scheduler: false, encoders: 'scripted' });
});
beforeEach(() => app.ollama.script(undefined));

/** Each note is given as its key, its month in 2025, its body and anything more. */
async function keeper(user, ...notes) {
  const http = async (method, path, body?) => (await app.http(method, `/v1/users/${user}/${path}`, body)).body;
  const write = async (...given) => {
    const dated = given.map(([key, month, body, more]) => ({ key, body, created_at: `2025-0${month}-10`, ...more }));
    await http('POST', 'notes', { notes: dated });
    await app.run('reconcile', { user });
  };
  await write(...notes);
  return {
    ...searcher(app, user),
    http,
    write,
    marks: async () => (await http('GET', 'replacements')).items,
    quotes: async (question) =>
      (await http('POST', 'ask', { question, quotes_only: true })).citations.map(({ quote }) => quote),
    tools: async () => (await mcpOverHttp(`${app.url}/v1/users/${user}/mcp`, app.token)).call,
  };
}

test('what holds now leads in search, ask and context, and what held then for a question about the past', async () => {
  const ana = await keeper('moved', ['old', 1, LEEDS], ['tea', 4, 'Ana bought a teapot.'], ['new', 8, YORK]);
  const by = { note: 'new', quote: YORK };
  expect(await ana.marks()).toMatchObject([
    { note: 'old', quote: LEEDS, by, valid_from: '2025-01-10T00:00:00.000Z', valid_to: '2025-08-10T00:00:00.000Z' },
  ]);
  expect(await ana.http('GET', 'notes/old')).toMatchObject({ superseded_by: 'new', replaced: [{ quote: LEEDS, by }] });
  expect((await ana.keys(WHERE)).slice(0, 2)).toEqual(['new', 'old']);
  expect(await ana.keys('Leeds')).toEqual(['new', 'old']);
  expect(await ana.quotes(WHERE)).toEqual([YORK]);
  expect((await ana.keys('Where did Ana live in April 2025?')).slice(0, 2)).toEqual(['old', 'new']);
  expect((await ana.quotes('Where did Ana live in April 2025?')).slice(0, 2)).toEqual([LEEDS, YORK]);

  const call = await ana.tools();
  expect((await call('get_context', { query: WHERE })).sources[0].key).toBe('new');
  // The filter leaves the later note out, and the old fact still does not come alone.
  expect((await call('get_context', { query: WHERE, until: '2025-03-01' })).context).toMatch(/2025-08-10.*York/);
});

test('one changed line does not retire a long note, nor move it down for another question', async () => {
  const long = `Ana keeps bees.\r\n\r\n${LEEDS} Her hives stand by the river.\r\n${'More about honey follows here. '.repeat(15)}`;
  const ana = await keeper('long', ['about', 1, long], ['new', 8, YORK]);
  expect(await ana.http('GET', 'notes/about')).toMatchObject({ superseded_by: null, replaced: [{ quote: LEEDS }] });
  expect(await ana.keys('hives river')).toEqual(['about']);
});

test('a mark lifts at once when the later note goes, is edited or becomes index-only, and leaves no word', async () => {
  const ana = await keeper('lifted', ['old', 1, LEEDS], ['new', 8, 'Ana moved to Quexford.']);
  for (const change of [{ index_only: true }, { body: 'Ana likes Quexford.' }]) {
    await ana.put('new', 'Ana moved to Quexford.', change);
    expect(await ana.marks()).toEqual([]);
    await ana.write(['new', 8, 'Ana moved to Quexford.', { index_only: false }]);
    expect(await ana.marks()).toHaveLength(1);
  }
  await ana.http('DELETE', 'notes/new');
  expect(await ana.http('GET', 'notes/old')).toMatchObject({ superseded_by: null, replaced: [] });
  expect((await tablesHolding(app.db, /Quexford/)).filter((table) => table !== 'note_chunks')).toEqual([]);
});

test('an undo outlasts a move of the note, and nobody undoes the mark of another', async () => {
  const ana = await keeper('undone', ['old', 1, LEEDS], ['new', 8, YORK]);
  const [{ id }] = await ana.marks();
  await app.write('stranger', {});
  expect((await app.http('POST', `/v1/users/stranger/replacements/${id}/undo`)).status).toBe(404);
  await (await ana.tools())('undo_replacement', { id });
  await ana.http('DELETE', 'notes/old');
  await ana.write(['elsewhere', 1, LEEDS]);
  expect([await ana.marks(), (await ana.keys(WHERE))[0]]).toEqual([[], 'elsewhere']);
});

test('a fact that arrives late with an old date is replaced too, and a chain leads to its end', async () => {
  const ana = await keeper('chain', ['second', 4, YORK], ['third', 8, 'Ana moved to Hull.']);
  await ana.write(['first', 1, LEEDS]);
  expect(await ana.http('GET', 'notes/first')).toMatchObject({ superseded_by: 'second' });
  expect(await ana.keys('Leeds')).toEqual(['third', 'second', 'first']);
});

test('without the model nothing is marked and the later still leads, and its "no" is heeded', async () => {
  app.ollama.script(() => 404);
  const ana = await keeper('unjudged', ['old', 1, LEEDS], ['new', 8, YORK]);
  expect([await ana.marks(), (await ana.keys(WHERE))[0]]).toEqual([[], 'new']);
  app.ollama.script(() => ({ later: 'separate' }));
  await app.run('reconcile', { user: 'unjudged' });
  expect(await ana.marks()).toEqual([]);
});

test('facts that can both hold, or belong to different projects, cost no call', async () => {
  const calls = app.ollama.calls.length;
  await keeper(
    'both',
    ['a', 1, 'Ana speaks Thai.'],
    ['b', 2, 'Ana speaks Greek.'],
    ['c', 3, 'The build timeout is 5 minutes.', { project: 'x' }],
    ['d', 4, 'The build timeout is 9 minutes.', { project: 'y' }],
  );
  expect(app.ollama.calls.slice(calls)).toEqual([]);
});

test('two notes of one date that disagree are a contradiction, for as long as both are there', async () => {
  const ana = await keeper('level', ['a', 1, 'The hall rent is 40 euros.'], ['b', 1, 'The hall rent is 55 euros.']);
  await app.run('wiki-lint', { user: 'level' });
  const found = async () => (await ana.http('GET', 'lint?rule=contradiction')).items;
  expect(await found()).toMatchObject([
    { note: 'a', target: 'b', quotes: ['The hall rent is 40 euros.', 'The hall rent is 55 euros.'] },
  ]);
  expect(await ana.marks()).toEqual([]);
  await ana.http('DELETE', 'notes/b');
  expect(await found()).toEqual([]);
});

test("what the user says in a conversation replaces a note's fact, cited to the message, until the conversation goes", async () => {
  const ana = await keeper('talk', ['old', 1, LEEDS]);
  const messages = [
    { role: 'assistant', content: 'Ana moved to Rome.' },
    { role: 'user', content: `Wrong city! ${YORK}` },
  ];
  await (await ana.tools())('append_messages', { conversation: 'chat', messages });
  await expect
    .poll(ana.marks)
    .toMatchObject([{ note: 'old', by: { note: null, conversation: 'chat', position: 2, quote: YORK } }]);
  expect((await ana.quotes(WHERE))[0]).toContain(YORK);
  await app.db.run(sql`DELETE FROM nightloom.conversations WHERE user_id = 'talk'`);
  expect(await ana.marks()).toEqual([]);
});

test('a review names what has replaced a fact that it tells of, until that note goes', async () => {
  const ana = await keeper('review', ['old', 1, LEEDS], ['new', 8, YORK]);
  const created_at = new Date(Date.now() - 14 * 24 * 3600_000).toISOString();
  await ana.write(
    ['old', 1, LEEDS, { created_at, updated_at: created_at }],
    ['new', 8, YORK, { updated_at: new Date().toISOString() }],
  );
  await app.run('weekly-review', { user: 'review' });
  const text = async () => (await ana.http('GET', 'digests')).items.find(({ notes }) => notes.includes('old')).body;
  expect(await text()).toContain(`(Since replaced: “${YORK}”) [[old]] [[new]]`);
  await ana.http('DELETE', 'notes/new');
  expect(await text()).not.toContain('York');
});

test('save_memory keeps what a key said before, which PUT does not, index_only covers and forgetting erases', async () => {
  const ana = await keeper('history', ['tea', 1, 'Green tea is best.']);
  const call = await ana.tools();
  const save = (text, created_at) => call('save_memory', { key: 'job', text, created_at });
  expect(await save('Ana works at Zorvex.', '2025-01-10')).toMatchObject({ status: 'created', history_kept: false });
  expect(await save('Ana works at Plinth.', '2025-08-10')).toMatchObject({ status: 'updated', history_kept: true });
  expect(await save('Ana works at Plinth.', '2025-08-10')).toMatchObject({ history_kept: false });
  await ana.put('job', 'Ana works at Plinth now.');
  const history = [
    { text: 'Ana works at Zorvex.', valid_from: '2025-01-10T00:00:00.000Z', valid_to: '2025-08-10T00:00:00.000Z' },
  ];
  expect((await ana.http('GET', 'notes/job/history')).items).toEqual(history);

  const told = async (question) =>
    [
      await call('get_memory', { key: 'job' }),
      await call('get_context', { query: question }),
      await call('ask', { question }),
    ].map((answer) => JSON.stringify(answer).includes('Zorvex'));
  expect(await told('Where did Ana work in April 2025?')).toEqual([true, true, true]);
  expect(await told('Where does Ana work?')).toEqual([true, false, false]);
  await ana.put('job', 'Ana works at Plinth now.', { index_only: true });
  expect(await told('Where did Ana work in April 2025?')).toEqual([false, false, false]);
  await call('forget_memory', { key: 'job' });
  expect((await tablesHolding(app.db, /Zorvex/)).filter((table) => table !== 'note_chunks')).toEqual([]);
});
