import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listNotifications } from '../../features/notifications/store.ts';
import { sql } from '../../platform/db/database.ts';
import { packagePath } from '../../platform/package-root.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';

const ORDER = 'Mei will order the kettles.';
const CALL = 'Jon must call the farm.';

async function start() {
  const app = await startNightloom({
    env: { NIGHTLOOM_JOB_MODULES: packagePath('examples/jobs/action-items.mjs'), NIGHTLOOM_JOBS: 'action-items' },
  });
  const inbox = async (user) => (await listNotifications(app.db, user, null, 10)).map(({ text }) => text).sort();
  return { app, inbox };
}

test("the example job sends each of a meeting's action items once, and only those in the note", async () => {
  const { app, inbox } = await start();
  app.ollama.script(() => ({ actions: [ORDER, CALL, 'Nobody said this.'] }));
  await app.write('mei', {
    monday: `#meeting We met. ${ORDER}`,
    untagged: ORDER,
    secret: `---\nindex_only: true\n---\n#meeting ${CALL}`,
  });
  await until('the write is heard', async () => (await inbox('mei')).length > 0);
  expect(await inbox('mei')).toEqual([`monday: ${ORDER}`]);
  expect(await app.run('action-items')).toMatchObject({ outcome: 'idle' });
  expect(app.ollama.calls).toHaveLength(1);

  await app.write('mei', { monday: `#meeting We met. ${ORDER} ${CALL}` });
  await app.run('action-items');
  expect(await inbox('mei')).toEqual([`monday: ${CALL}`, `monday: ${ORDER}`]);
  await app.db.run(sql`DELETE FROM nightloom.notes WHERE key = 'monday'`);
  expect(await inbox('mei')).toEqual([]);
});

test('the example job waits for a model that is away', async () => {
  const { app, inbox } = await start();
  const models = app.ollama.models.splice(0);
  app.ollama.script(() => ({ actions: [ORDER] }));
  await app.write('mei', { monday: `#meeting ${ORDER}` });
  expect(await app.run('action-items')).toMatchObject({ outcome: 'deferred', failed: 0 });
  expect(await inbox('mei')).toEqual([]);
  app.ollama.models.push(...models);
  await until('the work is made up', async () => (await inbox('mei')).length === 1);
});

test("the manual's job runs as it is printed, in a project outside the checkout", async () => {
  const project = tempFolder();
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(packagePath(), join(project, 'node_modules/nightloom'));
  const module = join(project, 'follow-ups.mjs');
  writeFileSync(module, /```js\n(.*?)```/s.exec(readFileSync(packagePath('docs/extending.md'), 'utf8'))[1]);
  const app = await startNightloom({ env: { NIGHTLOOM_JOB_MODULES: module, NIGHTLOOM_JOBS: 'follow-ups' } });

  await app.write('mei', {
    offer: 'Sent the offer. #follow-up',
    untagged: 'Nothing to do.',
    secret: '---\nindex_only: true\n---\n#follow-up',
  });
  await app.run('follow-ups');
  await app.write('mei', { offer: 'Sent the offer twice. #follow-up' });
  expect(await app.run('follow-ups')).toMatchObject({ outcome: 'idle' });

  expect(await app.db.rows(sql`SELECT key, body FROM nightloom.notes WHERE source = 'job'`)).toEqual([
    { key: expect.stringMatching(/^outcomes\/\d+\.md$/), body: 'What came of [[offer]]?' },
  ]);
  expect(
    await app.db.rows(sql`SELECT content, due_at > now() + interval '6 days' AS later FROM nightloom.todos`),
  ).toEqual([{ content: 'Follow up on offer', later: true }]);
});
