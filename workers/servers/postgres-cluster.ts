import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chown, lchown, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../platform/problem.ts';
import { folderIdentity, privateFolder, readIfPresent, syncPath } from '../../platform/system/private-files.ts';
import { commandOf, endProcess, hasProcFolder, processesTitled } from '../../platform/system/processes.ts';
import { databaseAccount } from './database-account.ts';
import { type Account, claimSocketFolder, SOCKET_NAME, socketFolder, socketUrl } from './postgres-socket.ts';
import { complaintOf, runProgram } from './programs.ts';
import type { Launch } from './supervisor.ts';

export interface Engine {
  url: string;
  launch: Launch;
  /** Runs after the server has stopped. */
  tidy(): Promise<void>;
}

const USER = 'nightloom';
const ENV = { PATH: '/usr/bin:/bin', LC_ALL: 'C', TZ: 'UTC' };

const SETTINGS = {
  listen_addresses: '',
  port: '5432',
  unix_socket_permissions: '0700',
  // Containers often have a /dev/shm too small for parallel queries, and files there would outlive a kill.
  dynamic_shared_memory_type: 'mmap',
  // An error's text, detail and statement can all quote a note. In this setting `log` ranks above `error`.
  log_min_messages: 'log',
  log_min_error_statement: 'panic',
  log_error_verbosity: 'terse',
  log_parameter_max_length: '0',
  log_checkpoints: 'off',
  // The default on macOS leaves a commit in the drive's cache.
  ...(process.platform === 'darwin' && { wal_sync_method: 'fsync_writethrough' }),
};
const DISPOSABLE_SETTINGS = { fsync: 'off', full_page_writes: 'off', max_connections: '300' };

/**
 * The path by which Postgres, started inside `folder`, names it. Through /proc the database account needs no
 * permission on the folders above, so root's home stays closed to everyone.
 */
function seenFromInside(folder: string, account?: Account): string {
  return account && hasProcFolder ? '/proc/self/cwd' : folder;
}

async function createCluster(bin: string, home: string, disposable: boolean, account?: Account): Promise<void> {
  for (const name of await readdir(home)) {
    if (name.startsWith('postgres.new-')) await rm(join(home, name), { recursive: true, force: true, maxRetries: 5 });
  }
  const draft = await privateFolder(join(home, `postgres.new-${randomUUID().slice(0, 8)}`));
  const args = [
    ...['--pgdata', seenFromInside(draft, account), '--username', USER, '--auth-local=trust', '--auth-host=reject'],
    // The built-in provider needs no locale from the system, and sorts the same after every upgrade of it.
    ...['--encoding=UTF8', '--locale=C', '--locale-provider=builtin', '--builtin-locale=C.UTF-8'],
    ...(disposable ? ['--no-sync'] : []),
  ];
  try {
    if (account) await chown(draft, account.uid, account.gid);
    await runProgram(join(bin, 'initdb'), args, { cwd: draft, env: ENV, ...account });
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    const access = account ? `, and that user ${account.uid} may enter it` : '';
    throw new Problem(
      'unavailable',
      `Postgres could not make its data folder:\n${complaintOf(error)}\nCheck that ${home} is on a local disk ` +
        `with room${access}. Or set NIGHTLOOM_HOME to another folder, or DATABASE_URL to a Postgres of your own.`,
      { cause: error },
    );
  }
  await rename(draft, join(home, 'postgres'));
  await syncPath(home);
}

async function checkRunnable(bin: string, account: Account): Promise<void> {
  await runProgram(join(bin, 'postgres'), ['--version'], { cwd: '/', env: ENV, ...account }).catch((cause) => {
    throw new Problem(
      'usage',
      `Postgres runs as user ${account.uid}, who cannot run the programs in ${bin}. ` +
        'Set NIGHTLOOM_CACHE to a folder that every user can read, or unset it.',
      { cause },
    );
  });
}

/** For data that root restored from a backup, or that another account made. The top folder goes last, as the mark. */
async function handOver(data: string, { uid, gid }: Account): Promise<void> {
  if ((await stat(data)).uid === uid) return;
  for (const entry of await readdir(data, { withFileTypes: true })) {
    const path = join(data, entry.name);
    await (entry.isDirectory() ? handOver(path, { uid, gid }) : lchown(path, uid, gid));
  }
  await chown(data, uid, gid);
}

/** A busy backend outlives a killed postmaster and holds its memory, and a reused pid makes old lock files look live. */
async function clearStaleState(data: string, sockets: string, cluster: string): Promise<void> {
  await Promise.all(processesTitled(`postgres: ${cluster}: `).map((backend) => endProcess(backend, 'SIGQUIT', 2000)));
  for (const path of [join(data, 'postmaster.pid'), join(sockets, `${SOCKET_NAME}.lock`)]) {
    const command = commandOf(Number.parseInt((await readIfPresent(path)) ?? '', 10) || process.pid);
    // A Postgres that someone started by hand may be using this data, and then its lock must stand.
    const byHand = /^(\S*\/)?postgres( |$)/.test(command) && !command.includes('cluster_name=nightloom-');
    if (!byHand) await rm(path, { force: true });
  }
}

/** Makes the cluster in `<home>/postgres` if need be. It listens only on a socket in a private folder. */
export async function postgresEngine(bin: string, home: string, disposable: boolean): Promise<Engine> {
  const data = join(home, 'postgres');
  const account = await databaseAccount();
  if (account) await checkRunnable(bin, account);
  if (!existsSync(data)) await createCluster(bin, home, disposable, account);
  await privateFolder(data);
  if (account) await handOver(data, account);

  const sockets = await socketFolder(data);
  const inside = seenFromInside(data, account);
  const cluster = `nightloom-${await folderIdentity(data)}`;
  const settings = {
    ...SETTINGS,
    ...(disposable && DISPOSABLE_SETTINGS),
    cluster_name: cluster,
    unix_socket_directories: `"${(sockets.borrowed ? sockets.path : inside).replaceAll('"', '""')}"`,
  };
  return {
    url: socketUrl(sockets.path, USER),
    launch: {
      command: join(bin, 'postgres'),
      args: ['-D', inside, ...Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])],
      options: { cwd: data, env: ENV, ...account },
      async prepare() {
        if (sockets.borrowed) await claimSocketFolder(sockets.path, account);
        await clearStaleState(data, sockets.path, cluster);
      },
      isReady: (output) => output.includes('ready to accept connections'),
    },
    async tidy() {
      await clearStaleState(data, sockets.path, cluster);
      if (sockets.borrowed) await rm(sockets.path, { recursive: true, force: true });
    },
  };
}
