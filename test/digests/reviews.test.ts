import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { dailyReview } from '../../features/digests/daily-review-job.ts';
import { MOST_READINGS } from '../../features/digests/reading/readings.ts';
import { dailySummary, monthlySummary, weeklySummary } from '../../features/digests/summaries-job.ts';
import { weeklyReview } from '../../features/digests/weekly-review-job.ts';
import { graphEvolve } from '../../features/graph/job.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { sql } from '../../platform/db/database.ts';
import { diarist, zoneAtHour } from '../support/digests.ts';
import { startNightloom } from '../support/nightloom.ts';
import { sentencesToTranslate } from '../support/scripted-answers.ts';
import { tempFolder, until } from '../support/servers.ts';

let app;
const periods = (digests) => digests.map((digest) => digest.period);
const about = (word) => `Tuned the ${word} cluster for the launch and wrote down the results.`;
const callsAbout = (word) =>
  app.ollama.calls.filter((call) => call.prompt.includes(word) && !call.format.properties.entities);

beforeAll(async () => {
  const jobs = [graphEvolve, dailyReview, weeklyReview, dailySummary, weeklySummary, monthlySummary];
  app = await startNightloom({ jobs, scheduler: false, env: { NIGHTLOOM_EVOLVE_QUIET: '1h' } });
});
beforeEach(() => app.ollama.script(undefined));

test("yesterday's review is due at 08:00 in the user's zone, once", async () => {
  const [early, late] = [await diarist(app, { hour: 5 }), await diarist(app, { hour: 10 })];
  for (const user of [early, late]) {
    await user.write(1, 'a.md', about('Redis'));
    await user.write(0, 'today.md', about('Kafka'));
  }
  expect(await early.run('daily-review')).toMatchObject({ outcome: 'idle' });
  expect(await late.run('daily-review')).toMatchObject({ outcome: 'done', processed: 1 });
  expect(await late.run('daily-review')).toMatchObject({ outcome: 'idle' });
  expect(await late.digests('daily-review')).toMatchObject([
    { period: late.day(1), notes: ['a.md'], memory_count: 1, body: expect.stringContaining('Redis') },
  ]);
  expect(await late.inbox()).toHaveLength(1);
});

test('three days down give three reviews, newest first, and one notification', async () => {
  const user = await diarist(app);
  for (const back of [3, 1, 2]) await user.write(back, `${back}.md`, about(`Gap${back}`));
  await user.run('daily-review');
  expect(periods(await user.digests('daily-review'))).toEqual([1, 2, 3].map(user.day));
  expect(await user.inbox()).toMatchObject([
    { text: expect.stringMatching(new RegExp(`Gap1.*${user.day(2)}, ${user.day(3)}`, 's')) },
  ]);
});

test('catching up stops at 14 days, and `since` goes further', async () => {
  const user = await diarist(app);
  for (const back of [14, 15, 40]) await user.write(back, `${back}.md`, about('Etcd'));
  await user.run('daily-summary');
  expect(periods(await user.digests('daily-summary'))).toEqual([user.day(14)]);
  await user.run('daily-summary', { since: user.day(20) });
  expect(periods(await user.digests('daily-summary'))).toEqual([14, 15].map(user.day));
  expect(await user.inbox()).toEqual([]);
});

test('an edit counts for its own day with only its new passage, and leaves the earlier review alone', async () => {
  const user = await diarist(app);
  await user.write(3, 'log.md', about('Mondaydb'));
  await user.run('daily-review');
  const [monday] = await user.digests('daily-review');

  await user.edit(1, 'log.md', `${about('Mondaydb')}\n\nA Draft that autosave caught.`);
  await user.edit(1, 'log.md', `${about('Mondaydb')}\n\n${about('Wednesdaydb')}`);
  await user.run('daily-review');
  expect(await user.digests('daily-review')).toEqual([expect.objectContaining({ period: user.day(1) }), monday]);
  expect(callsAbout('Wednesdaydb').map(({ prompt }) => /Mondaydb|Draft/.test(prompt))).toEqual([false]);
});

