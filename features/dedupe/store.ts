import { type Queryable, sql } from '../../platform/db/database.ts';
import { touchNote } from '../../platform/db/notes.ts';

export interface Duplicate {
  id: number;
  key: string;
  duplicate_of: string;
  reason: 'equal' | 'model';
  marked_at: Date;
}

export function listDuplicates(db: Queryable, user: string, after: number, limit: number): Promise<Duplicate[]> {
  return db.rows(sql`
    SELECT n.id, n.key, o.key AS duplicate_of, CASE WHEN m.equal THEN 'equal' ELSE 'model' END AS reason, m.marked_at
    FROM nightloom.duplicate_marks m JOIN nightloom.duplicates d ON d.note_id = m.note_id
    JOIN nightloom.notes n ON n.id = m.note_id JOIN nightloom.notes o ON o.id = m.original_id
    WHERE m.user_id = ${user} AND m.note_id > ${after} ORDER BY m.note_id LIMIT ${limit}`);
}

export function listKept(db: Queryable, user: string, after: number, limit: number) {
  return db.rows<{ id: number; key: string }>(sql`
    SELECT n.id, n.key FROM nightloom.kept_notes k JOIN nightloom.notes n ON n.id = k.note_id
    WHERE n.user_id = ${user} AND n.id > ${after} ORDER BY n.id LIMIT ${limit}`);
}

export function standingOf(db: Queryable, user: string, key: string) {
  return db.first<{ id: number; duplicate: boolean; kept: boolean }>(sql`
    SELECT id, EXISTS (SELECT FROM nightloom.duplicates WHERE note_id = n.id) AS duplicate,
      EXISTS (SELECT FROM nightloom.kept_notes WHERE note_id = n.id) AS kept
    FROM nightloom.notes n WHERE user_id = ${user} AND key = ${key} FOR NO KEY UPDATE`);
}

export async function keepNote(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`INSERT INTO nightloom.kept_notes (note_id) VALUES (${id})`);
}

/** It counts as a write, since dedupe owes the note a look again. */
export async function releaseNote(tx: Queryable, id: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.kept_notes WHERE note_id = ${id}`);
  await touchNote(tx, id);
}
