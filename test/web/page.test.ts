import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { credentials } from '../../features/accounts/sessions.ts';
import { trackDownload } from '../../models/downloads.ts';
import { publishSupply } from '../../models/supply.ts';
import { sql } from '../../platform/db/database.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { startApi } from '../../workers/http/server.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { launchChromium, openTab } from '../support/browser.ts';
import { nightloom } from '../support/command-line.ts';
import { diarist } from '../support/digests.ts';
import { rssOf } from '../support/feeds.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';
import { latch } from '../support/tagged-notes.ts';

const JOBS = [
  'graph-evolve',
  'search-index',
  'autotag',
  'wiki-lint',
  'title-backfill',
  'daily-review',
  'dedupe',
  'rss',
];
const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';

let app;
let browser;
let tab;
let page;

beforeAll(async () => {
  [browser, app] = await Promise.all([
    launchChromium(),
    startNightloom({
      jobs: CATALOGUE.filter(({ name }) => JOBS.includes(name)),
      env: {
        NIGHTLOOM_EVOLVE_QUIET: '5m',
        NIGHTLOOM_MODEL_MIN_TIMEOUT: '10m',
        NIGHTLOOM_ALLOW_PRIVATE_URLS: 'true',
        NIGHTLOOM_ALLOWED_HOSTS: 'notes.example.com',
        NIGHTLOOM_TEMPORAL_UI_URL: 'https://temporal.example.com/',
        NIGHTLOOM_PLUGINS: 'bookmarks',
        NIGHTLOOM_CACHE: tempFolder(),
      },
    }),
  ]);
  whenFinished(() => browser.close());
}, 10 * MINUTE);

afterEach(async () => {
  app.ollama.script(undefined);
  await tab?.context.close();
  const complaints = tab?.complaints ?? [];
  tab = undefined;
  expect(complaints).toEqual([]);
});

const role = (name, text, within = page) => within.getByRole(name, { name: text, exact: true });
const see = (text, within = page) => within.getByText(text).first().waitFor();
const get = async (path) => (await app.http('GET', `/v1/users/${path}`)).body;
const put = (user, key, note) => app.http('PUT', `/v1/users/${user}/notes/${encodeURIComponent(key)}`, note);

async function blankTab(origin, options?) {
  tab = await openTab(browser, origin, options);
  page = tab.page;
}

/** Follows the link that `nightloom up` prints. */
async function visit(user, view?, { url = app.url, ...options } = {}) {
  await blankTab(url, options);
  const link = await credentials(app.db, app.token).link(url, user);
  await page.goto(view ? link.replace('#/', `#/${view}`) : link);
}

async function tokenOf(user) {
  await app.http('PUT', `/v1/users/${user}`);
  return (await app.http('POST', `/v1/users/${user}/tokens`)).body;
}

