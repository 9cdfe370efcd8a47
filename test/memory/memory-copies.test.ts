import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { dedupe } from '../../features/dedupe/job.ts';
import { restoreUsers } from '../../features/transfer/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { diarist } from '../support/digests.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { startNightloom } from '../support/nightloom.ts';

const KEY = 'The spare key is under the flower pot.';
const DOSE = 'Took the insulin dose this morning.';

let app;
beforeAll(async () => {
  app = await startNightloom({ jobs: [dedupe] });
  // Whatever the rules let through to it is merged.
  app.ollama.script(() => ({ meaning: 'same' }));
});

async function marksOf(user) {
  const { body } = await app.http('GET', `/v1/users/${user}/duplicates`);
  return Object.fromEntries(body.items.map(({ key, duplicate_of }) => [key, duplicate_of]));
}

async function agent() {
  const user = await diarist(app);
  const { call } = await mcpOverHttp(`${app.url}/v1/users/${user.id}/mcp`, app.token);
  return {
    ...user,
    call,
    put: (key, body, more = {}) => user.edit(0, key, body, { updated_at: undefined, ...more }),
    save: (text, more = {}) => call('save_memory', { text, ...more }),
    keys: async (tool, input = {}) => (await call(tool, input)).items.map(({ key }) => key),
    keysOn: async (back) => (await call('get_summary', { period: user.day(back) })).memories.map(({ key }) => key),
    async dedupe() {
      expect(await user.run('dedupe')).toMatchObject({ failed: 0 });
      return marksOf(user.id);
    },
  };
}

describe('what keeps notes apart', () => {
  test("a key given to save_memory, so forgetting one patient's allergy leaves the other's", async () => {
    const { save, dedupe, call, keys } = await agent();
    for (const key of ['patients/alice', 'patients/bob']) await save('Allergic to penicillin.', { key });
    await save('Is allergic to penicillin.', { key: 'patients/cem' });
    expect(await dedupe()).toEqual({});
    expect(await call('forget_memory', { key: 'patients/alice' })).toMatchObject({ still_remembered: [] });
    expect(await keys('list_memories')).toEqual(['patients/cem', 'patients/bob']);
  });

  test('a project, for equal and for like texts', async () => {
    const { put, dedupe } = await agent();
    await put('a', KEY, { project: 'house' });
    await put('b', KEY, { project: 'shed' });
    await put('c', KEY.replace('is', 'is kept'));
    await put('d', KEY, { project: 'house' });
    expect(await dedupe()).toEqual({ d: 'a' });
  });

  test('metadata, also when it is given after the mark', async () => {
    const { put, dedupe, id } = await agent();
    for (const [key, patient] of ['a1', 'b2', 'c1']) await put(key, KEY, { metadata: { patient } });
    expect(await dedupe()).toEqual({ c: 'a' });
    await put('c', KEY, { metadata: { patient: '3' } });
    expect(await marksOf(id)).toEqual({});
  });

  test.each(['id', 'uid', 'UUID', 'project'])('the property %s, for equal and for like texts', async (name) => {
    const { put, dedupe } = await agent();
    const note = (value, text = KEY) => `---\n${name}: ${value}\n---\n${text}`;
    await put('a', note('oak'));
    await put('b', note('elm'));
    await put('c', note('ash', KEY.replace('is', 'is kept')));
    await put('d', KEY);
    await put('e', note('oak'));
    expect(await dedupe()).toEqual({ e: 'a' });
  });

  test('a mark lifts at once when its note is given a project or saved under its key', async () => {
    const { put, save, dedupe, id } = await agent();
    for (const key of 'abc') await put(key, KEY);
    expect(await dedupe()).toEqual({ b: 'a', c: 'a' });
    await put('b', KEY, { project: 'shed' });
    expect(await save(KEY, { key: 'c' })).toMatchObject({ status: 'unchanged' });
    expect([await marksOf(id), await dedupe()]).toEqual([{}, {}]);
  });

  test("a released version's export keeps only the marks that today's rules make", async () => {
    const file = readFileSync(packagePath('test/exports/0.1.0.jsonl.gz'));
    expect(String(gunzipSync(file))).toContain('{"table":"duplicate_marks"');
    const restore = () => restoreUsers(app.services, Readable.from([file]), { replace: true });
    await restore();
    expect(await marksOf('mei')).toEqual({});
    await app.run('dedupe', { user: 'mei' });
    expect(await app.db.rows(sql`SELECT FROM nightloom.duplicate_marks WHERE user_id = 'mei'`)).toEqual([]);

    // Had they been known not to come from save_memory, the stored verdict would join them again.
    await restore();
    await app.db.run(sql`UPDATE nightloom.notes SET named = false WHERE user_id = 'mei'`);
    await app.run('dedupe', { user: 'mei' });
    expect(await marksOf('mei')).toEqual({ 'Untitled 2.md': 'Untitled 1.md' });
  });
});