test('a note that arrives late has its digests redone, without a second notification', async () => {
  const user = await diarist(app);
  await user.write(20, 'first.md', about('Nats'));
  await user.run('daily-review', { since: user.day(20) });
  await user.write(20, 'late.md', about('Pulsar'));
  await user.run('daily-review');
  expect(await user.digests('daily-review')).toMatchObject([
    { memory_count: 2, body: expect.stringContaining('Pulsar') },
  ]);
  expect(await user.inbox()).toHaveLength(1);
});

test.each([
  ['deleted', (user) => user.remove('secret.md')],
  ['made index_only', (user) => user.edit(1, 'secret.md', `---\nindex_only: true\n---\n${about('Hushdb')}`)],
])(
  'a note that is %s takes its digests, roll-ups and inbox copies with it at once, and they are redone',
  async (_, withdraw) => {
    const user = await diarist(app);
    const day = user.today.minus({ weeks: 1 }).startOf('week').toISODate();
    await user.write(day, 'secret.md', about('Hushdb'));
    await user.write(day, 'open.md', about('Opendb'));
    const kinds = ['daily-review', 'daily-summary', 'weekly-summary'];
    const everything = async () =>
      JSON.stringify([await user.inbox(), ...(await Promise.all(kinds.map(user.digests)))]);
    for (const kind of kinds) await user.run(kind);
    expect(await everything()).toContain('Hushdb');

    await withdraw(user);
    expect(await everything()).toBe('[[],[],[],[]]');
    expect(
      await app.db.rows(sql`SELECT FROM nightloom.digests WHERE user_id = ${user.id} AND result IS NOT NULL`),
    ).toEqual([]);
    for (const kind of kinds) await user.run(kind);
    expect((await Promise.all(kinds.map(user.digests))).flat().map(({ notes }) => notes)).toEqual(
      kinds.map(() => ['open.md']),
    );
    expect(await everything()).not.toContain('Hushdb');
  },
);

test('a note that is deleted during the call leaves no trace in the result', async () => {
  const user = await diarist(app);
  await user.write(1, 'gone.md', about('Fleetingdb'));
  await user.write(1, 'kept.md', about('Steadydb'));
  app.ollama.script(async ({ prompt }) => void (prompt.includes('Fleetingdb') && (await user.remove('gone.md'))));
  await user.run('daily-summary');
  await user.run('daily-summary');
  expect(await user.digests('daily-summary')).toMatchObject([
    { notes: ['kept.md'], body: expect.not.stringContaining('Fleetingdb') },
  ]);
});

test('with the model talking rubbish nothing is stored, and the period stays owed', async () => {
  const user = await diarist(app);
  await user.write(1, 'a.md', about('Consul'));
  app.ollama.script(() => 'rubbish');
  expect(await user.run('daily-review')).toMatchObject({ outcome: 'deferred' });
  expect(await user.digests('daily-review')).toEqual([]);
  app.ollama.script(undefined);
  await until('it is made with nobody asking', async () => (await user.digests('daily-review')).length === 1);
});

test("a review is in the user's language where the translation comes back the same, and says where not", async () => {
  const user = await diarist(app, { language: 'zh-CN' });
  await user.write(1, 'a.md', 'Replaced the worn chain of the bicycle.');
  await user.write(1, 'b.md', 'Planted tomatoes in the greenhouse.');
  const dictionary = {
    'Replaced the worn chain of the bicycle.': '换掉了自行车磨损的链条。',
    '换掉了自行车磨损的链条。': "Replaced the bicycle's worn chain.",
    'Planted tomatoes in the greenhouse.': '订好了暑假的机票。',
    '订好了暑假的机票。': 'Booked flights for the summer holiday.',
  };
  app.ollama.script(({ prompt, format }) =>
    format.properties.translations
      ? { translations: sentencesToTranslate(prompt).map((text) => ({ translation: dictionary[text] })) }
      : undefined,
  );
  expect(await user.run('daily-review')).toMatchObject({ outcome: 'done', processed: 1 });
  const [{ body, summary }] = await user.digests('daily-review');
  expect(summary.split('\n').sort()).toEqual(['Planted tomatoes in the greenhouse.', '换掉了自行车磨损的链条。']);
  expect(body).toContain('译文无法核实');
  expect(await user.inbox()).toHaveLength(1);
});

