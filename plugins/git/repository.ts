import { mkdtemp, readdir, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { CommandFailure, commandOutput } from '../../platform/system/command.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { canPin, type Remote, remoteEnvironment } from './remote.ts';

const MB = 1024 * 1024;
export const MAX_DOWNLOAD_BYTES = 500 * MB;

/** What git says is of little help with these. */
const ADVICE = [
  [/error: 30\d/, 'The address redirects. Give the one that it leads to, which often ends in .git.'],
  [/could not read Username|Authentication failed|error: 40[13]/, 'The server wants a login. Check url and token.'],
] as const;

export type Git = (args: string[], options?: { input?: string; signal?: AbortSignal }) => Promise<Buffer>;

export interface Repository {
  git: Git;
  /** The commit at the tip, as far as can be told without a download. */
  tip: string;
  /** Makes the tip's files readable, and gives the commit, which may have moved on. */
  fetch(withHistory: boolean): Promise<string>;
}

function gitIn(folder: string, env?: Record<string, string>): Git {
  return (args, { input, signal = new AbortController().signal } = {}) =>
    buffer(commandOutput({ argv: ['git', '-C', folder, ...args], env, input, signal, maxOutputBytes: 200 * MB })).catch(
      (error) => {
        const said = error instanceof CommandFailure && error.errorOutput.trim();
        throw said ? new Error(ADVICE.find(([sign]) => sign.test(said))?.[1] ?? said) : error;
      },
    );
}

const commitAt = async (git: Git, ref: string) => `${await git(['rev-parse', '--verify', `${ref}^{commit}`])}`.trim();
const noCommit = (ref: string) => new Error(`The repository has no commit at ${ref}.`);

async function refOf(git: Git, branch: string | undefined): Promise<string> {
  if (branch === undefined) return 'HEAD';
  await git(['check-ref-format', `refs/heads/${branch}`]).catch((error) => {
    throw error.code === 'command_failed' ? new Error(`${JSON.stringify(branch)} is not a branch's name.`) : error;
  });
  return `refs/heads/${branch}`;
}

/** It is read in place, and only what is committed. */
export async function localRepository(path: string, branch: string | undefined): Promise<Repository> {
  const git = gitIn(path);
  await git(['rev-parse', '--git-dir']);
  const ref = await refOf(git, branch);
  const tip = await commitAt(git, ref).catch(() => Promise.reject(noCommit(ref)));
  return { git, tip, fetch: async () => tip };
}

async function bytesUnder(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const found = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return found.reduce((sum, each) => sum + (each?.size ?? 0), 0);
}

/** It is fetched into the sync's scratch folder and never checked out, so no link, hook or submodule takes effect. */
export async function remoteRepository(remote: Remote, branch: string | undefined): Promise<Repository> {
  const folder = await mkdtemp(join(tmpdir(), 'git-'));
  const git = gitIn(folder, await remoteEnvironment(remote, folder));
  if (!canPin(`${await git(['version'])}`)) throw new Error('Reading a url takes git 2.37 or newer on the server.');
  await git(['init', '--bare', '--quiet', '--template=']);
  const ref = await refOf(git, branch);
  const listed = `${await git(['ls-remote', remote.url.href, ref])}`.split('\n').map((line) => line.split('\t'));
  const tip = listed.find(([, name]) => name === ref)?.[0];
  if (!tip) throw noCommit(ref);

  async function fetch(withHistory: boolean) {
    const tooLarge = new AbortController();
    const watch = setInterval(async () => {
      if ((await bytesUnder(folder)) <= MAX_DOWNLOAD_BYTES) return;
      tooLarge.abort(new Error(`The repository is over the limit of ${MAX_DOWNLOAD_BYTES / MB} MB.`));
    }, SECOND / 2);
    const args = ['fetch', '--quiet', '--no-tags', ...(withHistory ? [] : ['--depth=1']), remote.url.href, ref];
    await git(args, { signal: tooLarge.signal }).finally(() => clearInterval(watch));
    return commitAt(git, 'FETCH_HEAD');
  }
  return { git, tip, fetch };
}
