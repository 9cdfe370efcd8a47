import { beforeEach, expect, test } from 'vitest';
import { giveWay, isContention, sql } from '../../platform/db/database.ts';
import { startNightloom, writeNotes } from '../support/nightloom.ts';
import { privateDatabase, skipOnPglite, until, whenFinished } from '../support/servers.ts';

const EDIT = sql`UPDATE nightloom.notes SET body = 'Edited.' WHERE user_id = 'mei'`;

beforeEach(skipOnPglite);

async function holdNote(db) {
  await writeNotes(db, 'mei', { a: 'Tea.' });
  const holder = await db.pool.connect();
  whenFinished(() => holder.release(true));
  await holder.query(`BEGIN; ${EDIT.text}`);
  return () => holder.query('ROLLBACK');
}

test('writes that wait for one locked note hold up nobody else, and succeed once it is free', async () => {
  const app = await startNightloom({ jobs: [] });
  const release = await holdNote(app.db);
  const put = async (path, body) => (await app.http('PUT', `/v1/users/${path}`, { body })).status;
  let ended = 0;
  const waiters = Array.from({ length: 14 }, () => put('mei/notes/a', 'Oolong.').finally(() => ended++));
  await until('they wait', () =>
    app.db.first(sql`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`),
  );

  expect(await Promise.all([put('ann/notes/a', 'Coffee.'), put('mei/notes/b', 'Puer.')])).toEqual([200, 200]);
  expect(ended).toBe(0);
  await release();
  expect(await Promise.all(waiters)).toEqual(Array(14).fill(200));
  expect((await app.http('GET', '/v1/users/mei/notes/a')).body.body).toBe('Oolong.');
});

test("each way in which a request writes ends as contention when a lock outlasts the request's patience", async () => {
  const { db } = await privateDatabase();
  await holdNote(db);
  const requests = db.forRequests(150);
  const edit = (tx) => tx.run(EDIT);
  const writes = [edit(requests), requests.transaction(edit), requests.unhurried.transaction(edit)];
  expect(await Promise.all(writes.map((write) => write.catch(isContention)))).toEqual([true, true, true]);
});

test('work that gives way to a lock is not begun again', async () => {
  const { db } = await privateDatabase();
  await holdNote(db);
  let tries = 0;
  const write = db.forRequests().transaction(async (tx) => {
    tries++;
    await giveWay(tx);
    await tx.run(EDIT);
  });
  expect([await write.catch(isContention), tries]).toEqual([true, 1]);
});
