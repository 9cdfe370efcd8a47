import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { JOIN_OPENING, NOTE_AS_ITEM, type Opening, type Rest, restedAt } from './openings-store.ts';
import type { FoundTitle } from './titles.ts';

// Both hold for most notes. Without `coalesce` the planner expects next to none, and joins whole tables row by row.
const NAMES_ARE_READ = sql`coalesce(t.key = n.key AND t.heading IS NOT DISTINCT FROM n.heading, false)`;
const LACKS_OWN_TITLE = sql`coalesce(n.own_title IS NULL, false)`;

/**
 * `note_titles` says what is owed, and the hash only names the write. Each step's result replaces the other's, so a
 * note that returns to an earlier name or text must not find its old mark.
 */
const inputHash = (part: 'names' | 'text') =>
  sql`md5(ROW(${part}::text, n.key, n.heading, n.body_hash, extract(epoch FROM n.written_at))::text)`;

/** Notes without a person's title whose key or heading has not been read as it now stands. */
export function notesWithUnreadNames(): Sql {
  return sql`
    SELECT ${NOTE_AS_ITEM}, ${inputHash('names')} AS input_hash, NULL::timestamptz AS not_before
    FROM nightloom.eligible_notes n
    WHERE ${LACKS_OWN_TITLE}
      AND NOT EXISTS (SELECT FROM nightloom.note_titles t WHERE t.note_id = n.id AND ${NAMES_ARE_READ})`;
}

/**
 * Notes whose names give no title, and whose opening the model has not read. The model's backlog can last for days,
 * so the notes written since the run began are listed too, and need not wait for the next run to have their names read.
 */
export function notesToTitle(rest: Rest | null, begunAt: Date | null): Sql {
  return sql`
    SELECT ${NOTE_AS_ITEM}, ${inputHash('text')} AS input_hash,
      ${restedAt(rest, sql`t.chunk_hash IS NOT NULL`)} AS not_before
    FROM nightloom.eligible_notes n JOIN nightloom.note_titles t ON t.note_id = n.id ${JOIN_OPENING}
    WHERE ${LACKS_OWN_TITLE} AND ${NAMES_ARE_READ} AND (t.origin IS NULL OR t.origin = 'model')
      AND t.chunk_hash IS DISTINCT FROM c.hash
    UNION ALL
    ${notesWithUnreadNames()} AND n.written_at > ${begunAt}`;
}

export async function namesAreRead(db: Queryable, noteId: number): Promise<boolean> {
  const read = await db.first(sql`
    SELECT FROM nightloom.eligible_notes n JOIN nightloom.note_titles t ON t.note_id = n.id
    WHERE n.id = ${noteId} AND ${NAMES_ARE_READ}`);
  return read !== undefined;
}

/** Runs a statement that writes the note's row and returns its title. True when the title is another than before. */
async function changesTitle(tx: Queryable, noteId: number, statement: Sql): Promise<boolean> {
  const { changed } = await tx.one<{ changed: boolean }>(sql`
    WITH written AS (${statement} RETURNING title)
    SELECT (SELECT title FROM written) IS DISTINCT FROM (SELECT title FROM nightloom.note_titles WHERE note_id = ${noteId})
      AS changed`);
  return changed;
}

/** Where the names give no title, one from the model stays, and one from earlier names goes. True when it changed. */
export function saveFoundTitle(tx: Queryable, noteId: number, { key, heading }: Opening, found?: FoundTitle) {
  const stays = sql`t.origin = 'removed' OR excluded.title IS NULL AND t.origin = 'model'`;
  return changesTitle(
    tx,
    noteId,
    sql`
      INSERT INTO nightloom.note_titles AS t (note_id, key, heading, title, origin)
      VALUES (${noteId}, ${key}, ${heading}, ${found?.title ?? null}, ${found?.origin ?? null})
      ON CONFLICT (note_id) DO UPDATE SET key = excluded.key, heading = excluded.heading,
        title = CASE WHEN ${stays} THEN t.title ELSE excluded.title END,
        origin = CASE WHEN ${stays} THEN t.origin ELSE excluded.origin END,
        chunk_hash = CASE WHEN ${stays} THEN t.chunk_hash END,
        created_at = CASE WHEN ${stays} OR t.title = excluded.title THEN t.created_at ELSE now() END`,
  );
}

/** `title` is null for an opening without prose. True when it changed. */
export function saveModelTitle(tx: Queryable, noteId: number, { hash }: Opening, title: string | null) {
  return changesTitle(
    tx,
    noteId,
    sql`
      UPDATE nightloom.note_titles SET title = ${title}, origin = 'model', chunk_hash = ${hash},
        created_at = CASE WHEN title = ${title} THEN created_at ELSE now() END
      WHERE note_id = ${noteId} AND origin IS DISTINCT FROM 'removed'`,
  );
}

/** No job gives the note a title again. False when none had. */
export async function removeTitle(tx: Queryable, noteId: number): Promise<boolean> {
  const removed = await tx.run(sql`
    UPDATE nightloom.note_titles SET title = NULL, origin = 'removed'
    WHERE note_id = ${noteId} AND (title IS NOT NULL OR origin = 'removed')`);
  return removed > 0;
}

/** The note is owed a title again, as if it were new. False when none was taken off. */
export async function allowTitle(tx: Queryable, noteId: number): Promise<boolean> {
  const allowed = await tx.run(sql`DELETE FROM nightloom.note_titles WHERE note_id = ${noteId} AND origin = 'removed'`);
  if (!allowed) return false;
  await tx.run(sql`DELETE FROM nightloom.item_marks WHERE note_id = ${noteId} AND job = 'title-backfill'`);
  await oweWakeup(tx, 'title-backfill', 'retry');
  return true;
}
