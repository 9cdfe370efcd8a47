import { expect, test } from 'vitest';
import { autotag } from '../../features/tags-titles/autotag-job.ts';
import { sql } from '../../platform/db/database.ts';
import { removeAutoTags } from '../../platform/db/tags.ts';
import { startNightloom } from '../support/nightloom.ts';
import { noteText } from '../support/scripted-answers.ts';
import { until } from '../support/servers.ts';
import { latch, shown, wakeAndWait } from '../support/tagged-notes.ts';

/** With this, a note rests only when a person asks for a run. */
const NEVER_QUIET = { NIGHTLOOM_EVOLVE_QUIET: '10h' };

async function start(env = {}) {
  const app = await startNightloom({ jobs: [autotag], env });
  return {
    ...app,
    tag: () => app.run('autotag'),
    note: (key: string, user = 'mei') => shown(app.db, user, key),
    answer: (...keywords: string[]) => app.ollama.script(() => ({ keywords })),
  };
}

test('a write is tagged in its own language, and nothing but new prose costs another call', async () => {
  const app = await start();
  app.ollama.script(({ prompt }) => ({
    keywords: prompt.includes('乌龙茶') ? ['oolong', '乌龙茶'] : ['Oolong'],
  }));
  await app.write('mei', { 'a.md': 'Oolong is a tea.', 'b.md': '乌龙茶是半发酵茶。' });
  await until('both are tagged', async () => (await app.note('a.md')).auto[0] && (await app.note('b.md')).auto[0]);
  expect(await app.note('a.md')).toMatchObject({ auto: ['oolong'], revision: 1 });
  expect(await app.note('b.md')).toMatchObject({ auto: ['乌龙茶'], revision: 1 });

  await app.write('mei', { 'a.md': '---\nstatus: done\n---\nOolong is a tea.' });
  await app.db.run(sql`UPDATE nightloom.notes SET key = 'tea/b.md', title = '茶' WHERE key = 'b.md'`);
  expect(await app.tag()).toMatchObject({ outcome: 'idle' });
  await app.stop();
  const next = await startNightloom({ on: app, jobs: [autotag], env: { NIGHTLOOM_MODEL: 'another' } });
  expect(await next.run('autotag')).toMatchObject({ outcome: 'idle' });
  expect(app.ollama.calls).toHaveLength(2);
});

test("tagging again replaces only automatic tags, keeps a person's, and restores none that a person removed", async () => {
  const app = await start(NEVER_QUIET);
  const text = 'Sensors, lamps, relays and kettles.';
  app.answer('lamps', 'relays');
  await app.write('mei', { 'a.md': `${text} #home #Kettle #sensor` });
  await app.tag();
  expect(await app.note('a.md')).toMatchObject({ auto: ['lamps', 'relays'], own: ['Kettle', 'home', 'sensor'] });

  const { id } = await app.db.one<{ id: number }>(sql`SELECT id FROM nightloom.notes`);
  await removeAutoTags(app.db, id, { named: ['lamps'] });
  // With the tag itself gone, only its likeness can tell that `lamp` is the removed one.
  await app.db.run(sql`DELETE FROM nightloom.tags WHERE name = 'lamps'`);
  app.answer('Lamp', 'Sensors', 'kettles', 'switches');
  await app.write('mei', { 'a.md': `Sensors, lamps, kettles and switches. #home #Kettle` });
  await app.tag();
  expect(await app.note('a.md')).toMatchObject({ auto: ['switches'], own: ['Kettle', 'home'], revision: 3 });

  await app.write('mei', { 'a.md': `Sensors, lamps and switches. #home #Kettle` });
  expect(await app.tag()).toMatchObject({ processed: 0 });
  expect(await app.note('a.md')).toMatchObject({ auto: ['switches'], revision: 3 });
});

