import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { dailyReview } from '../../features/digests/daily-review-job.ts';
import { holdFolder } from '../../features/digests/files/files-store.ts';
import { digestFiles } from '../../features/digests/files/job.ts';
import { chooseDigestFolder } from '../../features/digests/operations.ts';
import { dailySummary, weeklySummary } from '../../features/digests/summaries-job.ts';
import { previewJob } from '../../features/jobs/jobs.ts';
import { wikiLint } from '../../features/lint/job.ts';
import { syncVault, watchVault } from '../../features/vaults/sync/sync.ts';
import { raw, sql } from '../../platform/db/database.ts';
import { nightloom } from '../support/command-line.ts';
import { diarist } from '../support/digests.ts';
import { startNightloom } from '../support/nightloom.ts';
import { skipOnPglite, tempFolder, until, whenFinished } from '../support/servers.ts';
import { writeFiles } from '../support/vault.ts';

let app;
beforeAll(async () => {
  app = await startNightloom({
    jobs: [dailyReview, dailySummary, weeklySummary, wikiLint, digestFiles],
    scheduler: false,
  });
});

const about = (word) => `Tuned the ${word} cluster for the launch and wrote down the results.`;

/** A user with a review of yesterday, made from `a.md`. */
async function reviewed() {
  const user = await diarist(app);
  await user.write(1, 'a.md', about('Redis'));
  await user.run('daily-review');
  const get = async (path) => (await app.http('GET', `/v1/users/${user.id}/${path}`)).body;
  return {
    ...user,
    get,
    stale: async () => (await get('lint?rule=stale')).items.map(({ note, target }) => `${note} > ${target}`),
    move: (from, to) =>
      app.db.run(sql`UPDATE nightloom.notes SET key = ${to} WHERE user_id = ${user.id} AND key = ${from}`),
    async redo(word) {
      await user.write(1, `${word}.md`, about(word));
      await user.run('daily-review');
    },
  };
}

