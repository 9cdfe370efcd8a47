import { relative, sep } from 'node:path';
import { watch } from 'chokidar';
import { codeOf, Problem } from '../../../platform/problem.ts';
import { reasonOf } from './files.ts';
import { RULE_FILES, type VaultRules } from './rules.ts';

export interface FolderEvents {
  /** `path` is a file's, relative to the folder. Without one, anything may have changed. */
  onChange(path?: string): void;
  onError(problem: Problem): void;
}

function explain(folder: string, error: unknown): Problem {
  const atLimit = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EMFILE';
  const remedy = atLimit ? " Raise the system's limit on watches (on Linux, fs.inotify.max_user_watches)." : '';
  const message = `Cannot watch all of ${folder} (${reasonOf(error)}), so changes may come in late.${remedy}`;
  return new Problem('unavailable', message, { cause: error });
}

/** Resolves once changes are being heard. */
export async function watchFolder(folder: string, rules: VaultRules, { onChange, onError }: FolderEvents) {
  const inside = (path: string) => relative(folder, path).split(sep).join('/');
  const watcher = watch(folder, {
    ignoreInitial: true,
    followSymlinks: false,
    // The scan reports what cannot be read, and tells an editor's save from a deletion.
    ignorePermissionErrors: true,
    atomic: false,
    ignored(path, stats) {
      const key = inside(path).normalize('NFC');
      if (key === '' || RULE_FILES.some((file) => `${file}/`.startsWith(`${key}/`))) return false;
      if (stats) return rules.excludes(key, stats.isDirectory() ? 'folder' : 'file');
      return rules.excludes(key, 'folder') && rules.excludes(key, 'file');
    },
  });
  watcher.on('all', (event, path) => onChange(event === 'addDir' || event === 'unlinkDir' ? undefined : inside(path)));
  await new Promise<void>((resolve) => {
    watcher.on('ready', resolve).on('error', (error) => {
      onError(explain(folder, error));
      resolve();
    });
  });
  return { close: () => watcher.close() };
}
