import { randomBytes } from 'node:crypto';
import { access, constants, link, mkdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { z } from 'zod';
import { codeOf, messageOf, Problem } from '../platform/problem.ts';
import { folderIdentity, readIfPresent, readRecord, writeWhole } from '../platform/system/private-files.ts';
import { type Lock, liveHolder, tryLock } from '../platform/system/process-lock.ts';
import { isAlive, markOf, type ProcessMark } from '../platform/system/processes.ts';
import { isRoot } from './servers/programs.ts';

const serviceInfo = z.object({
  pid: z.int().positive(),
  apiUrl: z.string(),
  databaseUrl: z.string(),
  temporalAddress: z.string(),
  temporalKey: z.string().optional(),
  temporalUiUrl: z.string().optional(),
  scheduler: z.boolean().optional(),
  env: z.record(z.string(), z.string()),
});
const serviceRecord = serviceInfo.extend({ began: z.string(), home: z.string() });

/** How other commands find the service that runs in a home. */
export type ServiceInfo = z.infer<typeof serviceInfo>;

export function defaultHome(): string {
  return isRoot ? '/var/lib/nightloom' : envPaths('nightloom', { suffix: '' }).data;
}

/** Makes the folder if need be, and returns its absolute path. */
export async function ensureHome(home: string): Promise<string> {
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    await access(home, constants.W_OK | constants.X_OK);
    return resolve(home);
  } catch (error) {
    throw new Problem(
      'usage',
      `${home} cannot be the home folder (${messageOf(error)}). Set NIGHTLOOM_HOME to a folder that you may write to.`,
      { cause: error },
    );
  }
}

export async function lockHome(home: string): Promise<Lock> {
  const lock = await tryLock(join(await ensureHome(home), 'lock'));
  if ('release' in lock) return lock;
  throw new Problem(
    'usage',
    `Nightloom is already running in ${home} (pid ${lock.heldBy}). Use that one (\`nightloom status\`), ` +
      `stop it (\`kill ${lock.heldBy}\`), or set NIGHTLOOM_HOME to another folder.`,
  );
}

/** The process that has the home: a service, one that is starting or stopping, or a command that needs the database. */
export function homeHolder(home: string): Promise<ProcessMark | undefined> {
  return liveHolder(join(home, 'lock')).catch((error) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return undefined;
  });
}

/** Made at the first call. Callers that race all get the same one. */
export async function operatorToken(home: string): Promise<string> {
  const path = join(home, 'token');
  if ((await readIfPresent(path)) === undefined) {
    await ensureHome(home);
    await writeWhole(path, `${randomBytes(32).toString('hex')}\n`, link).catch((error) => {
      if (codeOf(error) !== 'EEXIST') throw error;
    });
  }
  const token = (await readIfPresent(path))?.trim();
  if (!token) throw new Problem('usage', `${path} is empty. Delete it to have a new token made.`);
  return token;
}

const servicePath = (home: string) => join(home, 'service.json');

export async function publishService(home: string, info: ServiceInfo): Promise<void> {
  const identity = await folderIdentity(await ensureHome(home));
  const record = { ...info, began: markOf(info.pid)?.began, home: identity };
  await writeWhole(servicePath(home), `${JSON.stringify(record, null, 2)}\n`);
}

/** Undefined when none was published, its process is gone, or this home is only a copy of the one that it runs in. */
export async function runningService(home: string): Promise<ServiceInfo | undefined> {
  const record = await readRecord(servicePath(home), serviceRecord).catch((error) => {
    throw new Problem(
      'usage',
      `The home folder cannot be read (${messageOf(error)}). Run this as its owner, or set NIGHTLOOM_HOME.`,
      { cause: error },
    );
  });
  const running = record && isAlive(record) && record.home === (await folderIdentity(home));
  return running ? serviceInfo.parse(record) : undefined;
}

export async function withdrawService(home: string): Promise<void> {
  await rm(servicePath(home), { force: true });
}
