import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { credentials } from '../../features/accounts/sessions.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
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
import { extract, manyNotes, writeFiles } from '../support/vault.ts';
import { newWebhookSecret } from '../support/webhook-secret.ts';

const JOBS = [
  'graph-evolve',
  'search-index',
  'autotag',
  'wiki-lint',
  'title-backfill',
  'daily-review',
  'dedupe',
  'rss',
  'reconcile',
  'link-suggestions',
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
const importVault = (user, folder) =>
  syncVault({ db: app.db, extract, user, folder, defaultZone: 'UTC', settleMs: 10, say() {} });
const takeBack = () => page.keyboard.press('Control+z');
const PHONE = { viewport: { width: 360, height: 700 } };

/** The browser logs each refusal, also one that the page expects. */
function expectRefusals() {
  tab.complaints = tab.complaints.filter((text) => !text.startsWith('Failed to load resource'));
}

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
    await role('link', 'Settings').click();
    await page.getByLabel('Name of a new user').fill('first');
    await page.keyboard.press('Enter');
    await see('Added “first”');
    await role('link', 'Morning').click();
    await see('Run: ollama pull qwen3.5:0.8b');
    await see('None to come.');
    app.ollama.models.push(...models);

    await api.stop();
    await see('The connection is lost');
    await role('button', 'Sign out').click();
    await see('Nightloom does not answer.');
    await role('link', 'Jobs').click();
    const settings = { ...app.services.settings, port: Number(new URL(api.url).port) };
    whenFinished((await startApi({ ...app.services, settings }, { token: app.token })).stop);
    await role('link', 'wiki-lint').waitFor();
    await page
      .getByText(/The connection is lost|does not answer/)
      .first()
      .waitFor({ state: 'detached' });
    expectRefusals();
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
    await role('link', `Daily review ${mei.today.minus({ days: 1 }).toFormat('d LLLL yyyy')}`).waitFor();
    for (const [kind, name] of [
      ['tagged', 'Brewing oolong'],
      ['titled', 'Brewing oolong'],
      ['merged', ''],
      ['fetched', 'Indigo vats'],
    ]) {
      const undo = page.locator(`.${kind}`).getByRole('button', { name: `Undo: ${name}` });
      await undo.press('Enter');
      await undo.waitFor({ state: 'detached' });
      if (kind === 'fetched') break;
      await takeBack();
      if (kind === 'merged') await see('will be compared again').then(() => mei.run('dedupe'));
      await undo.press('Enter');
      await undo.waitFor({ state: 'detached' });
    }
    expect(await page.evaluate('document.activeElement.tagName')).toBe('SECTION');
    await role('button', 'Done: Descale the kettle').click();
    await see('None to come.');
    await page.locator('.digest').getByRole('link', { name: 'a', exact: true }).first().click();
    await see('Oolong needs hotter water', page.locator('article'));
    await page.locator('[data-marked]').waitFor();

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
    await see('a loom reads these in order.');
    await role('checkbox', 'Links').uncheck();
    await see('0 nodes · 0 edges');
    await role('checkbox', 'Links').check();

    await role('searchbox', 'Find a node').fill('LÖO');
    await page.keyboard.press('Enter');
    await role('button', 'Quote: Cards').press('Enter');
    await role('link', 'Loom.md').press('Enter');
    await page.locator('article [data-marked]').waitFor();

    await page.goBack();
    await put('weaver', 'Loom.md', { body: 'a loom takes [[Cards]] one by one.' });
    await role('button', 'Build now').click();
    await see('a loom takes Cards one by one.');
    await app.http('DELETE', '/v1/users/weaver/notes/Loom.md');
    await page.getByText('one by one').waitFor({ state: 'detached' });
  });

  test("a vault's note has its tags, backlinks and findings, and opens in Obsidian", async () => {
    const folder = join(tempFolder(), 'my vault');
    mkdirSync(folder);
    writeFileSync(join(folder, 'Tea.md'), '- [Boil](https://example.com) the [[Kettle|pot]], see [[Nowhere]]. #drinks');
    writeFileSync(join(folder, 'Kettle.md'), 'It whistles.');
    await importVault('reader', folder);
    await app.run('wiki-lint', { user: 'reader' });
    await visit('reader', 'notes');
    await role('combobox', 'Search or ask').fill('whistles');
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

    await role('link', 'All notes').click();
    await role('link', 'All findings').click();
    await role('heading', 'All findings').waitFor();
    await role('button', 'Dismiss: Nowhere').click();
    await see('Dismissed “Broken link · Nowhere · Tea.md”.');
    expect((await get('reader/lint?dismissed=true')).items).toMatchObject([{ target: 'Nowhere' }]);
    await takeBack();
    await role('button', 'Dismiss: Nowhere').waitFor();
    await app.http('PUT', '/v1/users/reader/lint/rules/broken-link/dismissal');
    await role('checkbox', 'Show the dismissed').check();
    await role('button', 'Restore this rule: Broken link').press('Enter');
    await role('checkbox', 'Show the dismissed').uncheck();
    await role('button', 'Dismiss: Nowhere').waitFor();
    await put('reader', 'Nowhere.md', { body: 'Here.' });
    await role('button', 'Dismiss: Nowhere').waitFor({ state: 'detached' });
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
    await page.getByRole('listitem').filter({ hasText: 'autotag · stuck · hard.md' }).getByRole('button').click();
    await until('it is due again', async () => !(await aside()));
    const runs = async () => (await app.http('GET', '/v1/jobs/dedupe/runs')).body.items.length;
    await role('button', 'Pause: dedupe').click();
    await role('cell', 'Paused').waitFor();
    const before = await runs();
    await role('button', 'Run: dedupe').click();
    await until('it has run', async () => (await runs()) > before);
    await role('button', 'Resume: dedupe').press('Enter');
    await role('button', 'Pause: dedupe').waitFor();
    await role('link', 'dedupe').click();
    const address = await role('link', 'Temporal').first().getAttribute('href');
    const workflows = `https://temporal.example.com/namespaces/${app.services.settings.temporalNamespace}/workflows/`;
    expect(address.startsWith(workflows)).toBe(true);
    const [workflowId, runId] = address.slice(workflows.length).split('/').map(decodeURIComponent);
    expect((await app.client.workflow.getHandle(workflowId, runId).describe()).runId).toBe(runId);
  });

  test('a user signs in on a phone, sees no jobs, and changes the settings and the language', async () => {
    await put('lin', 'a.md', { body: `https://example.com/${'long'.repeat(60)}` });
    await blankTab(app.url, { ...PHONE, colorScheme: 'dark' });
    await page.goto(`${app.url}/#/settings?user=first`);
    await page.getByLabel('Token').fill(await credentials(app.db, app.token).userLink(app.url, 'lin'));
    await page.keyboard.press('Enter');
    for (const name of ['Laptop', 'Phone']) {
      await page.getByLabel('What it is for').fill(name);
      await page.keyboard.press('Enter');
      await role('button', `Revoke: ${name}`).waitFor();
    }
    expect(await page.getByText(/^nl_/).count()).toBe(2);
    expect(await page.locator('nav a').allTextContents()).toEqual([
      'Morning',
      'Graph',
      'Notes',
      'Entities',
      'Settings',
    ]);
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
      ['entities', '谁是谁'],
      ['graph', '立即构建'],
    ]) {
      await page.goto(`${app.url}/#/${view}`);
      await see(text);
      expect([view, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([view, 360]);
    }
    await role('button', '退出').click();
    await role('button', 'Sign in').waitFor();

    // The operator signs in from a second tab, and is not spoken to in the user's language.
    await (await tab.context.newPage()).goto(await credentials(app.db, app.token).link(app.url, 'lin'));
    await page.goto(`${app.url}/#/settings?user=lin`);
    await role('button', 'Add a user').waitFor();
    expect(await page.getByLabel('Time zone').inputValue()).toBe('Asia/Shanghai');
    expectRefusals();
  });

  test('the search box finds and answers by keyboard, and an entity shows its past and takes corrections', async () => {
    await put('ana', 'old', { body: 'Ana Silva lives in Leeds.', created_at: '2025-01-10' });
    await put('ana', 'new', { body: 'Ana Silva moved to **York**.', created_at: '2025-08-10' });
    await put('ana', 'other', { body: 'We met Ben Okafor in York.' });
    for (const job of ['reconcile', 'search-index', 'graph-evolve']) await app.run(job, { user: 'ana' });
    await visit('ana');
    await see(/^\d entities$/);
    await role('button', 'Undo: Ana Silva lives in Leeds.').press('Enter');
    await see('“Ana Silva lives in Leeds.” still holds.');
    expect((await get('ana/replacements')).items).toEqual([]);
    await takeBack();
    await see('Taken back');

    await page.keyboard.press('/');
    await page.keyboard.type('Where does Ana Silva live?');
    await page.keyboard.press('Enter');
    await role('link', 'new', role('region', 'From the notes')).press('Enter');
    await page.locator('[data-marked]').waitFor();
    expect(await page.evaluate(`[...CSS.highlights.get('marked')].join()`)).toBe('Ana Silva moved to York');

    await page.keyboard.press('Control+k');
    await page.keyboard.type('ana s');
    await page.getByRole('option', { name: 'Ana Silva Entity' }).waitFor();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await see('10 Jan 2025 – 10 Aug 2025', role('region', 'No longer holds'));
    const open = (name) => page.locator('summary', { hasText: name }).press('Enter');
    await open('Rename');
    await role('textbox', 'Name').fill('Ana S.');
    await page.keyboard.press('Enter');
    await role('heading', 'Ana S.').waitFor();
    await open('Split');
    await page.getByRole('checkbox', { name: 'old' }).check();
    await role('button', 'Split').press('Enter');
    await see('1 note', page.locator('article'));
    await open('Merge');
    await page.getByLabel('Into which entity?').fill('ben');
    await role('button', 'Merge: Ben Okafor').press('Enter');
    await role('heading', 'Ben Okafor').waitFor();
    await role('button', 'Take back').click();
    await role('button', 'Hide: Ana S.').press('Enter');
    await see('“Ana S.” is hidden.');
    expect((await get('ana/entity-corrections')).items.map(({ action }) => action)).toEqual([
      'change',
      'split',
      'change',
    ]);
  });

  test('a double click finishes one todo, and todos and suggested links can be taken back', async () => {
    await put('doer', 'Jacquard loom.md', { body: 'It weaves patterns.' });
    await put('doer', 'Trip.md', { body: 'We saw a Jacquard loom at work.' });
    await app.run('link-suggestions', { user: 'doer' });
    await visit('doer');
    for (const content of ['Oil it', 'Warp it']) {
      await page.getByLabel('A new todo').fill(content);
      await page.getByLabel('When, such as').fill('tomorrow');
      await page.keyboard.press('Enter');
      await role('button', `Done: ${content}`).waitFor();
    }
    await role('button', 'Done: Oil it').click();
    await role('button', 'Done: Oil it').waitFor({ state: 'detached' });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.getByLabel('Which todos').selectOption('done');
    await role('button', 'Reopen: Oil it').press('Enter');
    await see('Reopened “Oil it”.');
    expect((await get('doer/todos?status=open')).items).toHaveLength(2);

    await role('button', 'Accept: Trip → Jacquard loom').press('Enter');
    await see('Linked “Trip” to “Jacquard loom”.');
    expect((await get('doer/notes/Trip.md')).body).toContain('[[Jacquard loom]]');
    await role('button', 'Undo: Trip', page.locator('.accepted')).press('Enter');
    await see('Took [[Jacquard loom]] off “Trip”.');
    expect((await get('doer/notes/Trip.md')).body).not.toContain('[[');
  });

  test('only a broken link looks broken, a link opens at its heading, and Back keeps the place', async () => {
    const folder = tempFolder();
    const filler = 'Words.\n\n'.repeat(60);
    const links =
      '[[Big Idea]] [[big idea]] [x](Big%20Idea.md) [[Home]] [[#Top]] ![[a.png]] %%[[Aside]]%% [[Gone]] [[Big Idea#The end]]';
    writeFileSync(join(folder, 'Home.md'), `${filler}${links}`);
    writeFileSync(join(folder, 'Big Idea.md'), `---\ntags: [a]\n---\n${filler}## The end\n\n${filler}`);
    writeFileSync(join(folder, 'a.png'), '');
    writeFiles(folder, manyNotes(60, 'n'));
    await importVault('walker', folder);
    await visit('walker', 'notes');
    await role('button', 'Show more').click();
    await role('link', 'n9 n9.md').waitFor();
    await role('link', 'Home Home.md').click();
    await role('link', 'Big Idea#The end').scrollIntoViewIfNeeded();
    expect(await page.locator('.unresolved').allTextContents()).toEqual(['Gone']);
    const top = await page.evaluate('scrollY');
    await role('link', 'Big Idea#The end').click();
    const heading = page.locator('[data-marked]');
    expect(await heading.textContent()).toBe('The end');
    expect((await heading.boundingBox()).y).toBeLessThan(700);

    await role('link', 'Settings').press('Enter');
    await see('Time zone');
    await page.evaluate('history.go(-2)');
    await role('link', 'n9 n9.md').waitFor();
    await role('link', 'Big Idea#The end').waitFor();
    expect([top > 0, await page.evaluate('scrollY')]).toEqual([true, top]);
  });

  test("a review's citation opens the very key that it means", async () => {
    const ben = await diarist(app);
    const notes = {
      todo: 'Buy more linen thread.',
      'todo.md': 'Mend the heddle today.',
      'C# tips.md': 'Prefer records to classes.',
    };
    for (const [key, body] of Object.entries(notes)) await ben.write(1, key, body);
    await ben.run('daily-review');
    await visit(ben.id);
    const links = page.locator('.digest a');
    await links.first().waitFor();
    const addresses = await links.evaluateAll((all) => all.map((each) => each.hash.split('?')[1]));
    expect(new Set(addresses.map((query) => new URLSearchParams(query).get('key')))).toEqual(
      new Set(Object.keys(notes)),
    );
    await page.goto(`${app.url}/#/notes?user=${ben.id}&cited=todo`);
    await role('link', 'todo', role('region', 'Several notes have this name')).click();
    await see(notes.todo, page.locator('article'));
  });

  test('the settings say what really happened, and a plugin changes from a link to a file', async () => {
    const hook = createServer((request, response) => response.writeHead(request.url === '/in' ? 200 : 404).end());
    await once(hook.listen(0, '127.0.0.1'), 'listening');
    whenFinished(() => hook.close());
    const url = `http://127.0.0.1:${(hook.address() as any).port}`;
    await app.http('PUT', '/v1/users/setter/plugins/bookmarks', { settings: { url } });
    await visit('setter', 'settings');
    for (const [label, value, button, said] of [
      ['Webhook URL', '', 'Save and send a test', 'There is nowhere to send it.'],
      ['Webhook URL', `${url}/out`, 'Save', 'A Webhook URL needs a Webhook secret'],
      ['Webhook secret', newWebhookSecret(), 'Save and send a test', 'answered with status 404'],
      ['Webhook URL', `${url}/in`, 'Save and send a test', 'Webhook: The test arrived.'],
      ['Telegram chat', '42', 'Save', 'There is no Telegram bot.'],
      ['Model of the graph', 'absent:1b', 'Save', 'ollama pull absent:1b'],
      ['Time zone', 'Mars/Olympus', 'Save', /^Time zone: /],
    ] as const) {
      await page.getByLabel(label).fill(value);
      await role('button', button, page.locator('form', { has: page.getByLabel(label) })).press('Enter');
      await see(said, page.getByRole('status'));
    }

    await page.route('**/v1/users/setter', (route) =>
      route.request().method() === 'PUT'
        ? route.fulfill({ status: 409, json: { detail: 'Not now.' } })
        : route.continue(),
    );
    await role('checkbox', 'Fetch automatically').click();
    await see('Not now.');
    expect(await role('checkbox', 'Fetch automatically').isChecked()).toBe(true);

    await page.locator('.plugin summary').click();
    await page.getByLabel('Read from').selectOption('file');
    const file = join(tempFolder(), 'bookmarks.html');
    await page.locator('[name=file]').fill(file);
    await page.keyboard.press('Enter');
    await see(/^Saved\.$/);
    expect(await get('setter/plugins/bookmarks')).toMatchObject({ settings: { file }, secrets: [] });
    await page.goto(await credentials(app.db, app.token).userLink(app.url, 'setter'));
    await role('link', 'Jobs').waitFor({ state: 'detached' });
    await role('link', 'Settings').press('Enter');
    await page.locator('.plugin summary').press('Enter');
    await see('Only the operator can set it up.');
    expectRefusals();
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
    const { id, token } = await tokenOf('eve');
    expect(await cookieFor(token)).toMatch(/; HttpOnly; SameSite=Strict/);
    expect(await cookieFor('wrong')).toBeUndefined();
    const [one, two, operator] = [await signedIn(token), await signedIn(token), await signedIn(app.token)];
    const paths = ['/v1/users/eve/overview', '/v1/users/first/overview', '/v1/overview'];
    expect(await Promise.all(paths.map((path) => status(path, one)))).toEqual([200, 403, 403]);
    await send('DELETE', '/v1/session', one);
    expect([await status(paths[0], one), await status(paths[0], two)]).toEqual([401, 200]);
    await app.http('DELETE', `/v1/users/eve/tokens/${id}`);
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
