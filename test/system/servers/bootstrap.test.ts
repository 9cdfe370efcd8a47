import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../../platform/package-root.ts';
import { runProgram } from '../../../workers/servers/programs.ts';
import { tempFolder } from '../../support/servers.ts';

/** A tiny project with the real scripts and compiler, and an `npm` that installs one package and runs `prepare`. */
function checkout(node = '>=20.0.0') {
  const root = tempFolder();
  const at = (path) => join(root, path);
  const write = (path, content) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o755 });
  };
  for (const path of ['scripts/bootstrap', 'scripts/bootstrap.mjs']) {
    cpSync(packagePath(path), at(path), { recursive: true });
  }
  write('package.json', { type: 'module', engines: { node } });
  write('package-lock.json', {
    packages: { 'node_modules/tea': { version: '2.0.0' }, 'node_modules/rare': { version: '1.0.0', optional: true } },
  });
  write('tsconfig.json', { compilerOptions: { rootDir: '.', types: [] }, include: ['scripts'] });
  write('scripts/build-workflows.ts', `import { writeFileSync } from 'node:fs'; writeFileSync(process.argv[2], '');`);
  write('node_modules/tea/package.json', { version: '1.0.0' });
  symlinkSync(packagePath('node_modules/typescript'), at('node_modules/typescript'));
  write(
    'bin/npm',
    `#!/bin/sh
    echo "$@" | tee -a npm-calls
    echo '{"version":"2.0.0"}' > node_modules/tea/package.json
    exec "${process.execPath}" scripts/bootstrap.mjs --prepare`,
  );
  const env = { PATH: `${at('bin')}:${process.env.PATH}`, NODE_ENV: 'production' };
  return { at, write, bootstrap: () => runProgram(process.execPath, [at('scripts/bootstrap.mjs')], { env }) };
}

test('two runs at once install and build once, on standard error, and the next has nothing to do', async () => {
  const { at, bootstrap } = checkout();
  const runs = await Promise.all([bootstrap(), bootstrap()]);
  expect(runs.map((run) => run.stdout)).toEqual(['', '']);
  expect(runs.filter((run) => run.stderr.includes('Building'))).toHaveLength(1);
  expect(readFileSync(at('npm-calls'), 'utf8')).toMatch(/^ci --include=dev.*\n$/);
  expect(await bootstrap()).toEqual({ stdout: '', stderr: '' });
});

test('a build follows the sources, and one that fails leaves the last good one in place', async () => {
  const { at, write, bootstrap } = checkout();
  write('scripts/old.ts', 'export const old = 1;');
  await bootstrap();
  rmSync(at('scripts/old.ts'));
  write('scripts/new.ts', 'export const = ;');
  await expect(bootstrap()).rejects.toThrow('The build failed');
  expect(existsSync(at('dist/scripts/old.js'))).toBe(true);
  write('scripts/new.ts', 'export const fresh = 1;');
  await bootstrap();
  expect(['old', 'new'].map((name) => existsSync(at(`dist/scripts/${name}.js`)))).toEqual([false, true]);
});

test('a Node that is too old is named, with the one that is needed', async () => {
  await expect(checkout('>=100.0.0').bootstrap()).rejects.toThrow(
    `100.0.0 or newer, and this is ${process.versions.node}`,
  );
});