test.each([/<sentence.*Babeldb/, /<sentence/])(
  'a translation that fails on %s does not cost the review',
  async (spoiled) => {
    const user = await diarist(app, { language: 'zh' });
    await user.write(1, 'a.md', about('Babeldb'));
    app.ollama.script(({ prompt }) => (spoiled.test(prompt) ? 'rubbish' : undefined));
    await user.run('daily-review');
    const review = await until('it is made', async () => (await user.digests('daily-review'))[0]);
    expect(review).toMatchObject({ summary: about('Babeldb'), body: expect.stringContaining('译文无法核实') });
  },
);

test('a month is made from its whole weeks and its other days, however old they are', async () => {
  const user = await diarist(app);
  await user.write('2024-02-29', 'leap.md', about('Leapdb'));
  await user.write('2024-02-05', 'monday.md', about('Fifthdb'));
  await user.write('2024-02-07', 'wednesday.md', about('Seventhdb'));
  await user.write('2024-01-31', 'january.md', about('Januarydb'));
  expect(await user.run('monthly-summary', { since: '2024-02-01' })).toMatchObject({ outcome: 'done', processed: 1 });

  expect(periods(await user.digests('daily-summary'))).toEqual(['2024-02-29', '2024-02-07', '2024-02-05']);
  expect(await user.digests('weekly-summary')).toMatchObject([{ period: '2024-W06', memory_count: 2 }]);
  const [month] = await user.digests('monthly-summary');
  expect(month).toMatchObject({
    period: '2024-02',
    memory_count: 3,
    body: expect.stringMatching(/Fifthdb.*Seventhdb.*Leapdb/s),
  });
  expect(callsAbout('Leapdb').at(-1).prompt).toMatch(/2024-W06.*2024-02-29/s);
});

test('week 53 is one week across the new year, and does not overwrite its Monday', async () => {
  const user = await diarist(app);
  await user.write('2020-12-28', 'monday.md', about('Olddb'));
  await user.write('2021-01-03', 'sunday.md', about('Newdb'));
  await user.run('weekly-summary', { since: '2020-12-28' });
  expect(await user.digests('weekly-summary')).toMatchObject([{ period: '2020-W53', memory_count: 2 }]);
  expect(periods(await user.digests('daily-summary'))).toEqual(['2021-01-03', '2020-12-28']);
});

test('a roll-up goes on without a part that was set aside, says so, and is redone when the part succeeds', async () => {
  const user = await diarist(app);
  await user.write('2025-03-03', 'good.md', about('Gooddb'));
  await user.write('2025-03-04', 'bad.md', about('Poisondb'));
  app.ollama.script(({ prompt }) => (prompt.includes('Poisondb') ? 'rubbish' : undefined));
  await user.run('weekly-summary', { since: '2025-03-03' });
  const week = await until('the week is made', async () => (await user.digests('weekly-summary'))[0]);
  expect(week.body).toMatch(/without.*2025-03-04.*Gooddb/s);

  app.ollama.script(undefined);
  await user.run('daily-summary');
  await user.run('weekly-summary');
  expect(await user.digests('weekly-summary')).toMatchObject([{ body: expect.stringContaining('Poisondb') }]);
});