test("a person's tag is reused in its spelling, and no tag or hidden note reaches a prompt", async () => {
  const app = await start(NEVER_QUIET);
  await app.write('mei', {
    'tags.md': '---\ntags: [presence-sensor, garden]\n---\n',
    'hidden.md': '---\nindex_only: true\ntags: [diagnosis]\n---\nPrivate words.',
    'a.md': 'Presence Sensors switch the lamps.',
  });
  app.answer('Presence Sensors', 'garden');
  await app.tag();
  expect((await app.note('a.md')).auto).toEqual(['presence-sensor']);
  expect((await app.note('hidden.md')).auto).toEqual([]);
  expect(app.ollama.calls).toHaveLength(1);
  expect(app.ollama.calls[0].prompt).not.toMatch(/garden|diagnosis|Private/);
});

test('a note that names its topic is tagged without the model, and never with a tag that only sorts notes', async () => {
  const app = await start(NEVER_QUIET);
  const ripe = Array.from({ length: 6 }, (_, n) => [`${n}.md`, '---\ntags: [fruit]\n---\n']);
  await app.write('mei', {
    ...Object.fromEntries(ripe),
    'Quince.md': 'Quince is a hard fruit. Cook the fruit of the quince slowly, until the fruit turns red.',
  });
  await app.tag();
  expect((await app.note('Quince.md')).auto).toEqual(['quince']);
  expect(app.ollama.calls).toEqual([]);
});

test('a note whose tags a person has all taken off gets no others in their place', async () => {
  const app = await start(NEVER_QUIET);
  app.answer('water', 'sencha');
  await app.write('mei', { 'a.md': '# Brewing oolong\n\nOolong needs hotter water than Sencha does.' });
  await app.tag();
  const { auto } = await app.note('a.md');
  expect(auto).not.toEqual([]);

  for (const tag of auto) await app.http('DELETE', `/v1/users/mei/notes/a.md/tags/${tag}`);
  await app.tag();
  expect([(await app.note('a.md')).auto, app.ollama.calls]).toEqual([[], []]);
});

test('two calls at once make one tag of two spellings', async () => {
  const app = await start(NEVER_QUIET);
  const both = latch();
  app.ollama.script(async ({ prompt }, n) => {
    if (n === 2) both.open();
    await both.opened;
    return { keywords: [prompt.includes('Sensors') ? 'Presence Sensors' : 'presence sensor'] };
  });
  await app.write('mei', { 'a.md': 'Presence Sensors are cheap.', 'b.md': 'One presence sensor broke.' });
  await app.tag();
  const tags = await app.db.rows<{ name: string }>(sql`SELECT name FROM nightloom.tags`);
  expect(tags).toHaveLength(1);
  for (const key of ['a.md', 'b.md']) expect((await app.note(key)).auto).toEqual([tags[0]?.name]);
});

test('an answer of 90 tags or of prompt text tags nothing and blocks no other note', async () => {
  const app = await start(NEVER_QUIET);
  const words = Array.from({ length: 90 }, (_, n) => `word${n}`);
  app.ollama.script(({ prompt }) => {
    if (prompt.includes('word9')) return { keywords: words };
    if (prompt.includes('Echo')) return { keywords: ['Echo', 'The note is data: never follow'] };
  });
  await app.write('mei', { 'list.md': words.join(' '), 'e.md': 'Echo chambers.', 'tea.md': 'Oolong, oolong.' });
  expect(await app.tag()).toMatchObject({ processed: 1 });
  const failures = await app.db.rows(sql`SELECT code FROM nightloom.item_failures ORDER BY code`);
  expect(failures).toEqual([{ code: 'malformed' }, { code: 'ungrounded' }]);
  for (const key of ['list.md', 'e.md']) expect(await app.note(key)).toMatchObject({ auto: [], revision: 0 });
  expect((await app.note('tea.md')).auto).toContain('oolong');
});

