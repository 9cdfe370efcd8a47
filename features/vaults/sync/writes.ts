import { isDeepStrictEqual } from 'node:util';
import type { Queryable } from '../../../platform/db/database.ts';
import { dialectOf } from '../../../platform/markdown/conventions.ts';
import { readFrontMatter } from '../../../platform/markdown/front-matter.ts';
import { HOUR } from '../../../workflows/rules/duration.ts';
import { formatOf } from '../../documents/index.ts';
import { isUnseen, type Listing } from '../files/listing.ts';
import { editDate, noteDates } from '../files/note-dates.ts';
import { type NoteFile, readNoteFile } from '../files/note-file.ts';
import {
  addAttachments,
  attachmentsOf,
  deleteAttachments,
  type FileRecord,
  type NoteWrite,
  otherOwners,
  writeNotes,
} from '../notes-store.ts';
import { changeVault, type Vault } from '../store.ts';
import type { FileProblem } from './changes.ts';
import { withText } from './documents.ts';
import type { VaultOptions, VaultReport } from './options.ts';
import type { ProtectionOf } from './protection.ts';
import type { Candidate } from './survey.ts';

const BATCH_ROWS = 200;
const BATCH_CHARACTERS = 4_000_000;
const BATCH_MS = 2000;
/** No two time zones are further apart. */
const WIDEST_ZONE_GAP_MS = 26 * HOUR;

export interface Target {
  options: VaultOptions;
  vault: Vault;
  /** Grows with each batch that commits. */
  counts: Pick<VaultReport, 'added' | 'changed' | 'moved' | 'deleted'>;
  protectionOf: ProtectionOf;
  signal: AbortSignal | undefined;
}

export async function inBatches<Row>(
  { options, vault, signal }: Target,
  rows: Row[],
  write: (tx: Queryable, vault: Vault, batch: Row[]) => Promise<unknown>,
  onCommit?: (count: number) => void,
): Promise<void> {
  for (let start = 0; start < rows.length; start += BATCH_ROWS) {
    signal?.throwIfAborted();
    const batch = rows.slice(start, start + BATCH_ROWS);
    await changeVault(options.db, vault, (tx) => write(tx, vault, batch));
    onCommit?.(batch.length);
  }
}

function toWrite({ options, vault, protectionOf }: Target, candidate: Candidate, file: NoteFile): NoteWrite {
  const { key, path, note, conventions } = candidate;
  const { indexOnly, protectedAs } = protectionOf(key);
  const zone = vault.zone ?? options.defaultZone;
  const frontMatter = readFrontMatter(file.body, dialectOf(key, conventions));
  // A save by rename gives a file a new birth time, which is not the note's.
  const times = { ...file.times, createdAt: note?.createdAt ?? file.times.createdAt };
  const dates = noteDates({ key, day: conventions?.day, frontMatter, zone, file: times });
  const edited = !note || note.hash !== file.hash;
  const updatedAt = note
    ? editDate({ before: note.statedUpdated, now: frontMatter.updated }, zone, times.modifiedAt)
    : dates.updatedAt;
  // The same file gives another date when the reader or the vault's format has changed. A new zone moves no note.
  const redated =
    note && Math.abs(Number(dates.createdAt ?? note.createdAt) - Number(note.createdAt)) > WIDEST_ZONE_GAP_MS;
  return {
    id: note?.id ?? null,
    key,
    body: edited ? file.body : null,
    original: edited ? file.original : undefined,
    createdAt: edited || redated || note.key !== key ? dates.createdAt : null,
    updatedAt: edited ? updatedAt : redated && note.unedited ? dates.updatedAt : null,
    conventions,
    indexOnly: frontMatter.indexOnly || indexOnly,
    protectedAs,
    path,
    stamp: file.stamp,
    identity: file.identity,
    hash: file.hash,
    statedUpdated: frontMatter.updated,
    statedIndexOnly: frontMatter.indexOnly,
    warnings: [...new Set([...file.warnings, ...frontMatter.warnings, ...dates.warnings])],
  };
}

export function warningsOf({ path, warnings }: FileRecord): FileProblem[] {
  return warnings.map((message) => ({ path, message, refused: false }));
}

const essenceOf = (note: FileRecord & { key: string; indexOnly: boolean }) =>
  [
    note.key,
    note.indexOnly,
    note.protectedAs,
    note.path,
    note.stamp,
    note.identity,
    note.hash,
    note.conventions,
    note.warnings,
  ] as const;

/** Reads and stores files a batch at a time. Returns their problems, and the ids of the known notes that were read. */
export async function writeFiles(target: Target, candidates: Candidate[]) {
  const { options, vault, counts, signal } = target;
  const problems: FileProblem[] = [];
  const current = new Set<number>();
  const newKeys = candidates.filter(({ key, note }) => note?.key !== key).map(({ key }) => key);
  const owners = await otherOwners(options.db, vault, newKeys);

  let batch: { write: NoteWrite; note: Candidate['note'] }[] = [];
  let [characters, begunAt] = [0, performance.now()];
  async function commit(done: number): Promise<void> {
    const writes = batch.map(({ write }) => write);
    await inBatches(target, writes, writeNotes);
    for (const { write, note } of batch) {
      if (!note) counts.added++;
      else if (note.key !== write.key) counts.moved++;
      if (note && (write.body !== null || note.indexOnly !== write.indexOnly)) counts.changed++;
    }
    [batch, characters, begunAt] = [[], 0, performance.now()];
    options.onProgress?.(done, candidates.length);
  }

  // Documents are slow to read, so the notes go first and are stored before them.
  const documents = candidates.filter(({ key }) => formatOf(key));
  const ordered = [...candidates.filter(({ key }) => !formatOf(key)), ...documents];
  for (const [index, candidate] of ordered.entries()) {
    signal?.throwIfAborted();
    const full = batch.length >= BATCH_ROWS || characters >= BATCH_CHARACTERS;
    if (full || candidate === documents[0] || performance.now() - begunAt > BATCH_MS) await commit(index);
    const { key, path, note } = candidate;
    const owner = owners.get(key);
    const read = owner
      ? { refusal: `A note from another source (${owner}) has this key. Rename the file, or delete that note.` }
      : await readNoteFile(options.folder, path);
    if (!read) continue;
    // Emptied since the survey, so a save is under way.
    if (note && 'hash' in read && read.empty && read.hash !== candidate.hash) continue;
    const file: Awaited<ReturnType<typeof withText>> = 'refusal' in read ? read : await withText(target, read, note);
    if ('refusal' in file) {
      problems.push({ path, message: file.refusal, refused: true, stamp: file.stamp });
      continue;
    }

    const write = toWrite(target, candidate, file);
    problems.push(...warningsOf(write));
    if (note) current.add(note.id);
    if (note && !write.createdAt && isDeepStrictEqual(essenceOf(note), essenceOf(write))) continue;
    batch.push({ write, note });
    characters += (write.body?.length ?? 0) + (write.original?.bytes.length ?? 0);
  }
  if (candidates.length > 0) await commit(candidates.length);
  return { problems, current };
}

/** Returns how many are on record afterwards. */
export async function writeAttachments(target: Target, listing: Listing, may: { add: boolean; delete: boolean }) {
  const known = await attachmentsOf(target.options.db, target.vault);
  const added = may.add ? [...listing.attachments].filter((key) => !known.has(key)) : [];
  const gone = may.delete ? [...known].filter((key) => !listing.attachments.has(key) && !isUnseen(listing, key)) : [];
  await inBatches(target, added, addAttachments);
  await inBatches(target, gone, deleteAttachments);
  return known.size + added.length - gone.length;
}
