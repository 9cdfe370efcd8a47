import type { Scope } from '../../activities/job.ts';
import { modelsOfVectors } from '../../models/embed-model-store.ts';
import { BATCH, signsOf } from '../../models/embedding.ts';
import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import type { Hit, MeaningScore } from './ranking.ts';
import { asHits, type Filter, narrows, passes } from './results-store.ts';

/** Neighbouring ids share an item, so that short notes share a call. */
const GROUP_NOTES = sql`16`;
const GROUP = sql`c.note_id - c.note_id % ${GROUP_NOTES}`;
/** The vectors whose signs are nearest to the query's get an exact distance. */
const SHORTLIST = 400;

/** Conditions on a chunk's vector `v`. */
export const NO_CHUNK = sql`false`;
export const noVector = () => sql`v.model IS NULL`;
export const ofAnotherModel = (model: string) => sql`v.model <> ${model}`;
export const notOfModel = (model: string) => sql`v.model IS DISTINCT FROM ${model}`;

const chunksWith = (vector: Sql) => sql`
  nightloom.note_chunks c
  LEFT JOIN nightloom.chunk_vectors v ON v.note_id = c.note_id AND v.chunk_hash = c.hash AND v.part = 0
  JOIN nightloom.notes n ON n.id = c.note_id AND coalesce(n.body_hash = c.body_hash AND n.user_id = c.user_id, false)
  JOIN nightloom.note_heads h ON h.user_id = n.user_id AND h.key = n.key
  WHERE ${vector}`;

/** A group stays due, at a new input, until its last batch is done. One that is down to one note names it. */
export const groupsToEmbed = (model: string, vector: Sql, { mayBeOwed }: Scope): Sql => sql`
  SELECT c.user_id, ${GROUP} AS item, CASE WHEN min(n.id) = max(n.id) THEN min(n.id) END AS note_id,
    md5(${model} || string_agg(concat(n.id, c.hash, v.model, extract(epoch FROM h.written_at)), '' ORDER BY n.id, c.position))
      AS input_hash,
    min(h.written_at) AS since, max(n.updated_at) AS dated,
    bool_or(v.model IS NULL AND NOT h.imported AND h.written_at > now() - interval '1 day') AS fresh
  FROM ${chunksWith(vector)} AND ${mayBeOwed(sql`c.note_id`)}
  GROUP BY 1, 2`;

export interface Chunk {
  noteId: number;
  hash: string;
  text: string;
}

/** Fresh writes first, and each note's start before any note's end. */
export function readChunksToEmbed(db: Queryable, user: string | null, group: number, vector: Sql): Promise<Chunk[]> {
  return db.rows(sql`
    SELECT c.note_id AS "noteId", c.hash, c.text FROM ${chunksWith(vector)}
      AND c.user_id = ${user} AND c.note_id >= ${group} AND c.note_id < ${group}::bigint + ${GROUP_NOTES}
    GROUP BY 1, 2, 3 ORDER BY bool_and(h.imported), min(c.position), 1 LIMIT ${BATCH.chunks}`);
}

export interface EmbeddedChunk extends Chunk {
  /** Of length 1. There is one for each window, where the model cannot read a whole chunk. */
  vectors: number[][];
}

/** Replaces whatever vectors those chunks have that still stand in their notes, and returns how many chunks. */
export async function saveVectors(tx: Queryable, model: string, chunks: EmbeddedChunk[]): Promise<number> {
  const rows = chunks.flatMap(({ noteId, hash, vectors }) =>
    vectors.map((vector, part) => ({ note_id: noteId, hash, part, signs: signsOf(vector), vector })),
  );
  const counts = chunks.map(({ noteId, hash, vectors }) => ({ note_id: noteId, hash, parts: vectors.length }));
  const saved = await tx.rows<{ part: number }>(sql`
    INSERT INTO nightloom.chunk_vectors (note_id, chunk_hash, part, user_id, model, signs, embedding)
    SELECT g.note_id, g.hash, g.part, c.user_id, ${model}, g.signs, g.vector
    FROM ${table(rows, 'note_id bigint, hash text, part smallint, signs varbit, vector real[]')} g CROSS JOIN LATERAL (
      SELECT user_id FROM nightloom.note_chunks WHERE note_id = g.note_id AND hash = g.hash LIMIT 1) c
    ORDER BY 1, 2, 3
    ON CONFLICT (note_id, chunk_hash, part) DO UPDATE SET
      user_id = excluded.user_id, model = excluded.model, signs = excluded.signs, embedding = excluded.embedding
    RETURNING part`);
  await tx.run(sql`
    DELETE FROM nightloom.chunk_vectors v USING ${table(counts, 'note_id bigint, hash text, parts smallint')} g
    WHERE v.note_id = ANY (${chunks.map(({ noteId }) => noteId)})
      AND v.note_id = g.note_id AND v.chunk_hash = g.hash AND v.part >= g.parts`);
  return saved.filter(({ part }) => part === 0).length;
}

/** The models that made a user's vectors. There are two during a backfill. */
export async function vectorModels(db: Queryable, user: string): Promise<string[]> {
  const rows = await db.rows<{ model: string }>(sql`
    (${modelsOfVectors(sql`user_id = ${user}`)}) UNION
    (${modelsOfVectors(sql`user_id = ${user}`, sql`nightloom.message_vectors`)}) ORDER BY 1`);
  return rows.map(({ model }) => model);
}

export interface EmbeddedQuery {
  model: string;
  vector: number[];
}

/** The cosine of a row `v` of vectors and the query's. Both have length 1, so no extension is needed. */
export const cosineWith = (vector: number[]): Sql => sql`(
  SELECT sum(product)::float8 FROM (SELECT unnest(v.embedding) * unnest(${vector}::float8[]) AS product) products)`;

/** The nearest notes among those of one model's vectors that meet a condition, each by its nearest chunk. Cosines that round alike tie. */
const nearest = ({ model, vector }: EmbeddedQuery, condition: Sql) => sql`
  SELECT DISTINCT ON (note_id) note_id AS id, chunk_hash AS "chunkHash", part, round(100 * ${cosineWith(vector)}) / 100 AS score
  FROM (
    SELECT note_id, chunk_hash, part FROM nightloom.chunk_vectors
    WHERE ${condition} AND model = ${model} AND length(signs) = ${vector.length}
    ORDER BY bit_count(signs # ${signsOf(vector)}::varbit), note_id, chunk_hash, part LIMIT ${SHORTLIST}) near
  CROSS JOIN LATERAL (
    SELECT embedding FROM nightloom.chunk_vectors
    WHERE note_id = near.note_id AND chunk_hash = near.chunk_hash AND part = near.part OFFSET 0) v
  WHERE (SELECT true FROM nightloom.note_chunks WHERE note_id = near.note_id AND hash = near.chunk_hash LIMIT 1)
  ORDER BY note_id, score DESC, chunk_hash, part`;

export function findByMeaning(tx: Queryable, query: EmbeddedQuery, filter: Filter, most: number) {
  const passing = narrows(filter)
    ? sql`note_id IN (SELECT id FROM nightloom.notes n WHERE ${passes(filter)})`
    : sql`true`;
  const found = nearest(query, sql`user_id = ${filter.user} AND ${passing}`);
  return tx.rows<Hit & MeaningScore>(asHits(found, filter, most, sql`o.score >= f.score`));
}

export async function scoreByMeaning(tx: Queryable, query: EmbeddedQuery, ids: number[]): Promise<MeaningScore[]> {
  return ids.length > 0 ? tx.rows(nearest(query, sql`note_id = ANY (${ids})`)) : [];
}
