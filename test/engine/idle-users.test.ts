import { expect, test } from 'vitest';
import { backlogOf } from '../../activities/worklist.ts';
import { readHealth } from '../../features/monitoring/health/report.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { NOTES_AS_ITEMS, noteJob, runsOf } from '../support/small-jobs.ts';

const USERS = Array.from({ length: 8 }, (_, n) => `user${n}`);

/** Eight users with a note each, all done and found idle. The job takes notes whose key is not `held`. */
async function startIdle({ from = '0' } = {}) {
  const [seen, outside] = [[] as string[], { basis: 'first', held: '' }];
  const job = noteJob('reader', async ({ user, id }) => void seen.push(`${user} ${id}`), {
    triggers: { write: true },
    followsNotes: async () => outside.basis,
    step: {
      due: ({ explicit }) => sql`SELECT * FROM (${NOTES_AS_ITEMS}) notes WHERE ${explicit} OR item <> ${outside.held}`,
    },
  });
  const app = await startNightloom({ jobs: [job], env: { NIGHTLOOM_SKIP_IDLE_FROM: from } });
  const { db, services } = app;

  /** Gives what the job was handed by the time that it has heard of every write and rests. */
  async function after(trigger) {
    const { last } = await db.one(sql`SELECT coalesce(max(id), 0) AS last FROM nightloom.job_runs`);
    await (typeof trigger === 'string' ? services.dispatcher.wake('reader', { trigger }) : trigger());
    await until('the job rests', async () => {
      const owed = await db.first(sql`
        SELECT FROM nightloom.outbox UNION ALL SELECT FROM nightloom.user_heads, nightloom.job_states WHERE seq > heard_seq`);
      const runs = (await runsOf(app, 'reader')).filter(({ id }) => id > last);
      return !owed && runs.length > 0 && runs.every(({ finished_at }) => finished_at);
    });
    return seen.splice(0).sort();
  }

  await after(() =>
    db.run(sql`
      WITH made AS (INSERT INTO nightloom.users (id) SELECT unnest(${USERS}::text[]) RETURNING id)
      INSERT INTO nightloom.notes (user_id, key, body) SELECT id, 'a', 'Tea.' FROM made`),
  );
  return {
    ...app,
    outside,
    after,
    /** Work that comes due without a write, which only reading the user's notes can find. */
    hideWork: () => db.run(sql`DELETE FROM nightloom.item_marks`),
    backlog: async () =>
      (await backlogOf(services, job, job.steps, { user: null, since: null, explicit: false })).items,
  };
}

const everyNote = USERS.map((user) => `${user} a`);

test("a write has only its own user's notes read, and a request everybody's", async () => {
  const app = await startIdle();
  await app.hideWork();
  expect(await app.after(() => app.write('user3', { b: 'Milk.' }))).toEqual(['user3 a', 'user3 b']);
  expect(await app.backlog()).toBe(0);
  expect(await app.after(() => app.run('reader'))).toEqual(everyNote.toSpliced(3, 1));
});

test('backstops take the idle users in turn, until all have been read', async () => {
  const app = await startIdle();
  await app.hideWork();
  const found = [];
  for (const _ of USERS) found.push(await app.after('schedule'));
  expect(found.sort()).toEqual(everyNote.map((note) => [note]));
});

test('nobody stays idle when something else that the work depends on changes', async () => {
  const app = await startIdle();
  await app.hideWork();
  app.outside.basis = 'second';
  expect(await app.backlog()).toBe(USERS.length);
  expect(await app.after('retry')).toEqual(everyNote);
});

test('a user whose work waits for its time is not idle', async () => {
  const app = await startIdle();
  app.outside.held = 'later';
  expect(await app.after(() => app.write('user3', { later: 'Milk.' }))).toEqual([]);
  app.outside.held = '';
  expect(await app.after('retry')).toEqual(['user3 later']);
});

test("a backstop rescues an idle user's lost change, unless another has just compared the notes with the log", async () => {
  const app = await startIdle();
  const lose = (body) =>
    app.db.transaction(async (tx) => {
      await tx.run(sql`SET LOCAL session_replication_role = replica`);
      await tx.run(sql`UPDATE nightloom.notes SET body = ${body} WHERE user_id = 'user5'`);
    });
  await lose('Milk.');
  expect(await app.after('schedule')).toEqual(['user5 a']);
  await lose('Sugar.');
  await app.db.run(sql`UPDATE nightloom.system_configs SET updated_at = now()`);
  expect(await app.after('schedule')).toEqual([]);
  await app.db.run(sql`UPDATE nightloom.system_configs SET updated_at = now() - interval '2 minutes'`);
  expect(await app.after('schedule')).toEqual(['user5 a']);
});

test('a small database has all its notes read by every run', async () => {
  const app = await startIdle({ from: '20000' });
  await app.hideWork();
  expect(await app.after('retry')).toEqual(everyNote);
});

test("a large database keeps the count of a daily job's backlog until the job has run", async () => {
  const job = noteJob('daily', undefined, {
    triggers: { at: () => ({ hour: (new Date().getUTCHours() + 12) % 24, minute: 0 }) },
  });
  const app = await startNightloom({ jobs: [job], env: { NIGHTLOOM_SKIP_IDLE_FROM: '0' } });
  const backlog = async () => (await readHealth(app.services)).jobs[0].backlog;
  await app.write('mei', { a: 'Tea.', b: 'Milk.' });
  await app.run('daily');
  await app.db.run(sql`DELETE FROM nightloom.item_marks WHERE item = 'a'`);
  expect(await backlog()).toBe(1);
  await app.db.run(sql`DELETE FROM nightloom.item_marks`);
  expect(await backlog()).toBe(1);
  await app.run('daily');
  expect(await backlog()).toBe(0);
});
