import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { findBrokenTriggers } from '../../features/monitoring/health/health-store.ts';
import { restoreUsers } from '../../features/transfer/operations.ts';
import { readUserData } from '../../features/transfer/store/reading.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { openDatabase, raw, sql } from '../../platform/db/database.ts';
import { migrate } from '../../platform/db/migrate.ts';
import { packagePath } from '../../platform/package-root.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { startPostgres } from '../../workers/servers/postgres.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom, writeNotes } from '../support/nightloom.ts';
import { privateDatabase, skipOnPglite, tempFolder, whenFinished } from '../support/servers.ts';
import { allRows, exported, populate, rowsIn, runJobs, WORLD_JOBS } from '../support/worlds.ts';

const MIGRATIONS = packagePath('platform/db/migrations');
const restore = (db, file, options = {}) => restoreUsers({ db }, Readable.from([Buffer.from(file)]), options);

/** Both databases number their rows from seven million, so every id is taken, and one that did not move shows. */
const OLD_ID = /(?<![\w.-])7\d{6}(?![\w.])/;
const numberFrom = (db, first) =>
  db.run(sql`
    SELECT setval(format('%I.%I', schemaname, sequencename), ${first}) FROM pg_sequences
    WHERE schemaname = 'nightloom' AND sequencename NOT LIKE 'migrations%'`);

async function start(user) {
  const jobs = CATALOGUE.filter(({ name }) => WORLD_JOBS.includes(name));
  const app = await startNightloom({ jobs, scheduler: false, env: { NIGHTLOOM_EVOLVE_QUIET: '1h' } });
  await numberFrom(app.db, 7_000_000);
  const world = await populate(app, user);
  // Only one of these rows is left, and how many went before it depends on timing.
  await app.db.run(sql`SELECT setval('nightloom.draft_readings_id_seq', 7000900)`);
  await app.db.run(sql`UPDATE nightloom.draft_readings SET id = DEFAULT`);
  return { ...app, ...world };
}

async function answers({ http }, user, token) {
  const paths = [
    '',
    '/notes',
    '/documents',
    '/documents/Prices.csv',
    '/graph',
    '/entities',
    '/search?q=oxidation',
    '/tags',
    '/lint',
    '/lint?dismissed=true',
    '/digests',
    '/duplicates',
    '/notifications',
    '/feeds',
    '/billing',
    '/ledger',
    '/todos',
    '/scheduled-messages',
    '/conversations/chat/messages',
    '/log',
    '/drafts',
  ];
  const all = await Promise.all(paths.map((path) => http('GET', `/v1/users/${user}${path}`, undefined, token)));
  expect(all.map(({ status }) => status)).toEqual(paths.map(() => 200));
  return JSON.stringify(
    all.map(({ body }) => body),
    null,
    1,
  );
}

let [source, target, file] = [undefined, undefined, undefined];
beforeAll(async () => {
  [source, target] = await Promise.all([start('mei'), start('ana')]);
  const { items } = (await source.http('GET', '/v1/users/mei/lint?rule=broken-heading')).body;
  await source.http('PUT', `/v1/users/mei/lint/${items[0].id}/dismissal`);
  await source.write('other', { 'Secret.md': 'Wolfsbane.' });
  await source.db.run(
    sql`INSERT INTO nightloom.notifications (key, level, text, note_count) VALUES ('k', 'info', 'Operator.', 0)`,
  );
  file = await exported(source.db, { user: 'mei' });
});

test("one user's export holds nothing of another's or of the operator's, and no plugin's secret", () => {
  expect(gunzipSync(file).toString()).toContain('乌龙茶');
  expect(gunzipSync(file).toString()).not.toMatch(/Wolfsbane|"other"|Operator|Mandrake/);
});

