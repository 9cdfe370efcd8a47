import { lock, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { ensureTags } from '../../platform/db/tags.ts';
import { JOIN_OPENING, NOTE_AS_ITEM, type Rest, restedAt } from './openings-store.ts';
import type { TagsAround } from './tag-choice.ts';

/**
 * The input is the opening alone, so a move, a new title or a change of front matter costs no call. A note without
 * prose is listed only if it once had some, so that its tags are taken off.
 */
export function notesToTag(job: string, rest: Rest | null): Sql {
  const wasRead = sql`EXISTS (SELECT FROM nightloom.item_marks seen WHERE seen.note_id = n.id AND seen.job = ${job})`;
  return sql`
    SELECT ${NOTE_AS_ITEM}, coalesce(c.hash, 'no prose') AS input_hash, ${restedAt(rest, wasRead)} AS not_before
    FROM nightloom.eligible_notes n ${JOIN_OPENING}
    WHERE c.hash IS NOT NULL OR ${wasRead}`;
}

/** The tags that a prompt may hold: those on a note that it may hold. A person's come first, then the most used. */
export async function offerableTags(db: Queryable, user: string): Promise<string[]> {
  const tags = await db.rows<{ name: string }>(sql`
    SELECT t.name FROM nightloom.tags t
    CROSS JOIN LATERAL (
      SELECT count(*) FILTER (WHERE source = 'user') AS by_person, count(*) AS uses
      FROM nightloom.note_tags WHERE tag_id = t.id) counted
    CROSS JOIN LATERAL (
      SELECT FROM nightloom.note_tags nt JOIN nightloom.eligible_notes n ON n.id = nt.note_id
      WHERE nt.tag_id = t.id LIMIT 1) shown
    WHERE t.user_id = ${user} ORDER BY by_person DESC, uses DESC, t.id`);
  return tags.map(({ name }) => name);
}

/** Until the transaction ends no other call makes a tag for this user, so two cannot each make their own spelling. */
export function holdTags(tx: Queryable, user: string): Promise<void> {
  return lock(tx, `auto-tags:${user}`);
}

export function tagsAround(db: Queryable, user: string, noteId: number): Promise<TagsAround> {
  return db.one(sql`
    SELECT ARRAY(SELECT name FROM nightloom.tags WHERE user_id = ${user} ORDER BY id) AS existing,
      ARRAY(SELECT t.name FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
        WHERE nt.note_id = ${noteId} AND nt.source = 'user') AS given,
      ARRAY(SELECT key FROM nightloom.removed_tags WHERE note_id = ${noteId}) AS removed`);
}

/** Makes a note's automatic tags these. True when that changed any. */
export async function replaceAutoTags(tx: Queryable, user: string, noteId: number, names: string[]): Promise<boolean> {
  const { changed } = await tx.one<{ changed: boolean }>(sql`
    WITH wanted AS ${await ensureTags(tx, [{ id: noteId, user, names }])}, dropped AS (
      DELETE FROM nightloom.note_tags
      WHERE note_id = ${noteId} AND source = 'auto' AND tag_id NOT IN (SELECT tag_id FROM wanted) RETURNING tag_id
    ), added AS (
      INSERT INTO nightloom.note_tags (note_id, tag_id, source) SELECT note_id, tag_id, 'auto' FROM wanted
      ON CONFLICT DO NOTHING RETURNING tag_id
    )
    SELECT EXISTS (SELECT FROM dropped) OR EXISTS (SELECT FROM added) AS changed`);
  return changed;
}
