import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import {
  API_SOURCE,
  addNotes,
  changeNotes,
  type HeldNote,
  holdNotesAt,
  listNoteSizes,
  type NoteInput,
  readNotes,
  redateNotes,
  removeNote,
  type ShownNote,
  touchNote,
} from '../../platform/db/notes.ts';
import { readerOf } from '../../platform/db/readers.ts';
import { remembersDeletions, vaultFileOf } from '../../platform/db/source-notes.ts';
import { removeAutoTags } from '../../platform/db/tags.ts';
import { ensureUser, requireUser } from '../../platform/db/users.ts';
import { MAX_NOTE_BYTES } from '../../platform/markdown/note-limits.ts';
import { cursorAt, type List, type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type DayOrTime, instantOf } from '../../platform/time/periods.ts';

/** A page of notes ends early rather than hold more text than this. It is more than the largest note. */
const PAGE_BYTES = 16 * 1024 * 1024;

export const noSuchNote = (key: string) =>
  new Problem('not_found', `There is no note with the key ${JSON.stringify(key)}.`);

type GivenNote = Omit<NoteInput, 'created_at' | 'updated_at'> & {
  created_at?: DayOrTime | null | undefined;
  updated_at?: DayOrTime | null | undefined;
};

async function withInstants({ db, settings }: Services, user: string, notes: GivenNote[]): Promise<NoteInput[]> {
  const dated = notes.some((note) => note.created_at || note.updated_at);
  const zone = dated ? (await readerOf(db, user, settings.timezone)).zone : settings.timezone;
  const instant = (given: GivenNote['created_at']) => (given ? instantOf(given, zone) : null);
  return notes.map((note) => ({ ...note, created_at: instant(note.created_at), updated_at: instant(note.updated_at) }));
}

function checkNotes(notes: GivenNote[]): void {
  const seen = new Set<string>();
  for (const { key, body } of notes) {
    const [name, bytes] = [JSON.stringify(key), Buffer.byteLength(body)];
    if (bytes > MAX_NOTE_BYTES) {
      const limit = `${MAX_NOTE_BYTES / 2 ** 20} MB (${MAX_NOTE_BYTES} bytes)`;
      throw new Problem('too_large', `The note ${name} has ${bytes} bytes, and the limit is ${limit}. Split it.`);
    }
    if (seen.has(key)) throw new Problem('invalid', `The note ${name} is given twice.`);
    seen.add(key);
  }
}

/** A person may delete their own notes, and those of a source that will not bring them back. */
export const isDeletable = ({ source }: Pick<HeldNote, 'source'>) =>
  source === API_SOURCE || remembersDeletions(source);

/** A source changes only its own notes. */
export async function holdOwnNotes(tx: Queryable, user: string, keys: string[], toDelete = false): Promise<HeldNote[]> {
  const held = await holdNotesAt(tx, user, keys);
  const foreign = held.find((note) => (toDelete ? !isDeletable(note) : note.source !== API_SOURCE));
  if (!foreign) return held;
  const file = await vaultFileOf(tx, foreign.source, foreign.key);
  const origin = file ? `the file ${file}. Change or delete that file` : `${foreign.source}. Change it there`;
  throw new Problem('conflict', `The note ${JSON.stringify(foreign.key)} comes from ${origin} instead.`);
}

/** Returns how many of these notes, which exist, were changed. */
async function updateNotes(tx: Queryable, user: string, notes: NoteInput[]): Promise<number> {
  if (notes.length === 0) return 0;
  const tagsAt = new Map(notes.map(({ key, tags }) => [key, tags]));
  const held = await holdOwnNotes(tx, user, [...tagsAt.keys()]);
  const changed = new Set(await changeNotes(tx, user, notes));
  for (const { id, key } of held.filter((note) => note.hasAutoTags)) {
    const kept = tagsAt.get(key);
    if (!kept || (await removeAutoTags(tx, id, { kept })) === 0 || changed.has(key)) continue;
    await touchNote(tx, id);
    changed.add(key);
  }
  return new Set([...changed, ...(await redateNotes(tx, user, notes))]).size;
}

/** Writes all of the notes or none, and makes the user if there is none. `before` and `after` join the transaction. */
export async function putNotes(
  services: Services,
  user: string,
  given: GivenNote[],
  { before, after }: Partial<Record<'before' | 'after', (tx: Queryable, notes: NoteInput[]) => Promise<void>>> = {},
) {
  checkNotes(given);
  const notes = await withInstants(services, user, given);
  const counts = await services.db.transaction(async (tx) => {
    await ensureUser(tx, user);
    await before?.(tx, notes);
    const added = new Set(await addNotes(tx, user, notes));
    const existing = notes.filter(({ key }) => !added.has(key));
    const updated = await updateNotes(tx, user, existing);
    await after?.(tx, notes);
    return { created: added.size, updated, unchanged: existing.length - updated };
  });
  await settle(services, { user, keys: notes.map(({ key }) => key) });
  services.nudge();
  return counts;
}

export async function showNote(services: Services, user: string, key: string): Promise<ShownNote> {
  const [note] = await readNotes(services.db, user, [key]);
  if (note) return note;
  await requireUser(services, user);
  throw noSuchNote(key);
}

export async function putNote(services: Services, user: string, note: GivenNote): Promise<ShownNote> {
  await putNotes(services, user, [note]);
  return showNote(services, user, note.key);
}

export async function getNote(services: Services, user: string, key: string): Promise<ShownNote> {
  await settle(services, { user, keys: [key] });
  return showNote(services, user, key);
}

export async function deleteNote(services: Services, user: string, key: string): Promise<void> {
  await requireUser(services, user);
  await services.db.transaction(async (tx) => {
    const [note] = await holdOwnNotes(tx, user, [key], true);
    if (!note) throw noSuchNote(key);
    await removeNote(tx, note.id);
  });
  services.nudge();
}

/** In the order of their keys. */
export async function listNotes(services: Services, user: string, query: ListQuery): Promise<List<ShownNote>> {
  await requireUser(services, user);
  const read = (after = '', limit: number) => listNoteSizes(services.db, user, after, limit);
  const page = await readList(query, textPlace, read, (note) => note.key);
  const keys: string[] = [];
  let total = 0;
  for (const { key, bytes } of page.items) {
    total += bytes;
    if (total <= PAGE_BYTES) keys.push(key);
  }
  await settle(services, { user, keys });
  const next = keys.length < page.items.length ? cursorAt(keys.at(-1)) : page.next;
  return { items: await readNotes(services.db, user, keys), next };
}
