import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../problem.ts';
import { folderIdentity } from './private-files.ts';
import { isAlive, ownMark, type ProcessMark } from './processes.ts';

export interface Lock {
  release(): Promise<void>;
}

export async function liveHolder(path: string): Promise<ProcessMark | undefined> {
  for (const name of await readdir(path)) {
    const [pid, began = '', identity] = name.split('_');
    const mark = { pid: Number(pid), began };
    if (identity === (await folderIdentity(path)) && isAlive(mark)) return mark;
    await rm(join(path, name), { force: true, recursive: true });
  }
  return undefined;
}

/**
 * A lock that ends with its process. It is a folder holding one file, named after the holder. A rename replaces only
 * an empty folder, so one contender wins, and removing a dead holder's file by name can never remove a live one's.
 */
export async function tryLock(path: string): Promise<Lock | { heldBy: number }> {
  const { pid, began } = ownMark();
  const claim = `${path}.${randomUUID()}`;
  await mkdir(claim, { mode: 0o700 });
  try {
    const name = [pid, began, await folderIdentity(claim), randomUUID()].join('_');
    await writeFile(join(claim, name), '');
    for (;;) {
      try {
        await rename(claim, path);
        return { release: () => rm(join(path, name), { force: true }) };
      } catch (error) {
        if (codeOf(error) !== 'ENOTEMPTY' && codeOf(error) !== 'EEXIST') throw error;
      }
      const holder = await liveHolder(path);
      if (holder) return { heldBy: holder.pid };
    }
  } finally {
    await rm(claim, { recursive: true, force: true });
  }
}
