import type { FileProblem, LostFolders, Verdict } from './changes.ts';

export function unavailableHold(folder: string, fault: string): string {
  return (
    `${folder} ${fault}, so nothing was deleted. If it is on a disk, plug that in. If it has moved, give its new path. ` +
    'If it is gone for good, use `nightloom vaults drop`.'
  );
}

export function brokenRulesHold(folder: string, broken: FileProblem[]): string {
  const files = broken.map(({ path }) => path).join(' and ');
  return (
    `${files} in ${folder} cannot be read, so it is not known which notes to leave out. Until that is mended ` +
    'or removed, known notes are updated and none is added or deleted.'
  );
}

export function lostFoldersHold(folder: string, lost: LostFolders): string | null {
  const named = Object.entries(lost).map(([name, notes]) => `${name} (${notes})`);
  if (named.length === 0) return null;
  return (
    `All notes of ${named.join(' and ')} in ${folder} are gone at once, so they were not deleted. If they are on a ` +
    'disk, plug that in. If you deleted them yourself, import the vault again with --force.'
  );
}

export function verdictHold(folder: string, verdict: Verdict, lost: number): string | null {
  const mendRules =
    "Look at .nightloomignore and Obsidian's excluded files. If that is meant, import it again with --force.";
  return {
    ordinary: null,
    empty:
      `${folder} looks empty, so nothing was deleted. If it is on a disk, plug that in. ` +
      'If you deleted the notes yourself, import it again with --force.',
    other_folder:
      `${folder} looks like another folder than the one that was read there before, so nothing was changed or ` +
      'deleted. To keep both, give this one another --user. To replace the old notes, import it again with --force.',
    mass_deletion:
      `Most notes of ${folder} (${lost}) are gone at once, so nothing was deleted. ` +
      'If you deleted them yourself, import it again with --force.',
    all_excluded: `The rules of ${folder} now leave out every note, so nothing was deleted. ${mendRules}`,
    most_excluded: `The rules of ${folder} now leave out most notes, so they were made index-only and not deleted. ${mendRules}`,
  }[verdict];
}
