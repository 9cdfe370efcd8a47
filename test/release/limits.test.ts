import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { env, folder, MB, many, send, servers, service, U, useCappedService, x } from '../support/capped-service.ts';
import { nightloom } from '../support/command-line.ts';
import { pdf } from '../support/documents.ts';
import { rssOf } from '../support/feeds.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { tempFolder, until } from '../support/servers.ts';

useCappedService();

/** Gzip files can be joined, so a large one is cheap to make. */
const packed = (megabytes) => Buffer.concat(Array(megabytes).fill(gzipSync(x(MB))));

test.each<[string, string, () => unknown, RegExp]>([
  ['faults in many settings', 'PUT U', () => ({ settings: { jobs: { ...Array(90_000).fill(1) } } }), /^400 /],
  ['unknown fields', 'PUT U/notes/a', () => ({ ...Array(590_000).fill(1) }), /^400 /],
  ["a reader's memory", 'PUT U/documents/a.html', () => '<br>'.repeat(6 * MB), /^413 .* memory/],
  ["a PDF's content", 'PUT U/documents/a.pdf', () => pdf([' '.repeat(101 * MB)]), /^413 .* 100 MB/],
])('the limit on %s', async (_, route, body, refusal) => {
  expect(await send(route, body())).toMatch(refusal);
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
