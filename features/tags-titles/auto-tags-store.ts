import { lock, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { ensureTags } from '../../platform/db/tags.ts';
import { JOIN_OPENING, NOTE_AS_ITEM, type Rest, restedAt } from './openings-store.ts';
import type { TagsAround } from './tag-choice.ts';

/** A tag is judged by this many of its notes, and only once a person has put it on a few. */
const SAMPLED_NOTES = 30;
const FEWEST_NOTES = 5;
const LEAST_SHARE_NAMING_IT = 0.2;

const marked = (job: string, step: string) =>
  sql`SELECT FROM nightloom.item_marks seen WHERE seen.note_id = n.id AND seen.job = ${job} AND seen.step = ${step}`;

const isRead = (job: string) => sql`EXISTS (${marked(job, 'read')} AND seen.input_hash = c.hash)`;

function openings(job: string, rest: Rest | null, which: Sql): Sql {
  const wasRead = sql`EXISTS (SELECT FROM nightloom.item_marks seen WHERE seen.note_id = n.id AND seen.job = ${job})`;
  return sql`
    SELECT ${NOTE_AS_ITEM}, coalesce(c.hash, 'no prose') AS input_hash,
      CASE WHEN NOT ${isRead(job)} THEN ${restedAt(rest, wasRead)} END AS not_before
    FROM nightloom.eligible_notes n ${JOIN_OPENING}
    WHERE (c.hash IS NOT NULL OR ${wasRead}) AND ${which}`;
}

/**
 * The input is the opening alone, so a move, a new title or a change of front matter costs nothing. A note without
 * prose is listed only if it once had some, so that its tags are taken off.
 */
export const notesToRead = (job: string, rest: Rest | null) => openings(job, rest, sql`true`);

/**
 * Those that have been read as they stand and were left without a tag. A long run also takes those that were written
 * since it began, which would otherwise wait for its end.
 */
export function notesToAskAbout(job: string, rest: Rest | null, begunAt: Date | null): Sql {
  return openings(
    job,
    rest,
    sql`CASE WHEN ${isRead(job)}
      THEN NOT EXISTS (SELECT FROM nightloom.note_tags WHERE note_id = n.id AND source = 'auto')
      ELSE n.written_at > ${begunAt} AND NOT EXISTS (${marked(job, 'read')}) END`,
  );
}

/** Whether the model has tagged the note's opening as it stands. */
export async function wasAskedAbout(db: Queryable, job: string, noteId: number): Promise<boolean> {
  const row = await db.first(sql`
    SELECT FROM nightloom.notes n ${JOIN_OPENING}
    WHERE n.id = ${noteId} AND EXISTS (${marked(job, 'tag')} AND seen.input_hash = c.hash)`);
  return row !== undefined;
}

/** The model's mark must not outlast its text: should that come back, its tags would not. */
export async function forgetAsking(tx: Queryable, job: string, noteId: number): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.item_marks WHERE note_id = ${noteId} AND job = ${job} AND step = 'tag'`);
}

/** Those of the tags that a person puts on notes which hardly ever speak of them. They sort notes, and name no topic. */
export async function sortingTags(db: Queryable, user: string, names: string[]): Promise<string[]> {
  const tags = await db.rows<{ name: string }>(sql`
    SELECT t.name FROM nightloom.tags t, LATERAL (
      SELECT count(*) AS notes, count(*) FILTER (WHERE strpos(words, translate(t.key, '-_', '  ')) > 0) AS naming FROM (
        SELECT translate(replace(lower(concat_ws(' ', n.title, c.text)), '#' || t.key, ''), '-_', '  ') AS words
        FROM nightloom.note_tags nt JOIN nightloom.eligible_notes n ON n.id = nt.note_id ${JOIN_OPENING}
        WHERE nt.tag_id = t.id AND nt.source = 'user' ORDER BY nt.note_id LIMIT ${SAMPLED_NOTES}) sampled) counted
    WHERE t.user_id = ${user} AND t.name = ANY (${names}::text[])
      AND notes >= ${FEWEST_NOTES} AND naming < notes * ${LEAST_SHARE_NAMING_IT}::float8`);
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
      ARRAY(SELECT t.name FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
        WHERE nt.note_id = ${noteId} AND nt.source = 'auto' ORDER BY t.id) AS auto,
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