describe('the views', () => {
  test('a new install says how to bring notes and the model, and outlasts a lost connection', async () => {
    const api = await startApi(app.services, { token: app.token });
    const models = app.ollama.models.splice(0);
    await visit(undefined, '', { url: api.url });
    await see('nightloom -- import ~/Notes --watch');
    expect(page.url()).not.toContain('sign-in');
    await app.http('PUT', '/v1/users/first');
    await page.reload();
    await see('Run: ollama pull qwen3.5:0.8b');
    await see('None to come.');
    app.ollama.models.push(...models);

    await api.stop();
    await role('link', 'Jobs').click();
    await see('The connection is lost');
    const settings = { ...app.services.settings, port: Number(new URL(api.url).port) };
    whenFinished((await startApi({ ...app.services, settings }, { token: app.token })).stop);
    await role('link', 'wiki-lint').waitFor();
    expect(await page.getByText('The connection is lost').count()).toBe(0);
    tab.complaints = tab.complaints.filter((text) => !text.includes('net::ERR_'));
  });

  test('a model that is on offer has a button, and a download shows its progress', async () => {
    const { settings } = app.services;
    const models = app.ollama.models.splice(0);
    whenFinished(() => publishSupply(settings, {}).then(() => app.ollama.models.push(...models)));
    await publishSupply(settings, { shortfall: { models: [settings.model], state: 'offered', notice: 'It is 1 GB.' } });
    await visit(undefined, 'jobs');
    await see('It is 1 GB.');
    await page.route('**/v1/model/fetch', (route) => route.fulfill({ status: 202, json: {} }));
    await page.getByRole('button', { name: 'Fetch the model' }).click();
    await see('The chat model is on its way.');
    await trackDownload(settings, 'tiny:1b', new AbortController().signal, async (report) => {
      await report(2e6, 8e6);
      await see('Fetching tiny:1b: 2 of 8 MB');
    });
  });

  test('the morning shows the review and what the night did, and each undo holds', async () => {
    const feed = createServer((_, response) => response.end(rssOf([{ title: 'Indigo vats', description: 'Blue.' }])));
    await once(feed.listen(0, '127.0.0.1'), 'listening');
    whenFinished(() => feed.close());
    const mei = await diarist(app);
    const text = '# Brewing oolong\n\nOolong needs hotter water than Sencha does.';
    await mei.write(1, 'tea/a.md', text);
    await mei.write(40, 'tea/c.md', '# Warm the pot');
    for (const key of ['Kettle.md', 'Kettles.md']) await mei.write(40, key, 'The same words about a kettle.');
    await app.http('POST', `/v1/users/${mei.id}/feeds`, { url: `http://127.0.0.1:${(feed.address() as any).port}/` });
    await app.http('POST', `/v1/users/${mei.id}/todos`, { content: 'Descale the kettle', due_at: 'in 3 hours' });
    await Promise.all(['daily-review', 'autotag', 'title-backfill', 'dedupe', 'rss'].map((job) => mei.run(job)));
    const deeds = async (kind) => (await get(`${mei.id}/actions?kind=${kind}`)).items;
    const paged = await get(`${mei.id}/actions?kind=titled&limit=1`);
    expect(paged).toMatchObject({ total: 2, items: [{ title: 'Warm the pot' }] });
    const rest = await get(`${mei.id}/actions?kind=titled&cursor=${paged.next}`);
    expect(rest).toMatchObject({ total: 2, items: [{ title: 'Brewing oolong' }], next: null });
    expect((await get(`${mei.id}/actions?kind=titled&since=2999-01-01`)).total).toBe(0);

    await visit(mei.id);
    await role('link', `Daily review ${mei.day(1)}`).waitFor();
    for (const [kind, name] of [
      ['tagged', 'Brewing oolong'],
      ['titled', 'Brewing oolong'],
      ['merged', ''],
      ['fetched', 'Indigo vats'],
    ]) {
      const undo = page.locator(`.${kind}`).getByRole('button', { name: `Undo: ${name}` });
      await undo.press('Enter');
      await undo.waitFor({ state: 'detached' });
    }
    expect(await page.evaluate('document.activeElement.tagName')).toBe('SECTION');
    await role('button', 'Done: Descale the kettle').click();
    await see('None to come.');
    await page.locator('.digest').getByRole('link', { name: 'a', exact: true }).first().click();
    await see('Oolong needs hotter water', page.locator('article'));

    await app.db.run(sql`UPDATE nightloom.notes SET key = 'tea/b.md' WHERE key = 'tea/a.md'`);
    await Promise.all(['title-backfill', 'dedupe', 'rss'].map((job) => mei.run(job)));
    expect(await get(`${mei.id}/notes/tea%2Fb.md`)).toMatchObject({ title: null, tags: [] });
    expect([await deeds('merged'), await deeds('fetched')]).toEqual([[], []]);
  });

  test('the graph counts down, shows a build, and gives the quote behind an edge', async () => {
    await app.http('PUT', '/v1/users/weaver', { settings: { jobs: { autotag: { enabled: false } } } });
    await put('weaver', 'Loom.md', { body: 'a loom reads [[Cards|these]] in order.' });
    await put('weaver', 'Cards.md', { body: 'we prefer holes.' });
    await visit('weaver', 'graph');
    await see(/Next build in \d:\d\d/);
    const held = latch();
    app.ollama.script(async ({ format }) => {
      await held.opened;
      return 'pairs' in format.properties ? { pairs: { 'Someone and holes': 'unrelated' } } : undefined;
    });
    await role('button', 'Build now').click();
    await see('Building: 0 of 1 passages');
    held.open();
    await see(/^Built |^Next build/);
    await see('2 nodes · 1 edge');

    // The only edge runs through the middle of the map.
    await page.locator('.canvas[aria-busy=false]').click();
    await see('a loom reads [[Cards|these]] in order.');
    await role('checkbox', 'Links').uncheck();
    await see('0 nodes · 0 edges');
    await role('checkbox', 'Links').check();

    await role('searchbox', 'Find a node').fill('loo');
    await page.keyboard.press('Enter');
    await role('button', 'Quote: Cards').press('Enter');
    await role('link', 'Loom.md').press('Enter');
    await role('heading', 'Loom').waitFor();
  });

  test("a vault's note has its tags, backlinks and findings, and opens in Obsidian", async () => {
    const folder = join(tempFolder(), 'my vault');
    mkdirSync(folder);
    writeFileSync(join(folder, 'Tea.md'), '- [Boil](https://example.com) the [[Kettle|pot]], see [[Nowhere]]. #drinks');
    writeFileSync(join(folder, 'Kettle.md'), 'It whistles.');
    expect((await nightloom(['import', folder, '--user', 'reader'], app.env)).status).toBe(0);
    await app.run('wiki-lint', { user: 'reader' });
    await visit('reader', 'notes');
    await role('searchbox', 'Search notes').fill('whistles');
    await page.keyboard.press('Enter');
    await see('Best matches');
    await role('link', 'Kettle It whistles.').click();
    await see(/^Boil the pot, see Nowhere/, role('region', 'Backlinks'));
    await role('link', 'Tea', role('region', 'Backlinks')).click();
    await see('#drinks', role('region', 'Tags'));
    await role('link', 'Kettle', role('region', 'Neighbours')).waitFor();
    await see('Nowhere', role('region', 'Findings'));
    expect(await role('link', 'pot').getAttribute('href')).toContain('key=Kettle.md');
    const obsidian = new URL(await role('link', 'Open in Obsidian').getAttribute('href'));
    expect([obsidian.protocol, obsidian.searchParams.get('path')]).toEqual(['obsidian:', join(folder, 'Tea.md')]);

    await role('link', 'All findings').click();
    await role('heading', 'All findings').waitFor();
    await role('button', 'Dismiss: Nowhere').click();
    await see('None');
    expect((await get('reader/lint?dismissed=true')).items).toMatchObject([{ target: 'Nowhere' }]);
  });

  test('a note full of markup shows as text, in the page and in the graph as one file', async () => {
    const links = '[a](javascript:alert(3)) [b](data:text/html,x) ![c](https://example.com/c.png) <iframe src="/">';
    await put('marked', `${MARKUP}.md`, { title: MARKUP, tags: ['<b>tag</b>'], body: `**Bold** ${MARKUP} ${links}` });
    await app.run('graph-evolve', { user: 'marked' });
    await visit('marked', 'notes');
    await page.locator('.results a').click();
    await role('heading', MARKUP).waitFor();
    await see('#<b>tag</b>');
    const prose = page.locator('.prose');
    expect(await prose.textContent()).toContain(`Bold ${MARKUP}`);
    const made = await prose.locator('*').evaluateAll((all) => all.map((each) => each.href ?? each.localName));
    expect(made).toEqual(['p', 'strong', 'https://example.com/c.png']);
    expect(tab.complaints).toEqual([]);
    await tab.context.close();

    const file = join(tempFolder(), 'graph.html');
    writeFileSync(file, (await nightloom(['graph', '--user', 'marked', '--format', 'html'], app.env)).stdout);
    await blankTab(pathToFileURL(file).href);
    await page.goto(pathToFileURL(file).href);
    await page.locator('.canvas[aria-busy=false]').waitFor();
    await role('searchbox', 'Find a node').fill('<img');
    await role('button', MARKUP).click();
    await role('heading', MARKUP).waitFor();
  });

  test("Obsidian's footnotes, callouts, highlights and mathematics keep their text", async () => {
    const lines = ['> [!tip] Warm it', '', '==Hot==[^1] at $5 or $6: $a_1 * \\{b\\} * c$', '', '[^1]: Boiling'];
    await put('scholar', 'a.md', { body: ['---', '', 'tags: [tea]', '---', ...lines].join('\n') });
    await visit('scholar', 'notes');
    await page.locator('.results a').click();
    await see('Properties');
    const texts = (selector) => page.locator('.prose').locator(selector).allTextContents();
    expect(await texts('.callout, mark, sup, code')).toEqual(['tip', 'Hot', '1', 'a_1 * \\{b\\} * c', '1']);
    expect((await texts('p')).at(-1)).toBe('1 Boiling');
  });

  test('the operator pauses and runs a job, retries an item, and finds a run in Temporal', async () => {
    app.ollama.script(({ prompt }) => (prompt.includes('Jacquard') ? 'no JSON' : undefined));
    await put('stuck', 'hard.md', { body: 'Jacquard made a loom that reads cards.' });
    const aside = async () =>
      (await get('stuck/set-aside?job=autotag')).items.some(({ retry_at }) => Date.parse(retry_at) > Date.now());
    await until('it is set aside', async () => (await app.run('autotag', { user: 'stuck' })) && aside());
    await visit('stuck', 'jobs');
    await see('qwen3.5:0.8b is ready.');
    app.ollama.script(undefined);
    await page.getByRole('listitem').filter({ hasText: 'autotag · hard.md' }).getByRole('button').click();
    await until('it is due again', async () => !(await aside()));
    const runs = async () => (await app.http('GET', '/v1/jobs/dedupe/runs')).body.items.length;
    await role('button', 'Pause: dedupe').click();
    await role('cell', 'Paused').waitFor();
    const before = await runs();
    await role('button', 'Run: dedupe').click();
    await until('it has run', async () => (await runs()) > before);
    await role('button', 'Resume: dedupe').click();
    await role('button', 'Pause: dedupe').waitFor();
    await role('link', 'dedupe').click();
    const address = await role('link', 'Temporal').first().getAttribute('href');
    const workflows = `https://temporal.example.com/namespaces/${app.services.settings.temporalNamespace}/workflows/`;
    expect(address.startsWith(workflows)).toBe(true);
    await app.client.workflow.getHandle(decodeURIComponent(address.slice(workflows.length))).describe();
  });

  test('a user signs in on a phone, sees no jobs, and changes the settings and the language', async () => {
    const { token } = await tokenOf('lin');
    await put('lin', 'a.md', { body: `https://example.com/${'long'.repeat(60)}` });
    await blankTab(app.url, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
    await page.goto(`${app.url}/#/settings?user=first`);
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
    await role('button', 'New token').click();
    await see(/^nl_/);
    expect(await page.locator('nav a').allTextContents()).toEqual(['Morning', 'Graph', 'Notes', 'Settings']);
    expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
    await page.getByLabel('Theme').selectOption('light');
    expect(await page.locator('html').getAttribute('data-theme')).toBe('light');
    await see('bookmarks');

    await page.getByLabel('Time zone').fill('Asia/Shanghai');
    await page.getByLabel('Auto-evolve').uncheck();
    await page.locator('[name=language]').selectOption('zh-CN');
    await role('button', 'Save', role('region', 'General')).click();
    await role('heading', '设置').waitFor();
    expect(await get('lin')).toMatchObject({
      timezone: 'Asia/Shanghai',
      settings: { graphify: { auto_evolve: { enabled: false } } },
    });
    for (const [view, text] of [
      ['settings', '时区'],
      ['', '暂无提醒'],
      ['notes?key=a.md', '反向链接'],
      ['graph', '立即构建'],
    ]) {
      await page.goto(`${app.url}/#/${view}`);
      await see(text);
      expect([view, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([view, 360]);
    }
    await role('button', '退出').click();
    await role('button', 'Sign in').waitFor();
  });
});

describe('who gets in', () => {
  /** `fetch` would not send these headers as they are. */
  async function send(method, path, headers, body?) {
    const [response] = await once(request(app.url + path, { method, headers }).end(JSON.stringify(body)), 'response');
    response.resume();
    return response;
  }
  const status = async (path, headers, method = 'GET') => (await send(method, path, headers)).statusCode;
  const cookieFor = async (token) => (await send('POST', '/v1/session', {}, { token })).headers['set-cookie']?.[0];
  const signedIn = async (token) => ({ cookie: (await cookieFor(token)).split(';')[0] });

  test("a user's cookie reaches only that user, and ends with a sign-out, its token or its time", async () => {
    const { id, token } = await tokenOf('ana');
    expect(await cookieFor(token)).toMatch(/; HttpOnly; SameSite=Strict/);
    expect(await cookieFor('wrong')).toBeUndefined();
    const [one, two, operator] = [await signedIn(token), await signedIn(token), await signedIn(app.token)];
    const paths = ['/v1/users/ana/overview', '/v1/users/first/overview', '/v1/overview'];
    expect(await Promise.all(paths.map((path) => status(path, one)))).toEqual([200, 403, 403]);
    await send('DELETE', '/v1/session', one);
    expect([await status(paths[0], one), await status(paths[0], two)]).toEqual([401, 200]);
    await app.http('DELETE', `/v1/users/ana/tokens/${id}`);
    expect([await status(paths[0], two), await status(paths[0], operator)]).toEqual([401, 200]);

    const [, secret] = (await credentials(app.db, app.token).link('')).split('sign-in=');
    expect(await status('/v1/users', { authorization: `Bearer ${secret}` })).toBe(401);
    expect(await credentials(app.db, 'a-new-token').ofSession('link', secret)).toBeUndefined();
    expect(await cookieFor(secret)).toBeDefined();
    await app.db.run(sql`UPDATE nightloom.sessions SET expires_at = now()`);
    expect([await cookieFor(secret), await status(paths[0], operator)]).toEqual([undefined, 401]);
  });

  test.each([
    [{ host: 'localhost:7723' }, 200],
    [{ host: '[::1]:7723' }, 200],
    [{ host: 'Notes.example.com', origin: 'https://notes.example.com' }, 200],
    [{ origin: 'https://notes.example.com' }, 200],
    [{ host: 'other.example.com' }, 403],
    [{ host: 'localhost.example.com' }, 403],
    [{ host: '127.0.0.1.example.com' }, 403],
    [{ origin: 'https://notes.example.com:8443' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
  ])('a request with %j is answered with %i', async (headers, expected) => {
    expect(await status('/v1/users', { authorization: `Bearer ${app.token}`, ...headers })).toBe(expected);
    expect(await status('/', headers)).toBe(expected);
  });

  test('a probe may use any name, a page on another port no cookie, and a path no other file', async () => {
    expect(await status('/healthz', { host: 'other.example.com' })).toBe(200);
    expect(await status('/v1/users', { ...(await signedIn(app.token)), 'sec-fetch-site': 'same-site' })).toBe(401);
    expect(await status('/page/..%2Findex.js', {})).toBe(404);
    const policy = (await send('GET', '/', {})).headers['content-security-policy'];
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(policy).not.toMatch(/unsafe|\*|http/);
  });
});
