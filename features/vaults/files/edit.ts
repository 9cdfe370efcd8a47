import type { BigIntStats } from 'node:fs';
import { lstat, open, realpath, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import { codeOf, Problem } from '../../../platform/problem.ts';
import { decodeText, type Splice, spliceBytes, spliced } from '../../../platform/text/decode-text.ts';
import { isMissing, readBounded, reasonOf, stampOf } from './files.ts';

/** Hidden from vaults, and the same each time, so that the next edit in the folder clears what a crash left. */
const DRAFT = '.nightloom-edit.tmp';

const refusal = (path: string, why: string) => new Problem('conflict', `${path} ${why} It was left as it is.`);
const changed = (path: string) => refusal(path, 'has changed since Nightloom read it.');

async function replace(path: string, bytes: Buffer, stats: BigIntStats): Promise<void> {
  const draft = join(dirname(path), DRAFT);
  await rm(draft, { force: true });
  const file = await open(draft, 'wx', 0o600);
  try {
    await file.chown(Number(stats.uid), Number(stats.gid));
    await file.chmod(Number(stats.mode) & 0o7777);
    await file.writeFile(bytes);
    await file.sync();
    // After the slow part, so that a save has next to no time to come between the look and the rename.
    if (stampOf(await lstat(path, { bigint: true })) !== stampOf(stats)) throw changed(path);
    await rename(draft, path);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

/**
 * Makes one change to a file whose text is still `body`, and keeps its other bytes, its mode and its owner. Readers see
 * the old file or the new one. A file that has just this change already is left alone. Callers must take turns.
 */
export async function editFile(file: { folder: string; path: string }, body: string, splice: Splice): Promise<void> {
  const path = join(file.folder, file.path);
  try {
    if (!path.startsWith(join(file.folder, '/')) || (await realpath(path)) !== path) {
      throw refusal(path, 'is reached by a link, which may lead out of the vault.');
    }
    const { stats, bytes } = await readBounded(path, MAX_NOTE_BYTES, 'refuse');
    const text = bytes && decodeText(bytes).text;
    if (text === spliced(body, splice)) return;
    if (!bytes || text !== body) throw changed(path);
    if (!(stats.mode & 0o200n)) throw refusal(path, 'is read-only.');
    if (stats.nlink > 1n) throw refusal(path, 'has a second name (a hard link), which an edit would part from it.');
    const edited = spliceBytes(bytes, splice);
    if (!edited) throw refusal(path, 'has an encoding that cannot take this edit. Save it as UTF-8.');
    await replace(path, edited, stats);
  } catch (error) {
    if (!codeOf(error)) throw error;
    throw isMissing(error) ? changed(path) : refusal(path, `cannot be written (${reasonOf(error)}).`);
  }
}
