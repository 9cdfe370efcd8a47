import { isUtf8 } from 'node:buffer';
import type { BigIntStats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { MAX_KEY_BYTES } from '../../../platform/markdown/note-limits.ts';
import { formatOf } from '../../documents/index.ts';
import type { FileProblem } from '../sync/changes.ts';
import { identityOf, isDigestFolder, isMissing, reasonOf, stampOf } from './files.ts';
import { DIGEST_FOLDER_MARK } from './generated-files.ts';
import type { VaultRules } from './rules.ts';

export interface ListedNote {
  key: string;
  /** Relative, as the disk spells it. */
  path: string;
  stamp: string;
  identity: string | null;
  modifiedAt: number;
}

export interface Listing {
  /** Documents too. */
  notes: Map<string, ListedNote>;
  /** Documents too, so that a link to one that was refused is not taken for broken. */
  attachments: Set<string>;
  /** Files and folders that are there but could not be looked into. What they hold is unknown, not gone. */
  unseen: Set<string>;
  /** With nothing in them but hidden files, as a disk leaves its mount point. Each ends in a slash. */
  emptyFolders: Set<string>;
  problems: FileProblem[];
}

const NOTE = /\.(md|markdown)$/i;
const LITTER = /(~|\.(tmp|swp|swx|crswap)|___jb_(tmp|old)___|(^|\/)(thumbs\.db|desktop\.ini|#.*#|~\$[^/]*))$/i;
const STATS_AT_ONCE = 32;

const keyOf = (path: string) => path.normalize('NFC');
const listed = (path: string, stats: BigIntStats): ListedNote => ({
  key: keyOf(path),
  path,
  stamp: stampOf(stats),
  identity: identityOf(stats),
  modifiedAt: Number(stats.mtimeMs),
});

export function isUnseen({ unseen }: Listing, key: string): boolean {
  return unseen.size > 0 && key.split('/').some((_, last, parts) => unseen.has(parts.slice(0, last + 1).join('/')));
}

/** Reads no file and follows no link. Throws only if the folder itself cannot be listed. */
export async function listFolder(folder: string, rules: VaultRules): Promise<Listing> {
  const listing: Listing = {
    notes: new Map(),
    attachments: new Set(),
    unseen: new Set(),
    emptyFolders: new Set(),
    problems: [],
  };
  const notePaths: string[] = [];
  function skip(path: string, message: string, refused = true): void {
    listing.unseen.add(keyOf(path));
    listing.problems.push({ path, message, refused });
  }
  function skipUnreadable(path: string, error: unknown): void {
    if (!isMissing(error)) skip(path, `It cannot be read (${reasonOf(error)}).`);
  }

  async function walk(prefix: string): Promise<void> {
    const entries = await readdir(join(folder, prefix), { withFileTypes: true, encoding: 'buffer' });
    if (entries.some(({ name }) => name.toString() === DIGEST_FOLDER_MARK)) return;
    if (entries.every(({ name }) => name.toString().startsWith('.'))) listing.emptyFolders.add(keyOf(prefix));
    for (const entry of entries) {
      const path = prefix + entry.name.toString();
      const key = keyOf(path);
      const isNote = NOTE.test(key);
      if (rules.excludes(key, entry.isDirectory() ? 'folder' : 'file')) continue;
      if (entry.isSymbolicLink()) {
        if (!rules.excludes(key, 'folder')) skip(path, 'It is a symbolic link, and links are not followed.', isNote);
      } else if (!isUtf8(entry.name)) {
        skip(path, 'Its name is not UTF-8. Rename it.');
      } else if (Buffer.byteLength(key) > MAX_KEY_BYTES) {
        skip(path, `Its path is over ${MAX_KEY_BYTES} bytes long. Shorten it.`);
      } else if (entry.isDirectory()) {
        await walk(`${path}/`).catch((error) => skipUnreadable(path, error));
      } else if (!entry.isFile()) {
        if (isNote) skip(path, 'It is not a regular file.');
      } else if (isNote) {
        notePaths.push(path);
      } else if (!LITTER.test(key)) {
        listing.attachments.add(key);
        if (formatOf(key)) notePaths.push(path);
      }
    }
  }
  await walk('');

  // Of two spellings of one key, the same one must win every time.
  const composed = notePaths.filter((path) => path === keyOf(path)).sort();
  const paths = [...composed, ...notePaths.filter((path) => path !== keyOf(path)).sort()];
  for (let start = 0; start < paths.length; start += STATS_AT_ONCE) {
    const found = await Promise.all(
      paths.slice(start, start + STATS_AT_ONCE).map((path) =>
        lstat(join(folder, path), { bigint: true }).then(
          (stats) => listed(path, stats),
          (error) => skipUnreadable(path, error),
        ),
      ),
    );
    for (const note of found) {
      if (!note) continue;
      if (!listing.notes.has(note.key)) listing.notes.set(note.key, note);
      else skip(note.path, 'Another file has the same name in another Unicode form. Rename one of them.');
    }
  }
  return listing;
}

async function liesAmongDigests(folder: string, path: string): Promise<boolean> {
  const parent = posix.dirname(path);
  return parent !== path && ((await isDigestFolder(join(folder, parent))) || liesAmongDigests(folder, parent));
}

/**
 * Brings a listing up to date from the paths that changed, without a walk.
 * Gives false if they are more than plain saves of notes, and the folder must be listed again.
 */
export async function relist(listing: Listing, folder: string, rules: VaultRules, paths: string[]): Promise<boolean> {
  for (const path of paths) {
    const key = keyOf(path);
    if (rules.excludes(key, 'file') || LITTER.test(key)) continue;
    if (isUnseen(listing, key) || Buffer.byteLength(key) > MAX_KEY_BYTES) return false;
    const before = listing.notes.get(key);
    if (!before && (await liesAmongDigests(folder, path))) continue;
    const stats = await lstat(join(folder, path), { bigint: true }).catch(() => undefined);
    // What came and went between two looks was an editor's temporary file.
    if (!stats && !before && !listing.attachments.has(key) && !key.includes('\ufffd')) continue;
    if (!stats?.isFile() || (before && before.path !== path)) return false;
    if (!NOTE.test(key)) {
      listing.attachments.add(key);
      if (!formatOf(key)) continue;
    }
    const note = listed(path, stats);
    const moved = !before && note.identity && [...listing.notes.values()].some((n) => n.identity === note.identity);
    if (moved) return false;
    listing.notes.set(key, note);
  }
  return true;
}
