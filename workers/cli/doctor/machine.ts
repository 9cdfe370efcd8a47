import { existsSync } from 'node:fs';
import { access, constants, readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { diskFull } from '../../../features/monitoring/index.ts';
import { packagePath } from '../../../platform/package-root.ts';
import { messageOf } from '../../../platform/problem.ts';
import type { Settings } from '../../../platform/settings.ts';
import { isDiskFull } from '../../../platform/system/disk.ts';
import { type Check, failed, ok } from './check.ts';

export async function checkNode(): Promise<Check> {
  const least = JSON.parse(await readFile(packagePath('package.json'), 'utf8')).engines.node.replace('>=', '');
  const { node } = process.versions;
  return node.localeCompare(least, 'en', { numeric: true }) >= 0
    ? ok('node', node)
    : failed('node', `Node ${node} is too old.`, `Install Node ${least} or newer.`);
}

/** Makes nothing: a home that does not exist yet is judged by the folder that it would be made in. */
export async function checkHome({ home }: Settings): Promise<Check> {
  let nearest = resolve(home);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (!(await stat(nearest)).isDirectory()) throw new Error(`${nearest} is not a folder`);
    await access(nearest, constants.W_OK | constants.X_OK);
    if (isDiskFull(nearest)) return failed('home', diskFull(home).what, diskFull(home).mend);
    return ok('home', nearest === resolve(home) ? home : `${home}, which the first start makes`);
  } catch (error) {
    const mend = 'Set NIGHTLOOM_HOME to a folder that you may write to.';
    return failed('home', `${home} cannot be used (${messageOf(error)}).`, mend);
  }
}
