import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { COMMON_ABOVE } from './fingerprints.ts';
import { LEAST_OVERLAP, MOST_CANDIDATES } from './sameness.ts';
import { type NoteToRead, readWritten } from './texts-store.ts';

/** The notes that the model may be asked about. A duplicate is spoken for by its original. */
const STANDING = sql`(
  SELECT * FROM nightloom.comparable_notes c
  WHERE keywords <> '{}' AND NOT EXISTS (SELECT FROM nightloom.duplicate_marks m WHERE m.note_id = c.note_id))`;

const isJudged = (pair: Sql) => sql`EXISTS (
  SELECT FROM nightloom.text_verdicts v
  WHERE (v.user_id, v.one_hash, v.other_hash) = (${pair}.user_id, ${pair}.one_hash, ${pair}.other_hash))`;

/** A run leaves what came after its start to the next, and that must not befall the work of its own earlier steps. */
const since = (column: Sql, startedAt: Date | undefined) =>
  sql`least(${column}, ${startedAt ?? null}::timestamptz) AS since`;

export const notesToNominate = (startedAt: Date | undefined) => sql`
  SELECT user_id, note_id AS item, note_id, look AS input_hash, ${since(sql`read_at`, startedAt)} FROM ${STANDING} s`;

/**
 * Of the notes that share the most rare keywords with this one, those that have most of its terms. No probe reads
 * further than it takes to see that a keyword is common, so the cost does not grow with the number of notes.
 */
export async function candidatesFor(db: Queryable, noteId: number): Promise<number[]> {
  const rows = await db.rows<{ id: number }>(sql`
    WITH sharing AS (
      SELECT id FROM nightloom.note_texts t, unnest(t.keywords) wanted, LATERAL (
        SELECT array_agg(note_id) AS ids FROM (
          SELECT note_id FROM nightloom.note_keywords WHERE user_id = t.user_id AND keyword = wanted
          ORDER BY note_id LIMIT ${COMMON_ABOVE + 1}) probe) found, unnest(found.ids) id
      WHERE t.note_id = ${noteId} AND cardinality(found.ids) <= ${COMMON_ABOVE} AND id <> ${noteId}
      GROUP BY id ORDER BY count(*) DESC, id LIMIT ${MOST_CANDIDATES}
    )
    SELECT other.note_id AS id FROM nightloom.note_texts one, nightloom.note_texts other
    WHERE one.note_id = ${noteId} AND other.note_id = ANY (ARRAY(SELECT id FROM sharing))
      AND cardinality(ARRAY(SELECT unnest(one.vocabulary) INTERSECT SELECT unnest(other.vocabulary)))
        >= ${LEAST_OVERLAP}::numeric * greatest(cardinality(one.vocabulary), cardinality(other.vocabulary))`);
  if (rows.length === 0) return [];
  // One that has changed since it was read may now be of any length. It will look for its like itself.
  const standing = await db.rows<{ id: number }>(sql`
    SELECT note_id AS id FROM ${STANDING} s WHERE note_id = ANY (${rows.map(({ id }) => id)})`);
  return standing.map(({ id }) => id);
}

/** Of the notes as the guards saw them, only those that are stored at that very version make a pair. */
export function addPairs(tx: Queryable, note: NoteToRead, others: NoteToRead[]): Promise<number> {
  const seen = [note, ...others];
  return tx.run(sql`
    WITH given AS (
      SELECT t.* FROM unnest(${seen.map(({ id }) => id)}::bigint[], ${seen.map(({ version }) => version)}::text[])
        seen (note_id, version) JOIN nightloom.note_texts t USING (note_id, version)
    ), pair AS (
      SELECT a.user_id, a.note_id AS one_id, b.note_id AS other_id, a.hash AS one_hash, b.hash AS other_hash
      FROM given a JOIN given b ON a.hash COLLATE "C" < b.hash AND ${note.id} IN (a.note_id, b.note_id)
    )
    INSERT INTO nightloom.text_pairs (user_id, one_id, other_id, one_hash, other_hash)
    SELECT * FROM pair WHERE NOT ${isJudged(sql`pair`)} ON CONFLICT DO NOTHING`);
}

/** The limits make Postgres probe for each pair's notes, where it would otherwise read everybody's. */
export const pairsToJudge = (startedAt: Date | undefined) => sql`
  SELECT p.user_id, p.id AS item, p.one_id AS note_id, p.one_hash || p.other_hash AS input_hash,
    ${since(sql`p.nominated_at`, startedAt)}
  FROM nightloom.text_pairs p
  CROSS JOIN LATERAL (SELECT FROM ${STANDING} s WHERE s.note_id = p.one_id LIMIT 1) one
  CROSS JOIN LATERAL (SELECT FROM ${STANDING} s WHERE s.note_id = p.other_id LIMIT 1) other
  WHERE NOT ${isJudged(sql`p`)}`;

/** The notes of a pair, the older first. One that is not as it was nominated is left out. */
export async function readPair(db: Queryable, pairId: number): Promise<NoteToRead[]> {
  const nominated = await db.rows<{ id: number; version: string }>(sql`
    SELECT t.note_id AS id, t.version FROM nightloom.text_pairs p
    JOIN nightloom.note_texts t ON t.note_id IN (p.one_id, p.other_id) WHERE p.id = ${pairId}`);
  const versions = new Map(nominated.map(({ id, version }) => [id, version]));
  return (await readWritten(db, [...versions.keys()])).filter(({ id, version }) => versions.get(id) === version);
}

export async function recordVerdict(tx: Queryable, pairId: number, same: boolean, model: string): Promise<void> {
  await tx.run(sql`
    WITH judged AS (DELETE FROM nightloom.text_pairs WHERE id = ${pairId} RETURNING *)
    INSERT INTO nightloom.text_verdicts (user_id, one_hash, other_hash, same, model)
    SELECT user_id, one_hash, other_hash, ${same}, ${model} FROM judged ON CONFLICT DO NOTHING`);
}

/** The pairs of a user's texts that the model found the same. */
export async function sameTexts(db: Queryable, user: string): Promise<[string, string][]> {
  const rows = await db.rows<{ pair: [string, string] }>(sql`
    SELECT ARRAY[one_hash, other_hash] AS pair FROM nightloom.text_verdicts WHERE user_id = ${user} AND same`);
  return rows.map(({ pair }) => pair);
}
