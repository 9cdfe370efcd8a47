import { expect, test } from 'vitest';
import { dryRun } from '../../activities/dry-run.ts';
import { backlogOf } from '../../activities/worklist.ts';
import { COMMON_ABOVE } from '../../features/dedupe/fingerprints.ts';
import { dedupe } from '../../features/dedupe/job.ts';
import { settleMarks } from '../../features/dedupe/marks-store.ts';
import { candidatesFor } from '../../features/dedupe/pairs-store.ts';
import { duplicateRoutes } from '../../features/dedupe/routes.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { sql } from '../../platform/db/database.ts';
import { touchNote } from '../../platform/db/notes.ts';
import { startNightloom } from '../support/nightloom.ts';
import { comparedTexts, dedupeAnswer } from '../support/scripted-answers-dedupe.ts';
import { until } from '../support/servers.ts';
import { latch, shown, wakeAndWait } from '../support/tagged-notes.ts';

const KEY = 'The spare key is under the flower pot.';
const KEY_KEPT = 'The spare key is kept under the flower pot.';
const KEY_HIDDEN = 'The spare key is hidden under the flower pot.';

async function start(env = {}) {
  const app = await startNightloom({ jobs: [dedupe], routes: [duplicateRoutes], env });
  app.ollama.script(({ prompt }) => dedupeAnswer(prompt));
  return {
    ...app,
    dedupe: () => app.run('dedupe'),
    /** One statement for each, so that they are made in this order. */
    async add(notes: Record<string, string>, user = 'mei') {
      for (const [key, body] of Object.entries(notes)) await app.write(user, { [key]: body });
    },
    async marks(user = 'mei') {
      const { body } = await app.http('GET', `/v1/users/${user}/duplicates`);
      return Object.fromEntries(body.items.map(({ key, duplicate_of }) => [key, duplicate_of]));
    },
    note: async (key: string) => (await app.http('GET', `/v1/users/mei/notes/${key}`)).body,
    revision: async (key: string) => (await shown(app.db, 'mei', key)).revision,
    backdate: (key: string) =>
      app.db.run(sql`UPDATE nightloom.notes SET created_at = now() - interval '1 year' WHERE key = ${key}`),
  };
}

test('equal texts merge with no model, within one user, and importance rises once for each', async () => {
  const app = await start();
  await app.add({
    a: KEY,
    b: `  ${KEY.toLowerCase()}\n`,
    c: KEY,
    d: '乌龙茶 要用沸水。',
    e: '乌龙茶要用沸水。',
    f: 'Rain.',
  });
  await app.add({ a: KEY }, 'ana');
  expect(await app.dedupe()).toMatchObject({ outcome: 'done', failed: 0 });
  expect(await app.dedupe()).toMatchObject({ outcome: 'idle' });

  expect(await app.marks()).toEqual({ b: 'a', c: 'a', e: 'd' });
  expect(await app.marks('ana')).toEqual({});
  expect(await app.note('a')).toMatchObject({ is_duplicate: false, duplicate_of: null, importance: 2 });
  expect(await app.note('c')).toMatchObject({ is_duplicate: true, duplicate_of: 'a', importance: 0, body: KEY });
  expect(await app.note('f')).toMatchObject({ is_duplicate: false, importance: 0 });
  expect([await app.revision('a'), await app.revision('c')]).toEqual([0, 1]);
  expect(app.ollama.calls).toEqual([]);
});

test("the model's yes and no are remembered by the texts, and a vetoed or long pair costs no call", async () => {
  const app = await start();
  const long = 'Stir the pot and wait a while. '.repeat(130);
  const notes = {
    a: KEY,
    b: KEY_KEPT,
    c: 'The user likes dark roast coffee.',
    d: 'The user grinds dark roast coffee.',
    e: '我每天早上喝一杯乌龙茶。',
    f: '每天早上我都会喝一杯乌龙茶。',
    g: 'Dogs are allowed in the office.',
    h: 'Dogs are not allowed in the office.',
    i: long,
    j: `${long} Stir.`,
  };
  await app.add(notes);
  await app.dedupe();
  expect(await app.marks()).toEqual({ b: 'a', f: 'e' });
  expect(app.ollama.calls.map(({ prompt }) => comparedTexts(prompt)).sort()).toEqual(
    [
      [notes.a, notes.b],
      [notes.c, notes.d],
      [notes.e, notes.f],
    ].sort(),
  );

  await app.db.run(sql`DELETE FROM nightloom.notes`);
  await app.dedupe();
  await app.add({ x: notes.b, y: notes.a, v: notes.c, w: notes.d });
  await app.dedupe();
  expect((await app.http('GET', '/v1/users/mei/duplicates')).body.items).toMatchObject([
    { key: 'y', duplicate_of: 'x', reason: 'model' },
  ]);
  expect(app.ollama.calls).toHaveLength(3);
});

