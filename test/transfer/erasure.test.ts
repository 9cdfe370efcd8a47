import { appendFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { defineJob } from '../../activities/job.ts';
import { deleteUser } from '../../features/accounts/users.ts';
import { chooseDigestFolder } from '../../features/digests/operations.ts';
import { sql } from '../../platform/db/database.ts';
import { CATALOGUE } from '../../workers/features.ts';
import { Hopeless } from '../../workflows/rules/retry.ts';
import { startNightloom } from '../support/nightloom.ts';
import { until } from '../support/servers.ts';
import { populate, tablesHolding, WORLD_JOBS } from '../support/worlds.ts';

/** Each is deleted in another way. */
const WORDS = ['Quillwort', 'Zedoary', 'Yarrow'];
const NOTES = Object.fromEntries(
  WORDS.map((word) => [
    `${word}.md`,
    `---\naliases: [${word} herb]\n---\n# ${word}\n\n${word} uses Oxidation. ${word} is in [[Oolong]] and [[${word} jar]]. #${word}-tea`,
  ]),
);

const quoting = defineJob({
  name: 'quoting',
  summary: 'Fails with the words of a note.',
  triggers: { every: 'sweep' },
  steps: [
    {
      name: 'read',
      executor: 'sql',
      due: () => sql`SELECT user_id, id AS item, id AS note_id FROM nightloom.notes WHERE user_id = 'quoted'`,
      run: () => Promise.reject(new Hopeless('unreadable', 'Cannot read Henbane.')),
    },
  ],
});

let [app, mei] = [undefined, undefined];
beforeAll(async () => {
  const jobs = [...CATALOGUE.filter(({ name }) => WORLD_JOBS.includes(name)), quoting];
  app = await startNightloom({ jobs, scheduler: false, env: { NIGHTLOOM_EVOLVE_QUIET: '1h' } });
  mei = await populate(app, 'mei', NOTES);
});

const digestFiles = () => readdirSync(mei.folder).filter((name) => name.endsWith('.md'));
const filesHolding = (pattern) =>
  digestFiles().filter((name) => pattern.test(readFileSync(join(mei.folder, name), 'utf8')));

test('a word from a deleted note is in no table and no file once the jobs have run, with no model and no build', async () => {
  const anyWord = new RegExp(WORDS.join('|'), 'i');
  expect(await tablesHolding(app.db, anyWord)).toEqual(
    expect.arrayContaining(['digests', 'extractions', 'graph_communities', 'notifications', 'sync_operations', 'tags']),
  );
  expect(filesHolding(anyWord)).not.toEqual([]);

  const models = app.ollama.models.splice(0);
  await app.http('DELETE', '/v1/users/mei/notes/Quillwort.md');
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE key = 'Zedoary.md'`);
  await app.http('DELETE', '/v1/users/mei/notes/Prices.csv');
  await app.run('oplog-gc');
  expect(await tablesHolding(app.db, /Quillwort|Zedoary|Assam/i)).toEqual([]);

  app.ollama.models.push(...models);
  await app.run('daily-review');
  await app.db.transaction(async (tx) => {
    await tx.run(sql`SET LOCAL session_replication_role = replica`);
    await tx.run(sql`DELETE FROM nightloom.notes WHERE key = 'Yarrow.md'`);
  });
  expect(await tablesHolding(app.db, /Yarrow/i)).toContain('digests');
  await app.run('oplog-gc');
  await app.run('digest-files');
  expect(await tablesHolding(app.db, anyWord)).toEqual([]);
  expect(filesHolding(anyWord)).toEqual([]);
  expect((await app.http('GET', '/v1/users/mei/tags')).body.items.map(({ name }) => name)).toContain('tea');
});

test("an error that quotes a note stays in its run's record only as long as the note", async () => {
  await app.write('quoted', { first: 'Henbane.' });
  expect(await app.run(quoting.name)).toMatchObject({ failed: 1 });
  await app.run('oplog-gc');
  expect(await tablesHolding(app.db, /Cannot read Henbane/)).toEqual(['item_failures', 'job_runs']);
  await app.http('DELETE', '/v1/users/quoted/notes/first');
  await app.run('oplog-gc');
  expect(await tablesHolding(app.db, /Henbane/i)).toEqual([]);
});

test('once a device has read the feed, a deleted note leaves only its key there, until that expires', async () => {
  await app.write('reader', { 'Vervain.md': 'Vervain and Tansy.' });
  await app.http('GET', '/v1/users/reader/changes');
  await app.http('DELETE', '/v1/users/reader/notes/Vervain.md');
  await app.run('oplog-gc');
  expect([await tablesHolding(app.db, /Vervain/i), await tablesHolding(app.db, /Tansy/i)]).toEqual([
    ['sync_operations'],
    [],
  ]);
  await app.db.run(
    sql`UPDATE nightloom.sync_operations SET logged_at = now() - interval '31 days' WHERE user_id = 'reader'`,
  );
  await app.run('oplog-gc');
  expect(await tablesHolding(app.db, /Vervain/i)).toEqual([]);
});

test("deleting a user takes their rows, Nightloom's files and their workflow, and leaves a person's files", async () => {
  await app.run('weekly-summary', { user: 'mei' });
  await app.run('digest-files');
  const [edited, ...others] = digestFiles();
  expect(others).not.toEqual([]);
  appendFileSync(join(mei.folder, edited), 'My own thought.');

  expect((await app.http('DELETE', '/v1/users/mei')).status).toBe(204);
  expect(await tablesHolding(app.db, /\bmei\b|Oolong|Matcha/i)).toEqual([]);
  expect(digestFiles()).toEqual([edited]);
  expect(readdirSync(mei.vault)).toEqual(['Oxidation.md', 'cup.png']);
  await app.client.workflow.getHandle('graph-evolve:mei').result();
});

test('a user whose files are out of reach is not deleted until their folder is turned off', async () => {
  await app.write('away', {});
  const { folder } = await chooseDigestFolder(app.services, 'away', join(app.env.NIGHTLOOM_HOME, 'disk', 'digests'));
  rmSync(dirname(folder), { recursive: true });
  await app.db.run(sql`
    INSERT INTO nightloom.digest_files SELECT id, 'daily-review', '2026-03-02', '{}' FROM nightloom.digest_folders WHERE user_id = 'away'`);
  expect(await app.http('DELETE', '/v1/users/away')).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining('--off') },
  });
  await chooseDigestFolder(app.services, 'away', null);
  expect((await app.http('DELETE', '/v1/users/away')).status).toBe(204);
});

test('the workflow of a user who was deleted by SQL, or while Temporal was away, is ended by the job', async () => {
  const workflow = (user) => app.client.workflow.getHandle(`graph-evolve:${user}`);
  for (const user of ['by-sql', 'unheard']) await app.write(user, { note: 'Tea.' });
  for (const user of ['by-sql', 'unheard']) {
    await until('it waits', async () => (await workflow(user).query<any>('status')).next_build_at);
  }
  await app.db.run(sql`DELETE FROM nightloom.users WHERE id = 'by-sql'`);
  const dispatcher = { signalUser: () => Promise.reject(new Error('Temporal is away.')) };
  await deleteUser({ ...app.services, dispatcher }, 'unheard');
  await Promise.all([workflow('by-sql').result(), workflow('unheard').result()]);
  await until('no row names them', async () => (await tablesHolding(app.db, /by-sql|unheard/)).length === 0);
});
