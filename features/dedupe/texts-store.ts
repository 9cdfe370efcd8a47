import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import type { Filed, Reading } from './reading.ts';

/** For a zone as users have set it, or '' for none: the notes that were written before `at` are due. */
export interface Cutoff {
  zone: string;
  at: Date;
}

export interface NoteToRead extends Filed {
  id: number;
  user: string;
  key: string;
  version: string;
}

export async function zonesInUse(db: Queryable, user: string | null): Promise<string[]> {
  const rows = await db.rows<{ zone: string }>(sql`
    SELECT DISTINCT coalesce(timezone, '') AS zone FROM nightloom.users WHERE ${user === null ? sql`true` : sql`id = ${user}`}`);
  return rows.map(({ zone }) => zone);
}

/** Without cut-offs, all that have changed. A note that has turned `index_only` is due at once, to be forgotten. */
export function notesToRead(cutoffs: Cutoff[] | null): Sql {
  return sql`
    SELECT n.user_id, n.id AS item, n.id AS note_id, v.version AS input_hash, n.updated_at AS dated,
      greatest(n.written_at, c.at) AS since
    FROM nightloom.shown_notes n
    JOIN nightloom.note_versions v ON v.note_id = n.id
    JOIN nightloom.users u ON u.id = n.user_id
    LEFT JOIN ${table(cutoffs ?? [], 'zone text, at timestamptz')} c ON c.zone = coalesce(u.timezone, '')
    LEFT JOIN nightloom.note_texts t ON t.note_id = n.id
    WHERE n.parsed AND CASE WHEN n.index_only THEN t.note_id IS NOT NULL
      ELSE (${cutoffs === null} OR n.written_at < c.at) AND t.version IS DISTINCT FROM v.version END`;
}

/** Leaves out those that are `index_only`, gone or not parsed. */
export function readWritten(db: Queryable, ids: number[]): Promise<NoteToRead[]> {
  return db.rows(sql`
    SELECT n.id, n.user_id AS "user", n.key, given.title, given.project, given.named, n.body, v.version,
      given.metadata::text, nightloom.is_template(n.key) AS template,
      ARRAY(SELECT t.key FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id WHERE nt.note_id = n.id) AS tags
    FROM nightloom.eligible_notes n
    JOIN nightloom.notes given ON given.id = n.id
    JOIN nightloom.note_versions v ON v.note_id = n.id
    WHERE n.id = ANY (${ids}) ORDER BY n.created_at, n.id`);
}

/** Its keywords and its pairs go with it. */
export async function forgetText(tx: Queryable, noteId: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.note_texts WHERE note_id = ${noteId}`);
}

export async function addText(tx: Queryable, note: NoteToRead, reading: Reading): Promise<void> {
  const { hash, keywords, vocabulary } = reading;
  await tx.run(sql`
    WITH added AS (
      INSERT INTO nightloom.note_texts (note_id, user_id, version, hash, keywords, vocabulary, template)
      VALUES (${note.id}, ${note.user}, ${note.version}, ${hash}, ${keywords}, ${vocabulary}, ${note.template})
      RETURNING *
    )
    INSERT INTO nightloom.note_keywords SELECT user_id, unnest(keywords), note_id FROM added`);
}

/** For a dry run: a user's notes that have not been read as they are now. */
export async function unreadNoteIds(db: Queryable, user: string): Promise<number[]> {
  const rows = await db.rows<{ id: number }>(
    sql`SELECT note_id AS id FROM (${notesToRead(null)}) d WHERE user_id = ${user}`,
  );
  return rows.map(({ id }) => id);
}
