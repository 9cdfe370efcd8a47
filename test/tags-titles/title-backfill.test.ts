import { expect, test } from 'vitest';
import { titleBackfill } from '../../features/tags-titles/title-backfill-job.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { latch, shown, wakeAndWait } from '../support/tagged-notes.ts';

const JOB = 'title-backfill';
/** With this, a note rests only when a person asks for a run. */
const NEVER_QUIET = { NIGHTLOOM_EVOLVE_QUIET: '10h' };

async function start(env = {}) {
  const app = await startNightloom({ jobs: [titleBackfill], env });
  return {
    ...app,
    note: (key: string, user = 'mei') => shown(app.db, user, key),
    rename: (key: string) => app.db.run(sql`UPDATE nightloom.notes SET key = ${key}`),
  };
}

test('front matter, a heading and a telling name come first, and the model gets only the rest', async () => {
  const app = await start(NEVER_QUIET);
  await app.write('mei', {
    'stated.md': '---\ntitle: My own\n---\n# Heading\nText.',
    'headed.md': '# Brewing tea\nText.',
    'tea/green-tea.md': 'Text.',
    'Untitled.md': '---\nstatus: new\n---\nOolong tea, and more.',
    '未命名.md': '乌龙茶的泡法，还有别的。',
    'Untitled 2.md': '![[p.png]]',
    'Untitled 3.md': '---\nindex_only: true\n---\nPrivate words.',
  });
  await app.run(JOB);
  const titles = () => app.db.rows(sql`SELECT key, title FROM nightloom.shown_notes ORDER BY key COLLATE "C"`);
  expect(await titles()).toEqual([
    { key: 'Untitled 2.md', title: null },
    { key: 'Untitled 3.md', title: null },
    { key: 'Untitled.md', title: 'Oolong tea' },
    { key: 'headed.md', title: 'Brewing tea' },
    { key: 'stated.md', title: 'My own' },
    { key: 'tea/green-tea.md', title: 'green tea' },
    { key: '未命名.md', title: '乌龙茶的泡法' },
  ]);
  expect(await app.run(JOB)).toMatchObject({ outcome: 'idle' });
  expect(app.ollama.calls).toHaveLength(2);
  expect(await app.db.one(sql`SELECT sum(revision) AS touches FROM nightloom.notes`)).toEqual({ touches: 4 });
});

test('a title follows the heading, the name and the text, there and back, and only a change touches the note', async () => {
  const app = await start(NEVER_QUIET);
  let key = 'Untitled.md';
  const write = (body: string) => () => app.write('mei', { [key]: body });
  const rename = (to: string) => () => {
    key = to;
    return app.rename(to);
  };
  const edits: [edit: () => Promise<unknown>, title: string | null, calls: number, revision: number][] = [
    [write('# First\nOolong tea.'), 'First', 0, 1],
    [write('# Second\nOolong tea.'), 'Second', 0, 2],
    [rename('Untitled 1.md'), 'Second', 0, 2],
    [write('Oolong tea.'), 'Oolong tea', 1, 4],
    [rename('inbox/Untitled.md'), 'Oolong tea', 1, 4],
    [rename('Brewing.md'), 'Brewing', 1, 5],
    [rename('inbox/Untitled.md'), 'Oolong tea', 2, 7],
    [write('Oolong tea. It is good.'), 'Oolong tea', 3, 7],
    [write('Green tea.'), 'Green tea', 4, 8],
    [write(''), null, 4, 9],
  ];
  for (const [edit, title, calls, revision] of edits) {
    await edit();
    await app.run(JOB);
    expect({ ...(await app.note(key)), calls: app.ollama.calls.length }).toMatchObject({ title, calls, revision });
  }
});

