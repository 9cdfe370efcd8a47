import { fold } from '../../../platform/text/fold.ts';

export interface FileProblem {
  path: string;
  message: string;
  /** The file did not come in. Otherwise it did, or is no note, and this is a warning. */
  refused: boolean;
  /** For a document: what the file was like when it was refused. */
  stamp?: string | null;
}

/** What a note or a file can be recognised by. `identity` is the inode with its birth time. */
export interface Likeness {
  key: string;
  identity: string | null;
  hash: string | null;
}

const fileName = (key: string) => key.slice(key.lastIndexOf('/') + 1);

/** The strongest evidence first, so that files with equal text each keep their own note. */
const EVIDENCE: ((item: Likeness) => string | null)[] = [
  ({ identity }) => identity,
  ({ hash, key }) => hash && `${hash}/${fold(key)}`,
  ({ hash, key }) => hash && `${hash}/${fileName(key)}`,
  ({ hash }) => hash,
  ({ key }) => key.toLowerCase(),
];

/** Pairs files at new paths with notes whose file is gone. Each is used at most once. */
export function matchMoves<Note extends Likeness, File extends Likeness>(gone: Note[], appeared: File[]) {
  const moves = new Map<File, Note>();
  const unmatched = new Set(gone);
  for (const evidenceOf of EVIDENCE) {
    const waiting = new Map<string, Note[]>();
    for (const note of [...unmatched].reverse()) {
      const evidence = evidenceOf(note);
      if (evidence && !waiting.get(evidence)?.push(note)) waiting.set(evidence, [note]);
    }
    for (const file of appeared) {
      const note = moves.has(file) ? undefined : waiting.get(evidenceOf(file) ?? '')?.pop();
      if (!note) continue;
      moves.set(file, note);
      unmatched.delete(note);
    }
  }
  return moves;
}

export interface Tally {
  /** Notes that the vault had. */
  known: number;
  /** Of those, the ones whose text or whose very file is still there. */
  recognised: number;
  /** Of those, the ones with no file any more. */
  lost: number;
  /** Of those, the ones that the rules now leave out. */
  excluded: number;
  /** Files that are no known note's: new ones, and other files with other text under a known name. */
  strangers: number;
  /** The folder itself is not the one that was last read. */
  replaced: boolean;
  /** The folder was in order a moment ago, and has been watched since. */
  witnessed: boolean;
}

export type Verdict = 'ordinary' | 'empty' | 'other_folder' | 'mass_deletion' | 'all_excluded' | 'most_excluded';

const FEW = 2;
const MANY = 10;

/** Tells a person's edits and deletions from an unplugged disk, a stray rule or a mix-up of folders. */
export function judgeChanges({ known, recognised, lost, excluded, strangers, replaced, witnessed }: Tally): Verdict {
  if (excluded > 0 && recognised === 0 && strangers === 0) return 'all_excluded';
  if (excluded > FEW && excluded * 2 > known) return 'most_excluded';
  if (known === 0 || (witnessed && !replaced && lost <= FEW)) return 'ordinary';
  const mostLost = lost * 2 > known;
  if (recognised === 0 && lost > 0) return strangers === 0 ? 'empty' : 'other_folder';
  if (replaced && recognised * 2 < known && strangers > 0) return 'other_folder';
  if (mostLost && lost > FEW && strangers > recognised) return 'other_folder';
  return mostLost && (replaced || lost >= MANY) ? 'mass_deletion' : 'ordinary';
}

/** The folders that a key lies in, outermost first, each with its slash. */
export const foldersOf = (key: string) => [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));

function countByFolder(notes: { key: string }[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const folder of notes.flatMap(({ key }) => foldersOf(key))) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  return counts;
}

/** How many notes each lost, by folder. */
export type LostFolders = Record<string, number>;

/**
 * The subfolders that lost all their notes in the way that an unmounted disk does: left empty, or gone with many.
 * One that was `held` stays so until most are back, whatever is saved into it meanwhile.
 */
export function lostFolders(
  notes: { key: string }[],
  lost: { key: string }[],
  empty: Set<string>,
  held: LostFolders,
): LostFolders {
  if (lost.length === 0) return {};
  const known = countByFolder(notes);
  const found = new Map<string, number>();
  for (const [folder, count] of countByFolder(lost)) {
    if (foldersOf(folder).some((outer) => found.has(outer))) continue;
    const before = held[folder];
    const whole = count === known.get(folder) && (count >= MANY || (count > FEW && empty.has(folder)));
    if (whole || (before !== undefined && count * 2 >= before)) found.set(folder, before ?? count);
  }
  return Object.fromEntries(found);
}
