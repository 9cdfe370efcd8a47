import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { tableSync } from '../../features/tables/job.ts';
import { listTables, planFollow } from '../../features/tables/operations.ts';
import { doPage } from '../../features/tables/pages.ts';
import { runScript } from '../../features/tables/scripts-store.ts';
import { holdFollowed } from '../../features/tables/store.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { nightloom } from '../support/command-line.ts';
import { startNightloom } from '../support/nightloom.ts';
import { databaseEngine } from '../support/servers.ts';
import { tablesHolding } from '../support/worlds.ts';

/** PGlite runs one transaction at a time, and all as one role. */
const isPostgres = (await databaseEngine()) === 'postgres';
const PLAIN = ['--user', 'author', '--text', 'body'];

let app;
beforeAll(async () => {
  app = await startNightloom({ jobs: [tableSync], scheduler: false });
});

const run = (text) => app.db.transaction((tx) => tx.run(raw(`SET LOCAL search_path = public; ${text}`)));
const command = (...args) => nightloom([...args, '--json'], app.env);
const stateOf = async (name) => (await listTables(app.db)).find((table) => table.name === name);
const problems = async () =>
  (await app.http('GET', '/v1/health')).body.problems.filter(({ kind }) => kind === 'table-unfollowed');

async function notesOf(name, column = 'body') {
  const rows = await app.db.rows(sql`SELECT * FROM nightloom.notes WHERE source = ${`table:${name}`}`);
  return Object.fromEntries(rows.map((row) => [`${row.user_id} ${row.key.slice(name.length + 1)}`, row[column]]));
}

async function follow(table, ...flags) {
  const { status, stderr, json } = await command('follow', table, ...flags);
  expect(status, stderr).toBe(0);
  onTestFinished(async () => void (await command('unfollow', json.name)));
  return json;
}

const create = (name, rows = '') =>
  run(`CREATE TABLE ${name} (id int PRIMARY KEY, author text, body text); ${rows && `INSERT INTO ${name} ${rows}`}`);

