import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { nightloom, serve } from '../support/command-line.ts';
import { pdf, xlsxParts, zip } from '../support/documents.ts';
import { numbered, rssOf } from '../support/feeds.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { privateServers, TOKEN } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';

// The limits of docs/reference.md, against one service whose heap is far smaller than what some of this input stands for.
const HEAP_CAP = '--max-old-space-size=256';
const MB = 2 ** 20;
const U = '/v1/users/mei';

const x = (length) => 'x'.repeat(length);
const many = (count, text) => numbered(count, text).join('');
/** Gzip files can be joined, so a large one is cheap to make. */
const packed = (megabytes) => Buffer.concat(Array(megabytes).fill(gzipSync(x(MB))));

let [servers, service, env, folder]: any[] = [];

beforeAll(async () => {
  servers = await privateServers({ temporal: true });
  folder = tempFolder();
  await mkdir(join(folder, 'scripted'));
  const code = 'eval(JSON.parse(fs.readFileSync(0)).settings.code)';
  const manifest = { id: 'scripted', command: ['node', '-e', code], interval: '1h', time_limit: '1m' };
  const settings = { code: { type: 'string' } };
  writeFileSync(join(folder, 'scripted/plugin.json'), JSON.stringify({ ...manifest, settings }));
  env = {
    ...servers.env,
    NODE_OPTIONS: HEAP_CAP,
    NIGHTLOOM_JOBS: 'rss,plugin-sync',
    NIGHTLOOM_PLUGINS: `bookmarks,${join(folder, 'scripted')}`,
    NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true',
    NIGHTLOOM_RETRY_DELAY: '1h',
  };
  service = await serve(['up', '--scheduler-disabled'], env);
  await service.http('PUT', U, {});
});

afterEach(async () => {
  expect(service.output.stderr).not.toMatch(/FATAL|A request failed/);
  expect((await service.http('GET', U)).status).toBe(200);
});

/** Gives the status and the problem's detail. */
async function send(route, given?) {
  const [method, path] = route.split(' ');
  const body = typeof given === 'object' && !Buffer.isBuffer(given) ? JSON.stringify(given) : given;
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const response = await fetch(service.info.api + path.replace(/^U/, U), { method, headers, body });
  return `${response.status} ${((await response.json()) as any).detail}`;
}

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
  ['faults in many settings', 'PUT U', () => ({ settings: { jobs: { ...Array(90_000).fill(1) } } }), /^400 /],
  ['unknown fields', 'PUT U/notes/a', () => ({ ...Array(590_000).fill(1) }), /^400 /],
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
  ["a PDF's content", 'PUT U/documents/a.pdf', () => pdf([' '.repeat(101 * MB)]), /^413 .* 100 MB/],
  ["a page's nesting", 'PUT U/documents/a.html', () => '<div>'.repeat(MB), /^413 .* too deeply/],
  ["a reader's memory", 'PUT U/documents/a.html', () => '<br>'.repeat(6 * MB), /^413 .* memory/],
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

test('a note past the limits of the parser keeps what fits, and a vault skips what is too large', async () => {
  const vault = tempFolder();
  const lines = many(10_001, (at) => `# H${at}\n[[L${at}]] #t${at} ^b${at}\n\n`);
  const nested = ['> ', '- ', '[', '*a ', '<a '].map((opener) => opener.repeat(50_000)).join('\n\n');
  writeFileSync(join(vault, 'full.md'), `---\naliases: [${many(101, (at) => `a${at},`)}]\n---\n${lines}`);
  writeFileSync(join(vault, 'deep.md'), `---\ntitle: ${'['.repeat(300_000)}\n---\n${nested}`);
  writeFileSync(join(vault, 'huge.md'), '');
  truncateSync(join(vault, 'huge.md'), 1024 * MB);
  const { status, stderr } = await nightloom(['import', vault, '--user', 'jon'], env);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/huge\.md.* 5 MB/)]);
  const warnings = await until('both notes are parsed', async () => {
    await service.http('GET', '/v1/users/jon/notes');
    const rows = await servers.db.rows(sql`SELECT warnings FROM nightloom.note_parses`);
    return rows.length === 2 && rows.flatMap((row) => row.warnings);
  });
  expect(warnings.filter((warning) => warning.startsWith('Only')).sort()).toEqual(
    ['100 aliases', '10000 blocks', '10000 headings', '10000 links', '500 tags'].map(
      (each) => `Only the first ${each} were read.`,
    ),
  );
});

