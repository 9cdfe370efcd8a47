import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { deleteUser } from '../../features/accounts/users.ts';
import { dedupe } from '../../features/dedupe/job.ts';
import { keepNote } from '../../features/dedupe/operations.ts';
import { listDuplicates, listKept } from '../../features/dedupe/store.ts';
import { dismissFinding, listFindings } from '../../features/lint/findings-store.ts';
import { wikiLint } from '../../features/lint/job.ts';
import { oplogGc } from '../../features/monitoring/upkeep/job.ts';
import { syncVault } from '../../features/vaults/sync/sync.ts';
import { sql } from '../../platform/db/database.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder } from '../support/servers.ts';
import { extract, writeFiles } from '../support/vault.ts';

const TEXT = 'Oolong is rolled while the leaves are still warm.';
const FILES = {
  'sub/Tea.md': '[[Nowhere]] and [[Pot#Lid]]',
  'sub/Pot.md': '# Spout',
  'sub/One.md': TEXT,
  'sub/Two.md': TEXT,
};

let app;
beforeAll(async () => {
  app = await startNightloom({ jobs: [wikiLint, dedupe, oplogGc], scheduler: false });
});

/** A vault in which every finding is dismissed and the duplicate is undone, and whose notes are then deleted. */
async function decidedAndDeleted(user) {
  const folder = writeFiles(tempFolder(), FILES);
  async function sync() {
    await syncVault({ db: app.db, extract, user, folder, defaultZone: 'UTC', say() {}, settleMs: 10, force: true });
    for (const job of [dedupe, wikiLint]) await app.run(job.name, { user });
  }
  const open = () => listFindings(app.db, user, { dismissed: false }, 0, 100);
  const saved = () => app.db.rows(sql`SELECT * FROM nightloom.saved_decisions WHERE user_id = ${user}`);
  await sync();
  await keepNote(app.services, user, (await listDuplicates(app.db, user, 0, 10))[0].key, true);
  await sync();
  const findings = await open();
  expect(findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(['broken-link', 'broken-heading', 'orphan']));
  for (const { id } of findings) await dismissFinding(app.db, user, id, true);
  rmSync(join(folder, 'sub'), { recursive: true });
  await sync();
  return { folder, sync, open, saved };
}

test.each(['sub', 'renamed'])('undos and dismissals come back with notes that return in %s/', async (name) => {
  const { folder, sync, open, saved } = await decidedAndDeleted(name);
  expect(JSON.stringify(await saved())).not.toMatch(/Tea|Nowhere|Lid|Oolong|\.md/i);
  writeFiles(folder, FILES);
  renameSync(join(folder, 'sub'), join(folder, name));
  await sync();
  expect([await open(), await listDuplicates(app.db, name, 0, 10), await saved()]).toEqual([[], [], []]);
  expect(await listKept(app.db, name, 0, 10)).toHaveLength(1);

  const [heading] = await listFindings(app.db, name, { dismissed: true, rule: 'broken-heading' }, 0, 1);
  await dismissFinding(app.db, name, heading.id, false);
  expect(await open()).toMatchObject([{ id: heading.id }]);
});

test('they are erased after 30 days, and with their user', async () => {
  const { folder, sync, saved } = await decidedAndDeleted('late');
  async function age(days) {
    await app.db.run(sql`UPDATE nightloom.saved_decisions SET expires_at = expires_at - ${days} * interval '1 day'`);
    await app.run(oplogGc.name);
    return (await saved()).length;
  }
  expect([await age(29), await age(2)]).toEqual([3, 0]);

  writeFiles(folder, FILES);
  await sync();
  await keepNote(app.services, 'late', (await listDuplicates(app.db, 'late', 0, 10))[0].key, true);
  await deleteUser(app.services, 'late');
  expect(await saved()).toEqual([]);
});