test('a day too big for the context is read in parts up to a bound, and says how much it left out', async () => {
  const user = await diarist(app);
  const notes = Array.from({ length: 200 }, (_, n) => ({
    key: `${n}.md`,
    body: `${about(`Bulkdb${n}`)}\n${'More was said of it. '.repeat(40)}`,
    created_at: user.today.minus({ days: 1 }).toISO(),
  }));
  await app.http('POST', `/v1/users/${user.id}/notes`, { notes });
  await user.run('daily-summary');
  const [digest] = await user.digests('daily-summary');
  expect(callsAbout('Bulkdb')).toHaveLength(MOST_READINGS);
  const read = new Set(callsAbout('Bulkdb').flatMap(({ prompt }) => prompt.match(/Bulkdb\d+/g)));
  expect(digest).toMatchObject({ memory_count: 200, left_out: { notes: 200 - read.size } });
});

test('a review links to older notes that the graph connects, and a week is set against the one before', async () => {
  const user = await diarist(app);
  const monday = user.today.minus({ weeks: 1 }).startOf('week');
  await user.write(monday.minus({ days: 3 }).toISODate(), 'Origins.md', about('Basedb'));
  await user.write(60, 'Unrelated.md', 'Baked some bread.');
  for (const key of ['a.md', 'b.md'])
    await user.write(monday.toISODate(), key, `${about(`Nextdb${key[0]}`)} See [[Origins]]. #storage`);
  for (const job of ['graph-evolve', 'daily-review', 'weekly-review']) await user.run(job);

  const review = (await user.digests('daily-review')).find(({ period }) => period === monday.toISODate());
  expect(review.body).toContain('[[Origins');
  expect(review.body).not.toContain('Unrelated');
  const { result } = await app.db.one(
    sql`SELECT result FROM nightloom.digests WHERE user_id = ${user.id} AND kind = 'weekly-review' AND first_day = ${monday.toISODate()}`,
  );
  expect(result.facts).toMatchObject({
    notes: 2,
    weekBefore: { notes: 1, grownTags: [{ name: 'storage', notes: 2, before: 0 }] },
  });
});

test('a user who changes zone has each note in one review', async () => {
  const user = await diarist(app);
  await user.write(3, 'midnight.md', about('Owldb'), {
    created_at: user.today.minus({ days: 3 }).startOf('day').toISO(),
  });
  await user.run('daily-review');
  const before = await user.digests('daily-review');
  for (const hour of [9, 20]) {
    await app.http('PUT', `/v1/users/${user.id}`, { timezone: zoneAtHour(hour) });
    await user.write(0, `${hour}.md`, 'Landed.', { created_at: user.today.plus({ days: 2 }).toISO() });
    await user.run('daily-review');
  }
  expect(await user.digests('daily-review')).toEqual(before);
});