test('with the model away equal texts still merge, and the rest waits for it', async () => {
  const app = await start({ NIGHTLOOM_RETRY_DELAY: '1h' });
  const models = app.ollama.models.splice(0);
  await app.add({ a: KEY, b: KEY_KEPT, c: KEY });
  expect(await app.dedupe()).toMatchObject({ outcome: 'deferred' });
  expect(await app.marks()).toEqual({ c: 'a' });

  app.ollama.models.push(...models);
  await app.dedupe();
  expect(await app.marks()).toEqual({ b: 'a', c: 'a' });
});

test('empty notes, templates, their copies and index_only notes are never marked or shown to the model', async () => {
  const app = await start();
  const [form, prompt] = ['## Tasks\n- [ ]\n\nMood:', 'Write down three good things.'];
  const secret = `---\nindex_only: true\n---\n${KEY}`;
  await app.add({ a: '', b: '', c: form, d: form, e: prompt, f: prompt, 'Templates/day': prompt });
  await app.add({ g: secret, h: secret, i: KEY, j: KEY_KEPT });
  await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE key = 'j'`);
  expect((await dryRun(app.services, dedupe, null, null)).flatMap(({ changes }) => changes)).toEqual([]);
  await app.dedupe();
  expect(await app.marks()).toEqual({});
  expect(app.ollama.calls).toEqual([]);
});

test('a mark lifts at once when either note changes, turns index_only or goes, but not on a touch or a move', async () => {
  const app = await start();
  for (const n of [1, 2, 3, 4, 5, 6]) await app.add({ [`a${n}`]: `Fact ${n}.`, [`b${n}`]: `Fact ${n}.` });
  await app.dedupe();

  await app.add({ a1: 'Something else.', b2: 'Another thing.' });
  await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE key IN ('a3', 'b4')`);
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE key = 'a5'`);
  const { id } = await app.db.one<{ id: number }>(
    sql`UPDATE nightloom.notes SET key = 'moved' WHERE key = 'a6' RETURNING id`,
  );
  await touchNote(app.db, id);
  expect(await app.marks()).toEqual({ b6: 'moved' });
  expect(await app.note('a2')).toMatchObject({ importance: 0 });

  await app.dedupe();
  expect(await app.marks()).toEqual({ b6: 'moved' });
  expect([await app.revision('b5'), await app.revision('b6')]).toEqual([2, 1]);
  const kept = sql`SELECT key FROM nightloom.note_texts JOIN nightloom.notes ON id = note_id WHERE index_only`;
  expect(await app.db.rows(kept)).toEqual([]);
});

test('notes that lose their original are compared with each other', async () => {
  const app = await start();
  app.ollama.script(() => ({ meaning: 'same' }));
  for (const [key, body] of Object.entries({ a: KEY, b: KEY_KEPT, c: KEY_HIDDEN, d: KEY_HIDDEN })) {
    await app.add({ [key]: body });
    await app.dedupe();
  }
  expect(await app.marks()).toEqual({ b: 'a', c: 'a', d: 'a' });
  expect(app.ollama.calls).toHaveLength(2);

  await app.db.run(sql`DELETE FROM nightloom.notes WHERE key = 'a'`);
  await app.dedupe();
  expect(await app.marks()).toEqual({ c: 'b', d: 'b' });
  expect(app.ollama.calls).toHaveLength(3);
});

test('an older equal note that arrives late becomes the original of all, with no chain and no new call', async () => {
  const app = await start();
  await app.add({ a: KEY, b: KEY, c: KEY_KEPT });
  await app.dedupe();
  await app.add({ old: KEY });
  await app.backdate('old');
  await app.dedupe();
  expect(await app.marks()).toEqual({ a: 'old', b: 'old', c: 'old' });
  expect([(await app.note('old')).importance, (await app.note('a')).importance]).toEqual([3, 0]);
  expect(app.ollama.calls).toHaveLength(1);
});

test('two answers that are committed at once make no chain, and likeness is not passed along', async () => {
  const app = await start();
  const all = latch();
  app.ollama.script(async ({ prompt }, n) => {
    if (n === 2) all.open();
    await all.opened;
    return dedupeAnswer(prompt);
  });
  // Only the one in the middle has every word of each of the others.
  await app.add({ a: KEY_KEPT, b: 'The spare key is kept hidden under the flower pot.', c: KEY_HIDDEN });
  expect(await app.dedupe()).toMatchObject({ failed: 0 });
  await Promise.all([1, 2, 3].map(() => app.db.transaction((tx) => settleMarks(tx, 'mei'))));
  expect(await app.marks()).toEqual({ b: 'a' });
});

test('an answer about a note that changed meanwhile marks nothing', async () => {
  const app = await start();
  app.ollama.script(async () => {
    await app.add({ b: 'The spare key is not under the flower pot.' });
    return { meaning: 'same' };
  });
  await app.add({ a: KEY, b: KEY_KEPT });
  expect(await app.dedupe()).toMatchObject({ failed: 0 });
  await app.dedupe();
  expect(await app.marks()).toEqual({});
  expect(app.ollama.calls).toHaveLength(1);
});

test('an undone mark stays undone through edits and new copies, until the note is released', async () => {
  const app = await start();
  const status = async (path: string) => (await app.http('DELETE', `/v1/users/mei/${path}`)).status;
  await app.add({ a: KEY, b: KEY });
  await app.dedupe();
  expect([await status('duplicates/a'), await status('duplicates/nothing')]).toEqual([404, 404]);
  expect([await status('duplicates/b'), await status('kept-notes/b')]).toEqual([204, 204]);
  await app.dedupe();
  expect(await app.marks()).toEqual({ b: 'a' });

  const revision = await app.revision('b');
  expect([await status('duplicates/b'), await status('duplicates/b')]).toEqual([204, 204]);
  expect(await app.revision('b')).toBe(revision + 1);
  expect(await app.note('a')).toMatchObject({ importance: 0 });
  await app.add({ b: `${KEY}\n`, old: KEY });
  await app.backdate('old');
  await app.dedupe();
  expect(await app.marks()).toEqual({ a: 'old' });
  expect((await app.http('GET', '/v1/users/mei/kept-notes')).body).toEqual({ items: [{ key: 'b' }], next: null });
});

test("a note waits for the dedupe time in its user's zone, and is no backlog until then", async () => {
  // That time was an hour ago in UTC. In Tokyo it was ten hours ago.
  const app = await start({ SCHEDULER_DEDUPE_TIME: new Date(Date.now() - 3_600_000).toISOString().slice(11, 16) });
  for (const [user, zone] of Object.entries({ mei: null, ana: 'Asia/Tokyo', odd: 'Nowhere/At_All' })) {
    await app.add({ a: KEY, b: KEY }, user);
    await app.db.run(sql`UPDATE nightloom.users SET timezone = ${zone} WHERE id = ${user}`);
  }
  const marks = async () => [await app.marks('mei'), await app.marks('ana'), await app.marks('odd')];
  const backlog = () => backlogOf(app.services, dedupe, dedupe.steps, { user: null, since: null, explicit: false });

  await wakeAndWait(app, 'dedupe', '30 minutes');
  expect(await marks()).toEqual([{}, {}, {}]);
  expect(await backlog()).toMatchObject({ items: 0, readyInMs: null });

  await wakeAndWait(app, 'dedupe', '2 hours');
  expect(await marks()).toEqual([{ b: 'a' }, {}, { b: 'a' }]);
  await wakeAndWait(app, 'dedupe', '11 hours');
  expect(await app.marks('ana')).toEqual({ b: 'a' });
});

test('a dry run names what would be hidden, and marks nothing', async () => {
  const app = await start();
  const changes = async () =>
    (await dryRun(app.services, dedupe, 'mei', null)).flatMap((step) => step.changes.map(({ change }) => change));
  await app.add({ a: KEY, b: KEY, c: KEY_KEPT });
  expect(await changes()).toEqual(['Hide "b" as a duplicate of "a".']);
  expect(await app.marks()).toEqual({});
  expect(app.ollama.calls).toEqual([]);

  app.ollama.script(() => 'hang');
  await app.services.dispatcher.wake('dedupe', { trigger: 'request' });
  await until('the model is asked', () => app.ollama.calls.length > 0);
  expect(await changes()).toEqual(['Hide "c" as a duplicate of "a", if the model finds them the same.']);
});

test('common keywords nominate nothing, though copies of one text do not make its keywords common', async () => {
  const app = await start();
  const many = (body: (n: number) => string, prefix: string) =>
    Object.fromEntries(Array.from({ length: COMMON_ABOVE + 1 }, (_, n) => [`${prefix}${n}`, body(n)]));
  await app.write('mei', { ...many((n) => `Backup finished ${n}.`, 'log'), ...many(() => KEY, 'copy') });
  await app.add({ kept: KEY_KEPT });
  await drainOutbox(app.db);
  await app.dedupe();

  const { id } = await app.db.one<{ id: number }>(sql`SELECT id FROM nightloom.notes WHERE key = 'log7'`);
  expect(await candidatesFor(app.db, id)).toEqual([]);
  expect(await app.note('kept')).toMatchObject({ is_duplicate: true });
  expect(app.ollama.calls).toHaveLength(1);
});
