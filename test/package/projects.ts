import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../platform/package-root.ts';

/** Without what `npm run` and git's hooks add, which leads back into the checkout. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package_|lifecycle_|config_local_prefix)|NODE_(PATH|ENV)$|GIT_)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(delimiter),
  // As settings, these also reach the npm that builds a package from git.
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};

async function run(cwd, command, ...args) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 });
  return stdout.trim();
}

export async function tarball(folder) {
  const said = await run(packagePath(), 'npm', 'pack', '--loglevel=error', '--pack-destination', folder);
  return join(folder, said.split('\n').at(-1));
}

/** A repository of the checkout as it stands, with what is not yet committed. */
export async function gitUrl(folder) {
  const repository = join(folder, 'nightloom.git');
  const config = ['user.name=Test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  const flags = [...config.flatMap((each) => ['-c', each]), '--git-dir', repository, '--work-tree', '.'];
  await run(folder, 'git', 'init', '--bare', repository);
  await run(packagePath(), 'git', ...flags, 'add', '--all');
  await run(packagePath(), 'git', ...flags, 'commit', '--no-verify', '--message', 'The checkout');
  return `git+file://${repository}`;
}

/** Makes a project whose one dependency is the package. */
export async function install(project, source) {
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}');
  await run(project, 'npm', 'install', source);
}
