import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { readMigrations } from '../../platform/db/migrate.ts';
import { oweOutdatedParses } from '../../platform/db/parses.ts';
import { reopenBackfills } from '../../platform/db/system-configs.ts';
import { deleteUser, requireUser } from '../../platform/db/users.ts';
import { wakeEveryJob } from '../../platform/db/wakeups.ts';
import { packagePath } from '../../platform/package-root.ts';
import { Problem } from '../../platform/problem.ts';
import { activeFolder, setFolder } from '../digests/index.ts';
import { isDigestFolder } from '../vaults/index.ts';
import { exportText, readExport } from './export-file.ts';
import type { Page } from './export-format.ts';
import { NOTES } from './store/exceptions.ts';
import { holdUserData, merge } from './store/merging.ts';
import { readUserData } from './store/reading.ts';
import { rehash } from './store/rehashing.ts';
import { dropStage, stage, stagedUsers } from './store/staging.ts';

const NAMES_SHOWN = 5;
/** Packing is the slowest part of an export, and the snapshot lasts as long as it does. */
const GZIP_LEVEL = 3;

export interface Carried {
  users: number;
  notes: number;
  rows: number;
}

export interface TransferOptions {
  /** Without one, all users. */
  user?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface RestoreOptions extends TransferOptions {
  /** Users who are there already are deleted first, in the same transaction. */
  replace?: boolean | undefined;
  /** The folder of the migrations that the database has had. */
  migrations?: string;
}

async function* watched(pages: AsyncIterable<Page>, look: (page: Page) => void): AsyncGenerator<Page> {
  for await (const page of pages) {
    look(page);
    yield page;
  }
}

/** Writes the data as it was at one moment, packed with gzip, and ends `output`. */
export function exportUsers({ db }: Pick<Services, 'db'>, output: Writable, { user, signal }: TransferOptions = {}) {
  return db.unhurried.snapshot(async (tx): Promise<Carried> => {
    if (user !== undefined) await requireUser({ db: tx }, user);
    const { header, pages } = await readUserData(tx, user ?? null);
    const carried = { users: 0, notes: 0, rows: 0 };
    const counted = watched(pages, ({ table, rows }) => {
      carried.rows += rows.length;
      if (table === 'users' || table === 'notes') carried[table] += rows.length;
    });
    await pipeline(exportText(header, counted), createGzip({ level: GZIP_LEVEL }), output, { signal });
    return carried;
  });
}

function named(users: { id: string }[]): string {
  const names = users.slice(0, NAMES_SHOWN).map(({ id }) => JSON.stringify(id));
  return names.join(', ') + (users.length > NAMES_SHOWN ? ` and ${users.length - NAMES_SHOWN} more` : '');
}

/** A path from a file is written to only if Nightloom has claimed that folder on this machine too. */
async function checkDigestFolder(tx: Queryable, user: string): Promise<string[]> {
  const folder = await activeFolder(tx, user);
  if (folder === null || (await isDigestFolder(folder))) return [];
  await setFolder(tx, user, null);
  return [
    `The digest folder of ${JSON.stringify(user)}, ${folder}, is not on this machine, and is turned off. \`nightloom digests folder\` chooses one.`,
  ];
}

/** All or nothing. */
export async function restoreUsers(
  { db }: Pick<Services, 'db'>,
  input: AsyncIterable<Buffer>,
  { user, replace, signal, migrations: folder = packagePath('platform/db/migrations') }: RestoreOptions = {},
): Promise<Carried & { warnings: string[] }> {
  const [{ header, pages }, migrations] = await Promise.all([readExport(input), readMigrations(folder)]);
  return db.unhurried.transaction(async (tx) => {
    const staged = await stage(
      tx,
      migrations,
      header,
      watched(pages, () => signal?.throwIfAborted()),
    );
    const live = await holdUserData(tx);
    const inFile = await stagedUsers(tx);
    const users = inFile.filter(({ id }) => id === (user ?? id));
    if (user !== undefined && users.length === 0) {
      throw new Problem(
        'not_found',
        `The file has no user ${JSON.stringify(user)}. It has ${named(inFile) || 'none'}.`,
      );
    }
    const taken = users.filter((each) => each.taken);
    if (taken.length > 0 && !replace) {
      throw new Problem(
        'conflict',
        `This database already has ${named(taken)}. Nothing was restored. With --replace, the file's data takes the place of theirs.`,
      );
    }
    for (const { id } of taken) await deleteUser(tx, id);

    const { rows, shifts } = await merge(tx, staged, live, user ?? null, signal);
    const shift = shifts.get(NOTES);
    const warnings: string[] = [];
    for (const { id } of users) {
      if (shift) await rehash(tx, id, shift);
      await oweOutdatedParses(tx, id);
      warnings.push(...(await checkDigestFolder(tx, id)));
    }
    await reopenBackfills(tx);
    await wakeEveryJob(tx);
    await dropStage(tx);
    signal?.throwIfAborted();
    return { users: users.length, notes: users.reduce((sum, { notes }) => sum + notes, 0), rows, warnings };
  });
}