/** A connection of the application's own. */
async function connect() {
  const client = new pg.Client(app.env.DATABASE_URL);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

describe('a followed table', () => {
  test('is backfilled, and its notes follow each write in its transaction', async () => {
    await create('diary', `VALUES (1, 'ana', 'Tea.'), (2, 'ana', 'Rice.')`);
    expect(await follow('diary', ...PLAIN)).toMatchObject({ state: 'following', notes: 2 });
    await expect(run(`INSERT INTO diary VALUES (9, 'ana', 'Never.'); SELECT 1 / 0`)).rejects.toThrow('zero');
    await run(`INSERT INTO diary VALUES (3, 'newcomer', 'Figs.'), (1, 'ana', 'Oolong.')
      ON CONFLICT (id) DO UPDATE SET body = excluded.body; DELETE FROM diary WHERE id = 2`);
    expect(await notesOf('diary')).toEqual({ 'ana 1': 'Oolong.', 'newcomer 3': 'Figs.' });
    await run(`UPDATE diary SET id = 4 WHERE id = 1; UPDATE diary SET author = 'ana' WHERE id = 3`);
    expect(await notesOf('diary')).toEqual({ 'ana 4': 'Oolong.', 'ana 3': 'Figs.' });

    for (const [method, body] of [['PUT', { body: 'Mine.' }], ['DELETE']]) {
      expect((await app.http(method, '/v1/users/ana/notes/diary%2F3', body)).status).toBe(409);
    }
    expect(await app.run('table-sync')).toMatchObject({ rescued: 0, failed: 0 });
    await run('TRUNCATE diary');
    expect(await notesOf('diary')).toEqual({});
  });

  test('may have any names and types, and reads the same in any session', async () => {
    const table = `"My App"."It's $follow$"`;
    await run(`CREATE SCHEMA "My App"; CREATE TABLE ${table} ("userId" uuid, day date, "a/""b" text COLLATE "C",
      "Text" varchar, head text, at timestamp, private boolean, gone timestamptz, PRIMARY KEY ("userId", day, "a/""b"))`);
    const user = randomUUID();
    await run(`INSERT INTO ${table} VALUES ('${user}', '2026-03-02', 'x/y', '茶', 'Tea', '2026-03-04 05:06', true)`);
    const flags = ['--user', 'userId', '--text', '"Text"', '--title', 'HEAD', '--index-only', 'private'];
    const { name } = await follow(table, ...flags, '--created-at', 'day', '--updated-at', 'at', '--deleted', 'gone');
    await run(`SET LOCAL datestyle = German; SET LOCAL timezone = 'Asia/Tokyo'; SET LOCAL search_path = '';
      UPDATE ${table} SET "Text" = '绿茶'`);
    const key = encodeURIComponent(`${name}/2026-03-02/x%2Fy`);
    expect((await app.http('GET', `/v1/users/${user}/notes/${key}`)).body).toMatchObject({
      ...{ body: '绿茶', title: 'Tea', index_only: true },
      ...{ created_at: '2026-03-02T12:00:00.000Z', updated_at: '2026-03-04T05:06:00.000Z' },
    });
    expect(await app.run('table-sync')).toMatchObject({ rescued: 0, failed: 0 });
    await run(`UPDATE ${table} SET gone = now()`);
    expect(await notesOf(name)).toEqual({});
  });

  test('ends as its rows do when keys are swapped, or another trigger writes again', async () => {
    await run(`CREATE TABLE pages (id int PRIMARY KEY, slug text UNIQUE DEFERRABLE, author text, body text);
      CREATE FUNCTION sign() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN UPDATE pages SET body = body || '!' WHERE id = NEW.id; RETURN NULL; END $$;
      CREATE TRIGGER sign AFTER INSERT ON pages FOR EACH ROW EXECUTE FUNCTION sign()`);
    await follow('pages', ...PLAIN, '--key', 'slug');
    await run(`INSERT INTO pages VALUES (1, 'a', 'ana', 'One'), (2, 'b', 'ana', 'Two'), (3, NULL, 'ana', 'Three');
      UPDATE pages SET slug = translate(slug, 'ab', 'ba')`);
    expect(await notesOf('pages')).toEqual({ 'ana a': 'Two!', 'ana b': 'One!' });
    expect(await stateOf('pages')).toMatchObject({ state: 'following', refused: 1 });
  });

  test('shows the rows that it cannot take until they are mended, and fails no write', async () => {
    await run(`CREATE TABLE odd (id text PRIMARY KEY, author text, body text, at timestamptz);
      INSERT INTO odd VALUES ('early', NULL, 'x'), ('grows', 'ana', 'x')`);
    await app.write('ana', { 'odd/mine': 'My own.' });
    await follow('odd', ...PLAIN, '--created-at', 'at');
    await run(`INSERT INTO odd VALUES ('fine', 'ana', 'x', NULL), ('tab', E'a\\tb', 'x', NULL), ('null', 'ana', NULL, NULL),
      (repeat('k', 1100), 'ana', 'x', NULL), ('far', 'ana', 'x', 'infinity'), ('mine', 'ana', 'x', NULL);
      UPDATE odd SET body = repeat('x', 5242881) WHERE id = 'grows'`);
    const refused = async () => (await command('follow')).json.items[0].refused_rows.map(({ code }) => code).sort();
    expect(await refused()).toEqual(['bad_date', 'bad_user', 'long_key', 'long_text', 'no_text', 'no_user', 'taken']);
    expect(await notesOf('odd')).toEqual({ 'ana fine': 'x' });
    expect((await nightloom(['status'], app.env)).stdout).toContain('odd (public.odd): following, 7 rows refused');

    await app.http('DELETE', '/v1/users/ana/notes/odd%2Fmine');
    await run(
      `UPDATE odd SET author = 'ana', body = 'x', at = NULL WHERE id <> 'mine'; DELETE FROM odd WHERE id ~ '^k'`,
    );
    expect(await app.run('table-sync')).toMatchObject({ rescued: 0 });
    expect([await refused(), Object.keys(await notesOf('odd')).length]).toEqual([[], 7]);
  });

  test('has what went past its triggers rescued by the backstop', async () => {
    await create('quiet', `VALUES (1, 'ana', 'a'), (2, 'ana', 'b'), (4, NULL, 'd')`);
    await follow('quiet', ...PLAIN);
    await run(`ALTER TABLE quiet DISABLE TRIGGER USER; INSERT INTO quiet VALUES (3, 'ana', 'c');
      UPDATE quiet SET body = 'A' WHERE id = 1; DELETE FROM quiet WHERE id IN (2, 4)`);
    expect(await problems()).toMatchObject([{ key: 'table-unfollowed:quiet' }]);
    expect(await app.run('table-sync')).toMatchObject({ rescued: 3 });
    expect(await notesOf('quiet')).toEqual({ 'ana 1': 'A', 'ana 3': 'c' });
    expect(await follow('quiet')).toMatchObject({ state: 'following', refused: 0 });
  });

  test('holds up no migration, says when one has broken it, and keeps its notes meanwhile', async () => {
    await create('drafts', `VALUES (1, 'ana', 'a')`);
    await follow('drafts', ...PLAIN);
    const before = await notesOf('drafts', 'id');
    await run(`ALTER TABLE drafts ALTER id TYPE bigint; ALTER TABLE drafts RENAME body TO words;
      INSERT INTO drafts VALUES (2, 'ana', 'b')`);
    expect((await problems())[0].what).toContain('has no column body');
    await run(`ALTER TABLE drafts RENAME TO posts; INSERT INTO posts VALUES (3, 'ana', 'c')`);
    expect((await problems())[0].what).toContain('dropped or renamed');
    expect(await follow('posts', '--user', 'author', '--text', 'words')).toMatchObject({ name: 'drafts', notes: 3 });
    expect([await problems(), await notesOf('drafts', 'id')]).toMatchObject([[], before]);

    await run(`ALTER TABLE posts DROP words; DELETE FROM posts WHERE id = 3; DROP TABLE posts`);
    expect(await app.run('table-sync')).toMatchObject({ outcome: 'failed' });
    expect(await notesOf('drafts')).toMatchObject({ 'ana 1': 'a', 'ana 2': 'b' });
  });

  test('does not bring back a user who was erased, until they are made again', async () => {
    await create('letters', `VALUES (1, 'leaver', 'Yarrow'), (2, 'leaver', NULL), (3, 'tidy', 'a')`);
    await follow('letters', ...PLAIN);
    await run(`DELETE FROM letters WHERE id = 3`);
    for (const user of ['leaver', 'tidy']) await app.http('DELETE', `/v1/users/${user}`);
    await run(`UPDATE letters SET body = 'Yarrow tea'; INSERT INTO letters VALUES (4, 'tidy', 'Back.')`);
    await app.run('table-sync');
    expect(await notesOf('letters')).toEqual({ 'tidy 4': 'Back.' });
    expect(await tablesHolding(app.db, /leaver|Yarrow/)).toEqual([]);
    expect(await stateOf('letters')).toMatchObject({ erased_users: 1 });
    await app.http('PUT', '/v1/users/leaver');
    expect(await app.run('table-sync')).toMatchObject({ rescued: 0 });
    expect(await notesOf('letters')).toMatchObject({ 'leaver 1': 'Yarrow tea' });
  });

  test('can be set up and removed by printed SQL alone, and leaves no trace', async () => {
    await create('cards', `SELECT n, 'ana', 'Card ' || n FROM generate_series(1, 1100) n`);
    const functions = () => app.db.rows(sql`SELECT count(*) FROM pg_proc UNION ALL SELECT count(*) FROM pg_trigger`);
    const before = await functions();
    const { json } = await command('follow', 'cards', ...PLAIN, '--sql');
    expect([await functions(), await stateOf('cards')]).toEqual([before, undefined]);
    await run(json.sql);
    await expect.poll(() => stateOf('cards')).toMatchObject({ state: 'following' });
    expect(Object.keys(await notesOf('cards'))).toHaveLength(1100);

    await run((await command('unfollow', 'cards', '--sql')).json.sql);
    await expect.poll(() => stateOf('cards')).toBeUndefined();
    expect([await functions(), await notesOf('cards')]).toEqual([before, {}]);
  });

  test('can leave its notes as ordinary ones, and take them up again', async () => {
    await create('kept', `VALUES (1, 'ana', 'a')`);
    await follow('kept', ...PLAIN);
    await command('unfollow', 'kept', '--keep-notes');
    expect((await app.http('GET', '/v1/users/ana/notes/kept%2F1')).body).toMatchObject({ source: 'api' });
    expect(await follow('kept', ...PLAIN)).toMatchObject({ notes: 1, refused: 0 });
  });

  test("is found beside Nightloom's own tables, whether it shares their name or their schema", async () => {
    for (const table of ['public.notes', ...(isPostgres ? ['nightloom.stray'] : [])]) {
      await create(table, `VALUES (1, 'ana', 'a')`);
      expect(await follow(table.split('.')[1], ...PLAIN, '--no-wait').then(({ table }) => table)).toBe(table);
    }
  });

  test.each([
    [['nowhere', ...PLAIN], 'There is no table nowhere'],
    [['a b; c', ...PLAIN], 'There is no table'],
    [['nightloom.notes', '--user', 'user_id', '--text', 'body'], "not an application's table"],
    [['wrong_view', ...PLAIN], 'no ordinary table'],
    [['wrong'], '--user and --text'],
    [['wrong', '--user', 'owner', '--text', 'body'], 'has no column owner. It has id, author'],
    [['wrong', '--user', 'author', '--text', 'bytes'], 'holds bytea'],
    [['wrong', ...PLAIN, '--created-at', 'id'], 'holds int4'],
    [['wrong', ...PLAIN, '--key', 'body'], 'no unique index on body'],
  ])('%j is refused with its cause', async (args, cause) => {
    await run(`CREATE TABLE IF NOT EXISTS wrong (id int PRIMARY KEY, author text, body text, bytes bytea);
      CREATE OR REPLACE VIEW wrong_view AS SELECT * FROM wrong`);
    const { status, stderr } = await nightloom(['follow', ...args], app.env);
    expect([status > 0, stderr]).toEqual([true, expect.stringContaining(cause)]);
  });
});

describe.runIf(isPostgres)("beside the application's transactions", () => {
  /** Leaves the pages to the test, as a command does that is then killed. */
  async function install(name) {
    const { script } = await planFollow(app.services, name, { columns: { user: 'author', key: [], text: 'body' } });
    await runScript(app.db, name, script, true);
    await app.db.run(sql`UPDATE nightloom.followed_tables SET leased_until = now() + interval '1 day'`);
    onTestFinished(async () => void (await command('unfollow', name)));
  }

  test('a role with no rights in our schema writes, through partitions too', async () => {
    const role = `app_${randomUUID().slice(0, 8)}`;
    await run(`CREATE TABLE parts (id int PRIMARY KEY, author text, body text) PARTITION BY HASH (id);
      CREATE TABLE part PARTITION OF parts FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      CREATE ROLE ${role}; GRANT INSERT, DELETE ON parts TO ${role}`);
    onTestFinished(async () => void (await run(`DROP OWNED BY ${role}; DROP ROLE ${role}`)));
    await follow('parts', ...PLAIN);
    const client = await connect();
    await client.query(`SET ROLE ${role}; INSERT INTO parts VALUES (1, 'guest', 'a')`);
    expect(await notesOf('parts')).toEqual({ 'guest 1': 'a' });
    await client.query('DELETE FROM parts');
    expect(await notesOf('parts')).toEqual({});
  });

  test('a write does not wait long for a locked note, which follows by itself', async () => {
    await create('held', `VALUES (1, 'ana', 'a')`);
    await follow('held', ...PLAIN);
    const holder = await connect();
    await holder.query(`BEGIN; SELECT FROM nightloom.notes WHERE key = 'held/1' FOR UPDATE`);
    await run(`UPDATE held SET body = 'b'`);
    expect(await stateOf('held')).toMatchObject({ state: 'catching up' });
    await holder.query('COMMIT');
    await expect.poll(() => notesOf('held')).toEqual({ 'ana 1': 'b' });
  });

  test('a backfill passes over open writes, undoes none, and is taken over where it was killed', async () => {
    await create('busy', `SELECT n, 'ana', 'old' FROM generate_series(1, 600) n`);
    await install('busy');
    const [writer, waverer, late] = [await connect(), await connect(), await connect()];
    await writer.query(`BEGIN; UPDATE busy SET body = 'new' WHERE id = 1; DELETE FROM busy WHERE id = 2`);
    await waverer.query(`BEGIN; DELETE FROM busy WHERE id = 3`);
    await late.query(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM busy LIMIT 1`);
    await app.db.transaction(async (tx) => {
      await doPage(tx, await holdFollowed(tx, { name: 'busy' }));
      await tx.run(sql`UPDATE nightloom.followed_tables SET leased_until = now() + interval '1 day'`);
    });
    expect(Object.keys(await notesOf('busy'))).toHaveLength(497);
    await Promise.all([writer.query('COMMIT'), waverer.query('ROLLBACK')]);
    await late.query(`DELETE FROM busy WHERE id = 4; UPDATE busy SET body = 'new' WHERE id = 5; COMMIT`);

    await app.db.run(sql`UPDATE nightloom.followed_tables SET leased_until = now()`);
    expect(await app.run('table-sync')).toMatchObject({ rescued: 0, failed: 0 });
    await expect.poll(() => stateOf('busy')).toMatchObject({ state: 'following' });
    const rows = await app.db.rows(sql`SELECT * FROM busy`);
    expect(await notesOf('busy')).toEqual(Object.fromEntries(rows.map(({ id, body }) => [`ana ${id}`, body])));
  });
});
