import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { DAY } from '../../workflows/rules/duration.ts';

export const EMPTY_TAG_DAYS = 30;

const NOTE_IS_GONE = sql`NOT EXISTS (SELECT FROM nightloom.notes n WHERE n.id = nt.note_id)`;
const TAG_IS_GONE = sql`NOT EXISTS (SELECT FROM nightloom.tags t WHERE t.id = nt.tag_id)`;

/** Only a deletion with triggers off leaves these. A row belongs to the user of the side that is left, if any is. */
const DANGLING = sql`(
  SELECT t.user_id, nt.note_id, nt.tag_id, t.name AS tag, NULL AS note
  FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id WHERE ${NOTE_IS_GONE}
  UNION ALL
  SELECT n.user_id, nt.note_id, nt.tag_id, NULL, n.key
  FROM nightloom.note_tags nt JOIN nightloom.notes n ON n.id = nt.note_id WHERE ${TAG_IS_GONE}
  UNION ALL
  SELECT NULL, nt.note_id, nt.tag_id, NULL, NULL FROM nightloom.note_tags nt WHERE ${NOTE_IS_GONE} AND ${TAG_IS_GONE}
)`;

const IS_EMPTY = sql`NOT EXISTS (SELECT FROM nightloom.note_tags nt WHERE nt.tag_id = t.id)`;
const IS_MISDATED = sql`(t.emptied_at IS NULL) = (${IS_EMPTY})`;
const IS_EXPIRED = sql`NOT t.pinned AND t.emptied_at <= now() - ${milliseconds(EMPTY_TAG_DAYS * DAY)} AND ${IS_EMPTY}`;

const isOwnedBy = (user: string | null) => (user === null ? sql`user_id IS NULL` : sql`user_id = ${user}`);

/** One item for each owner of some rows. A user deleted with triggers off leaves rows, and can have no item. */
function ownersOf(rows: Sql): Sql {
  return sql`
    SELECT user_id, '' AS item FROM (SELECT DISTINCT user_id FROM ${rows} owned) owners
    WHERE user_id IS NULL OR EXISTS (SELECT FROM nightloom.users u WHERE u.id = owners.user_id)`;
}

export const OWNERS_OF_DANGLING_ROWS = ownersOf(DANGLING);
export const OWNERS_OF_MISDATED_TAGS = ownersOf(sql`(SELECT user_id FROM nightloom.tags t WHERE ${IS_MISDATED})`);
export const OWNERS_OF_EXPIRED_TAGS = ownersOf(sql`(SELECT user_id FROM nightloom.tags t WHERE ${IS_EXPIRED})`);

/** The name of the side that is gone is null. */
export function listDanglingRows(db: Queryable, user: string | null) {
  return db.rows<{ tag: string | null; note: string | null }>(sql`
    SELECT tag, note FROM ${DANGLING} d WHERE ${isOwnedBy(user)} ORDER BY tag, note`);
}

/** Such a row shows that its tag was in use, so any older date on the tag is void. */
export async function deleteDanglingRows(tx: Queryable, user: string | null): Promise<number> {
  const { removed } = await tx.one<{ removed: number }>(sql`
    WITH removed AS (
      DELETE FROM nightloom.note_tags
      WHERE (note_id, tag_id) IN (SELECT note_id, tag_id FROM ${DANGLING} d WHERE ${isOwnedBy(user)}) RETURNING tag_id
    ), undated AS (
      UPDATE nightloom.tags SET emptied_at = NULL WHERE id IN (TABLE removed) AND emptied_at IS NOT NULL
    )
    SELECT count(*) AS removed FROM removed`);
  return removed;
}

/** Makes up for what the trigger missed. The date that it gives is later than the true one, and never earlier. */
export function redateTags(tx: Queryable, user: string | null): Promise<number> {
  return tx.run(sql`
    UPDATE nightloom.tags t SET emptied_at = CASE WHEN ${IS_EMPTY} THEN clock_timestamp() END
    WHERE ${isOwnedBy(user)} AND ${IS_MISDATED}`);
}

export function listExpiredTags(db: Queryable, user: string | null) {
  return db.rows<{ name: string; days: number }>(sql`
    SELECT name, extract(day FROM now() - emptied_at)::int AS days FROM nightloom.tags t
    WHERE ${isOwnedBy(user)} AND ${IS_EXPIRED} ORDER BY key`);
}

/**
 * A write that reuses a tag holds its row, so the tag is skipped. One that ended just before the lock was taken is seen
 * by the second statement, and one that comes later waits and makes the tag anew.
 */
export async function deleteExpiredTags(tx: Queryable, user: string | null): Promise<number> {
  const locked = await tx.rows<{ id: number }>(sql`
    SELECT id FROM nightloom.tags t WHERE ${isOwnedBy(user)} AND ${IS_EXPIRED} FOR UPDATE SKIP LOCKED`);
  return tx.run(sql`DELETE FROM nightloom.tags t WHERE id = ANY (${locked.map(({ id }) => id)}) AND ${IS_EXPIRED}`);
}
