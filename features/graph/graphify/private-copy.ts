import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markOf } from '../../../platform/system/processes.ts';

const COPY = /^nightloom-graphify-([1-9]\d{0,8})-/;

/** A pid alone would not do: in a container every start has the same one. */
function prefixOf(pid: number): string {
  const began = createHash('sha256')
    .update(String(markOf(pid)?.began))
    .digest('hex');
  return `nightloom-graphify-${pid}-${began.slice(0, 8)}-`;
}

const remove = (path: string) => rm(path, { recursive: true, force: true, maxRetries: 3 });

/** Removes the copies of processes that were killed. Another account's are not ours to remove. */
export async function removeAbandonedCopies(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const pid = COPY.exec(name)?.[1];
    if (pid && !name.startsWith(prefixOf(Number(pid)))) await remove(join(tmpdir(), name)).catch(() => {});
  }
}

export interface PrivateCopy {
  /** All that graphify writes lands in here. */
  root: string;
  documents: string;
  withdraw(name: string): Promise<void>;
}

/** A folder of these documents that only this account can read, for as long as `work` takes. */
export async function withPrivateCopy<T>(
  texts: { name: string; text: string }[],
  work: (copy: PrivateCopy) => Promise<T>,
): Promise<T> {
  await removeAbandonedCopies();
  const root = await mkdtemp(join(tmpdir(), prefixOf(process.pid)));
  const documents = join(root, 'notes');
  try {
    await mkdir(documents);
    for (const { name, text } of texts) await writeFile(join(documents, name), text);
    return await work({ root, documents, withdraw: (name) => remove(join(documents, name)) });
  } finally {
    await remove(root);
  }
}