test('a feed past a limit fails its own poll', async () => {
  const item = (description) => rssOf([{ title: 'a', description }]);
  const feeds = {
    loop: [undefined, /more than 5 times/],
    packed: [packed(1024), /25 MB|26214400/],
    entries: [rssOf(Array(20_001).fill({ title: 'a' })), /20000 entries/],
    nested: [`<rss><channel><item>${'<a>'.repeat(MB)}</item></channel></rss>`, /too deeply/],
    json: [`{"items":[${'{},'.repeat(8 * MB)}0]}`, /values/],
    entities: [
      `<!DOCTYPE rss [${many(30, (at) => `<!ENTITY e${at + 1} "&e${at};&e${at};">`)}]>${item('E').replace('E', '&e30;')}`,
    ],
    // Each paragraph opens all of those elements again.
    reopened: [item(`<p>${many(400, (at) => `<b c=${at}>`)}${'<p>x'.repeat(2400)}`), /too much memory/],
  };
  const { url } = await loopbackServer((response, { path }) => {
    if (path === '/loop') return response.writeHead(302, { location: '/loop' }).end();
    response.writeHead(200, path === '/packed' ? { 'content-encoding': 'gzip' } : {}).end(feeds[path.slice(1)][0]);
  });
  for (const name in feeds) await service.http('POST', `${U}/feeds`, { url: `${url}/${name}` });
  const errors = await until('each was polled', async () => {
    const rows = await servers.db.rows(sql`SELECT error FROM nightloom.feeds WHERE polled_at IS NOT NULL ORDER BY id`);
    return (service.child.signalCode || rows.length === Object.keys(feeds).length) && rows.map(({ error }) => error);
  });
  expect(errors).toEqual(Object.values<any>(feeds).map(([, error]) => (error ? expect.stringMatching(error) : null)));
});

test('a plugin past a limit fails its own sync', async () => {
  const forever = (text) => `const text = ${text}; (function more() { process.stdout.write(text, more); })()`;
  const once = (text) => `console.log(${text})`;
  function file(name, content) {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  }
  const syncs: [string, object, RegExp][] = [
    ['scripted', { code: forever(`'x'.repeat(1e6)`) }, /32 MB in one line/],
    ['scripted', { code: forever(`'\\n'.repeat(1e4)`) }, /1000000 lines/],
    [
      'scripted',
      { code: `for (let n = 0; n < 10001; n++) ${once(`'{"op":"delete","key":"' + n + '"}'`)}` },
      /10000 changes/,
    ],
    ['scripted', { code: once(`'[' + '{},'.repeat(1e7) + '0]'`) }, /600000 values/],
    ['scripted', { code: once(`JSON.stringify({ op: 'cursor', cursor: 'x'.repeat(65537) })`) }, /65536/],
    ['bookmarks', { file: file('large.html', x(50 * MB + 1)) }, /50 MB/],
    ['bookmarks', { file: file('deep.html', '<DL>'.repeat(MB)) }, /500 deep/],
  ];
  const errors = [];
  for (const [at, [plugin, settings]] of syncs.entries()) {
    await service.http('PUT', `/v1/users/u${at}`, {});
    await service.http('PUT', `/v1/users/u${at}/plugins/${plugin}`, { settings });
  }
  for (const [at, [plugin]] of syncs.entries()) {
    const read = () => service.http('GET', `/v1/users/u${at}/plugins/${plugin}`);
    errors.push(await until('the sync has failed', async () => service.child.signalCode ?? (await read()).body.error));
  }
  expect(errors).toEqual(syncs.map(([, , error]) => expect.stringMatching(error)));
});

test('an export with an endless line is refused', async () => {
  const [header] = gunzipSync(readFileSync(packagePath('test/exports/0.1.0.jsonl.gz')))
    .toString()
    .split('\n');
  writeFileSync(join(folder, 'endless.gz'), Buffer.concat([gzipSync(`${header}\n`), packed(4096)]));
  const { status, stderr } = await nightloom(['restore', join(folder, 'endless.gz')], env);
  expect([status, stderr]).toEqual([2, expect.stringContaining('255 MB')]);
});
