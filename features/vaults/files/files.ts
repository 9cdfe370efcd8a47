import { type BigIntStats, constants } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, messageOf } from '../../../platform/problem.ts';
import { DIGEST_FOLDER_MARK } from './generated-files.ts';

/** Inodes are reused at once, so one names a file only together with its birth time. */
export function identityOf(stats: BigIntStats): string | null {
  return stats.birthtimeNs > 0n && stats.ino > 0n ? `${stats.ino}:${stats.birthtimeNs}` : null;
}

/** Raise this when the same file would give other dates or properties, so that every file is read again. */
const READER_VERSION = 2;

/** A program can put the modification time back, but not the change time. */
export function stampOf(stats: BigIntStats): string {
  return `${READER_VERSION}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}:${stats.ino}`;
}

export function isMissing(error: unknown): boolean {
  return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
}

/** macOS answers EPERM for these whatever the files' modes are, and cannot ask a background program's owner. */
const MACOS_PRIVACY =
  'permission denied: macOS keeps ~/Documents, ~/Desktop, ~/Downloads, iCloud Drive and other disks from a launchd ' +
  'agent, and from any app that was not allowed in. Give node Full Disk Access in System Settings, or use another folder';

export function reasonOf(error: unknown): string {
  const code = codeOf(error);
  if (code === 'EPERM' && process.platform === 'darwin') return MACOS_PRIVACY;
  return code === 'EACCES' || code === 'EPERM' ? 'permission denied' : (code ?? messageOf(error));
}

export function isDigestFolder(folder: string): Promise<boolean> {
  return lstat(join(folder, DIGEST_FOLDER_MARK)).then(
    () => true,
    () => false,
  );
}

/** Gives no bytes for a file over the limit, and never waits on a pipe. `stats` are from before the read. */
export async function readBounded(path: string, maxBytes: number, links: 'follow' | 'refuse') {
  const noFollow = links === 'refuse' ? constants.O_NOFOLLOW : 0;
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | noFollow);
  try {
    const stats = await handle.stat({ bigint: true });
    if (!stats.isFile()) throw new Error('not a regular file');
    if (stats.size > maxBytes) return { stats, bytes: undefined };
    const bytes = Buffer.alloc(Number(stats.size));
    let filled = 0;
    while (filled < bytes.length) {
      const { bytesRead } = await handle.read(bytes, filled, bytes.length - filled, filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return { stats, bytes: bytes.subarray(0, filled) };
  } finally {
    await handle.close();
  }
}
