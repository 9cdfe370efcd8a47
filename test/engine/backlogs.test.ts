import { beforeAll, expect, test } from 'vitest';
import { inPages } from '../../activities/job.ts';
import { ofOwedNotes } from '../../activities/store/items.ts';
import { openSpan } from '../../activities/store/uptime.ts';
import { nextPage } from '../../activities/sweep/pages.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { modelJob, NOTES_AS_ITEMS, noteJob, plainJob, runsOf } from '../support/small-jobs.ts';

const numbers = (count) =>
  sql`SELECT n AS item, 'same' AS input_hash, -n AS weight FROM generate_series(1, ${count}) n`;
const [pages, firstPlaces, read] = [[], [], []];

const long = plainJob('long', undefined, {
  step: {
    due: () => numbers(1000),
    ...inPages(async (tx, items) => {
      firstPlaces.push((await tx.one<any>(sql`SELECT min(place) FROM nightloom.ranked_items`)).min);
      pages.push(items.map(({ id }) => Number(id)));
      return { processed: items.length };
    }),
  },
});
const flawed = plainJob('flawed', undefined, {
  step: {
    due: () => numbers(3),
    ...inPages(async (tx, items) => {
      await tx.run(sql`INSERT INTO written SELECT unnest(${items.map(({ id }) => id)}::int[])`);
      return { processed: items.length };
    }),
  },
});
const byNote = noteJob('by-note', async ({ id }) => void read.push(id), {
  triggers: { write: true },
  followsNotes: true,
  step: { byNote: true, due: (scope) => ofOwedNotes(NOTES_AS_ITEMS, scope) },
});
const asking = modelJob('asking', { step: { due: () => numbers(50) } });

let app;
beforeAll(async () => {
  const env = { NIGHTLOOM_RETRY_DELAY: '1h' };
  app = await startNightloom({ jobs: [long, flawed, byNote, asking], env, scheduler: false });
  await app.db.run(raw('CREATE TABLE written (n int CHECK (n <> 2))'));
});

test('a long backlog is ranked once, and taken in that order', async () => {
  expect(await app.run('long')).toMatchObject({ outcome: 'done', processed: 1000 });
  expect(pages.flat()).toEqual(Array.from({ length: 1000 }, (_, n) => n + 1));
  expect(firstPlaces).toEqual([0, 200, 400, 600, 800]);
  expect(await app.db.rows(sql`SELECT FROM nightloom.ranked_items`)).toEqual([]);
});

test('one bad item in a page fails alone, and the others are written once', async () => {
  expect(await app.run('flawed')).toMatchObject({ processed: 2, failed: 1 });
  expect(await app.db.rows(sql`SELECT n FROM written ORDER BY n`)).toEqual([{ n: 1 }, { n: 3 }]);
});

test('a write has only the changed notes read, and a backstop all', async () => {
  async function after(act, count) {
    await act();
    await until(
      'the job rests',
      async () => read.length >= count && (await runsOf(app, 'by-note')).every((run) => run.outcome),
    );
    return read.splice(0).sort();
  }
  await after(() => app.write('mei', { a: 'Tea.', b: 'Milk.' }).then(() => app.run('by-note')), 2);
  await app.db.run(sql`DELETE FROM nightloom.item_marks WHERE job = 'by-note'`);
  expect(await after(() => app.write('mei', { b: 'Sugar.' }), 1)).toEqual(['b']);
  expect(await after(() => app.services.dispatcher.wake('by-note', { trigger: 'schedule' }), 1)).toEqual(['a']);
});

test("a run keeps the model's slots of every process busy", async () => {
  const run = { id: 0, user: null, since: null, triggers: [] } as any;
  const width = async () =>
    (await nextPage(app.services, { job: asking, step: asking.steps[0], run }, { busy: [], afterUser: null })).width;
  const alone = await width();
  await openSpan(app.db, [], false, 5);
  expect(await width()).toBe(alone + 5);
});
