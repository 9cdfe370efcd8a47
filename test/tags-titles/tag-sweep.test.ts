import { beforeAll, expect, test } from 'vitest';
import { dryRun } from '../../activities/dry-run.ts';
import { replaceAutoTags } from '../../features/tags-titles/auto-tags-store.ts';
import { tagRoutes } from '../../features/tags-titles/routes.ts';
import { tagSweep } from '../../features/tags-titles/tag-sweep-job.ts';
import { deleteExpiredTags } from '../../features/tags-titles/tag-upkeep-store.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { ensureTags } from '../../platform/db/tags.ts';
import { startNightloom } from '../support/nightloom.ts';
import { skipOnPglite, until } from '../support/servers.ts';

let app;
let users = 0;
beforeAll(async () => {
  app = await startNightloom({ jobs: [tagSweep], routes: [tagRoutes] });
});

async function tagged(notes) {
  const user = `user${++users}`;
  const base = `/v1/users/${user}`;
  async function write(more) {
    await app.write(user, more);
    await drainOutbox(app.db);
    while (await app.services.parser.catchUp({ user }));
  }
  const tags = async () => (await app.http('GET', `${base}/tags`)).body.items;
  await write(notes);
  return {
    ...{ user, base, write, tags },
    names: async () => (await tags()).map(({ name }) => name),
    sweep: () => app.run('tag-sweep', { user }),
    note: (key) => app.db.one(sql`SELECT * FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`),
    passDays: (days) =>
      app.db.run(sql`
        UPDATE nightloom.tags SET emptied_at = emptied_at - make_interval(hours => ${24 * days}) WHERE user_id = ${user}`),
  };
}

const asReplica = (query) =>
  app.db.transaction(async (tx) => {
    await tx.run(sql`SET LOCAL session_replication_role = replica`);
    await tx.run(query);
  });

async function withoutTriggers(work) {
  await app.db.run(sql`ALTER TABLE nightloom.note_tags DISABLE TRIGGER USER`);
  await work().finally(() =>
    app.db.run(sql`
      ALTER TABLE nightloom.note_tags
      ENABLE ALWAYS TRIGGER note_tags_stamp_insert, ENABLE ALWAYS TRIGGER note_tags_stamp_delete`),
  );
}

test('a tag goes 30 days after it lost its last note', async () => {
  const { user, write, passDays, sweep, names } = await tagged({
    a: '#edited #shared',
    b: '#deleted #shared',
    c: '#shared',
  });
  await write({ a: 'nothing' });
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'b'`);
  await passDays(29);
  expect(await sweep()).toMatchObject({ outcome: 'idle' });
  await passDays(1);
  expect(await sweep()).toMatchObject({ outcome: 'done' });
  expect(await names()).toEqual(['shared']);
  expect(await sweep()).toMatchObject({ outcome: 'idle' });
});

test('reuse between two sweeps starts the 30 days again', async () => {
  const { write, passDays, sweep, tags } = await tagged({ a: '#tea' });
  await write({ a: '' });
  await passDays(29);
  await write({ a: '#Tea' });
  expect(await tags()).toEqual([{ name: 'tea', notes: 1, pinned: false, emptied_at: null }]);
  await write({ a: '' });
  await passDays(29);
  await sweep();
  expect(await tags()).toMatchObject([{ name: 'tea', notes: 0 }]);
});

test('with triggers off, the count starts at the first sweep, and a tag in use never goes', async () => {
  const { write, passDays, sweep, tags } = await tagged({ a: '#emptied #reused' });
  await write({ a: '#emptied' });
  await passDays(40);
  await withoutTriggers(() => write({ a: '#reused' }));
  await sweep();
  expect(await tags()).toMatchObject([
    { name: 'emptied', emptied_at: expect.any(String) },
    { name: 'reused', emptied_at: null },
  ]);
  await passDays(30);
  await sweep();
  expect(await tags()).toMatchObject([{ name: 'reused' }]);
});

test('a reuse that comes and goes with triggers off still starts the count again', async () => {
  const { write, passDays, sweep, names } = await tagged({ a: '#tea' });
  await write({ a: '' });
  await passDays(40);
  await withoutTriggers(() => write({ a: '#tea' }).then(() => write({ a: '' })));
  await sweep();
  expect(await names()).toEqual(['tea']);
});

test('rows whose note, tag or both are gone are previewed, then removed', async () => {
  const { user, names, note } = await tagged({ gone: '#left #both', kept: '#lost #fine' });
  const ids = [(await note('gone')).id, (await note('kept')).id];
  const rows = () => app.db.rows(sql`SELECT FROM nightloom.note_tags WHERE note_id = ANY (${ids})`);
  await asReplica(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND key = 'gone'`);
  await asReplica(sql`DELETE FROM nightloom.tags WHERE user_id = ${user} AND key IN ('lost', 'both')`);

  const [{ changes }] = await dryRun(app.services, tagSweep, null, null);
  expect(changes).toHaveLength(3);
  expect(changes).toContainEqual({ user, change: 'Take the tag "left" off a note that is gone.' });
  expect(await rows()).toHaveLength(4);
  expect(await app.run('tag-sweep')).toMatchObject({ outcome: 'done', failed: 0 });
  expect(await rows()).toHaveLength(1);
  expect(await names()).toEqual(['fine', 'left']);
});

