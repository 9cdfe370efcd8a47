import type { Queryable } from '../../platform/db/database.ts';
import { listMarkable, templateHashes } from './marks-store.ts';
import { originalsOf } from './originals.ts';
import { readPair, sameTexts } from './pairs-store.ts';
import { hashOf } from './reading.ts';
import { readWritten, unreadNoteIds } from './texts-store.ts';

const NOTES_AT_ONCE = 50;
const quoted = JSON.stringify;

/** The marks that a run would add without asking the model. Notes that no run has read yet are read here. */
export async function previewMarks(db: Queryable, user: string): Promise<string[]> {
  const unread = await unreadNoteIds(db, user);
  const templates = new Set(await templateHashes(db, user));
  const hashes = new Map<number, string>();
  while (unread.length > 0) {
    for (const note of await readWritten(db, unread.splice(0, NOTES_AT_ONCE))) {
      const hash = hashOf(note);
      if (hash === null) continue;
      hashes.set(note.id, hash);
      if (note.template) templates.add(hash);
    }
  }
  const notes = (await listMarkable(db, user)).flatMap((note) => {
    const hash = note.hash ?? hashes.get(note.id);
    return hash === undefined || templates.has(hash) ? [] : { ...note, hash };
  });
  const keys = new Map(notes.map(({ id, key }) => [id, key]));
  const originals = originalsOf(notes, await sameTexts(db, user));
  return notes.flatMap(({ id, key, originalId }) => {
    const original = originals.get(id);
    if (original === undefined || original === originalId) return [];
    return `Hide ${quoted(key)} as a duplicate of ${quoted(keys.get(original))}.`;
  });
}

export async function previewPair(db: Queryable, pairId: number): Promise<string[]> {
  const [older, newer] = await readPair(db, pairId);
  if (!older || !newer) return [];
  return [`Hide ${quoted(newer.key)} as a duplicate of ${quoted(older.key)}, if the model finds them the same.`];
}