test('among other users, whose rows have the same ids, it gives the same answers with no model call and no notification', async () => {
  const neighbour = await answers(target, 'ana', target.token);
  const { next: cursor } = (await source.http('GET', '/v1/users/mei/changes')).body;
  await numberFrom(target.db, 20_000_000);
  const calls = target.ollama.calls.length;
  const before = await allRows(target.db);
  expect(await restore(target.db, file)).toMatchObject({ users: 1, notes: 6, warnings: [] });

  // Numbers that only order rows stay, and so do those in the marks of work whose rows have gone.
  // A feed keeps its first id for its notes' keys.
  const { extractions, note_texts, feeds, ...moved } = rowsIn(await exported(target.db, { user: 'mei' }));
  const kept = Object.entries(moved).flatMap(([name, rows]) =>
    rows.filter((row) => OLD_ID.test(row)).map((row) => `${name} ${row}`),
  );
  expect(kept.filter((row) => !/^item_marks .*"(nominate|compare|judge|embed|read-\w+)"/.test(row))).toEqual([]);
  expect(Object.keys(moved)).toEqual(
    expect.arrayContaining([
      'digests',
      'chunk_vectors',
      'draft_readings',
      'duplicate_marks',
      'graph_facts',
      'notifications',
      'vaults',
    ]),
  );

  const withoutIds = (text) => text.replace(/\b(7\d{6}|20\d{6})\b/g, 'ID');
  const expected = withoutIds(await answers(source, 'mei', source.token));
  // A search gives the index only a moment to catch up.
  await expect.poll(async () => withoutIds(await answers(target, 'mei', source.token))).toBe(expected);
  await runJobs(target, 'mei');
  expect(withoutIds(await answers(target, 'mei', source.token))).toBe(expected);
  expect(await answers(target, 'ana', target.token)).toBe(neighbour);
  expect(target.ollama.calls.length).toBe(calls);

  const after = await allRows(target.db);
  expect(after.notifications.length).toBe(before.notifications.length + moved.notifications.length);
  expect(after.plugin_syncs.map((row) => JSON.parse(row))).toContainEqual(
    expect.objectContaining({ user_id: 'mei', claim: null }),
  );
  expect(after.job_runs.filter((run) => JSON.parse(run).rescued > 0)).toEqual([]);
  expect(await findBrokenTriggers(target.db)).toEqual([]);
  expect((await target.http('GET', `/v1/users/mei/changes?cursor=${cursor}`)).status).toBe(410);
  const vault = { db: target.db, user: 'mei', folder: source.vault, defaultZone: 'UTC', settleMs: 10, say: () => {} };
  expect(await syncVault(vault)).toMatchObject({ added: 0, changed: 0, deleted: 0, held: null });

  await target.write('mei', { 'New.md': 'Sencha is new.' });
  await target.run('graph-evolve', { user: 'mei' });
  expect(JSON.stringify((await target.http('GET', '/v1/users/mei/graph')).body)).toContain('Sencha');
});

test('an export shows one moment, whatever is written while it runs', async ({ skip }) => {
  await skipOnPglite({ skip });
  const text = await source.db.unhurried.snapshot(async (tx) => {
    const rows = [];
    for await (const page of (await readUserData(tx, 'other')).pages) {
      if (rows.length === 0) await source.write('other', { 'Secret.md': 'Changed.', 'Late.md': '' });
      rows.push(...page.rows);
    }
    return rows.join();
  });
  expect(text).toContain('Wolfsbane');
  expect(text).not.toMatch(/Changed|Late/);
});

test('the commands carry all users into PGlite and back into an empty Postgres, row for row', async () => {
  const [home, folder] = [tempFolder(), tempFolder()];
  const pglite = await startPostgres({ home, say: () => {}, engine: 'pglite' });
  whenFinished(pglite.stop);
  const path = join(folder, 'all.jsonl.gz');
  const { json } = await nightloom(['export', path, '--json'], source.env);
  expect([json, statSync(path).mode & 0o777, readdirSync(folder)]).toMatchObject([
    { users: 2 },
    0o600,
    ['all.jsonl.gz'],
  ]);
  const restored = await nightloom(['restore', path, '--json'], { NIGHTLOOM_HOME: home, DATABASE_URL: pglite.url });
  expect(restored).toMatchObject({ status: 0, json: { users: 2, notes: json.notes, rows: json.rows } });

  const [middle, { db }] = [openDatabase(pglite.url), await privateDatabase()];
  whenFinished(middle.close);
  await restore(db, await exported(middle));
  expect(rowsIn(await exported(db))).toEqual(rowsIn(readFileSync(path)));
});

