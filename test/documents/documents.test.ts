import { renameSync, rmSync } from 'node:fs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { createExtractor } from '../../features/documents/extractor.ts';
import { MAX_DOCUMENT_BYTES } from '../../features/documents/formats.ts';
import { findOriginal } from '../../features/documents/store.ts';
import { wikiLint } from '../../features/lint/job.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { sql } from '../../platform/db/database.ts';
import { blocks, docx, pdf, table, xlsx } from '../support/documents.ts';
import { startNightloom, TOKEN } from '../support/nightloom.ts';
import { tempFolder, until, whenFinished } from '../support/servers.ts';
import { extract, shareDatabase, vaultWith, writeFiles } from '../support/vault.ts';

const ROWS = [
  ['Tea', 'Kg'],
  ['Sencha', '3'],
];
const [CSV, TABLE] = ['Tea,Kg\nSencha,3\n', table(ROWS[0], ROWS[1])];

let app;
beforeAll(async () => {
  [app] = await Promise.all([startNightloom({ jobs: [wikiLint], scheduler: false }), shareDatabase()]);
});

function as(user, token = TOKEN) {
  const path = (kind, key) => `/v1/users/${user}/${kind}/${encodeURIComponent(key)}`;
  const send = (key, query, init) =>
    fetch(app.url + path('documents', key) + query, { ...init, headers: { authorization: `Bearer ${token}` } });
  return {
    async upload(key, body, query = '') {
      const response = await send(key, query, { method: 'PUT', body });
      return { status: response.status, ...((await response.json()) as object) };
    },
    download: (key) => send(key, '', {}),
    note: (method, key, body?) => app.http(method, path('notes', key), body),
    list: async () => (await app.http('GET', `/v1/users/${user}/documents`)).body.items,
  };
}

