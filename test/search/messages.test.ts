import { beforeAll, expect, test } from 'vitest';
import { messageIndex } from '../../features/search/index.ts';
import { sql } from '../../platform/db/database.ts';
import { nightloom } from '../support/command-line.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { until } from '../support/servers.ts';

let app: Awaited<ReturnType<typeof startNightloom>>;
beforeAll(async () => {
  app = await startNightloom({ jobs: [messageIndex], model: { models: [] }, scheduler: false, encoders: 'scripted' });
});

const TRIP = ['I have booked the ferry.', 'What is the booking code?', 'QX7-4471, for Łódź.', 'Noted.'];

function talker(user: string) {
  const { search, put } = searcher(app, user);
  const append = (name, messages) => app.http('POST', `/v1/users/${user}/conversations/${name}/messages`, { messages });
  const say = (name, texts) =>
    append(
      name,
      texts.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content })),
    );
  const found = async (q, more?) => (await search(q, more)).messages.map(({ text }) => text);
  return { search, put, append, say, found };
}

test('a message is found at once with its neighbours, summarised or not, by its owner alone, and apart from notes', async () => {
  const [mei, ana] = [talker('mei'), talker('ana')];
  await ana.say('trip', ['Hello.']);
  await mei.say('trip', TRIP);
  await mei.put('city', 'Lodz has trams.');
  await app.db.run(sql`UPDATE nightloom.conversations SET folded = 4, read_to = 4, fold_to = 4 WHERE user_id = 'mei'`);
  expect(await mei.search('lodz')).toMatchObject({
    items: [{ key: 'city' }],
    messages: [
      {
        ...{ conversation: 'trip', position: 3, role: 'user', text: TRIP[2], partial: false },
        ...{ before: { role: 'assistant', text: TRIP[1] }, after: { role: 'assistant', text: TRIP[3] } },
      },
    ],
  });
  expect((await mei.search('booking code')).messages[0].after.text).toBe(TRIP[2]);
  expect(await ana.found('qx7-4471')).toEqual([]);
  const { stdout } = await nightloom(['search', 'qx7-4471', '--user', 'mei'], app.env);
  expect(stdout).toMatch(/^Conversation trip, message 3 .*\n {2}assistant: What.*\n> user: QX7-4471/);
});

test('an append wakes the job, a message is found by meaning, and nothing outlives its conversation or user', async () => {
  const user = talker('driver');
  await user.say('one', ['The car is red.']);
  await user.say('two', ['Call the doctor.']);
  await until('it is embedded', async () => (await user.found('automobile')).includes('The car is red.'));
  await until('so is the other', async () => (await user.found('physician')).includes('Call the doctor.'));
  expect(await user.search('automobile')).toMatchObject({ notice: null, messages: [{ matched: ['meaning'] }] });

  const left = () =>
    app.db.rows(sql`
      SELECT FROM nightloom.message_terms WHERE user_id = 'driver'
      UNION ALL SELECT FROM nightloom.message_vectors WHERE user_id = 'driver'`);
  await app.http('DELETE', '/v1/users/driver/conversations/one');
  expect([await user.found('car'), (await left()).length]).toEqual([[], 2]);
  await app.http('DELETE', '/v1/users/driver');
  expect(await left()).toEqual([]);
});

test('phrases, exclusions and times apply to messages, and a filter that only notes can pass leaves them out', async () => {
  const user = talker('narrow');
  await user.say('tea', ['Green tea, please.', 'The tea is green.']);
  await app.db.run(sql`
    UPDATE nightloom.conversation_messages SET created_at = '2020-03-04T12:00Z' WHERE content = 'Green tea, please.'`);
  for (const [q, more] of [['"green tea"'], ['tea', '&until=2021-01-01'], ['2020-03-04']]) {
    expect(await user.found(q, more)).toEqual(['Green tea, please.']);
  }
  expect(await user.found('tea -please')).toEqual(['The tea is green.']);
  expect(await user.found('tea in March 2020')).toEqual(['Green tea, please.', 'The tea is green.']);
  expect([await user.found('tea', '&project=x'), await user.found('tea tag:x')]).toEqual([[], []]);
});

test("an agent finds a tool's call and the end of its long result, gets them in its context, and reads the originals", async () => {
  const long = `${'Nothing to see. '.repeat(4000)}Gate B52.`;
  await talker('agent').append('trip', [
    { role: 'assistant', tool_calls: [{ id: 'c1', name: 'flights', arguments: '{"to":"Porto"}' }] },
    { role: 'tool', tool_call_id: 'c1', content: long },
  ]);
  const { call } = await mcpOverHttp(`${app.url}/v1/users/agent/mcp`, app.token);
  expect((await call('search_memories', { query: 'porto' })).messages).toMatchObject([{ position: 1 }]);
  expect(await call('search_memories', { query: 'b52' })).toMatchObject({
    items: [],
    messages: [{ position: 2, partial: true, text: expect.stringMatching(/Gate B52\.$/) }],
  });
  expect(await call('get_context', { query: 'b52' })).toMatchObject({
    context: expect.stringContaining('Gate B52.'),
    sources: [],
    messages: [{ ref: 1, conversation: 'trip', position: 2 }],
  });
  expect(await call('read_messages', { conversation: 'trip' })).toMatchObject({ items: [{ position: 1 }], next: 2 });
  const rest = await call('read_messages', { conversation: 'trip', from: 2 });
  expect(rest).toMatchObject({ items: [{ content: long }], next: null });
});