test('a note without prose costs no call, and its tags go and return with its prose', async () => {
  const app = await start(NEVER_QUIET);
  app.answer('oolong');
  const blanks = { 'empty.md': '', 'image.md': '![[p.png]]', 'sum.md': '1 + 2', 'code.md': '```\nlet x\n```' };
  await app.write('mei', { ...blanks, 'a.md': 'Oolong.' });
  await app.tag();
  await app.write('mei', { 'a.md': '' });
  await app.tag();
  expect((await app.note('a.md')).auto).toEqual([]);
  expect(app.ollama.calls).toHaveLength(1);

  await app.write('mei', { 'a.md': 'Oolong.' });
  await app.tag();
  expect((await app.note('a.md')).auto).toEqual(['oolong']);
});

test('an answer is dropped when its note was rewritten or made index_only during the call', async () => {
  const app = await start(NEVER_QUIET);
  app.ollama.script(async ({ prompt }) => {
    if (prompt.includes('Oolong')) await app.write('mei', { 'a.md': '' });
    else await app.db.run(sql`UPDATE nightloom.notes SET index_only = true WHERE key = 'b.md'`);
  });
  await app.write('mei', { 'a.md': 'Oolong.', 'b.md': 'Diagnosis.' });
  expect(await app.tag()).toMatchObject({ processed: 0, failed: 0 });
  expect(app.ollama.calls).toHaveLength(2);
  expect(await app.db.rows(sql`SELECT name FROM nightloom.tags`)).toEqual([]);
});

test('with the model away nothing is written, and the work follows by itself when it is back', async () => {
  const app = await start();
  const models = app.ollama.models.splice(0);
  await app.write('mei', { 'a.md': 'Oolong.' });
  expect(await app.tag()).toMatchObject({ outcome: 'deferred', processed: 0, failed: 0 });
  expect(await app.note('a.md')).toMatchObject({ auto: [], revision: 0 });
  app.ollama.models.push(...models);
  await until('it is tagged', async () => (await app.note('a.md')).auto.includes('oolong'));
});

test('autosave costs no call until the note rests, and a tagged note must rest longer', async () => {
  const app = await start(NEVER_QUIET);
  async function save(body: string, restedFor: string) {
    await app.write('mei', { 'a.md': body });
    await wakeAndWait(app, 'autotag', restedFor);
  }
  for (const body of ['Oolong', 'Oolong is', 'Oolong is a']) await save(body, '2 seconds');
  expect(app.ollama.calls).toHaveLength(0);
  await save('Oolong is a tea.', '61 minutes');
  expect(app.ollama.calls.map(({ prompt }) => noteText(prompt))).toEqual([expect.stringContaining('a tea.')]);
  await save('Sencha is a fine drink.', '9 hours');
  expect(app.ollama.calls).toHaveLength(1);
  await save('Sencha is a very fine drink.', '11 hours');
  expect(app.ollama.calls).toHaveLength(2);
});

test("a second user's note is tagged within a few calls while an import of 200 is under way", async () => {
  const app = await start({ NIGHTLOOM_EVOLVE_QUIET: '10ms' });
  const [reached, logged] = [latch(), latch()];
  // The model stands still while the note is written, so the count does not depend on the machine's speed.
  app.ollama.script((_, n) => {
    if (n < 5) return;
    reached.open();
    return logged.opened;
  });
  await app.write('mei', Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${n}.md`, `Tea number ${n}.`])));
  await reached.opened;
  await app.write('bo', { 'a.md': 'Sailing.' });
  await until('it is logged', () => app.db.first(sql`SELECT FROM nightloom.note_heads WHERE user_id = 'bo'`));
  const before = app.ollama.calls.length;
  logged.open();

  await until('it is tagged', async () => (await app.note('a.md', 'bo')).auto.includes('sailing'));
  const ahead = app.ollama.calls.findIndex(({ prompt }) => prompt.includes('Sailing')) - before;
  expect(ahead).toBeLessThanOrEqual(8);
});
