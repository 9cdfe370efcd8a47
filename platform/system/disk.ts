import { statfsSync } from 'node:fs';

/** Postgres extends its log by this much at a time, and stops when it cannot. */
const LEAST_FREE_BYTES = 16 * 2 ** 20;

/** False for a folder that does not exist, and for a file system that states no size. */
export function isDiskFull(folder: string): boolean {
  try {
    const { blocks, bavail, bsize } = statfsSync(folder);
    return blocks > 0 && bavail * bsize < LEAST_FREE_BYTES;
  } catch {
    return false;
  }
}
