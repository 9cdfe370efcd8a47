import { isDeepStrictEqual } from 'node:util';
import type { Conventions } from '../../../platform/markdown/conventions.ts';
import { isBackup } from '../files/apps.ts';
import type { FolderView } from '../files/folder.ts';
import { isUnseen, type ListedNote } from '../files/listing.ts';
import { readNoteFile } from '../files/note-file.ts';
import type { VaultNote } from '../notes-store.ts';
import { type FileProblem, matchMoves } from './changes.ts';
import { type Refused, standingRefusal } from './documents.ts';

export interface Candidate extends ListedNote {
  /** Null if the file was not read. */
  hash: string | null;
  /** The note that this file is, at this path or an earlier one. */
  note: VaultNote | undefined;
  empty: boolean;
  conventions: Conventions | null;
}

export interface Survey {
  view: FolderView;
  /** Files that are new, moved or perhaps changed. */
  candidates: Candidate[];
  /** Documents that were refused before, and have not changed. */
  refusals: FileProblem[];
  /** Notes whose file is gone. */
  lost: VaultNote[];
  /** Notes that the rules now leave out. */
  excluded: VaultNote[];
  /** An app's backups, which were once taken for notes. Their going is no loss. */
  backups: VaultNote[];
  recognised: number;
  strangers: number;
}

/** Compares a folder with a vault's notes, and writes nothing. It keeps hashes and no text, so memory stays small. */
export async function surveyFolder(
  folder: string,
  view: FolderView,
  notes: VaultNote[],
  { refused = new Map(), readsAll = false }: { refused?: Refused; readsAll?: boolean } = {},
): Promise<Survey> {
  const { listing, rules } = view;
  const byKey = new Map(notes.map((note) => [note.key, note]));
  const candidates: Candidate[] = [];
  const refusals: FileProblem[] = [];
  for (const file of listing.notes.values()) {
    const note = byKey.get(file.key);
    const conventions = rules.conventionsOf(file.key);
    if (note?.stamp === file.stamp && note.path === file.path && isDeepStrictEqual(note.conventions, conventions))
      continue;
    const refusal = standingRefusal(refused, file);
    if (refusal) {
      refusals.push(refusal);
      continue;
    }
    const read = notes.length > 0 || readsAll ? await readNoteFile(folder, file.path) : undefined;
    const { hash = null, empty = false } = read && 'hash' in read ? read : {};
    candidates.push({ ...file, note, hash, empty, conventions });
  }

  const backups = notes.filter(({ key }) => isBackup(key));
  const gone = new Set(notes.filter(({ key }) => !isBackup(key) && !listing.notes.has(key) && !isUnseen(listing, key)));
  const appeared = candidates.filter(({ note }) => !note);
  for (const [file, note] of matchMoves([...gone], appeared)) {
    file.note = note;
    gone.delete(note);
  }

  const strangers = candidates.filter(
    ({ note, hash, identity }) => !note || (hash !== note.hash && (!identity || identity !== note.identity)),
  );
  const isExcluded = ({ key }: VaultNote) => rules.excludes(key, 'file');
  return {
    view,
    candidates,
    refusals,
    lost: [...gone].filter((note) => !isExcluded(note)),
    excluded: [...gone].filter(isExcluded),
    backups,
    recognised: notes.length - backups.length - gone.size - strangers.filter(({ note }) => note).length,
    strangers: strangers.length,
  };
}

/** What a save in progress would also look like: a missing file, or an emptied one. */
export function doubtsOf({ lost, candidates }: Survey): Set<number> {
  const emptied = candidates.flatMap(({ note, empty, hash }) => (note && empty && note.hash !== hash ? [note] : []));
  return new Set([...lost, ...emptied].map(({ id }) => id));
}