describe('reading digests', () => {
  test('they come newest first, by kind, by period and in pages', async () => {
    const user = await reviewed();
    await user.write(3, 'b.md', about('Kafka'));
    await user.run('daily-review');
    await user.run('daily-summary');
    const periods = [];
    for (let cursor = ''; cursor !== null; ) {
      const { items, next } = await user.get(`digests?limit=1&cursor=${cursor}`);
      periods.push(items[0].period);
      cursor = next;
    }
    expect(periods).toEqual([1, 1, 3, 3].map(user.day));
    expect((await user.get(`digests?kind=daily-summary&period=${user.day(3)}`)).items).toMatchObject([
      {
        ...{ notes: ['b.md'], memory_count: 1, stale: false, left_out: { notes: 0, percent: 0, parts: [] } },
        body: expect.stringMatching(/Kafka.* \[\[b\]\]/),
        summary: expect.stringMatching(/^[^[#]*Kafka[^[#]*$/),
      },
    ]);
    for (const query of ['kind=yearly', 'period=yesterday', 'cursor=x']) {
      expect(await user.get(`digests?${query}`)).toMatchObject({ status: 400 });
    }
  });

  test('one goes at once when front matter written by plain SQL makes its note index_only', async () => {
    const user = await reviewed();
    await app.write(user.id, { 'a.md': `---\nindex_only: true\n---\n${about('Redis')}` });
    expect(await user.digests('daily-review')).toEqual([]);
  });

  test('the command prints them, and chooses and turns off the folder', async () => {
    const user = await reviewed();
    const run = (...args) => nightloom(['digests', ...args, '--user', user.id], app.env);
    const folder = join(tempFolder(), 'new', 'Digests');
    expect((await run('--kind', 'daily-review')).stdout).toMatch(/^# Daily review .*\[\[a\]\]/s);
    expect((await run('folder', folder, '--json')).json).toEqual({ user: user.id, folder });
    await until('the file is written', () => existsSync(join(folder, `daily-review-${user.day(1)}.md`)));
    expect((await run('folder', '--off', '--json')).json).toEqual({ user: user.id, folder: null });
  });
});

describe('the lint rule stale', () => {
  test('a late note and a changed one are listed with no digest job running, until the digest is redone', async () => {
    const user = await reviewed();
    await user.write(0, 'today.md', about('Etcd'));
    await user.edit(0, 'a.md', `${about('Redis')}\n\nA line of today.`);
    await user.run('wiki-lint');
    expect(await user.stale()).toEqual([]);

    await user.write(1, 'late.md', about('Kafka'));
    await user.edit(1, 'a.md', `${about('Redis')}\n\nA line of today.\n\nA line of yesterday.`);
    await until('both are listed', async () => (await user.stale()).length === 2);
    expect((await user.stale()).sort()).toEqual(
      ['a.md', 'late.md'].map((key) => `${key} > daily-review ${user.day(1)}`),
    );
    expect(await user.digests('daily-review')).toMatchObject([{ stale: true }]);

    await user.run('daily-review');
    await user.run('wiki-lint');
    expect(await user.stale()).toEqual([]);
    expect(await user.digests('daily-review')).toMatchObject([{ stale: false }]);
  });

  test('a roll-up of several days of one note is not stale', async () => {
    const user = await reviewed();
    const monday = user.today.minus({ weeks: 2 }).startOf('week');
    await user.write(monday.toISODate(), 'b.md', about('Kafka'));
    await user.edit(monday.plus({ days: 2 }).toISODate(), 'b.md', `${about('Kafka')}\n\n${about('Etcd')}`);
    await user.run('weekly-summary');
    await user.run('wiki-lint');
    expect(await user.digests('weekly-summary')).toContainEqual(expect.objectContaining({ notes: ['b.md'] }));
    expect(await user.stale()).toEqual([]);
  });
});

describe('the digest folder', () => {
  async function exported(folder = join(tempFolder(), 'Digests')) {
    const user = await reviewed();
    const file = join(folder, `daily-review-${user.day(1)}.md`);
    const choose = (given) => chooseDigestFolder(app.services, user.id, given);
    await choose(folder);
    const flush = () => user.run('digest-files');
    await flush();
    return { ...user, folder, file, choose, flush, read: () => (existsSync(file) ? readFileSync(file, 'utf8') : null) };
  }

  const vaultOptions = (user, folder) => ({ db: app.db, user, folder, defaultZone: 'UTC', say() {}, settleMs: 10 });
  const keysOf = async (user) =>
    (await app.db.rows(sql`SELECT key FROM nightloom.notes WHERE user_id = ${user} ORDER BY key`)).map(
      ({ key }) => key,
    );

  test('a file follows its digest when a note moves, when it is redone and when it is withdrawn', async () => {
    const user = await exported();
    expect(user.read()).toContain((await user.digests('daily-review'))[0].body);
    expect(await user.flush()).toMatchObject({ outcome: 'idle' });
    await user.move('a.md', 'ops/b.md');
    await until('the link follows', () => user.read().includes('[[ops/b]]'));
    await user.redo('Kafka');
    await until('it is rewritten', () => user.read().includes('Kafka'));
    await user.remove('Kafka.md');
    await until('it is removed', () => user.read() === null);
    expect(readdirSync(user.folder)).toEqual(['.nightloom-digests']);
  });

  test('a digest whose period has lost its writing takes its file and its findings along', async () => {
    const user = await exported();
    await user.edit(1, 'a.md', '');
    await until('it is stale', async () => (await user.stale()).length === 1);
    await user.flush();
    await user.run('daily-review');
    await until('both are gone', async () => user.read() === null && (await user.stale()).length === 0);
    expect(await user.digests('daily-review')).toEqual([]);
  });

  test('a dry run names the file that would be removed, and leaves it', async ({ skip }) => {
    await skipOnPglite({ skip });
    const user = await exported();
    // The withdrawal wakes the job, which waits while the folder is held.
    await app.db.transaction(async (tx) => {
      await holdFolder(tx, user.id);
      await app.db.run(
        sql`SELECT nightloom.withdraw_digests(ARRAY(SELECT id FROM nightloom.notes WHERE user_id = ${user.id}))`,
      );
      const { steps } = await previewJob(app.services, 'digest-files', { user: user.id });
      expect(steps[0].changes).toEqual([{ user: user.id, change: `Remove ${user.file}.` }]);
      expect(user.read()).toContain('Redis');
    });
  });

  test('an edited file is neither replaced nor removed', async () => {
    const user = await exported();
    const edited = `${user.read()}My own thought.\n`;
    writeFileSync(user.file, edited);
    for (const change of [() => user.redo('Kafka'), () => user.remove('a.md'), () => user.run('daily-review')]) {
      await change();
      expect((await user.flush()).failed).toBe(0);
      expect(user.read()).toBe(edited);
    }
  });

  test("a person's file or link in a digest's place is left alone", async () => {
    const user = await exported();
    const own = join(writeFiles(tempFolder(), { 'own.md': 'Mine.' }), 'own.md');
    const [plain, link] = [2, 3].map((back) => join(user.folder, `daily-review-${user.day(back)}.md`));
    writeFileSync(plain, 'Mine.');
    symlinkSync(own, link);
    for (const back of [2, 3]) await user.write(back, `${back}.md`, about(`Gap${back}`));
    await user.run('daily-review');
    await user.flush();
    for (const back of [2, 3]) await user.remove(`${back}.md`);
    await user.flush();
    expect([plain, link, own].map((path) => readFileSync(path, 'utf8'))).toEqual(['Mine.', 'Mine.', 'Mine.']);
  });

  test('a deleted file stays away until the digest changes', async () => {
    const user = await exported();
    rmSync(user.folder, { recursive: true });
    await user.move('a.md', 'b.md');
    await user.flush();
    expect(user.read()).toBeNull();
    await user.redo('Kafka');
    await until('it is back', () => user.read()?.includes('Kafka'));
    expect(readdirSync(user.folder)).toContain('.nightloom-digests');
  });

  test.each([
    ['is still known for its own', (text) => text, null],
    ['is kept if a person has edited it since', () => 'Mine.', 'Mine.'],
  ])('a file that was written and never recorded %s', async (_, edit, left) => {
    const user = await exported();
    await app.db.run(
      raw(`ALTER TABLE nightloom.digest_files ADD CONSTRAINT crash CHECK (input_hash IS NULL) NOT VALID`),
    );
    try {
      await user.redo('Kafka');
      expect(await user.flush()).toMatchObject({ outcome: 'failed' });
      expect(user.read()).toContain('Kafka');
      await user.choose(null);
    } finally {
      await app.db.run(raw('ALTER TABLE nightloom.digest_files DROP CONSTRAINT crash'));
    }
    writeFileSync(user.file, edit(user.read()));
    await user.remove('a.md');
    await user.choose(user.folder);
    await user.flush();
    expect(user.read()).toBe(left);
  });

  test('a removal waits for a disk that is away', async () => {
    const disk = join(tempFolder(), 'disk');
    const user = await exported(join(disk, 'Digests'));
    renameSync(disk, `${disk}-away`);
    await user.remove('a.md');
    expect(await user.flush()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('is missing') });
    renameSync(`${disk}-away`, disk);
    await user.flush();
    expect(user.read()).toBeNull();
  });

  test('no vault imports it: not while watching, after it is turned off, or without its mark', async () => {
    const vault = writeFiles(tempFolder(), { 'home.md': 'Home.' });
    const watch = await watchVault({
      ...vaultOptions('watcher', vault),
      ...{ rescanEveryMs: 3_600_000, onSynced() {}, onError() {} },
    });
    whenFinished(watch.stop);
    const user = await exported(join(vault, 'Digests'));
    for (const name of ['one', 'two']) {
      writeFiles(vault, { [`Digests/${name}.md`]: 'Beside the digests.', [`${name}.md`]: name });
      await until(`${name} comes in`, async () => (await keysOf('watcher')).includes(`${name}.md`));
    }
    await watch.stop();
    expect(await keysOf('watcher')).toEqual(['home.md', 'one.md', 'two.md']);

    await user.choose(null);
    expect(await syncVault(vaultOptions('other', vault))).toMatchObject({ notes: 3, attachments: 0, refused: [] });
    await expect(syncVault(vaultOptions('third', user.folder))).rejects.toThrow('is a digest folder');
    rmSync(join(user.folder, '.nightloom-digests'));
    const { refused } = await syncVault(vaultOptions('other', vault));
    expect(refused).toMatchObject([
      { path: expect.stringContaining('daily-review'), message: expect.stringContaining('is a digest') },
    ]);
  });

  test("a folder with notes, a vault, a file and another user's folder are refused, and nothing changes", async () => {
    const [user, other] = [await exported(), await exported()];
    const vault = writeFiles(tempFolder(), { 'tea/deep/oolong.md': 'Oolong.', 'away/b.md': 'B.', 'c.md': 'C.' });
    const loose = writeFiles(tempFolder(), { 'deep/mine.md': 'Mine.' });
    await syncVault(vaultOptions(user.id, vault));
    rmSync(join(vault, 'away'), { recursive: true });
    for (const [folder, reason] of [
      [vault, 'holds notes of the vault'],
      [join(vault, 'tea'), 'holds notes of the vault'],
      [join(vault, 'away'), 'holds notes of the vault'],
      [loose, 'holds files that are not digests'],
      [join(loose, 'deep/mine.md'), 'it is no folder'],
      [other.folder, `has the digests of "${other.id}"`],
      ['', 'is empty'],
    ]) {
      await expect(user.choose(folder)).rejects.toThrow(reason);
    }
    expect(readdirSync(loose)).toEqual(['deep']);
    expect(await syncVault(vaultOptions(user.id, vault))).toMatchObject({ notes: 2 });
    await user.redo('Kafka');
    await until('the old folder still serves', () => user.read().includes('Kafka'));
  });

  test('notes that were put where the folder used to be are not hidden by the next digest', async () => {
    const user = await exported();
    rmSync(user.folder, { recursive: true });
    writeFiles(user.folder, { 'mine.md': 'Mine.' });
    await user.redo('Kafka');
    expect(await user.flush()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('not digests') });
    expect(readdirSync(user.folder)).toEqual(['mine.md']);
  });
});