describe('into a database that has a user', () => {
  let db;
  beforeAll(async () => {
    ({ db } = await privateDatabase());
    await writeNotes(db, 'mei', { 'Mine.md': 'Here first.' });
  });
  const keys = async () => (await db.rows(sql`SELECT key FROM nightloom.notes ORDER BY key`)).map(({ key }) => key);
  const edited = (change) => gzipSync(change(gunzipSync(file).toString()));

  test.each([
    ['an empty file', () => '', /not a file from/],
    ['another kind of file', () => gzipSync('# A note\n'), /not a file from/],
    ['a file without lines', () => Buffer.alloc(2 ** 21), /not a file from/],
    [
      'a newer format',
      () => edited((text) => text.replace('"version":1', '"version":2')),
      /newer Nightloom \(format 2\)/,
    ],
    [
      'a newer schema',
      () => edited((text) => text.replace('"0001_notes"', '$&,"9999_later"')),
      /newer Nightloom.*9999_later/,
    ],
    ['a file that is cut short', () => file.subarray(0, -40), /damaged: it is cut short/],
    ['a file that lacks its last line', () => edited((text) => text.replace(/.*\n$/, '')), /damaged: it is cut short/],
    [
      'a file with a changed word',
      () => edited((text) => text.replace('Private.', 'Public.')),
      /damaged: its checksum/,
    ],
    ['a file with a broken row', () => edited((text) => text.replace('["mei"', '[mei"')), /damaged: a row of users/],
  ])('%s is refused, and changes nothing', async (_, make, message) => {
    const before = await allRows(db);
    await expect(restore(db, make(), { replace: true })).rejects.toThrow(message);
    expect(await allRows(db)).toEqual(before);
  });

  test('the user is replaced only on request, and a restore that fails at its end leaves them as they were', async () => {
    await expect(restore(db, file)).rejects.toThrow(/already has "mei".*--replace/);
    await db.run(raw(`ALTER TABLE nightloom.vault_files ADD CONSTRAINT jam CHECK (false)`));
    await expect(restore(db, file, { replace: true })).rejects.toThrow(/vault_files do not fit/);
    expect([await keys(), await findBrokenTriggers(db)]).toEqual([['Mine.md'], []]);

    await db.run(raw(`ALTER TABLE nightloom.vault_files DROP CONSTRAINT jam`));
    const all = gunzipSync(await exported(source.db)).toString();
    rmSync(source.folder, { recursive: true });
    const { warnings } = await restore(db, `\ufeff${all.replaceAll('\n', '\r\n')}`, { user: 'mei', replace: true });
    expect(await keys()).toEqual([
      'Diary.md',
      'Oolong.md',
      'Oxidation.md',
      'Prices.csv',
      'Untitled 1.md',
      'Untitled 2.md',
    ]);
    expect(warnings).toEqual([expect.stringContaining('is turned off')]);
    expect(await db.rows(sql`SELECT FROM nightloom.digest_folders WHERE active`)).toEqual([]);
  });
});

test("each release's recorded export restores, and is migrated as its database would have been", async () => {
  const migrations = tempFolder();
  cpSync(MIGRATIONS, migrations, { recursive: true });
  writeFileSync(
    join(migrations, '9999_later.sql'),
    `-- Up Migration
    ALTER TABLE nightloom.tags RENAME name TO label;
    CREATE TABLE nightloom.sizes (note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE, bytes bytea NOT NULL);
    INSERT INTO nightloom.sizes SELECT id, convert_to(key, 'UTF8') FROM nightloom.notes;
    DROP TABLE nightloom.note_keywords;`,
  );
  if (process.env.RECORD_EXPORT) writeFileSync(packagePath(`test/exports/${process.env.RECORD_EXPORT}.jsonl.gz`), file);

  const recorded = readdirSync(packagePath('test/exports'));
  expect(recorded).not.toEqual([]);
  const { db } = await privateDatabase();
  await migrate(db, migrations);
  await numberFrom(db, 7_000_000);
  await writeNotes(db, 'ana', { a: '', b: '', c: '' });
  for (const name of recorded) {
    await restore(db, readFileSync(packagePath(`test/exports/${name}`)), { migrations, replace: true });
    const found = await db.one(sql`
      SELECT (SELECT count(*) FROM nightloom.sizes JOIN nightloom.notes ON id = note_id AND bytes = convert_to(key, 'UTF8')) AS sizes,
        (SELECT count(*) FROM nightloom.shown_digests) > 0 AS digests, ARRAY(SELECT label FROM nightloom.tags) AS tags`);
    expect(found).toEqual({ sizes: 6, digests: true, tags: expect.arrayContaining(['tea']) });
  }
});
