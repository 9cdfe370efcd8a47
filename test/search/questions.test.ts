import { beforeAll, expect, test } from 'vitest';
import { searchNotes } from '../../features/search/operations.ts';
import { searchIndex } from '../../features/search/search-index-job.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import { dayAt } from '../../platform/time/periods.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';

let app: Awaited<ReturnType<typeof startNightloom>>;
beforeAll(async () => {
  app = await startNightloom({ jobs: [searchIndex], scheduler: false, encoders: 'scripted' });
});

/** Notes without a date are written a day apart. */
async function userWith(id: string, given: Record<string, string | object>, profile = {}) {
  const notes = Object.entries(given).map(([key, note], at) => ({
    key,
    created_at: new Date(Date.UTC(2021, 0, 1 + at)),
    ...(typeof note === 'string' ? { body: note } : note),
  }));
  await app.http('PUT', `/v1/users/${id}`, profile);
  await app.http('POST', `/v1/users/${id}/notes`, { notes });
  await app.run('search-index', { user: id });
  return searcher(app, id);
}
const at = (created_at: string, body: string, more = {}) => ({ created_at, body, ...more });
const reranked = () =>
  (app.services.encoders as any).calls.splice(0).flatMap((call) => (call.kind === 'rerank' ? call.texts : []));

test("a question that is only a time lists that time in the user's zone, and says how it was read", async () => {
  const yesterday = dayAt(new Date(Date.now() - 86_400_000), 'Asia/Tokyo');
  const user = await userWith(
    'diary',
    {
      late: at('2024-06-08T14:30:00Z', 'Swam in the lake.'),
      early: at('2024-06-07T15:30:00Z', 'Could not sleep.'),
      next: at('2024-06-08T15:30:00Z', 'Sunburn.'),
      recent: at(yesterday, 'Oiled the gate.'),
      film: 'A film called Yesterday.',
    },
    { timezone: 'Asia/Tokyo' },
  );
  for (const q of ['2024-06-08', 'June 8 2024', '2024年6月8日', 'What happened on 8 June 2024?']) {
    expect(await user.search(q)).toMatchObject({
      items: [{ key: 'early', matched: ['time'] }, { key: 'late' }],
      read_as: expect.stringContaining('as 2024-06-08'),
    });
  }
  expect(await user.keys('what did I do yesterday')).toEqual(['recent']);
  expect([await user.keys('yesterday'), await user.keys('"yesterday"')]).toEqual([['recent', 'film'], ['film']]);
});

test('a time beside a topic favours that time and the days after it, and hides no other', async () => {
  const user = await userWith('meals', {
    during: at('2023-03-10', 'Cooked risotto.'),
    after: at('2023-04-02', 'Cooked dumplings.'),
    later: at('2023-09-01', 'Cooked lentils.'),
  });
  expect(await user.keys('cooked in March 2023')).toEqual(['during', 'after', 'later']);
  expect(await user.keys('cooked in March 2023', '&since=2023-05-01')).toEqual(['later']);
});

test('phrases, exclusions, tags and paths bind every signal, and alone they list', async () => {
  const user = await userWith('operators', {
    'work/a': 'Red car. #fleet',
    'home/b': 'Car red.',
    'home/c': 'Red automobile.',
  });
  for (const [q, keys] of Object.entries({
    '"red car"': ['work/a'],
    'red automobile -car': ['home/c'],
    'automobile tag:fleet': ['work/a'],
    'path:home/': ['home/c', 'home/b'],
  })) {
    expect([q, await user.keys(q)]).toEqual([q, keys]);
  }
});

test('a question finds the reply that was written next, within the filter, and a look-up does not', async () => {
  const user = await userWith('talk', {
    asked: at('2024-02-01T10:00:00Z', 'Which ferry did you book?', { tags: ['trip'] }),
    reply: at('2024-02-01T10:00:30Z', 'Morning one, from Oban.'),
    other: at('2024-02-01T10:00:40Z', 'Invoices sent.', { project: 'shop' }),
    evening: at('2024-02-01T19:00:00Z', 'Soup tonight.'),
  });
  const { items } = await user.search('Which ferry is booked?');
  expect(Object.fromEntries(items.map(({ key, matched }) => [key, matched[0]]))).toEqual({
    asked: 'keywords',
    reply: 'neighbours',
  });
  expect(await user.keys('Which ferry is booked?', '&tag=trip')).toEqual(['asked']);
  expect(await user.keys('ferry booked')).toEqual(['asked']);
});

test.each([
  ['Ravi bought a sailboat called Petrel.', 'Petrel lies in Falmouth.', "Where is Ravi's sailboat moored?"],
  ['阿明养了一只鹦鹉，名叫豆豆。', '豆豆每天吃葵花籽。', '阿明的鹦鹉爱吃什么？'],
])('a name in the best note leads to a second: %s', async (first, second, question) => {
  const user = await userWith(`steps-${first.length}`, { first, second, far: 'Leeks need frost.' });
  expect(await user.search(question)).toMatchObject({
    items: [{ key: 'first' }, { key: 'second', matched: ['names'] }],
  });
  expect(await user.keys(question, '&without=names')).toEqual(['first']);
});

test('pages of any size give the same order, with nothing twice', async () => {
  const notes = Array.from({ length: 130 }, (_, n) => [`n${n}`, `Kettle ${'boils '.repeat(n % 7)}number ${n}.`]);
  const user = await userWith('pages', Object.fromEntries(notes));
  const question = 'Which kettle boils?';
  const paged = [];
  for (let cursor = ''; cursor !== null; ) {
    const { items, next } = await user.search(question, `&limit=45&cursor=${cursor}`);
    paged.push(...items.map(({ key }) => key));
    cursor = next;
  }
  expect([new Set(paged).size, paged]).toEqual([130, await user.keys(question, '&limit=200')]);
});

test('the reranker reads only an English question, and nothing that a prompt may not hold when it is for one', async () => {
  const user = await userWith('reads', {
    a: 'The boiler was serviced.',
    b: 'The boiler leaks.',
    secret: { body: 'The boiler code is 4471.', index_only: true },
  });
  reranked();
  await Promise.all([user.search('boiler'), user.search('boiler 什么时候修的？')]);
  expect(await user.search('What about the boil', '&quick=true')).toMatchObject({ items: [{}, {}, {}], notice: null });
  expect(reranked()).toEqual([]);
  const { items } = await searchNotes(app.services, 'reads', { query: 'What about the boiler?', forPrompt: true });
  expect([items.length, reranked().sort()]).toEqual([2, ['The boiler leaks.', 'The boiler was serviced.']]);
});

test('the reranker has a say in the order, and without it a question is still answered, with a notice', async () => {
  const user = await userWith('away', { old: 'The lift is fixed.', new: 'The lift is stuck.' });
  const { encoders } = app.services;
  const { rerank } = encoders;
  encoders.rerank = async (_, passages) => passages.map((passage) => (passage.includes('fixed') ? 5 : -5));
  expect(await user.keys('How is the lift?')).toEqual(['old', 'new']);
  encoders.rerank = () => Promise.reject(new ModelUnavailable('model_missing', 'No network.'));
  expect(await user.search('How is the lift?')).toMatchObject({
    items: [{ key: 'new' }, { key: 'old' }],
    mode: 'hybrid',
    notice: expect.stringContaining('No network.'),
  });
  encoders.rerank = rerank;
});
