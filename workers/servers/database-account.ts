import { Problem } from '../../platform/problem.ts';
import type { Account } from './postgres-socket.ts';
import { isRoot, runProgram } from './programs.ts';

const CANDIDATES = ['nightloom', 'postgres', 'nobody'];

/** Who runs Postgres when we are root, which it refuses to be. Undefined when it can run as we do. */
export async function databaseAccount(): Promise<Account | undefined> {
  if (!isRoot) return undefined;
  for (const name of CANDIDATES) {
    const id = async (flag: string) => Number((await runProgram('/usr/bin/id', [flag, name])).stdout);
    const [uid, gid] = await Promise.all([id('-u'), id('-g')]).catch(() => []);
    // macOS numbers `nobody` -2, which is printed unsigned.
    if (uid && gid !== undefined) return { uid: uid | 0, gid: gid | 0 };
  }
  throw new Problem(
    'usage',
    'Postgres does not run as root, and there is no account to run it as. Make one with `useradd --system nightloom`.',
  );
}