test("a pinned tag is spared until it is unpinned, and another user's is not", async () => {
  const [mine, theirs] = [await tagged({ a: '#tea/green #old' }), await tagged({ a: '#tea/green' })];
  const pin = `${mine.base}/tags/Tea%2FGreen/pin`;
  expect((await app.http('PUT', pin)).body).toMatchObject({ name: 'tea/green', pinned: true });
  for (const { write, passDays } of [mine, theirs]) await write({ a: '' }).then(() => passDays(45));

  const preview = await dryRun(app.services, tagSweep, mine.user, null);
  expect(preview.flatMap(({ changes }) => changes)).toEqual([
    { user: mine.user, change: 'Remove the tag "old", which has been empty for 45 days.' },
  ]);
  expect(await mine.names()).toEqual(['old', 'tea/green']);
  await app.run('tag-sweep');
  expect([await mine.names(), await theirs.names()]).toEqual([['tea/green'], []]);
  await app.http('DELETE', pin);
  await mine.sweep();
  expect(await mine.names()).toEqual([]);
  expect((await app.http('PUT', pin)).status).toBe(404);
});

test('a write that reuses an expired tag keeps it, whether it or the sweep comes first', async ({ skip }) => {
  await skipOnPglite({ skip });
  const { user, write, passDays, tags, note } = await tagged({ a: '#first #second' });
  await write({ a: 'plain' });
  await passDays(31);
  const { id } = await note('a');

  let second;
  await app.db.transaction(async (writer) => {
    await ensureTags(writer, [{ id, user, names: ['first'] }]);
    await app.db.transaction(async (sweeper) => {
      expect(await deleteExpiredTags(sweeper, user)).toBe(1);
      second = replaceAutoTags(writer, user, id, ['first', 'second']);
      await until('the write waits for the sweep', () =>
        app.db.first(sql`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`),
      );
    });
    await second;
  });
  expect(await tags()).toMatchObject([
    { name: 'first', notes: 1, emptied_at: null },
    { name: 'second', notes: 1, emptied_at: null },
  ]);
});

test("an automatic tag comes off a vault's note for good, and a person's tag is refused", async () => {
  const { user, base, note, tags } = await tagged({ 'tea/a.md': '#mine' });
  await app.db.run(sql`UPDATE nightloom.notes SET source = 'vault:1' WHERE user_id = ${user}`);
  const before = await note('tea/a.md');
  await app.db.transaction((tx) => replaceAutoTags(tx, user, before.id, ['C#', 'kept']));
  const remove = async (tag, key = 'tea%2Fa.md') =>
    (await app.http('DELETE', `${base}/notes/${key}/tags/${tag}`)).status;

  expect([await remove('c%23'), await remove('c%23')]).toEqual([204, 204]);
  expect([await remove('mine'), await remove('other'), await remove('kept', 'none')]).toEqual([409, 404, 404]);
  expect((await tags()).map(({ name, notes }) => `${name} ${notes}`)).toEqual(['C# 0', 'kept 1', 'mine 1']);
  expect(await note('tea/a.md')).toMatchObject({ body: before.body, revision: before.revision + 1 });
  expect(await app.db.rows(sql`SELECT key FROM nightloom.removed_tags WHERE note_id = ${before.id}`)).toEqual([
    { key: 'c#' },
  ]);
});

test('tags are listed in pages', async () => {
  const { base } = await tagged({ a: '#a #b #c' });
  const { body } = await app.http('GET', `${base}/tags?limit=2`);
  const rest = await app.http('GET', `${base}/tags?limit=2&cursor=${body.next}`);
  expect([...body.items, ...rest.body.items].map(({ name }) => name)).toEqual(['a', 'b', 'c']);
  expect(rest.body.next).toBeNull();
});
