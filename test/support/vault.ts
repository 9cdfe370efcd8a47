import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createExtractor } from '../../features/documents/extractor.ts';
import {
  syncVault,
  type VaultOptions,
  type VaultReport,
  type WatchOptions,
  watchVault,
} from '../../features/vaults/sync/sync.ts';
import { sql } from '../../platform/db/database.ts';
import { startThreads } from '../../platform/threads.ts';
import { AwakeClock } from '../../platform/time/awake-clock.ts';
import { privateDatabase, tempFolder, whenFinished } from './servers.ts';

type Files = Record<string, string | Buffer>;
type Note = { id: number; body: string; index_only: boolean; created_at: Date; updated_at: Date; row: string };

export function writeFiles(folder: string, files: Files): string {
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function manyNotes(count: number, prefix = 'note'): Files {
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`${prefix}${n}.md`, `${prefix} number ${n}`]));
}

let database: ReturnType<typeof privateDatabase>;
let users = 0;
export const extract = createExtractor({ threads: startThreads(), clock: new AwakeClock() });

/** For `beforeAll`. The tests of a file share a database, each as a user of its own. */
export async function shareDatabase(): Promise<void> {
  database = privateDatabase();
  await database;
}

export async function vaultWith(files: Files) {
  const { db } = await database;
  const user = `user${++users}`;
  const folder = writeFiles(join(tempFolder(), 'garden'), files);
  const said: string[] = [];
  const options = {
    db,
    extract,
    user,
    folder,
    defaultZone: 'Asia/Shanghai',
    settleMs: 10,
    say: (line: string) => said.push(line),
  };

  /** `row` changes with any write to the note, even one that changes no value. */
  async function notes(): Promise<Record<string, Note>> {
    const rows = await db.rows<Note & { key: string }>(sql`
      SELECT key, id, body, index_only, created_at, updated_at, xmin::text AS row
      FROM nightloom.notes WHERE user_id = ${user}`);
    return Object.fromEntries(rows.map(({ key, ...note }) => [key, note]));
  }

  return {
    db,
    user,
    folder,
    said,
    notes,
    keys: async () => Object.keys(await notes()).sort(),
    at: (path: string) => join(folder, path),
    write: (more: Files) => writeFiles(folder, more),
    sync: (more: Partial<VaultOptions> = {}) => syncVault({ ...options, ...more }),
    async watch(more: Partial<WatchOptions> = {}) {
      const reports: VaultReport[] = [];
      const errors: unknown[] = [];
      const watch = await watchVault({
        ...options,
        rescanEveryMs: 3_600_000,
        onSynced: (report) => reports.push(report),
        onError: (error) => errors.push(error),
        ...more,
      });
      whenFinished(watch.stop);
      const total = (count: 'added' | 'changed' | 'moved' | 'deleted') => reports.reduce((sum, r) => sum + r[count], 0);
      return { ...watch, reports, errors, total };
    },
  };
}
