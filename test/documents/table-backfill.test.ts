import { beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { hasMarker } from '../../activities/store/markers.ts';
import { tableBackfill } from '../../features/documents/job.ts';
import { Refusal } from '../../features/documents/refusal.ts';
import { searchIndex } from '../../features/search/search-index-job.ts';
import { sql } from '../../platform/db/database.ts';
import { blocks, moveIn, pdf, table } from '../support/documents.ts';
import { startNightloom } from '../support/nightloom.ts';
import { searcher } from '../support/searches.ts';
import { skipOnPglite, until } from '../support/servers.ts';
import { barrier, laneEnded, plainJob } from '../support/small-jobs.ts';

const [CSV, TABLE] = ['Thing,Colour\ncar,red\n', blocks(table(['Thing', 'Colour'], ['car', 'red']))];

let app;
let extract;
let version = 'v1';
const once = vi.fn(async () => {});
beforeAll(async () => {
  const jobs = [searchIndex, tableBackfill, plainJob('once', once, { shape: 'backfill', marker: () => version })];
  app = await startNightloom({ jobs, scheduler: false });
  extract = vi.spyOn(app.services.threads, 'run');
});
beforeEach(async () => {
  await app.db.run(sql`DELETE FROM nightloom.users`);
  // A retry that an earlier test left on a timer would do the next one's work unasked.
  await app.services.dispatcher.wake('table-backfill', { trigger: 'schedule' });
  await laneEnded(app, 'table-backfill');
  extract.mockReset();
});

const marked = () => hasMarker(app.db, 'extract_md_tables_v1');
const run = (options?) => app.run('table-backfill', options);
const setAside = async () => (await app.http('GET', '/v1/set-aside')).body.items;
const note = (key) =>
  app.db.one(sql`SELECT body, index_only, updated_at::text, xmin::text FROM nightloom.notes WHERE key = ${key}`);

test('a backfill runs until it has once succeeded, and anew for each change of its marker', async () => {
  const outcomes = [];
  for (version of ['v1', 'v1', 'v2', 'v1']) outcomes.push((await app.run('once')).outcome);
  expect([outcomes, once.mock.calls.length]).toEqual([['done', 'idle', 'done', 'done'], 3]);
  expect([await hasMarker(app.db, 'v1'), await hasMarker(app.db, 'v2')]).toEqual([true, false]);
});

test('replaces only flat text, keeps dates, privacy, edits and the text of a scan, and then reads nothing', async () => {
  await moveIn(app.db, 'mei', 'flat.csv', CSV, '---\nindex_only: true\n---\nThing Colour car red');
  await moveIn(app.db, 'mei', 'same.csv', CSV, TABLE);
  await moveIn(app.db, 'mei', 'scan.pdf', pdf([[]]), 'Read by OCR.');
  await moveIn(app.db, 'mei', 'edited.csv', CSV, 'flat');
  await app.http('PUT', '/v1/users/mei/notes/edited.csv', { body: 'My own words.' });
  const others = () => Promise.all(['same.csv', 'scan.pdf', 'edited.csv'].map(note));
  const [{ updated_at }, before] = [await note('flat.csv'), await others()];

  expect(await run()).toMatchObject({ outcome: 'done', processed: 3, failed: 0 });
  expect(await note('flat.csv')).toMatchObject({ body: TABLE, index_only: true, updated_at });
  expect(await others()).toEqual(before);
  await until('the marker is there', marked);
  expect(await run()).toMatchObject({ outcome: 'idle' });
  expect(extract).toHaveBeenCalledTimes(3);

  await app.db.run(sql`
    WITH flat AS (UPDATE nightloom.notes SET body = 'flat again' WHERE key = 'flat.csv' RETURNING id)
    DELETE FROM nightloom.documents WHERE note_id = (SELECT id FROM flat)`);
  await app.db.run(sql`
    INSERT INTO nightloom.documents (note_id, format, bytes)
    SELECT id, 'csv', ${Buffer.from(CSV)} FROM nightloom.notes WHERE key = 'flat.csv'`);
  expect(await marked()).toBe(false);
  await run();
  expect((await note('flat.csv')).body).toBe(TABLE);
});

test('a failure between saving the text and embedding it holds the marker back, and is made up for', async () => {
  await moveIn(app.db, 'mei', 'things.csv', CSV, 'Nothing of note.');
  await app.run('search-index');
  app.ollama.scriptEmbedding(() => 503);
  await run();
  expect(await app.run('search-index')).toMatchObject({ outcome: 'deferred' });
  const mei = searcher(app, 'mei');
  expect(await mei.keys('red')).toEqual(['things.csv']);
  await run();
  expect([(await note('things.csv')).body, await marked()]).toEqual([TABLE, false]);

  app.ollama.scriptEmbedding(undefined);
  await until('the marker is there', marked);
  expect(await mei.search('red automobile')).toMatchObject({
    items: [{ matched: expect.arrayContaining(['meaning']) }],
  });
  expect(extract).toHaveBeenCalledTimes(1);
});

test('a file that can never be read is set aside by name at once, and read again only on request', async () => {
  await moveIn(app.db, 'mei', 'broken.csv', 'a,"b', 'Flat text.');
  await moveIn(app.db, 'mei', 'good.csv', CSV, TABLE);
  expect(await run()).toMatchObject({ outcome: 'done', processed: 1, failed: 1 });
  expect([await marked(), (await note('broken.csv')).body]).toEqual([true, 'Flat text.']);
  expect(await run()).toMatchObject({ outcome: 'idle' });
  expect(await setAside()).toMatchObject([{ note: 'broken.csv', code: 'corrupt', attempts: 1, retry_at: null }]);
  expect(extract).toHaveBeenCalledTimes(2);

  await app.http('POST', '/v1/set-aside/retry');
  await until('it is tried again', async () => (await setAside())[0].attempts === 2);
});

test('a document that fails for another reason holds the marker back until it succeeds', async () => {
  extract.mockRejectedValue(new Refusal('too_heavy', 'Reading it takes too long.'));
  await moveIn(app.db, 'mei', 'slow.csv', CSV, TABLE);
  await run();
  await until('it is set aside', async () => (await setAside()).length > 0);
  expect(await marked()).toBe(false);
  extract.mockReset();
  await run();
  expect([await marked(), await setAside()]).toEqual([true, []]);
});

test('no marker is left while a user who has turned the job off is owed work', async () => {
  await moveIn(app.db, 'mei', 'a.csv', CSV, TABLE);
  const turn = (enabled) => app.http('PUT', '/v1/users/mei', { settings: { jobs: { 'table-backfill': { enabled } } } });
  await turn(false);
  expect([(await run()).outcome, await marked()]).toEqual(['idle', false]);
  await turn(true);
  await run();
  expect(await marked()).toBe(true);
});

test('no marker is left while a move is not yet committed', async ({ skip }) => {
  await skipOnPglite({ skip });
  await app.db.run(sql`DELETE FROM nightloom.system_configs WHERE key = 'extract_md_tables_v1'`);
  const hold = barrier();
  const moving = app.db.transaction((tx) => moveIn(tx, 'mei', 'a.csv', CSV, TABLE).then(hold.pass));
  await hold.reached();
  await run();
  hold.open();
  await moving;
  expect(await marked()).toBe(false);
  expect([(await run()).processed, await marked()]).toEqual([1, true]);
});
