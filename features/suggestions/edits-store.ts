import { type Queryable, sql } from '../../platform/db/database.ts';
import type { Splice } from '../../platform/text/decode-text.ts';

export interface EditableNote {
  id: number;
  key: string;
  body: string;
  bodyHash: string;
  source: string;
  isDocument: boolean;
}

export interface Edit {
  id: number;
  note: string;
  noteId: number;
  start: number;
  removed: string;
  inserted: string;
  created_at: Date;
}

/** Of the edit `e` and its note `n`. */
const STANDS = sql`n.body_hash <> e.hash_before AND strpos(n.body, e.inserted) > 0`;

/** Holds the note until the transaction ends. */
export function holdEditable(tx: Queryable, id: number): Promise<EditableNote | undefined> {
  return tx.first(sql`
    SELECT id, key, body, body_hash AS "bodyHash", source,
      EXISTS (SELECT FROM nightloom.documents WHERE note_id = n.id) AS "isDocument"
    FROM nightloom.notes n WHERE id = ${id} FOR NO KEY UPDATE`);
}

/** A second try at the same edit is the same edit. */
export function recordEdit(tx: Queryable, note: EditableNote, { start, end, text }: Splice, targetId: number | null) {
  return tx.one<Edit>(sql`
    INSERT INTO nightloom.accepted_edits (user_id, note_id, target_id, start, removed, inserted, hash_before)
    SELECT user_id, id, ${targetId}, ${start}, ${note.body.slice(start, end)}, ${text}, body_hash
    FROM nightloom.notes WHERE id = ${note.id}
    ON CONFLICT (note_id, hash_before, start, md5(inserted)) DO UPDATE SET created_at = now()
    RETURNING id, ${note.key}::text AS note, note_id AS "noteId", start, removed, inserted, created_at`);
}

/** The note's other suggestions go on holding, so that several can be accepted in a row. */
export async function saveBody(
  tx: Queryable,
  note: EditableNote,
  body: string,
  targetId: number | null,
): Promise<void> {
  await tx.run(sql`
    WITH saved AS (
      UPDATE nightloom.notes SET body = ${body}, updated_at = now() WHERE id = ${note.id} RETURNING body_hash
    ), taken AS (
      DELETE FROM nightloom.link_suggestions WHERE note_id = ${note.id} AND target_id = ${targetId} AND mends = ''
    )
    UPDATE nightloom.link_suggestions SET body_hash = (TABLE saved)
    WHERE note_id = ${note.id} AND body_hash = ${note.bodyHash} AND (target_id = ${targetId} AND mends = '') IS NOT TRUE`);
}

/** Newest first. With `id`, only that one. */
export function listEdits(
  db: Queryable,
  user: string,
  { before, id }: { before?: number | undefined; id?: number },
  limit = 1,
) {
  return db.rows<Edit>(sql`
    SELECT e.id, n.key AS note, e.note_id AS "noteId", e.start, e.removed, e.inserted, e.created_at
    FROM nightloom.accepted_edits e JOIN nightloom.notes n ON n.id = e.note_id AND n.user_id = e.user_id
    WHERE e.user_id = ${user} AND ${STANDS} AND ${id === undefined ? sql`true` : sql`e.id = ${id}`}
      AND ${before === undefined ? sql`true` : sql`e.id < ${before}`}
    ORDER BY e.id DESC LIMIT ${limit}`);
}

/** What the writer has since rewritten cannot be undone, and is not kept. */
export async function dropOvertakenEdits(tx: Queryable, noteIds: number[]): Promise<void> {
  await tx.run(sql`
    DELETE FROM nightloom.accepted_edits e USING nightloom.notes n
    WHERE e.note_id = ANY (${noteIds}) AND n.id = e.note_id AND n.body_hash <> e.hash_before AND NOT (${STANDS})`);
}

export async function dropEdit(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.accepted_edits WHERE id = ${id}`);
}
