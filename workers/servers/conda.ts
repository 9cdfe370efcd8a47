import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Problem } from '../../platform/problem.ts';
import { shortHash } from '../../platform/system/private-files.ts';
import { type Lock, tryLock } from '../../platform/system/process-lock.ts';
import { usualFolders } from './conda-folders.ts';
import { complaintOf, isProgram, programOnPath, runProgram, type Say, toolsFolder } from './programs.ts';

const INSTALL_TIMEOUT_MS = 30 * 60_000;

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

function findInstaller(): string | undefined {
  // A shell's conda set-up often defines only a function, and names the program in one of these variables.
  const named = [process.env.MAMBA_EXE, process.env.CONDA_EXE];
  const usual = usualFolders().flatMap((folder) => INSTALLERS.map((name) => join(folder, name)));
  return [...INSTALLERS.map(programOnPath), ...named, ...usual].find((path) => path && isProgram(path));
}

/** Whatever our own umask, the database user must be able to read what is installed. */
function runForEveryone(command: string, ...args: string[]) {
  const options = { timeout: INSTALL_TIMEOUT_MS, maxBuffer: 64 << 20 };
  return runProgram('/bin/sh', ['-c', 'umask 022 && exec "$@"', 'sh', command, ...args], options);
}

async function takeTurn(path: string, onWait: (pid: number) => void): Promise<Lock> {
  for (let tries = 0; ; tries++) {
    const lock = await tryLock(path);
    if ('release' in lock) return lock;
    if (tries === 0) onWait(lock.heldBy);
    await sleep(200);
  }
}

async function discardAttempts(link: string): Promise<void> {
  const attempts = (await readdir(dirname(link))).filter((name) => name.startsWith(`${basename(link)}.env-`));
  for (const name of attempts) {
    // The installer of a killed process may still be writing here. What it leaves is never linked, so it is harmless.
    await rm(join(dirname(link), name), { recursive: true, force: true }).catch(() => {});
  }
  await rm(link, { force: true });
}

/** An environment cannot be moved, so each attempt has a folder of its own and a link marks the one that finished. */
async function install(installer: string, link: string, specs: readonly string[]): Promise<void> {
  await discardAttempts(link);
  const prefix = `${link}.env-${randomUUID().slice(0, 8)}`;
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
  await runForEveryone(installer, 'create', ...options, ...specs);
  await symlink(basename(prefix), link);
}

/** The bin folder of these conda-forge packages. Undefined when they are not installed and nothing can install them. */
export async function condaPrograms(name: string, specs: readonly string[], say: Say): Promise<string | undefined> {
  const tools = toolsFolder();
  const link = join(tools, `${name}-${shortHash([process.platform, process.arch, ...specs].join(' '))}`);
  const bin = join(link, 'bin');
  if (existsSync(bin)) return bin;
  const installer = findInstaller();
  if (!installer) return undefined;

  let lock: Lock | undefined;
  try {
    await runForEveryone('/bin/mkdir', '-p', tools);
    lock = await takeTurn(`${link}.lock`, (pid) => say(`Waiting for process ${pid}, which is installing ${name}.`));
    if (!existsSync(bin)) {
      say(`Installing ${specs.join(', ')} from conda-forge into ${tools}. This happens once.`);
      await install(installer, link, specs);
    }
    return bin;
  } catch (error) {
    throw new Problem(
      'unavailable',
      `${basename(installer)} could not install ${specs.join(', ')}:\n${complaintOf(error)}\n` +
        `Check that conda-forge can be reached and that ${tools} is writable and has room ` +
        '(NIGHTLOOM_CACHE names another folder), then try again.',
      { cause: error },
    );
  } finally {
    await lock?.release();
  }
}
