import { lstat, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import ignore from 'ignore';
import { foldersOf } from '../sync/changes.ts';
import type { Listing } from './listing.ts';

export interface Patterns {
  covers(key: string): boolean;
  /** A pattern that begins with `!` names it, or a folder that it lies in. */
  excepts(key: string): boolean;
}

function parse(pattern: string): { sign: string; path: string } {
  const [, sign = '', path = ''] = /^\s*(!?)(.*?)\s*$/s.exec(pattern.normalize('NFC')) ?? [];
  return { sign, path: path.replace(/^(["'])(.+)\1$/, '$2') };
}

const isComment = (pattern: string) => /^\s*(#|$)/.test(pattern);

/** gitignore's reading, and the plain ones that it would miss: `[old]/` and `#inbox/` as names, `a\b` as a path. */
function readingsOf(pattern: string): string[] {
  const { sign, path } = parse(pattern);
  const readings = [path, path.replace(/[[\]]|^#(?=\S)/g, '\\$&'), path.replace(/\\(?![[\]#!*? ])/g, '/')];
  return [...new Set(readings)].filter(Boolean).map((reading) => sign + reading.replace(/^\.\//, '/'));
}

/** gitignore syntax, whatever the letter case or Unicode form. */
export function matcherOf(patterns: string[]): Patterns {
  const matcher = ignore({ allowRelativePaths: true }).add(patterns.flatMap(readingsOf));
  return {
    covers: (key) => matcher.ignores(key),
    excepts: (key) => [key, ...foldersOf(key)].some((path) => matcher.test(path).unignored),
  };
}

/** Whether one pattern speaks of a key, be it to cover or to except it. */
export const reachOf = (pattern: string) => matcherOf([pattern.replace(/^\s*!/, '')]).covers;

const exists = (path: string) => lstat(path).then(Boolean, () => false);

/** A pattern that is a path on the disk into `folder`, by whatever links, as one from the folder's root. */
async function fromRoot(folder: string, pattern: string, base: string | undefined): Promise<string> {
  const { sign, path } = parse(pattern);
  const written = path.replace(/^~(?=\/)/, homedir);
  const from = written.startsWith('/') ? '/' : base;
  if (from === undefined) return pattern;
  const absolute = resolve(from, written) + (written.endsWith('/') ? '/' : '');
  for (const outer of foldersOf(absolute.replace(/\/?$/, '/'))) {
    const real = await realpath(outer).catch(() => undefined);
    if (real === undefined) break;
    if (real !== folder) continue;
    // In a vault at /notes that has a folder of that name, /notes/ is that folder, as in gitignore.
    if (path.startsWith('/') && (await exists(join(folder, outer)))) break;
    return `${sign}/${absolute.slice(outer.length) || '**'}`;
  }
  return pattern;
}

/** Rewrites absolute paths into the folder, and with a `base` those that lead there from it. The rest stay. */
export function withinFolder(folder: string, patterns: string[], base?: string): Promise<string[]> {
  return Promise.all(patterns.map((pattern) => fromRoot(folder, pattern, base)));
}

/** Those that name nothing in the folder, nor any of `moreKeys`. What is there but left out counts as named. */
export async function unmatchedPatterns(folder: string, patterns: string[], listing: Listing, moreKeys: string[] = []) {
  const given = [...new Set(patterns)].filter((pattern) => !isComment(pattern));
  if (given.length === 0) return [];
  const { notes, attachments, emptyFolders, unseen } = listing;
  const keys = [...moreKeys, ...notes.keys(), ...attachments, ...emptyFolders, ...unseen].filter(Boolean);
  const unmatched: string[] = [];
  for (const pattern of given) {
    if (keys.some(reachOf(pattern))) continue;
    const { path } = parse(pattern);
    if (/(^|\/)\.\.?\/?$|\.\.\//.test(path) || !(await exists(join(folder, path)))) unmatched.push(pattern.trim());
  }
  return unmatched;
}