test('feed entries, and file times that most of a first import share, are no activity', async () => {
  const user = await diarist(app);
  const folder = join(tempFolder(), 'vault');
  mkdirSync(folder);
  const save = (name, text, back) => {
    writeFileSync(join(folder, name), text);
    const time = user.today.minus({ days: back }).toJSDate();
    utimesSync(join(folder, name), time, time);
  };
  const sync = () => syncVault({ db: app.db, folder, user: user.id, defaultZone: 'UTC', say: () => {}, settleMs: 0 });
  for (let n = 0; n < 8; n++) save(`cloned-${n}.md`, about(`Clonedb${n}`), 4);
  save('written.md', about('Realdb'), 3);
  save(`${user.day(4)}.md`, about('Dateddb'), 4);
  await sync();
  await app.db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body, source, created_at) VALUES (${user.id}, 'entry', ${about('Feeddb')}, 'feed:1', now() - interval '2 days')`);
  await user.run('daily-summary');
  save('cloned-0.md', `${about('Clonedb0')}\n\n${about('Editdb')}`, 1);
  await sync();
  await user.run('daily-summary');
  expect((await user.digests('daily-summary')).map(({ notes }) => notes)).toEqual([
    ['cloned-0.md'],
    ['written.md'],
    [`${user.day(4)}.md`],
  ]);
  expect(callsAbout('Clonedb')).toEqual([]);
});

test('a missed review is made up after start-up, a second restart makes no other, and a backfill tick makes its period owed', async () => {
  const options = { jobs: [dailyReview], env: { NIGHTLOOM_STARTUP_DELAY: '0' } };
  const down = await startNightloom({ temporal: true, jobs: [dailyReview], scheduler: false });
  const user = await diarist(down);
  for (const back of [1, 30, 31]) await user.write(back, `${back}.md`, about('Wakedb'));
  await down.stop();
  const made = async () =>
    periods(await down.db.rows(sql`SELECT period FROM nightloom.shown_digests ORDER BY period DESC`));
  const startups = (amount) =>
    until(
      'the start-up run has ended',
      async () =>
        (
          await down.db.rows(
            sql`SELECT FROM nightloom.job_runs WHERE 'startup' = ANY (triggers) AND outcome IS NOT NULL`,
          )
        ).length === amount,
    );

  const first = await startNightloom({ ...options, on: down });
  await startups(1);
  await first.stop();
  await startNightloom({ ...options, on: down });
  await startups(2);
  expect([await made(), down.ollama.calls.length]).toEqual([[user.day(1)], 1]);

  // The Schedule's own tick is at 08:00 UTC. The first one after 08:00 in the user's zone is for the day before.
  const start = user.today.minus({ days: 29 }).set({ hour: 7, minute: 59 });
  await down.client.schedule
    .getHandle('nightloom-daily-review')
    .backfill({ start: start.toJSDate(), end: start.plus({ days: 1 }).toJSDate(), overlap: 'BUFFER_ALL' });
  await until('the old day is reviewed', async () => (await made()).length > 1);
  expect(await made()).toEqual([1, 30].map(user.day));
});

test('a note that arrives with an edit behind it counts for both days, and a corrected date moves it', async () => {
  const user = await diarist(app);
  const at = (back) => user.today.minus({ days: back }).toISO();
  await app.db.run(sql`
    INSERT INTO nightloom.notes (user_id, key, body, created_at, updated_at)
    VALUES (${user.id}, 'log.md', ${`${about('Startdb')}\n\n${about('Enddb')}`}, ${at(5)}, ${at(2)})`);
  await user.run('daily-summary');
  expect(await user.digests('daily-summary')).toMatchObject([
    { period: user.day(2), body: expect.not.stringContaining('Startdb') },
    { period: user.day(5) },
  ]);

  await app.db.run(sql`UPDATE nightloom.notes SET created_at = ${at(6)} WHERE user_id = ${user.id}`);
  await user.run('daily-summary');
  expect(periods(await user.digests('daily-summary'))).toEqual([2, 6].map(user.day));
  await expect(
    app.db.run(sql`UPDATE nightloom.notes SET updated_at = 'infinity' WHERE user_id = ${user.id}`),
  ).rejects.toThrow(/dates_lie_in/);
});

test('a run that cannot begin tells its waiter why', async () => {
  const user = await diarist(app);
  expect(await user.run('daily-review', { since: '0000-01-01' })).toMatchObject({
    outcome: 'failed',
    reason: expect.stringContaining('0000-01-01'),
  });
});

test('a job that no worker serves does not hold its lane', async () => {
  const some = await startNightloom({
    jobs: [dailySummary, weeklySummary],
    scheduler: false,
    env: { NIGHTLOOM_JOBS: 'weekly-summary' },
  });
  await some.services.dispatcher.wake('daily-summary', { trigger: 'retry' });
  expect(await some.run('weekly-summary')).toMatchObject({ outcome: 'idle' });
  expect(await some.http('POST', '/v1/jobs/daily-summary/run')).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('NIGHTLOOM_JOBS') },
  });
});
