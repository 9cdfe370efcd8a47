import { tagKey } from '../markdown/tags.ts';
import { type Queryable, sql } from './database.ts';

export interface Tag {
  key: string;
  name: string;
  /** How many notes bear it. */
  notes: number;
  pinned: boolean;
  emptied_at: Date | null;
}

const AS_TAG = sql`key, name, pinned, emptied_at,
  (SELECT count(*) FROM nightloom.note_tags nt JOIN nightloom.notes n ON n.id = nt.note_id WHERE nt.tag_id = t.id) AS notes`;

export function listTags(db: Queryable, user: string, afterKey: string, limit: number): Promise<Tag[]> {
  return db.rows(sql`
    SELECT ${AS_TAG} FROM nightloom.tags t WHERE user_id = ${user} AND key > ${afterKey} ORDER BY key LIMIT ${limit}`);
}

export function pinTag(db: Queryable, user: string, name: string, pinned: boolean): Promise<Tag | undefined> {
  return db.first(sql`
    UPDATE nightloom.tags t SET pinned = ${pinned} WHERE user_id = ${user} AND key = ${tagKey(name)} RETURNING ${AS_TAG}`);
}

/** Holds the note until the transaction ends. */
export async function holdNoteAt(tx: Queryable, user: string, key: string): Promise<number | undefined> {
  const note = await tx.first<{ id: number }>(sql`
    SELECT id FROM nightloom.notes WHERE user_id = ${user} AND key = ${key} FOR NO KEY UPDATE`);
  return note?.id;
}

/** Who put a tag on a note, or `removed` when a person has taken it off. */
export async function standingOfTag(db: Queryable, noteId: number, name: string) {
  const { standing } = await db.one<{ standing: 'user' | 'auto' | 'removed' | null }>(sql`
    SELECT coalesce(
      (SELECT source FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
        WHERE nt.note_id = ${noteId} AND t.key = ${tagKey(name)}),
      (SELECT 'removed' FROM nightloom.removed_tags WHERE note_id = ${noteId} AND key = ${tagKey(name)})) AS standing`);
  return standing;
}
