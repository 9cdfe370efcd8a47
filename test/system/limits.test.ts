import { expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { MB, many, send, servers, useCappedService, x } from '../support/capped-service.ts';
import { xlsxParts, zip } from '../support/documents.ts';
import { numbered } from '../support/feeds.ts';

useCappedService();

const note = (fields) => () => ({ body: '', ...fields });
const messages = (count, fields = {}) => ({ messages: Array(count).fill({ role: 'user', content: 'a', ...fields }) });
const opml = (outlines) => `<opml><body>${outlines}</body></opml>`;
const outline = (at) => `<outline text="a" xmlUrl="http://127.0.0.1/${at}"/>`;
const sheet = (rows) =>
  zip({ ...xlsxParts({ a: [] }), 'xl/worksheets/sheet1.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>` });

/** An archive states its parts' sizes, and is held to them. */
function archiveOf(size) {
  const bytes = zip({ a: 'x' });
  bytes.writeUInt32LE(size, bytes.indexOf('PK\x01\x02') + 24);
  return bytes;
}

test.each<[string, string, () => unknown, RegExp]>([
  ['a request', 'PUT U', () => x(MB + 1), /^413 .* 1 MB/],
  ['a request for notes', 'POST U/notes', () => x(32 * MB + 1), /^413 .* 32 MB/],
  ['an MCP message', 'POST U/mcp', () => x(32 * MB + 1), /^413 .* 32 MB/],
  ['a request to append', 'POST U/log', () => x(4 * MB + 1), /^413 .* 4 MB/],
  ['a path', `GET U/notes/${x(17_000)}`, () => undefined, /^431 .* too long/],
  ["JSON's nesting", 'POST U/notes', () => '['.repeat(15 * MB) + ']'.repeat(15 * MB), /^413 .* 100 deep/],
  ["JSON's values", 'POST U/mcp', () => `[${'{},'.repeat(10 * MB)}0]`, /^413 .* 600000 values/],
  ['a page of a list', 'GET U/notes?limit=1001', () => undefined, /^400 .*1000/],
  ["a user's id", `PUT /v1/users/${x(129)}`, () => ({}), /^400 .*128/],
  ['a note', 'PUT U/notes/a', () => ({ body: x(31 * MB) }), /^413 .* 5 MB/],
  ['a key', `PUT U/notes/${x(1025)}`, note({}), /^400 .* 1024 bytes/],
  ['a title', 'PUT U/notes/a', note({ title: x(1001) }), /^400 .*1000/],
  ['a project', 'PUT U/notes/a', note({ project: x(201) }), /^400 .*200/],
  ['a tag', 'PUT U/notes/a', note({ tags: [x(501)] }), /^400 .* 500 bytes/],
  ["a note's tags", 'PUT U/notes/a', note({ tags: Array(500_000).fill('a') }), /^400 .* 500 tags/],
  ['notes at once', 'POST U/notes', () => ({ notes: Array(1001).fill({ key: 'a', body: '' }) }), /^400 .* 1000 notes/],
  ['faults in every tag', 'POST U/notes', () => ({ notes: Array(1000).fill({ tags: Array(500).fill(1) }) }), /^400 /],
  ['faults in a setting', 'PUT U', () => ({ settings: { digests: { notify: Array(500_000).fill(1) } } }), /^400 /],
  ['a search', `GET U/search?q=${x(2001)}`, () => undefined, /^400 .*2000/],
  ["a search's tags", `GET U/search?q=a${'&tag=a'.repeat(21)}`, () => undefined, /^400 .*20/],
  ['a todo', 'POST U/todos', () => ({ content: x(4001), due_at: 'now' }), /^400 .*4000/],
  ['a time in words', 'POST U/todos', () => ({ content: 'a', due_at: x(MB / 2) }), /^400 .* 100 characters/],
  ['a distant time', 'POST U/todos', () => ({ content: 'a', due_at: 'in 999999 months' }), /^400 .* 50 years/],
  ['a scheduled text', 'POST U/scheduled-messages', () => ({ text: x(20_001), at: 'now' }), /^400 .*20000/],
  ['a cron expression', 'POST U/scheduled-messages', () => ({ text: 'a', cron: x(201) }), /^400 .* 200 characters/],
  ['cron by the second', 'POST U/scheduled-messages', () => ({ text: 'a', cron: '* * * * * *' }), /^400 .* five/],
  ['messages at once', 'POST U/conversations/a/messages', () => messages(201), /^400 .* 200 messages/],
  ['their text', 'POST U/conversations/a/messages', () => messages(2, { content: x(250_001) }), /^413 .*500000/],
  ['a label', 'POST U/log', () => ({ tag: 'task', label: x(2001) }), /^4\d\d .*2000/],
  ['a result', 'POST U/log', () => ({ tag: 'task', label: 'a', content: x(200_001) }), /^4\d\d .*200000/],
  ['an amount', 'PUT /v1/plans/a', () => ({ price: 1e12 + 1, currency: 'EUR', interval: 'month' }), /^400 .*price/],
  ["a feed's URL", 'POST U/feeds', () => ({ url: `http://127.0.0.1/${x(2048)}` }), /^400 .* 2048/],
  ["a feed's pace", 'POST U/feeds', () => ({ url: 'http://127.0.0.1/', interval_minutes: 14 }), /^400 .*15/],
  ['an OPML file', 'POST U/feeds/opml', () => x(5 * MB + 1), /^413 .* 5 MB/],
  ['its feeds', 'POST U/feeds/opml', () => opml(many(5001, outline)), /^413 .* 5000/],
  ['its nesting', 'POST U/feeds/opml', () => opml('<outline>'.repeat(500_000) + outline(1)), /^400 .* too deeply/],
  ['a document', 'PUT U/documents/a.csv', () => x(25 * MB + 1), /^413 .* 25 MB/],
  ['its text', 'PUT U/documents/a.csv', () => x(6 * MB), /^413 .* 5 MB/],
  ['its empty cells', 'PUT U/documents/a.csv', () => `a${',a'.repeat(2000)}${'\na,a'.repeat(2000)}`, /^413 .* 5 MB/],
  ['an archive', 'PUT U/documents/a.docx', () => archiveOf(100 * MB + 1), /^413 .* 100 MB/],
  ['its parts', 'PUT U/documents/a.xlsx', () => zip({ ...Array(10_001).fill('') }, 0), /^413 .* 10000 parts/],
  ['its columns', 'PUT U/documents/a.xlsx', () => sheet('<row><c r="ZZZZZZ1"/></row>'), /^400 .* outside/],
  ["a page's nesting", 'PUT U/documents/a.html', () => '<div>'.repeat(MB), /^413 .* too deeply/],
])('the limit on %s', async (_, route, body, refusal) => {
  expect(await send(route, body())).toMatch(refusal);
});

test('the limits on what one user may have', async () => {
  await servers.db.run(sql`
    INSERT INTO nightloom.todos (user_id, content, due_at, remind_at)
    SELECT 'mei', 'a', '2070-01-01', '2070-01-01' FROM generate_series(1, 10000)`);
  expect(await send('POST U/todos', { content: 'a', due_at: 'now' })).toMatch(/^409 .* 10000 open todos/);
  const schedule = () => send('POST U/scheduled-messages', { text: 'a', at: 'in 9 hours' });
  const answers = await Promise.all(numbered(201, schedule));
  expect(answers.filter((answer) => !answer.startsWith('201'))).toEqual([
    expect.stringMatching(/^409 .* 200 messages/),
  ]);
});
