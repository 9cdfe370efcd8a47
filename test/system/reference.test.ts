import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packagePath } from '../../platform/package-root.ts';

test('the reference is what the code gives today', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [packagePath('dist/scripts/reference.js')]);
  expect(await readFile(packagePath('docs/reference.md'), 'utf8'), 'Run: npm run docs').toBe(stdout);
});
