import { chown, lstat, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, Problem } from '../../platform/problem.ts';
import { folderIdentity } from '../../platform/system/private-files.ts';

export const SOCKET_NAME = '.s.PGSQL.5432';
/** The lower of the limits of Linux and macOS. */
const SOCKET_PATH_LIMIT_BYTES = 103;

export interface Account {
  uid: number;
  gid: number;
}

/** `preferred` if a socket fits in it, else a short folder under /tmp. */
export async function socketFolder(preferred: string): Promise<{ path: string; borrowed: boolean }> {
  // libpq reads a comma as a list of hosts.
  const fits = Buffer.byteLength(join(preferred, SOCKET_NAME)) <= SOCKET_PATH_LIMIT_BYTES && !preferred.includes(',');
  if (fits) return { path: preferred, borrowed: false };
  return { path: `/tmp/nightloom-${await folderIdentity(preferred)}`, borrowed: true };
}

/** The folder is the database's only guard, so one that someone else prepared is refused. */
export async function claimSocketFolder(path: string, account?: Account): Promise<void> {
  await mkdir(path, { mode: 0o700 }).catch((error) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
  const found = await lstat(path);
  if (!found.isDirectory() || found.mode & 0o077 || ![process.getuid?.(), account?.uid].includes(found.uid)) {
    throw new Problem('usage', `${path} is not a private folder of ours. Remove it, or use a shorter NIGHTLOOM_HOME.`);
  }
  if (account) await chown(path, account.uid, account.gid);
}

/** Names the port and TLS mode so that PGPORT and PGSSLMODE in a client's environment change nothing. */
export function socketUrl(folder: string, user: string): string {
  return `postgresql://${user}@localhost:5432/postgres?host=${encodeURIComponent(folder)}&sslmode=disable`;
}