describe('a mark hides nothing that its original does not answer', () => {
  test('a repeated deed stays in its day, and counts once within one', async () => {
    const { write, dedupe, keysOn, keys, day } = await agent();
    await write(2, 'first', DOSE);
    await write(2, 'echo', DOSE);
    await write(1, 'second', DOSE);
    expect(await dedupe()).toEqual({ echo: 'first', second: 'first' });
    expect([await keysOn(2), await keysOn(1)]).toEqual([['first'], ['second']]);
    expect(await keys('search_memories', { query: 'insulin', since: day(1) })).toEqual(['second']);
  });

  test('a duplicate is found by its own key, tag and words, and folded for those it shares', async () => {
    const { put, dedupe, keys } = await agent();
    await put('home/alice', KEY);
    await put('home/bob', KEY, { tags: ['urgent'] });
    await put('flower', KEY);
    await put('like', KEY.replace('is', 'is hidden'));
    expect(Object.keys(await dedupe())).toEqual(['home/bob', 'flower', 'like']);
    const found = (query) => keys('search_memories', { query });
    expect(await found('spare key')).toEqual(['home/alice']);
    expect(await found('home/bob')).toEqual(['home/bob', 'home/alice']);
    expect((await found('alice bob')).sort()).toEqual(['home/alice', 'home/bob']);
    expect(await found('urgent')).toEqual(['home/bob']);
    expect(await found('hidden')).toEqual(['like']);
    expect(await found('flower')).toEqual(['flower', 'home/alice']);
  });

  test('a duplicate that was given more importance leads the context', async () => {
    const { put, dedupe, call } = await agent();
    await put('a', KEY);
    await put('b', KEY, { importance: 90 });
    await put('c', 'Water the fern.', { importance: 10 });
    expect(await dedupe()).toEqual({ b: 'a' });
    expect((await call('get_context')).sources[0].key).toBe('b');
  });
});

test('forgetting deletes only what was named, and names every copy that remains', async () => {
  const { put, dedupe, call, id } = await agent();
  for (const key of ['first', 'second', 'edited', 'filed']) await put(key, KEY);
  await put('like', KEY.replace('is', 'is kept'));
  await app.db.run(sql`UPDATE nightloom.notes SET source = 'vault:99' WHERE user_id = ${id} AND key = 'filed'`);
  await dedupe();
  await put('edited', 'The key is in the shed.');
  await put('unseen', KEY);

  await expect(call('forget_memory', { key: 'filed' })).rejects.toThrow(/comes from vault:99/);
  expect((await call('forget_memory', { key: 'second' })).still_remembered).toEqual([
    { key: 'filed', why: 'It says the same. It comes from vault:99, and must be deleted there.' },
    { key: 'first', why: 'It is the original of this duplicate.' },
    { key: 'like', why: 'It says the same.' },
    { key: 'unseen', why: 'It says the same.' },
  ]);
  expect(await call('forget_memory', { key: 'first' })).toMatchObject({
    duplicates_forgotten: [],
    still_remembered: [{ key: 'filed' }, { key: 'like' }, { key: 'unseen' }],
  });
  const { body } = await app.http('GET', `/v1/users/${id}/notes`);
  expect(body.items.map(({ key }) => key)).toEqual(['edited', 'filed', 'like', 'unseen']);
});

describe('saying it again', () => {
  const [DARK, LIGHT] = ['Prefers the dark theme.', 'Prefers the light theme.'];

  test('after something else is news, and at once is not', async () => {
    const { save, keys } = await agent();
    const [dark, light, again] = [await save(DARK), await save(LIGHT), await save(DARK)];
    expect(again).toMatchObject({ key: dark.key, status: 'updated', created_at: dark.created_at });
    expect(await save(DARK)).toEqual({ ...again, status: 'unchanged' });
    expect(await keys('list_memories')).toEqual([dark.key, light.key]);
    expect(await keys('search_memories', { query: 'theme' })).toEqual([dark.key, light.key]);
  });

  test('in other words is still the newest after dedupe, which folds only an immediate echo', async () => {
    const { save, keys, dedupe } = await agent();
    const [dark, echo] = [await save(DARK), await save(`${DARK}\n`)];
    const [other, again] = [await save('Has gone back to light colours.'), await save(DARK.toLowerCase())];
    expect(await dedupe()).toEqual({ [echo.key]: dark.key, [again.key]: dark.key });
    expect(await keys('list_memories')).toEqual([again.key, other.key, dark.key]);
  });

  test('on another day counts for both days', async () => {
    const { save, write, keysOn } = await agent();
    const { key } = await (await agent()).save(DOSE);
    await write(1, key, DOSE);
    expect(await save(DOSE)).toMatchObject({ key, status: 'updated' });
    expect([await keysOn(1), await keysOn(0)]).toEqual([[key], [key]]);
  });

  test('under a key, or by PUT, changes nothing', async () => {
    const { save, put, keys } = await agent();
    await save(DARK, { key: 'saved' });
    await put('put', DARK);
    const { key } = await save(LIGHT);
    expect(await save(DARK, { key: 'saved' })).toMatchObject({ status: 'unchanged' });
    await put('put', DARK);
    expect(await keys('list_memories')).toEqual([key, 'put', 'saved']);
  });
});
