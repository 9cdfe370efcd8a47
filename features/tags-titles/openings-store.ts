import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';

/** How long a note must lie unchanged before the model reads it for the first time, and again. */
export interface Rest {
  firstMs: number;
  againMs: number;
}

/** Joins the note `n` to its opening `c`: the first chunk of its prose, without front matter, comments or fenced code. */
export const JOIN_OPENING = sql`LEFT JOIN nightloom.note_chunks c ON c.note_id = n.id AND c.position = 0`;

/** The columns of a `due` query that make the note `n` an item. */
export const NOTE_AS_ITEM = sql`
  n.user_id, n.id AS item, n.id AS note_id, n.written_at AS since, n.updated_at AS dated, n.fresh`;

/** When the note `n` will have rested. Nobody is typing in an imported note. */
export function restedAt(rest: Rest | null, wasRead: Sql): Sql {
  if (!rest) return sql`NULL::timestamptz`;
  return sql`CASE WHEN n.fresh THEN
    n.written_at + CASE WHEN ${wasRead} THEN ${milliseconds(rest.againMs)} ELSE ${milliseconds(rest.firstMs)} END END`;
}

export interface Opening {
  user: string;
  key: string;
  ownTitle: string | null;
  heading: string | null;
  /** Empty for a note without prose. */
  text: string;
  hash: string | null;
}

/** Throws for a note that has just changed or gone. That counts against no item, and marks none as done. */
export async function readOpening(db: Queryable, noteId: number): Promise<Opening> {
  const opening = await db.first<Opening>(sql`
    SELECT n.user_id AS "user", n.key, n.own_title AS "ownTitle", n.heading, coalesce(c.text, '') AS text, c.hash
    FROM nightloom.eligible_notes n ${JOIN_OPENING} WHERE n.id = ${noteId}`);
  if (!opening) throw new Error('The note changed as it was being read.');
  return opening;
}
