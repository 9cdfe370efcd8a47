import { createHash } from 'node:crypto';
import {
  access,
  constants,
  lstat,
  mkdir,
  open,
  readdir,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import { codeOf, Problem } from '../../../platform/problem.ts';
import {
  DIGEST_FOLDER_MARK,
  isDigestFile,
  isDigestFolder,
  isMissing,
  readBounded,
  reasonOf,
} from '../../vaults/index.ts';

const MARK_TEXT = 'Nightloom writes digests into this folder, and imports nothing from it while this file is here.\n';
/** What a vault does not import either. `.obsidian` is not among it, as it shows the folder to be a vault itself. */
const UNSEEN = /^(\.(?!obsidian$)|thumbs\.db$|desktop\.ini$)/i;

export const hashOf = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** One name for a folder, however it was reached, even before it is made. */
export async function canonicalPath(given: string): Promise<string> {
  const path = resolve(given);
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await canonicalPath(dirname(path)), basename(path)),
  );
}

/** Null for what cannot be a file of Nightloom's, such as a link. Undefined where there is nothing. */
async function contentOf(path: string): Promise<Buffer | null | undefined> {
  try {
    if (!(await lstat(path)).isFile()) return null;
    return (await readBounded(path, MAX_NOTE_BYTES, 'refuse')).bytes ?? null;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** The mark hides all that the folder holds from imports, so it is never put beside a person's files. */
async function mark(folder: string): Promise<void> {
  if (await isDigestFolder(folder)) return;
  for (const name of (await readdir(folder)).filter((each) => !UNSEEN.test(each))) {
    if (isDigestFile((await contentOf(join(folder, name)))?.toString() ?? '')) continue;
    throw new Problem(
      'invalid',
      `${folder} holds files that are not digests, and nothing in a digest folder is imported. Choose a new or an empty folder.`,
    );
  }
  await writeFile(join(folder, DIGEST_FOLDER_MARK), MARK_TEXT, { flag: 'wx' }).catch((error) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
}

/** Makes the folder and marks it, or says why it cannot take digests. */
export async function claimFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
    await mark(folder);
  } catch (error) {
    if (error instanceof Problem) throw error;
    const reason = codeOf(error) === 'EEXIST' || isMissing(error) ? 'it is no folder' : reasonOf(error);
    throw new Problem('invalid', `Digests cannot be written to ${folder} (${reason}).`);
  }
}

/** A folder whose parent has gone too is taken to be on a disk that is away, and not to have been deleted. */
async function requireParent(folder: string): Promise<void> {
  await stat(dirname(folder)).catch((error) => {
    if (!isMissing(error)) throw error;
    throw new Error(`${dirname(folder)} is missing. Plug its disk in, or choose another digest folder.`);
  });
}

export type Owner = 'nobody' | 'nightloom' | 'person';

/** `hashes` are of the texts that Nightloom may have put there. */
export async function ownerOf(folder: string, name: string, hashes: string[]): Promise<Owner> {
  await requireParent(folder);
  const content = await contentOf(join(folder, name));
  if (content === undefined) return 'nobody';
  return content !== null && hashes.includes(hashOf(content)) ? 'nightloom' : 'person';
}

/** Hidden from vaults, and the same each time, so that the next look at the file clears what a crash left. */
const draftOf = (folder: string, name: string) => join(folder, `.${name}.tmp`);

/** Readers see the file whole or not at all. False when a person's file is in its place. Callers must take turns. */
export async function placeFile(folder: string, name: string, text: string, hashes: string[]): Promise<boolean> {
  await requireParent(folder);
  await mkdir(folder, { recursive: true });
  await mark(folder);
  const draft = draftOf(folder, name);
  await rm(draft, { force: true });
  const file = await open(draft, 'wx');
  try {
    await file.writeFile(text);
    await file.sync();
    // After the slow part, so that an edit has next to no time to come between the look and the rename.
    if ((await ownerOf(folder, name, hashes)) === 'person') return false;
    await rename(draft, join(folder, name));
    return true;
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

/** False when there was no file of Nightloom's. */
export async function removeFile(folder: string, name: string, hashes: string[]): Promise<boolean> {
  await rm(draftOf(folder, name), { force: true });
  if ((await ownerOf(folder, name, hashes)) !== 'nightloom') return false;
  await rm(join(folder, name), { force: true });
  return true;
}
