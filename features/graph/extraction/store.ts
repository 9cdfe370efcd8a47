import { lock, milliseconds, type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import { isSwitchedOn, type Switches } from '../../../platform/db/users.ts';
import { type Changed, isAmong } from '../changes-store.ts';
import { pruneEntities } from '../identity/resolution-store.ts';
import type { Extraction } from './extraction.ts';

/** How many questions the chunk `c` has for the model. Null until its names have been found. */
const QUESTIONS = sql`(SELECT questions FROM nightloom.chunk_names k WHERE k.user_id = c.user_id AND k.chunk_hash = c.hash)`;

export const EVERY_CHUNK = sql`true`;

/** An earlier answer is replaced even where nothing is left to ask. */
export const WORTH_ASKING = sql`(${QUESTIONS} IS DISTINCT FROM 0
  OR EXISTS (SELECT FROM nightloom.extractions e WHERE e.user_id = c.user_id AND e.chunk_hash = c.hash))`;

/**
 * A user's chunks that have no result from this recipe, the backlog weighed by its questions and by the links to its
 * notes. Of fresh writes the newest goes first. A note that is still being typed waits for `settleMs`.
 */
export function unextractedChunks(
  user: string | null,
  recipe: string,
  begunAt: Date | null,
  settleMs: number,
  which: Sql,
  changed: Changed,
): Sql {
  return sql`
    SELECT DISTINCT ON (c.hash) ${user}::text AS user_id, c.hash AS item, n.id AS note_id, n.fresh,
      n.written_at AS since, n.updated_at AS dated,
      CASE WHEN NOT n.fresh THEN
        coalesce(${QUESTIONS}, 1) * (SELECT 1 + count(*) FROM nightloom.graph_links WHERE target_id = n.id) END AS weight,
      CASE WHEN n.written_at > ${begunAt} THEN n.written_at + ${milliseconds(settleMs)} END AS not_before
    FROM nightloom.note_chunks c JOIN nightloom.eligible_notes n ON n.id = c.note_id
    WHERE c.user_id = ${user} AND n.user_id = ${user} AND ${isAmong(changed, sql`c.note_id`)} AND ${which} AND NOT EXISTS (
      SELECT FROM nightloom.extractions e WHERE e.user_id = ${user} AND e.chunk_hash = c.hash AND e.recipe = ${recipe})
    ORDER BY c.hash, n.fresh DESC, n.written_at, n.id`;
}

export async function chunkText(db: Queryable, user: string | null, hash: string): Promise<string | undefined> {
  const chunk = await db.first<{ text: string }>(sql`
    SELECT c.text FROM nightloom.note_chunks c JOIN nightloom.eligible_notes n ON n.id = c.note_id
    WHERE c.user_id = ${user} AND c.hash = ${hash} LIMIT 1`);
  return chunk?.text;
}

/** Those of the hashes that an eligible note of the user's still holds. */
export async function eligibleChunks(db: Queryable, user: string | null, hashes: string[]): Promise<string[]> {
  const chunks = await db.rows<{ hash: string }>(sql`
    SELECT DISTINCT c.hash FROM nightloom.note_chunks c JOIN nightloom.eligible_notes n ON n.id = c.note_id
    WHERE c.user_id = ${user} AND n.user_id = ${user} AND c.hash = ANY (${hashes})`);
  return chunks.map(({ hash }) => hash);
}

/** For each edited chunk, how many of its published names stay only until it has an answer of its own. */
export async function provisionalNames(db: Queryable, user: string | null, hashes: string[]) {
  const counts = await db.rows<{ hash: string; names: number }>(sql`
    SELECT chunk_hash AS hash, count(DISTINCT target) AS names FROM nightloom.graph_facts f
    WHERE user_id = ${user} AND chunk_hash = ANY (${hashes}) AND found_by = 'model' AND NOT EXISTS (
      SELECT FROM nightloom.extractions e
      WHERE e.user_id = ${user} AND e.chunk_hash = f.chunk_hash)
    GROUP BY chunk_hash`);
  return new Map(counts.map(({ hash, names }) => [hash, names]));
}

export async function hasExtraction(db: Queryable, user: string | null, hash: string): Promise<boolean> {
  return Boolean(
    await db.first(sql`SELECT FROM nightloom.extractions WHERE user_id = ${user} AND chunk_hash = ${hash}`),
  );
}

/** Replaces the answers of other models and prompts. Returns 0 when another run was first, or the text has left the user's notes meanwhile. */
export function saveExtraction(tx: Queryable, user: string | null, hash: string, recipe: string, result: Extraction) {
  return tx.run(sql`
    WITH replaced AS (
      DELETE FROM nightloom.extractions WHERE user_id = ${user} AND chunk_hash = ${hash} AND recipe <> ${recipe}
    ), unsettled AS (
      UPDATE nightloom.graph_states SET settled_seq = NULL WHERE user_id = ${user} AND recipe <> ${recipe} AND settled_seq IS NOT NULL
    )
    INSERT INTO nightloom.extractions (user_id, chunk_hash, recipe, result)
    SELECT user_id, hash, ${recipe}, ${JSON.stringify(result)} FROM nightloom.note_chunks
    WHERE user_id = ${user} AND hash = ${hash} LIMIT 1 ON CONFLICT DO NOTHING`);
}

/** A chunk's result is what marks it done. A run's own marks know no recipe, and would hide it from another model. */
export async function forgetMarks(db: Queryable, runId: number): Promise<void> {
  await db.run(sql`DELETE FROM nightloom.item_marks WHERE run_id = ${runId}`);
}

/**
 * Removes the chunks of deleted notes, and the results that no eligible note has a use for. While a note waits to be
 * logged or parsed nothing goes, since it may be the same text under a new key.
 */
export async function pruneExtractions(tx: Queryable, user: string): Promise<void> {
  await lock(tx, `graph:${user}`);
  const isUnused = sql`NOT EXISTS (
    SELECT FROM nightloom.note_chunks c JOIN nightloom.shown_notes n ON n.id = c.note_id
    WHERE c.user_id = ${user} AND c.hash = e.chunk_hash AND NOT n.index_only)`;
  const settled = await tx.run(sql`
    WITH settled AS (
      SELECT WHERE NOT EXISTS (SELECT FROM nightloom.outbox WHERE user_id = ${user})
        AND NOT EXISTS (SELECT FROM nightloom.note_heads WHERE user_id = ${user} AND unparsed IS NOT NULL)
    ), chunks AS (
      DELETE FROM nightloom.note_chunks USING settled WHERE user_id = ${user} AND note_id IS NULL
    ), communities AS (
      DELETE FROM nightloom.graph_communities c USING settled
      WHERE user_id = ${user} AND node NOT LIKE 'note:%' AND NOT EXISTS (
        SELECT FROM nightloom.graph_facts f CROSS JOIN LATERAL (VALUES (f.source), (f.target)) ends (node)
        WHERE f.user_id = ${user} AND ends.node = c.node)
    ), results AS (
      DELETE FROM nightloom.extractions e USING settled WHERE user_id = ${user} AND ${isUnused}
    ), names AS (
      DELETE FROM nightloom.chunk_names e USING settled WHERE user_id = ${user} AND ${isUnused}
    )
    INSERT INTO nightloom.graph_states (user_id, pruned_seq)
    SELECT user_id, seq FROM settled, nightloom.user_heads WHERE user_id = ${user}
    ON CONFLICT (user_id) DO UPDATE SET pruned_seq = excluded.pruned_seq`);
  if (settled) await pruneEntities(tx, user);
}

/** Users who have switched the graph off, and whose notes have changed since it was last pruned. */
export function unprunedUsers(job: Switches): Sql {
  return sql`
    SELECT h.user_id, h.user_id AS item FROM nightloom.user_heads h LEFT JOIN nightloom.graph_states s USING (user_id)
    WHERE h.seq > coalesce(s.pruned_seq, 0) AND NOT ${isSwitchedOn(job, sql`h.user_id`)}`;
}
