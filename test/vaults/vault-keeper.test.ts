import { beforeAll, expect, it } from 'vitest';
import { dropVault, listVaults, rememberVault } from '../../features/vaults/store.ts';
import { VaultKeeper } from '../../features/vaults/sync/keeper.ts';
import { sql } from '../../platform/db/database.ts';
import { deleteUser } from '../../platform/db/users.ts';
import { until, whenFinished } from '../support/servers.ts';
import { extract, shareDatabase, vaultWith } from '../support/vault.ts';

beforeAll(shareDatabase);

function keeperOf(db) {
  const quiet = { say() {}, onSynced() {}, onError() {} };
  const optionsFor = (place) => ({ ...place, ...quiet, db, extract, defaultZone: 'UTC', rescanEveryMs: 3_600_000 });
  const keeper = new VaultKeeper({ db, log: console as any }, optionsFor);
  whenFinished(() => keeper.stop());
  return { keeper, optionsFor };
}
const statusOf = async (v) => (await listVaults(v.db)).find(({ user }) => user === v.user);

it('watches after a restart the vault that it was given, and not one that was only imported', async () => {
  const [watched, imported] = [await vaultWith({ 'a.md': 'a' }), await vaultWith({ 'a.md': 'a' })];
  await imported.sync();
  const first = keeperOf(watched.db);
  await first.keeper.add(first.optionsFor({ user: watched.user, folder: watched.folder }));
  await first.keeper.stop();

  for (const v of [imported, watched]) v.write({ 'b.md': 'written while it was down' });
  keeperOf(watched.db).keeper.follow();
  await until('it has caught up', async () => (await watched.keys()).length === 2);
  watched.write({ 'c.md': 'written since' });
  await until('it follows', async () => (await watched.keys()).length === 3);
  expect(await imported.keys()).toEqual(['a.md']);

  await rememberVault(imported.db, imported);
  await until('the other is taken over', async () => (await imported.keys()).length === 2);
});

it('records why a vault cannot be followed, until it can', async () => {
  const v = await vaultWith({ 'a.md': 'a' });
  await v.sync({ remember: true });
  v.write({ 'jam.md': 'jam' });
  await v.db.run(sql`ALTER TABLE nightloom.notes ADD CONSTRAINT jam CHECK (key <> 'jam.md')`);
  keeperOf(v.db).keeper.follow();
  await until('the cause is on record', async () => (await statusOf(v)).watch_error?.includes('jam'));
  await v.db.run(sql`ALTER TABLE nightloom.notes DROP CONSTRAINT jam`);
  await until('it has cleared', async () => (await statusOf(v)).watch_error === null);
  expect(await v.keys()).toEqual(['a.md', 'jam.md']);
});

it('reads no dropped vault, and brings back no deleted user', async () => {
  const v = await vaultWith({ 'a.md': 'a' });
  await v.sync({ remember: true });
  v.write({ 'b.md': 'b' });
  await dropVault(v.db, v, { deleteNotes: false });
  await v.sync({ rememberedOnly: true });
  expect(await statusOf(v)).toMatchObject({ watched: false, notes: 1 });

  expect(await dropVault(v.db, v, { deleteNotes: true })).toBe(1);
  await v.sync({ remember: true });
  await deleteUser(v.db, v.user);
  await v.sync({ rememberedOnly: true });
  expect(await statusOf(v)).toBeUndefined();
});