describe('an upload', () => {
  test.each([
    ['docx', docx([ROWS]), blocks(TABLE)],
    ['xlsx', xlsx({ Stock: ROWS }), blocks('## Stock', TABLE)],
    ['pdf', pdf([ROWS.flatMap((row, y) => row.map((text, x) => [50 + 100 * x, 50 + 20 * y, text]))]), blocks(TABLE)],
    ['HTM', Buffer.from('<table><tr><th>Tea<th>Kg<tr><td>Sencha<td>3</table>'), blocks(TABLE)],
    ['csv', Buffer.from(`\ufeff${CSV}`, 'utf16le'), blocks(TABLE)],
  ])('of a .%s becomes a note, and comes back byte for byte', async (extension, bytes, body) => {
    const [mei, key] = [as('mei'), `stock/茶 "1".${extension}`];
    expect(await mei.upload(key, bytes)).toMatchObject({
      status: 200,
      key,
      size: bytes.length,
      text: 'extracted',
      body,
    });
    expect((await mei.note('GET', key)).body).toMatchObject({ body, index_only: false });
    const original = await mei.download(key);
    expect(Buffer.from(await original.arrayBuffer())).toEqual(bytes);
    expect(Object.fromEntries(original.headers)).toMatchObject({
      'content-disposition': `attachment; filename*=UTF-8''%E8%8C%B6%20%221%22.${extension}`,
      'content-security-policy': 'sandbox',
    });
  });

  test('can be repeated, edited and replaced, and goes with its note', async () => {
    const ana = as('ana');
    const versions = () =>
      app.db.rows(sql`
      SELECT n.xmin::text AS note, d.xmin::text FROM nightloom.notes n JOIN nightloom.documents d ON note_id = id WHERE user_id = 'ana'`);
    await ana.upload('stock', CSV, '?format=csv&index_only=true');
    const first = await versions();
    expect(await ana.upload('stock', CSV, '?format=csv')).toMatchObject({ index_only: true });
    expect(await versions()).toEqual(first);

    await ana.note('PUT', 'stock', { body: 'My own words.' });
    expect(await ana.list()).toMatchObject([{ key: 'stock', text: 'edited' }]);
    expect(await ana.upload('stock', '<p>New</p>', '?format=html')).toMatchObject({
      format: 'html',
      text: 'extracted',
      body: 'New\n',
    });
    await ana.note('DELETE', 'stock');
    expect([(await ana.download('stock')).status, await ana.list()]).toEqual([404, []]);
  });

  test('that is refused says why, and leaves what was there', async () => {
    const [bo, good] = [as('bo'), docx(['Good.'])];
    const form = new FormData();
    form.set('file', new Blob([CSV]));
    await bo.upload('a.docx', good);
    const refusals = [
      ['a.docx', good.subarray(0, 99), 400, '"a.docx" cannot be read. It is damaged'],
      ['a.docx', Buffer.alloc(MAX_DOCUMENT_BYTES + 1), 413, '25 MB'],
      ['a.docx', undefined, 400, 'Send the file'],
      ['b.csv', form, 400, 'no form'],
      ['b.pptx', good, 400, '?format='],
    ] as const;
    for (const [key, body, status, words] of refusals) {
      expect(await bo.upload(key, body)).toMatchObject({ status, detail: expect.stringContaining(words) });
    }
    const unencoded = await fetch(`${app.url}/v1/users/bo/documents/a/b.csv`, {
      method: 'PUT',
      body: CSV,
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    expect(await unencoded.json()).toMatchObject({ status: 404, detail: expect.stringContaining('%2F') });
    expect(await bo.list()).toMatchObject([{ key: 'a.docx', size: good.length }]);
    expect((await bo.note('GET', 'a.docx')).body.body).toBe('Good.\n');

    const { token } = (await app.http('POST', '/v1/users/bo/tokens')).body;
    const stranger = as('mei', token);
    expect([(await stranger.upload('a.csv', CSV)).status, (await stranger.download('a.csv')).status]).toEqual([
      403, 403,
    ]);
  });
});

test('a document that passes the time or the memory cap is refused, and the next is read', async () => {
  const { threads, clock } = app.services;
  const long = Buffer.from('<p>Tea</p>'.repeat(1e6));
  const capped = (caps) =>
    createExtractor({ threads: threads, clock: clock }, { timeMs: 60_000, growthBytes: 2 ** 32, ...caps })(
      'html',
      long,
    );
  await expect(capped({ timeMs: 50 })).rejects.toMatchObject({
    code: 'too_heavy',
    message: expect.stringContaining('takes more than'),
  });
  await expect(capped({ growthBytes: 1 })).rejects.toMatchObject({
    code: 'too_heavy',
    message: expect.stringContaining('memory'),
  });
  expect((await createExtractor(app.services)('csv', Buffer.from(CSV))).markdown).toBe(blocks(TABLE));
});

describe('in a vault', () => {
  const bytesOf = async ({ db, user }, key) => (await findOriginal(db, user, key))?.bytes.toString();

  test('documents are index-only unless a pattern excepts them', async () => {
    const vault = await vaultWith({
      'a.md': 'A',
      'a.csv': CSV,
      'open/b.csv': CSV,
      'open/c.csv': CSV,
      'd.html': 'D',
      '~$a.docx': 'lock',
    });
    const open = async () =>
      Object.entries(await vault.notes())
        .flatMap(([key, note]) => (note.index_only ? [] : key))
        .sort();
    expect(await vault.sync()).toMatchObject({ added: 5, refused: [] });
    expect([(await vault.notes())['a.csv'].body, await bytesOf(vault, 'a.csv'), await open()]).toEqual([
      blocks(TABLE),
      CSV,
      ['a.md'],
    ]);
    vault.write({ '.nightloom-index-only': '!open/\nc.csv' });
    await vault.sync({ indexOnly: ['!*.html'] });
    expect(await open()).toEqual(['a.md', 'd.html', 'open/b.csv']);
  });

  test('a document is extracted only when its bytes change, and follows its file', async () => {
    const vault = await vaultWith({ 'a.md': 'A', 'a.csv': CSV });
    const counted = vi.fn(extract);
    const sync = () => vault.sync({ extract: counted });
    await sync();
    const { id } = (await vault.notes())['a.csv'];
    vault.write({ 'a.csv': CSV });
    await sync();
    renameSync(vault.at('a.csv'), vault.at('b.csv'));
    expect(await sync()).toMatchObject({ moved: 1, changed: 0 });
    expect(counted).toHaveBeenCalledTimes(1);

    await vault.db.run(sql`UPDATE nightloom.notes SET body = 'Meddled.' WHERE id = ${id}`);
    await sync();
    expect((await vault.notes())['b.csv']).toMatchObject({ id, body: blocks(TABLE) });
    vault.write({ 'b.csv': 'x,y' });
    expect(await sync()).toMatchObject({ changed: 1 });
    expect(await bytesOf(vault, 'b.csv')).toBe('x,y');
    renameSync(vault.at('b.csv'), vault.at('b.md'));
    await sync();
    expect([(await vault.notes())['b.md'], await bytesOf(vault, 'b.md')]).toMatchObject([
      { id, body: 'x,y' },
      undefined,
    ]);
  });

  test('a broken document is named, keeps its note, and is not read again until it changes', async () => {
    const vault = await vaultWith({ 'a.md': 'A', 'a.csv': CSV });
    await vault.sync();
    vault.write({ 'a.csv': 'x,"y', 'b.csv': 'x,"y' });
    // A stamp is trusted only once the file has lain for a moment.
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3000 });
    whenFinished(vi.useRealTimers);
    const counted = vi.fn(extract);
    const refused = ['a.csv', 'b.csv'].map((path) => ({ path, message: expect.stringContaining('never closed') }));
    for (let scan = 0; scan < 3; scan++) expect((await vault.sync({ extract: counted })).refused).toEqual(refused);
    expect([counted.mock.calls.length, await bytesOf(vault, 'a.csv')]).toEqual([2, CSV]);
    vault.write({ 'a.csv': 'x,"y"', 'b.csv': 'x,"y"' });
    expect(await vault.sync()).toMatchObject({ added: 1, changed: 1, refused: [] });
  });

  test('a watched document comes and goes', async () => {
    const vault = await vaultWith({ 'a.md': 'A' });
    await vault.watch();
    vault.write({ 'a.csv': CSV });
    await until('it has come', () => bytesOf(vault, 'a.csv'));
    rmSync(vault.at('a.csv'));
    await until('it has gone', async () => (await vault.keys()).length === 1);
  });

  test('a link to a page of a document, or to a broken one, is whole, and no upload replaces one', async () => {
    const files = { 'a.md': '[[b.csv#page=2]] [[broken.csv]] [[gone.csv]]', 'b.csv': CSV, 'broken.csv': '"' };
    const folder = writeFiles(tempFolder(), files);
    await syncVault({ db: app.db, extract, user: 'lin', folder, defaultZone: 'UTC', indexOnly: ['!*'], say() {} });
    await app.run('wiki-lint');
    expect((await app.http('GET', '/v1/users/lin/lint')).body.items).toMatchObject([
      { rule: 'broken-link', target: 'gone.csv' },
    ]);
    expect(await as('lin').upload('b.csv', 'x,y')).toMatchObject({ status: 409 });
    expect(await (await as('lin').download('b.csv')).text()).toBe(CSV);
  });
});
