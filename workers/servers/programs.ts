import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import { messageOf } from '../../platform/problem.ts';

/** Tells the operator something. */
export type Say = (message: string) => void;

export const runProgram = promisify(execFile);

export const isRoot = process.getuid?.() === 0;

/** Shared by all homes. Root's is outside /root, because Postgres runs from it as another user. */
export function toolsFolder(): string {
  const fallback = isRoot ? '/var/cache/nightloom' : envPaths('nightloom', { suffix: '' }).cache;
  return resolve(process.env.NIGHTLOOM_CACHE || fallback);
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function programOnPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

/** A Go program that panics ends with a long stack trace, and gives its cause before that. */
const GO_STACK = /^goroutine \d+ .*\]:$/m;

export function lastLines(output: string): string {
  const [said = ''] = output.split(GO_STACK, 1);
  return said.trim().split('\n').slice(-8).join('\n').slice(-2000);
}

/** What a program that failed under `runProgram` had to say. */
export function complaintOf(error: unknown): string {
  const { stderr, stdout } = error as { stderr?: string; stdout?: string };
  return lastLines(stderr || stdout || messageOf(error));
}
