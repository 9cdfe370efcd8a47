import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { API_SOURCE } from '../../platform/db/notes.ts';
import { requireUser } from '../../platform/db/users.ts';
import { fileStem, linkName } from '../../platform/markdown/link-names.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type Splice, spliced } from '../../platform/text/decode-text.ts';
import { editFile, holdFile } from '../vaults/index.ts';
import * as store from './edits-store.ts';
import { requireSuggestion } from './operations.ts';
import { linkSplice, tagsSplice } from './splices.ts';
import { meansOnly, readAutoTags } from './store.ts';

const quoted = JSON.stringify;
const changed = (key: string) =>
  new Problem('conflict', `The note ${quoted(key)} has changed meanwhile. It was left as it is.`);

/** Holds a note that may be edited: one that came by HTTP or SQL, or a file of a vault whose owner has allowed it. */
async function holdNote(tx: Queryable, user: string, id: number) {
  const file = await holdFile(tx, user, id);
  const note = await store.holdEditable(tx, id);
  if (!note) throw new Problem('not_found', 'The note has been deleted.');
  if (note.isDocument || (!file && note.source !== API_SOURCE)) {
    const origin = note.isDocument ? 'a document' : note.source;
    throw new Problem('conflict', `The note ${quoted(note.key)} comes from ${origin}. Change it there instead.`);
  }
  if (file && !file.editable) {
    const command = `nightloom vaults allow-edits ${quoted(file.folder)}`;
    throw new Problem(
      'forbidden',
      `Edits to this vault are not allowed. Its owner can allow them with \`${command}\`.`,
    );
  }
  return { note, file };
}

type Held = Awaited<ReturnType<typeof holdNote>>;

/** The file goes first. If the process dies before the commit, the vault's next scan brings the note along. */
async function write(tx: Queryable, { note, file }: Held, splice: Splice, targetId: number | null): Promise<void> {
  await store.saveBody(tx, note, spliced(note.body, splice), targetId);
  if (file) await editFile(file, note.body, splice);
}

async function afterWrite(services: Services, user: string, key: string): Promise<void> {
  await settle(services, { user, keys: [key] });
  services.nudge();
}

async function makeEdit(
  services: Services,
  { user, noteId, targetId }: { user: string; noteId: number; targetId: number | null },
  plan: (note: store.EditableNote) => Splice,
): Promise<store.Edit> {
  const { edit, splice, bodyHash } = await services.db.transaction(async (tx) => {
    const { note } = await holdNote(tx, user, noteId);
    const splice = plan(note);
    return { edit: await store.recordEdit(tx, note, splice, targetId), splice, bodyHash: note.bodyHash };
  });
  await services.db.transaction(async (tx) => {
    const held = await holdNote(tx, user, noteId);
    if (held.note.bodyHash !== bodyHash) throw changed(held.note.key);
    await write(tx, held, splice, targetId);
  });
  await afterWrite(services, user, edit.note);
  return edit;
}

export async function acceptSuggestion(services: Services, user: string, id: number): Promise<store.Edit> {
  const suggestion = await requireSuggestion(services, user, id);
  const { target: key, noteId, targetId } = suggestion;
  const isUnique = await meansOnly(services.db, user, linkName(fileStem(key)), targetId);
  const name = isUnique ? fileStem(key) : key.slice(0, key.lastIndexOf('/') + 1) + fileStem(key);
  return makeEdit(services, { user, noteId, targetId }, (note) => {
    if (note.bodyHash !== suggestion.bodyHash) throw changed(note.key);
    const splice = linkSplice(note, { key, name }, suggestion);
    if (!splice) throw new Problem('conflict', `${quoted(note.key)} has no place where this link would work.`);
    return splice;
  });
}

export async function acceptTags(services: Services, user: string, key: string): Promise<store.Edit> {
  await requireUser(services, user);
  await settle(services, { user, keys: [key] });
  const found = await readAutoTags(services.db, user, key);
  if (!found) throw new Problem('not_found', `There is no note with the key ${quoted(key)}.`);
  if (found.tags.length === 0)
    throw new Problem('conflict', `The note ${quoted(key)} has no automatic tags to accept.`);
  return makeEdit(services, { user, noteId: found.id, targetId: null }, ({ body }) => {
    const splice = tagsSplice(body, found.tags, found.dialect);
    if (!splice)
      throw new Problem('conflict', `The front matter of ${quoted(key)} cannot take tags safely. Add them by hand.`);
    return splice;
  });
}

/** Later changes elsewhere in the note stay. */
export async function undoEdit(services: Services, user: string, id: number): Promise<void> {
  await requireUser(services, user);
  const [edit] = await store.listEdits(services.db, user, { id });
  if (!edit) throw new Problem('not_found', `${quoted(user)} has no edit ${id} that still stands.`);
  await services.db.transaction(async (tx) => {
    const held = await holdNote(tx, user, edit.noteId);
    const { body, key } = held.note;
    const start = body.startsWith(edit.inserted, edit.start) ? edit.start : body.indexOf(edit.inserted);
    if (start < 0 || (start !== edit.start && start !== body.lastIndexOf(edit.inserted))) throw changed(key);
    await store.dropEdit(tx, id);
    await write(tx, held, { start, end: start + edit.inserted.length, text: edit.removed }, null);
  });
  await afterWrite(services, user, edit.note);
}

export async function listEdits(services: Services, user: string, query: ListQuery) {
  await requireUser(services, user);
  const read = (before: number | undefined, limit: number) => store.listEdits(services.db, user, { before }, limit);
  return readList(query, idPlace, read, ({ id }) => id);
}
