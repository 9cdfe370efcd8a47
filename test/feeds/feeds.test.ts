import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { beforeAll, expect, test } from 'vitest';
import { fetchFeed } from '../../features/feeds/fetch-feed.ts';
import { rss } from '../../features/feeds/job.ts';
import { addFeed } from '../../features/feeds/operations.ts';
import { restoreUsers } from '../../features/transfer/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { deleteSourceNotes, putSourceNotes } from '../../platform/db/source-notes.ts';
import { nightloom } from '../support/command-line.ts';
import { numbered, rssOf } from '../support/feeds.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';
import { barrier, endedRun, runsOf } from '../support/small-jobs.ts';
import { exported } from '../support/worlds.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startNightloom({
    jobs: [rss],
    scheduler: false,
    env: { NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true' },
  });
});

const answer =
  (status, headers = {}, body = '') =>
  (response) =>
    response.writeHead(status, headers).end(body);

/** A user and a site of their own. A page is a list of items, or a function that answers. */
async function reader(pages = {}) {
  const user = `user${++users}`;
  const site = await loopbackServer((response, request) => {
    const page = pages[request.path] ?? answer(404);
    return Array.isArray(page) ? response.end(rssOf(page)) : page(response, request);
  });
  const http = (method, path, body?) => app.http(method, `/v1/users/${user}${path}`, body);
  whenFinished(() => http('DELETE', ''));
  const feed = async (id) => (await http('GET', `/feeds/${id}`)).body;
  const polled = (id) => until('the feed is polled', () => feed(id).then((now) => now.last_polled_at && now));
  const post = async (path, more = {}) => (await http('POST', '/feeds', { url: site.url + path, ...more })).body;
  const notes = async () => (await http('GET', '/notes?limit=1000')).body.items;
  return {
    ...{ user, site, pages, http, feed, polled, post, notes },
    add: async (path, more?) => polled((await post(path, more)).id),
    titles: async () => (await notes()).map(({ title }) => title).sort(),
    run: () => app.run('rss', { user }),
    async tick() {
      const last = (await runsOf(app, 'rss')).at(-1).id;
      await app.services.dispatcher.wake('rss', { trigger: 'schedule' });
      await endedRun(app, 'rss', ({ id, triggers }) => id > last && triggers.includes('schedule'));
    },
  };
}

test('a new feed is polled at once, and its entries become notes with their link and date', async () => {
  const items = [
    { title: 'Oolong', link: '/oolong', description: '<p>Half <i>oxidised</i>.</p>', pubDate: '02 Mar 2020 09:30 GMT' },
    { title: 'Broken', pubDate: 'soon' },
    { title: 'Future', pubDate: '2999-01-01T00:00:00Z' },
  ];
  const me = await reader({ '/': answer(200, { 'content-encoding': 'gzip' }, gzipSync(rssOf(items)) as any) });
  const feed = await me.add('/');
  expect(feed).toMatchObject({ title: 'A feed', notes: 3, interval_minutes: 60, error: null });
  expect((await me.http('GET', '')).body.settings).toEqual({ rss_auto: true });
  const notes = await me.notes();
  expect(notes.find(({ title }) => title === 'Oolong')).toMatchObject({
    body: `# Oolong\n\n<${me.site.url}/oolong> · 2020-03-02\n\nHalf *oxidised*.\n`,
    source: `feed:${feed.id}`,
    created_at: '2020-03-02T09:30:00.000Z',
  });
  expect(notes.filter(({ created_at }) => created_at > feed.last_polled_at)).toEqual([]);
  expect(await me.http('POST', '/feeds', { url: `${me.site.url}/#top` })).toMatchObject({
    status: 200,
    body: { id: feed.id },
  });
});

