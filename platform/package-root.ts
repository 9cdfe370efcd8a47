import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

function findRoot(folder: string): string {
  return existsSync(join(folder, 'package.json')) ? folder : findRoot(dirname(folder));
}

const root = findRoot(dirname(fileURLToPath(import.meta.url)));

/** A path inside the package, whether this module runs from its source or from `dist`. */
export function packagePath(...segments: string[]): string {
  return join(root, ...segments);
}

/** What the build makes of web/. */
export const PAGE_FOLDER = packagePath('dist/web');