test("a person's title is never replaced, even one typed during the call", async () => {
  const app = await start(NEVER_QUIET);
  app.ollama.script(async ({ prompt }) => {
    if (prompt.includes('Oolong')) await app.db.run(sql`UPDATE nightloom.notes SET title = 'Mine' WHERE key = '1.md'`);
    else await app.write('mei', { '2.md': '---\ntitle: Mine too\n---\nGreen tea.' });
  });
  await app.write('mei', { '1.md': 'Oolong tea.', '2.md': 'Green tea.' });
  await app.run(JOB);
  expect(await app.run(JOB)).toMatchObject({ outcome: 'idle' });
  expect(app.ollama.calls).toHaveLength(2);
  expect(await app.note('1.md')).toMatchObject({ title: 'Mine', revision: 0 });
  expect(await app.note('2.md')).toMatchObject({ title: 'Mine too', revision: 0 });

  app.ollama.script(undefined);
  await app.db.run(sql`UPDATE nightloom.notes SET title = NULL`);
  await app.run(JOB);
  expect((await app.note('1.md')).title).toBe('Oolong tea');
});

test('with the model away headings are still read, nothing is invented, and the rest follows by itself', async () => {
  const app = await start();
  const models = app.ollama.models.splice(0);
  await app.write('mei', { '1.md': 'Oolong tea.', '2.md': '# Green tea\nText.' });
  expect(await app.run(JOB)).toMatchObject({ outcome: 'deferred', failed: 0 });
  expect(await app.note('1.md')).toMatchObject({ title: null, revision: 0 });
  expect((await app.note('2.md')).title).toBe('Green tea');
  app.ollama.models.push(...models);
  await until('it has a title', async () => (await app.note('1.md')).title === 'Oolong tea');
});

test('a title that the text does not support is no title', async () => {
  const app = await start(NEVER_QUIET);
  app.ollama.script(({ prompt }) => (prompt.includes('Sailing') ? { title: 'Quarterly tax returns' } : undefined));
  await app.write('mei', { '1.md': 'Sailing at dawn.' });
  expect(await app.run(JOB)).toMatchObject({ failed: 1 });
  expect((await app.note('1.md')).title).toBeNull();
});

test('autosave costs no call until the note rests, while a heading counts at once', async () => {
  const app = await start(NEVER_QUIET);
  async function save(body: string, restedFor: string) {
    await app.write('mei', { '1.md': body });
    await wakeAndWait(app, JOB, restedFor);
    return [(await app.note('1.md')).title, app.ollama.calls.length];
  }
  for (const body of ['Ool', 'Oolong']) expect(await save(body, '2 seconds')).toEqual([null, 0]);
  expect(await save('Oolong tea.', '61 minutes')).toEqual(['Oolong tea', 1]);
  expect(await save('Green tea.', '9 hours')).toEqual(['Oolong tea', 1]);
  expect(await save('Black tea.', '11 hours')).toEqual(['Black tea', 2]);
  expect(await save('# Teas\nBlack tea.', '2 seconds')).toEqual(['Teas', 2]);
});

test("new notes get their titles without waiting for the end of another user's backlog", async () => {
  const app = await start({ NIGHTLOOM_EVOLVE_QUIET: '10ms' });
  const [reached, logged] = [latch(), latch()];
  app.ollama.script(() => {
    reached.open();
    return logged.opened;
  });
  await app.write('mei', Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${n}.md`, `Tea number ${n}.`])));
  await reached.opened;
  await app.write('bo', { '1.md': '# Knots\nText.', '2.md': 'Sailing at dawn.' });
  await until('they are logged', () => app.db.first(sql`SELECT FROM nightloom.note_heads WHERE user_id = 'bo'`));
  logged.open();

  await until('one has a title', async () => (await app.note('2.md', 'bo')).title === 'Sailing at dawn');
  expect(app.ollama.calls.findIndex(({ prompt }) => prompt.includes('Sailing'))).toBeLessThan(25);
  await until('the other has its heading', async () => (await app.note('1.md', 'bo')).title === 'Knots');
  expect(app.ollama.calls.length).toBeLessThan(100);
});