test('ten items with one guid stay ten notes; an edit updates one, and a deleted one stays deleted', async () => {
  const items = numbered(10, (n) => ({ guid: 'same', title: `T${n}`, description: `Text ${n}` }));
  const me = await reader({ '/': items });
  await me.add('/');
  const keyOf = Object.fromEntries((await me.notes()).map(({ title, key }) => [title, encodeURIComponent(key)]));
  expect((await me.http('DELETE', `/notes/${keyOf.T1}`)).status).toBe(204);
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${me.user} AND title = 'T2'`);
  for (const n of [0, 1, 2]) items[n].description = `Edited ${n}`;
  items.reverse();
  await me.run();
  expect(await me.titles()).toEqual(['T0', 'T3', 'T4', 'T5', 'T6', 'T7', 'T8', 'T9']);
  expect((await me.http('GET', `/notes/${keyOf.T0}`)).body.body).toBe('# T0\n\nEdited 0\n');
});

test('a first fetch of 5,000 items takes the newest 100, and later polls take only what is new', async () => {
  const item = (n) => ({ guid: n, title: `T${n}`, pubDate: new Date(1.6e12 + n * 6e4).toUTCString() });
  const me = await reader({ '/': numbered(5000, item) });
  await me.add('/');
  me.pages['/'].push({ guid: 'late', title: 'Old but new', pubDate: '2001-01-01' });
  await me.run();
  expect(await me.titles()).toEqual(['Old but new', ...numbered(100, (n) => `T${4900 + n}`)]);
});

test('a sweep keeps to the interval and the switch, a request ignores the interval, and both ask conditionally', async () => {
  const validators = { etag: '"v1"', 'last-modified': 'Mon, 02 Mar 2020 09:30:00 GMT' };
  const me = await reader({
    '/': (response, { headers }) =>
      answer(headers['if-none-match'] ? 304 : 200, validators, rssOf([{ title: 'A' }]))(response),
  });
  const { id } = await me.add('/');
  await me.tick();
  expect(me.site.requests).toHaveLength(1);
  expect(await me.run()).toMatchObject({ outcome: 'done', processed: 1, failed: 0 });
  expect(me.site.requests[1].headers).toMatchObject({
    'if-none-match': '"v1"',
    'if-modified-since': validators['last-modified'],
  });

  await me.http('PUT', '', { settings: { rss_auto: false } });
  await app.db.run(sql`UPDATE nightloom.feeds SET polled_at = polled_at - interval '20 minutes' WHERE id = ${id}`);
  await me.http('PATCH', `/feeds/${id}`, { interval_minutes: 15 });
  await me.tick();
  expect(me.site.requests).toHaveLength(2);
  await me.http('PUT', '', { settings: { rss_auto: true } });
  await until('it is polled', () => me.site.requests.length === 3);
});

test("a Retry-After holds every user's feeds at that host, even on request", async () => {
  const [me, you] = [
    await reader({ '/': answer(429, { 'retry-after': '3600' }), '/b': [{ title: 'B' }] }),
    await reader(),
  ];
  const { error, next_poll_at } = await me.add('/');
  expect(error).toMatch(/answered 429 Too Many Requests/);
  const yours = (await you.http('POST', '/feeds', { url: `${me.site.url}/b` })).body;
  expect(yours.next_poll_at).toBe(next_poll_at);
  expect([await me.run(), await you.run()]).toMatchObject([{ outcome: 'idle' }, { outcome: 'idle' }]);
  expect(me.site.requests).toHaveLength(1);
  await app.db.run(sql`UPDATE nightloom.feeds SET quiet_until = now() WHERE user_id = ${me.user}`);
  await you.run();
  expect(await you.titles()).toEqual(['B']);
});

test('a feed that hangs or fails delays no other, shows its error, and is told of once', async () => {
  const hold = barrier();
  const me = await reader({
    '/slow': (response) => hold.pass().then(() => response.end(rssOf([]))),
    '/good': [{ title: 'A' }],
  });
  const slow = await me.post('/slow');
  await hold.reached();
  const [, broken] = await Promise.all([me.add('/good'), me.add('/broken')]);
  expect([await me.titles(), (await me.feed(slow.id)).last_polled_at]).toEqual([['A'], null]);
  hold.open();
  for (const _ of [2, 3, 4]) expect(await me.run()).toMatchObject({ outcome: 'done', processed: 2, failed: 1 });
  expect((await me.http('GET', '/feeds?failing=true')).body.items).toMatchObject([
    { id: broken.id, failures: 4, error: `127.0.0.1:${me.site.port} answered 404 Not Found.` },
  ]);
  expect((await me.http('GET', '/notifications')).body.items).toMatchObject([
    { level: 'warning', text: expect.stringMatching(/404/) },
  ]);
  me.pages['/broken'] = [];
  await me.run();
  expect(await me.feed(broken.id)).toMatchObject({ failures: 0, error: null });
});

test('only a permanent redirect to a working feed changes the URL, and never to that of another feed', async () => {
  const me = await reader({
    '/temporary': answer(302, { location: '/a' }),
    '/permanent': answer(301, { location: '/b' }),
    '/parked': answer(301, { location: '/page' }),
    '/twin': answer(308, { location: '/b' }),
    '/a': [{ title: 'A' }],
    '/b': [{ title: 'B' }],
    '/page': answer(200, {}, '<html>For sale</html>'),
  });
  const feeds = await Promise.all(['/temporary', '/permanent', '/parked'].map((path) => me.add(path)));
  expect(feeds.map(({ url }) => new URL(url).pathname)).toEqual(['/temporary', '/b', '/parked']);
  expect((await me.post('/permanent')).id).toBe(feeds[1].id);
  expect((await me.add('/twin')).error).toContain(`feed ${feeds[1].id}`);
  expect(await me.titles()).toEqual(['A', 'B']);
});

test('index_only reaches the notes that are there; a removed feed keeps them, and doubles none when it is back', async () => {
  const me = await reader({ '/': [{ title: 'A' }], '/new': [{ title: 'A' }, { title: 'B' }] });
  const { id } = await me.add('/');
  await me.http('PATCH', `/feeds/${id}`, { index_only: true, url: `${me.site.url}/new` });
  await me.polled(id);
  expect((await me.notes()).map(({ index_only }) => index_only)).toEqual([true, true]);
  expect((await app.http('DELETE', `/v1/users/${(await reader()).user}/feeds/${id}`)).status).toBe(404);
  await me.http('DELETE', `/feeds/${id}`);
  expect((await me.http('GET', '/feeds')).body.items).toEqual([]);
  expect(await me.add('/new')).toMatchObject({ id, notes: 2, index_only: true });
  await me.http('DELETE', `/feeds/${id}?delete_notes=true`);
  expect(await me.notes()).toEqual([]);
});

test("a feed's password is sent to its server, and is in no answer and no note", async () => {
  const me = await reader({ '/': [{ link: '/a', description: '<a href="b">b</a>' }] });
  const { body } = await me.http('POST', '/feeds', { url: me.site.url.replace('//', '//mei:sesame@') });
  const shown = JSON.stringify([body, await me.polled(body.id), await me.notes()]);
  expect([shown.includes('/b)'), shown.includes('sesame')]).toEqual([true, false]);
  expect(me.site.requests[0].headers.authorization).toBe(`Basic ${btoa('mei:sesame')}`);
});

test('a private address is refused when it is added and when it is polled, and so is an answer over 25 MB', async () => {
  const me = await reader({ '/': (response) => response.end(Buffer.alloc(25 * 2 ** 20 + 1)) });
  const strict = { ...app.services, settings: { ...app.services.settings, allowPrivateUrls: false } };
  await expect(addFeed(strict, me.user, { url: me.site.url })).rejects.toThrow(/NIGHTLOOM_ALLOW_PRIVATE_URLS/);
  const fetched = (allowPrivate) =>
    fetchFeed(
      { url: me.site.url, etag: null, lastModified: null },
      { allowPrivate, signal: new AbortController().signal },
    );
  expect([await fetched(false), me.site.connections]).toMatchObject([{ code: 'private_address' }, 0]);
  expect(await fetched(true)).toMatchObject({ code: 'too_large' });
});

test('OPML adds its feeds by HTTP and by the command, and names those that it leaves out', async () => {
  const me = await reader();
  await me.http('PUT', '', { settings: { rss_auto: false } });
  const outlines = [`${me.site.url}/a`, `${me.site.url}/a`, 'gopher:a'].map(
    (url) => `<outline text="茶" xmlUrl="${url}"/>`,
  );
  const opml = iconv.encode(
    `<?xml version="1.0" encoding="GBK"?><opml><body>${outlines.join('')}</body></opml>`,
    'gbk',
  );
  const response = await fetch(`${app.url}/v1/users/${me.user}/feeds/opml?index_only=true`, {
    method: 'POST',
    headers: { authorization: `Bearer ${app.token}`, 'content-type': 'text/x-opml' },
    body: new Uint8Array(opml),
  });
  expect(await response.json()).toMatchObject({ added: 1, existing: 0, refused: [{ url: 'gopher:a' }] });
  expect((await me.http('GET', '/feeds')).body.items).toMatchObject([{ title: '茶', index_only: true }]);
  expect((await me.http('GET', '')).body.settings).toEqual({ rss_auto: false });
  expect((await app.http('POST', `/v1/users/${me.user}/feeds/opml`, {}, '')).status).toBe(401);

  const file = join(tempFolder(), 'feeds.opml');
  writeFileSync(file, opml);
  const { stdout } = await nightloom(['feeds', 'import', file, '--user', me.user], app.env);
  expect(stdout).toMatch(/^Added 0 feeds. Already there: 1.\nLeft out "gopher:a"/);
});

test('a feed that a restore renumbers doubles no edited entry, and brings back none that was deleted', async () => {
  const items = (text) => ['Kept', 'Deleted'].map((title) => ({ title, guid: title, description: `${title} ${text}` }));
  const [me, other] = [await reader({ '/': items('at first') }), await reader()];
  const { id } = await me.add('/');
  const [deleted, kept] = (await me.notes()).sort((a, b) => a.title.localeCompare(b.title));
  await me.http('DELETE', `/notes/${encodeURIComponent(deleted.key)}`);
  const file = await exported(app.db, { user: me.user });
  await me.http('DELETE', '');
  await other.http('PUT', '');
  await app.db.run(sql`
    INSERT INTO nightloom.feeds (id, user_id, url_hashes, interval_minutes, index_only) OVERRIDING SYSTEM VALUE
    VALUES (${id}, ${other.user}, '{}', 60, false)`);

  await restoreUsers(app, Readable.from([file]));
  me.pages['/'] = items('at last');
  await me.run();
  const [moved] = (await me.http('GET', '/feeds')).body.items;
  expect(moved.id).not.toBe(id);
  expect(await me.notes()).toMatchObject([
    { key: kept.key, source: `feed:${moved.id}`, body: expect.stringContaining('at last') },
  ]);
});

test("a source writes over neither another's note nor a person's edit, and may put again what it deleted itself", async () => {
  const { user, notes } = await reader();
  const from = { user, source: 'plugin:x' };
  const put = (body, ...keys) =>
    app.db.transaction((tx) =>
      putSourceNotes(
        tx,
        from,
        keys.map((key) => ({ key, body })),
      ),
    );
  await app.write(user, { theirs: 'kept' });
  expect(await put('1', 'a', 'b', 'c', 'theirs', '')).toEqual(['created', 'created', 'created', 'taken', 'refused']);
  await app.write(user, { b: 'mine' });
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'c'`);
  expect([await put('1', 'a'), await put('2', 'a', 'b', 'c')]).toEqual([
    ['unchanged'],
    ['updated', 'edited', 'deleted'],
  ]);
  expect(await app.db.transaction((tx) => deleteSourceNotes(tx, from, ['a', 'b', 'c', 'theirs']))).toBe(1);
  expect(await put('3', 'a', 'c')).toEqual(['created', 'deleted']);
  expect((await notes()).map(({ body }) => body)).toEqual(['3', 'mine', 'kept']);
});

test('a feed that falsely declares UTF-8 is not garbled in silence', async () => {
  const title = '今天我们在山上喝了一杯很好的茶';
  const page = iconv.encode(`<?xml version="1.0" encoding="utf-8"?>${rssOf([{ title }])}`, 'gbk');
  const me = await reader({ '/': answer(200, { 'content-type': 'text/xml; charset=utf-8' }, page as any) });
  await me.add('/');
  expect((await me.http('GET', '/notifications')).body.items).toMatchObject([
    { text: expect.stringMatching(/encoding/) },
  ]);
});
