import { posix } from 'node:path';
import type { Queryable } from '../../../platform/db/database.ts';
import { predecessorAmong } from '../../../platform/text/resemblance.ts';
import { formatOf } from '../../documents/index.ts';
import { readNoteFile } from '../files/note-file.ts';
import { matcherOf, reachOf } from '../files/patterns.ts';
import { openingsOf, returningPrivateKeys, type VaultNote } from '../notes-store.ts';
import type { Vault } from '../store.ts';
import { type FileProblem, foldersOf } from './changes.ts';
import type { Survey } from './survey.ts';

/** What holds for the note at a key, apart from its own front matter. */
export type ProtectionOf = (key: string) => { indexOnly: boolean; protectedAs: string | null };

interface Situation {
  vault: Vault;
  notes: VaultNote[];
  survey: Survey;
  /** Lists of patterns. What one covers, another cannot except. */
  lists: string[][];
  /** Index-only for this pass, whatever the patterns say. */
  alsoPrivate: VaultNote[];
}

const carriedWarning = (path: string): FileProblem => ({
  path,
  message:
    'It came from an index-only place, and stays index-only. To settle that, name it or its folder in ' +
    '.nightloom-index-only: as it is to keep it from models, or after a ! to let them read it.',
  refused: false,
});

/** A deleted note's key is not kept. Only a pattern for all files of its type reaches this stand-in. */
const unknownPlace = (key: string) => `\ufffd/\ufffd${posix.extname(key)}`;

/** For each folder with notes in it, where one of them was protected, or null unless all of them carry protection. */
function foldersCarried(keys: string[], carried: Map<string, string>): Map<string, string | null> {
  const folders = new Map<string, string | null>();
  for (const key of keys) {
    for (const folder of foldersOf(key))
      if (folders.get(folder) !== null) folders.set(folder, carried.get(key) ?? null);
  }
  return folders;
}

/**
 * A pattern names a place, but what its owner protects is a text. So a text that leaves the place, by a move, a copy,
 * or a deletion and a return, carries the protection along, until a pattern names the new place and not the old one.
 */
export async function planProtection(db: Queryable, situation: Situation) {
  const { vault, notes, survey, lists, alsoPrivate } = situation;
  const matchers = lists.map(matcherOf);
  const covers = (key: string) => matchers.some((list) => list.covers(key));
  /** A document is index-only by default, which is nobody's choice. */
  function placeOf(note: VaultNote): string | null {
    const byPattern = covers(note.key) || (note.indexOnly && !note.statedIndexOnly && !formatOf(note.key));
    return note.protectedAs ?? (byPattern ? note.key : null);
  }

  const carried = new Map(notes.flatMap(({ key, protectedAs }) => (protectedAs ? [[key, protectedAs] as const] : [])));
  const arrivals = survey.candidates.filter(
    ({ key, hash, note }) => (note?.key !== key || note.hash !== hash) && !covers(key),
  );
  const texts = arrivals.filter(({ empty }) => !empty);
  const hashes = new Set(texts.map(({ hash }) => hash));
  const copied = new Map(
    notes.filter((note) => hashes.has(note.hash) && placeOf(note)).map((note) => [note.hash, note]),
  );
  const unknown = texts.filter(({ note }) => !note);
  for (const key of unknown.length > 0 ? await returningPrivateKeys(db, vault, unknown) : []) {
    carried.set(key, unknownPlace(key));
  }
  for (const { key, hash, empty, note } of arrivals) {
    const original = empty ? undefined : copied.get(hash ?? '');
    const place = (note && note.key !== key && placeOf(note)) || (original && placeOf(original));
    if (place) carried.set(key, place);
  }

  // A file that was moved and edited at once, as by git, has neither its inode nor its hash to be known by.
  const gone = new Map([...survey.lost, ...survey.excluded].filter(placeOf).map((note) => [note.key, note]));
  if (gone.size > 0 && texts.length > 0) {
    const predecessorOf = predecessorAmong(await openingsOf(db, [...gone.values()]));
    for (const { key, path, note } of texts.filter(({ key }) => !carried.has(key))) {
      const file = await readNoteFile(vault.folder, path);
      const found = predecessorOf({ key, isNew: !note, body: file && 'body' in file ? file.body : '' });
      const before = found && gone.get(found.key);
      if (before) carried.set(key, placeOf(before) ?? before.key);
    }
  }

  const reaches = lists.flat().map(reachOf);
  const isSettled = (key: string, place: string) => reaches.some((names) => names(key) && !names(place));
  for (const [key, place] of carried) if (isSettled(key, place)) carried.delete(key);

  // What is written into a private folder after it was renamed is as private as what was there.
  const added = new Set(survey.candidates.filter(({ note }) => !note).map(({ key }) => key));
  if (carried.size > 0 && added.size > 0) {
    const known = [...survey.view.listing.notes.keys()].filter((key) => !added.has(key) || carried.has(key));
    const folders = foldersCarried(known, carried);
    for (const key of added) {
      const place = folders.get(foldersOf(key).findLast((folder) => folders.has(folder)) ?? '');
      if (place && !carried.has(key) && !isSettled(key, place)) carried.set(key, place);
    }
  }

  const kept = new Set(alsoPrivate.map(({ key }) => key));
  const protectionOf: ProtectionOf = (key) => {
    const protectedAs = carried.get(key) ?? null;
    const byRule = covers(key) || (formatOf(key) !== undefined && !matchers.some((list) => list.excepts(key)));
    return { indexOnly: byRule || protectedAs !== null || kept.has(key), protectedAs };
  };
  const paths = [...carried.keys()].flatMap((key) =>
    covers(key) ? [] : (survey.view.listing.notes.get(key)?.path ?? []),
  );
  return { protectionOf, warnings: paths.map(carriedWarning) };
}
