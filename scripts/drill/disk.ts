import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SIZE = '4g';
const SPARE_BYTES = 4 * 2 ** 20;

/** The folder of the servers' data and of the homes. It is a file system of its own where this user may mount one. */
export function startDisk({ folder, defer }) {
  const path = join(folder, 'disk');
  const ballast = join(path, 'ballast');
  const mount = (options: string) =>
    execFileSync('mount', ['-t', 'tmpfs', '-o', options, 'drill', path], { stdio: 'pipe' });
  mkdirSync(path);
  try {
    mount(`size=${SIZE},mode=700`);
  } catch {
    return { path, canFill: false };
  }
  defer(() => {
    const logs = join(path, 'servers', 'logs');
    if (existsSync(logs)) cpSync(logs, join(folder, 'logs'), { recursive: true });
    execFileSync('umount', ['--lazy', path]);
  });
  return {
    path,
    canFill: true,
    fill() {
      const { blocks, bfree, bsize } = statfsSync(path);
      mount(`remount,size=${(blocks - bfree) * bsize + SPARE_BYTES}`);
      try {
        writeFileSync(ballast, Buffer.alloc(8 * SPARE_BYTES));
      } catch (error) {
        if (error.code === 'ENOSPC') return true;
        throw error;
      }
      return false;
    },
    free() {
      rmSync(ballast, { force: true });
      mount(`remount,size=${SIZE}`);
    },
  };
}
