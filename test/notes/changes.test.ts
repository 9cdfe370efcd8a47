import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { dryRun } from '../../activities/dry-run.ts';
import { countChanges } from '../../features/monitoring/reports/store.ts';
import { oplogGc } from '../../features/monitoring/upkeep/job.ts';
import { eraseUnneededKeys, removeExpired, removeSuperseded } from '../../features/monitoring/upkeep/log-store.ts';
import { readChanges } from '../../features/notes/changes.ts';
import { drainOutbox, queueUnlogged } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { skipOnPglite } from '../support/servers.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startNightloom({ jobs: [oplogGc], scheduler: false });
});

async function newUser() {
  const user = `user${++users}`;
  await app.write(user, {});
  const page = (cursor?, limit = 100) =>
    app.http('GET', `/v1/users/${user}/changes?limit=${limit}${cursor ? `&cursor=${cursor}` : ''}`);
  return {
    user,
    page,
    async read(cursor?, limit?) {
      const { body } = await page(cursor, limit);
      return { ...body, told: body.items.map(({ op, key }) => `${op} ${key}`) };
    },
    write: (notes) => app.write(user, notes).then(() => drainOutbox(app.db)),
    remove: (key) =>
      app.db
        .run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`)
        .then(() => drainOutbox(app.db)),
    passDays: (days) =>
      app.db.run(sql`
        UPDATE nightloom.sync_operations SET logged_at = logged_at - make_interval(hours => ${24 * days}) WHERE user_id = ${user}`),
    log: async () =>
      (await app.db.rows(sql`SELECT op, key FROM nightloom.sync_operations WHERE user_id = ${user} ORDER BY seq`)).map(
        ({ op, key }) => `${op} ${key}`,
      ),
    collect: () => app.run('oplog-gc', { user }),
  };
}

test('writes by HTTP and SQL, a move and a deletion are told at once, in pages, to their owner alone', async () => {
  const [{ user, read, write }, other] = [await newUser(), await newUser()];
  const start = await read();
  expect(start).toMatchObject({ items: [], next: expect.any(String), more: false });

  await app.http('PUT', `/v1/users/${user}/notes/a`, { body: 'Tea.' });
  await other.write({ theirs: 'Coffee.' });
  await write({ b: 'Oolong.' });
  await app.http('DELETE', `/v1/users/${user}/notes/a`);
  const first = await read(start.next, 2);
  expect(first).toMatchObject({ told: ['put a', 'put b'], more: true });
  const second = await read(first.next, 1);
  expect(second).toMatchObject({ told: ['delete a'], more: false });

  await app.db.run(sql`UPDATE nightloom.notes SET key = 'c' WHERE user_id = ${user}`);
  const third = await read(second.next);
  expect(third.told.sort()).toEqual(['delete b', 'put c']);
  expect(await read(third.next)).toMatchObject({ items: [], next: third.next, more: false });
});

test('a transaction that commits late is not skipped', async ({ skip }) => {
  await skipOnPglite({ skip });
  const { user, read, write } = await newUser();
  const passed = await app.db.transaction(async (tx) => {
    await tx.run(sql`INSERT INTO nightloom.notes (user_id, key, body) VALUES (${user}, 'slow', '')`);
    await write({ quick: '' });
    return read();
  });
  expect(passed.told).toEqual(['put quick']);
  expect((await read(passed.next)).told).toEqual(['put slow']);
});

test('a cursor that missed an expired change gets 410, and a fresh start names every note', async () => {
  const { page, read, write, remove, passDays, collect, log } = await newUser();
  await write({ a: '', b: '', c: '', d: '' });
  const behind = await read();
  await remove('b');
  const current = await read(behind.next);
  await passDays(29);
  await collect();
  expect((await read(behind.next)).told).toEqual(['delete b']);

  await passDays(2);
  await collect();
  expect(await log()).toEqual([]);
  expect(await page(behind.next)).toMatchObject({
    status: 410,
    body: { detail: expect.stringMatching(/too old.*without a cursor/) },
  });
  expect(await read(current.next)).toMatchObject({ items: [], more: false });

  const first = await read(undefined, 2);
  await remove('a');
  const second = await read(first.next, 2);
  const third = await read(second.next, 2);
  expect([first, second, third]).toMatchObject([
    { told: ['put a', 'put c'], more: true },
    { told: ['put d'], more: true },
    { told: ['delete a'], more: false },
  ]);
});

test("another user's cursor, or a deleted namesake's, gets 410, and one that is made up gets 400", async () => {
  const [{ user, page, read }, other] = [await newUser(), await newUser()];
  const { next } = await read();
  expect((await other.page(next)).status).toBe(410);
  expect((await page('17')).status).toBe(400);
  await app.http('DELETE', `/v1/users/${user}`);
  expect((await page(next)).status).toBe(404);
  await app.write(user, {});
  expect((await page(next)).status).toBe(410);
});

test('a dry run says what a run then removes, in as many pages as it takes', async () => {
  const { user, write, remove, passDays, collect, log, read } = await newUser();
  await write({ old: '' });
  await passDays(31);
  await write({ busy: '', gone: '' });
  await app.db.run(sql`
    INSERT INTO nightloom.sync_operations (user_id, key, op, rescued) SELECT ${user}::text, 'busy', 'put', false FROM generate_series(1, 5100)`);
  await write({ busy: 'Again.' });
  await remove('gone');

  const before = await log();
  const steps = await dryRun(app.services, oplogGc, user, null);
  expect(steps.flatMap(({ changes }) => changes.map(({ change }) => change))).toEqual([
    'Remove 5,102 superseded operations.',
    'Remove 1 expired operation.',
    'Erase the key of 1 deleted note.',
  ]);
  expect(await log()).toEqual(before);
  expect(await collect()).toMatchObject({ outcome: 'done', processed: 4 });
  expect(await log()).toEqual(['put busy', 'delete null']);
  expect((await read()).told).toEqual(['put busy', 'put old']);
});

test('the daily report still tells a change from an addition, and counts deletions, after a collection', async () => {
  const { write, remove, collect } = await newUser();
  await write({ changed: '', first: '', second: '' });
  const { from } = await app.db.one(sql`SELECT pg_sleep(0.002), clock_timestamp() AS "from"`);
  await write({ changed: 'Now with text.', added: '' });
  await remove('first');
  await remove('second');
  await collect();
  const counts = await countChanges(app.db, { from, to: new Date('9999-01-01') });
  expect(counts).toEqual({ notes_added: 1, notes_changed: 1, notes_deleted: 2, users: 1 });
});

const key = fc.constantFrom('a', 'b', 'c', 'd');
const event = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(fc.constant('write'), key) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom('remove', 'removeUnseen'), key) },
  { weight: 3, arbitrary: fc.tuple(fc.constant('sync'), fc.integer({ min: 1, max: 3 })) },
  { weight: 3, arbitrary: fc.tuple(fc.constantFrom('compact', 'expire', 'erase', 'passMonth')) },
);

test("a device that syncs at any moments, with collection at any moments, ends with the server's notes", async () => {
  const seen = { restarts: 0, deletions: 0 };
  const property = fc.asyncProperty(fc.array(event, { minLength: 10, maxLength: 30 }), async (events) => {
    const { db } = app;
    const { user, write, remove, passDays } = await newUser();
    const server = async () =>
      new Map((await db.rows(sql`SELECT key, body FROM nightloom.notes WHERE user_id = ${user}`)).map(Object.values));

    // The device of docs/api.md, one page at a time.
    const held = new Map();
    let [cursor, unnamed] = [undefined, undefined];
    async function sync(limit) {
      const page = await readChanges(app, user, { cursor, limit }).catch((error) => {
        if (error.kind !== 'gone') throw error;
      });
      if (!page) {
        [cursor, unnamed] = [undefined, new Set(held.keys())];
        seen.restarts++;
        return true;
      }
      const notes = await server();
      for (const { key, op } of page.items) {
        unnamed?.delete(key);
        if (op === 'put' && notes.has(key)) held.set(key, notes.get(key));
        else seen.deletions += Number(held.delete(key));
      }
      cursor = page.next;
      if (page.more) return true;
      for (const key of unnamed ?? []) held.delete(key);
      unnamed = undefined;
      return false;
    }

    let version = 0;
    const happen = {
      sync,
      remove,
      write: (key) => write({ [key]: `Version ${++version}.` }),
      async removeUnseen(key) {
        await db.transaction(async (tx) => {
          await tx.run(sql`SET LOCAL session_replication_role = replica`);
          await tx.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`);
        });
      },
      passMonth: () => passDays(31),
      compact: () => db.transaction((tx) => removeSuperseded(tx, user, Number.MAX_SAFE_INTEGER)),
      expire: () => db.transaction((tx) => removeExpired(tx, user)),
      erase: () => db.transaction((tx) => eraseUnneededKeys(tx, user)),
    };
    for (const [name, argument] of events) await happen[name](argument);
    await queueUnlogged(db, user);
    while (await sync(2));
    expect(held).toEqual(await server());
  });
  await fc.assert(property, { numRuns: Number(process.env.PROPERTY_RUNS ?? 25), seed: 5 });
  expect(Math.min(seen.restarts, seen.deletions)).toBeGreaterThan(0);
});
