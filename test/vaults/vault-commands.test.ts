import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sql } from '../../platform/db/database.ts';
import { nightloom, serve } from '../support/command-line.ts';
import { privateServers } from '../support/nightloom.ts';
import { tempFolder, until } from '../support/servers.ts';
import { writeFiles } from '../support/vault.ts';

test('a service takes over a vault, watches it again after a plain start, and lets it be dropped', async () => {
  const { db, env } = await privateServers({ temporal: true, env: { NIGHTLOOM_JOBS: 'wiki-lint' } });
  const command = (...args) => nightloom([...args, '--json'], { NIGHTLOOM_HOME: env.NIGHTLOOM_HOME });
  const noteAt = (key) =>
    until(`${key} is in`, () => db.first(sql`SELECT index_only FROM nightloom.notes WHERE key = ${key}`));
  const folder = writeFiles(join(tempFolder(), 'mei'), { 'diary/a.md': 'Secret.' });

  const first = await serve(['up'], env);
  expect(await command('up', '--vault', folder, '--index-only', join(folder, 'diary'))).toMatchObject({
    status: 0,
    json: { watched: true, import: { user: 'mei', added: 1 } },
  });
  writeFiles(folder, { 'b.md': 'Written after the handover.' });
  await noteAt('b.md');
  await first.kill('SIGTERM');

  renameSync(join(folder, 'diary'), join(folder, 'diary 2026'));
  const second = await serve(['up'], env);
  const problems = async () => (await second.http('GET', '/v1/health')).body.problems.filter(({ user }) => user);
  expect(await noteAt('diary 2026/a.md')).toEqual({ index_only: true });
  await expect
    .poll(problems)
    .toMatchObject([{ kind: 'vault-pattern-unmatched', mend: expect.stringContaining('"/diary"') }]);

  await db.run(sql`ALTER TABLE nightloom.notes ADD CONSTRAINT jam CHECK (key <> 'jam.md')`);
  writeFiles(folder, { 'jam.md': 'Refused.' });
  await expect.poll(problems).toContainEqual(expect.objectContaining({ kind: 'vault-unwatched' }));

  expect((await command('vaults', 'drop', folder)).json).toMatchObject({ user: 'mei', deleted: 0 });
  expect((await command('vaults')).json.items).toMatchObject([{ watched: false, notes: 2 }]);
  await expect.poll(problems).toEqual([]);
});
