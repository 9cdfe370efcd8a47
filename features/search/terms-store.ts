import type { Scope } from '../../activities/job.ts';
import { empty, type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { type NoteTerms, type NoteWords, TERMS_VERSION } from './search-terms.ts';

/** From this size on, a note is indexed by itself and in a thread. */
export const LARGE_BYTES = 100_000;
const PAGE_NOTES = sql`200`;

const STAMP = sql`h.note_id::text || h.content_hash`;
const CHANGED = sql`h.indexed IS DISTINCT FROM ${STAMP}`;
/** A title and tags are known only once the note is parsed. */
const PARSED_NOTES = sql`nightloom.note_heads h JOIN nightloom.notes n
  ON n.id = h.note_id AND h.unparsed IS NULL AND coalesce(n.content_hash = h.content_hash, false)`;
const OWED = sql`${PARSED_NOTES} LEFT JOIN nightloom.note_terms t ON t.note_id = n.id
  WHERE (${CHANGED} OR t.version IS DISTINCT FROM ${TERMS_VERSION}::int)`;
const IS_LARGE = sql`octet_length(n.body) >= ${LARGE_BYTES}::int`;
/** A page is a range of ids, named by its first. A large note is a page of its own, named by its id negated. */
const PAGE = sql`CASE WHEN ${IS_LARGE} THEN -n.id ELSE n.id - n.id % ${PAGE_NOTES} END`;

export interface Unindexed extends NoteWords {
  id: number;
  key: string;
  stamp: string;
}

export const pagesToIndex = ({ mayBeOwed }: Scope): Sql => sql`
  SELECT h.user_id, ${PAGE} AS item, min(h.written_at) AS since, bool_or(NOT h.imported) AS fresh
  FROM ${OWED} AND ${mayBeOwed(sql`n.id`)} GROUP BY 1, 2`;

/** The page of the user's latest change that is not indexed, fresh writes first. It costs nothing when there is none. */
export async function nextChangedPage(db: Queryable, user: string): Promise<number | undefined> {
  const next = await db.first<{ page: number }>(sql`
    SELECT ${PAGE} AS page FROM nightloom.notes n WHERE id = (
      SELECT note_id FROM nightloom.note_heads h WHERE user_id = ${user} AND ${CHANGED} AND unparsed IS NULL
      ORDER BY imported, written_at DESC LIMIT 1)`);
  return next?.page;
}

export function readUnindexed(db: Queryable, user: string, page: number): Promise<Unindexed[]> {
  const [first, last] = page < 0 ? [-page, sql`${-page}`] : [page, sql`${page}::bigint + ${PAGE_NOTES} - 1`];
  return db.rows(sql`
    SELECT s.id, s.user_id AS "user", s.key, s.body, owed.stamp,
      array_remove(ARRAY[regexp_replace(s.key, '\\.md$', ''), s.title, s.heading], NULL) || ARRAY(
        SELECT name FROM nightloom.note_tags JOIN nightloom.tags ON id = tag_id WHERE note_id = s.id) AS names
    FROM (
      SELECT n.id, ${STAMP} AS stamp FROM ${OWED} AND n.id BETWEEN ${first} AND ${last} AND n.user_id = ${user}
        AND h.user_id = n.user_id AND h.key = n.key ${page < 0 ? empty : sql`AND NOT ${IS_LARGE}`}
    ) owed JOIN nightloom.shown_notes s USING (id)`);
}

/** Stores the terms of those notes that have not changed since they were read, and returns how many. */
export async function saveTerms(tx: Queryable, notes: (Unindexed & NoteTerms)[]): Promise<number> {
  const rows = notes.map(({ id, user, key, stamp, terms, weights, vocabulary }) => ({
    ...{ id, user_id: user, key, stamp },
    terms: `{${terms.join()}}`,
    weights: Buffer.from(weights).toString('base64'),
    vocabulary: vocabulary.join(' '),
  }));
  return tx.run(sql`
    WITH stamped AS (
      UPDATE nightloom.note_heads h SET indexed = g.stamp
      FROM ${table(rows, 'id bigint, user_id text, key text, stamp text, terms text, weights text, vocabulary text')} g
      WHERE h.user_id = g.user_id AND h.key = g.key AND ${STAMP} = g.stamp RETURNING g.*
    ), outlived AS (
      DELETE FROM nightloom.chunk_vectors v WHERE note_id = ANY (ARRAY(SELECT id FROM stamped)) AND NOT EXISTS (
        SELECT FROM nightloom.note_chunks c WHERE c.note_id = v.note_id AND c.hash = v.chunk_hash AND c.user_id = v.user_id)
    )
    INSERT INTO nightloom.note_terms (note_id, user_id, version, terms, weights, vocabulary)
    SELECT id, user_id, ${TERMS_VERSION}, terms::bigint[], decode(weights, 'base64'),
      array_to_tsvector(string_to_array(vocabulary, ' ')) FROM stamped
    ON CONFLICT (note_id) DO UPDATE SET
      user_id = excluded.user_id, version = excluded.version, terms = excluded.terms, weights = excluded.weights,
      vocabulary = excluded.vocabulary`);
}
