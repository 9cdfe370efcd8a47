import { BATCH, signsOf } from '../../models/embedding.ts';
import { type Queryable, raw, type Sql, sql, table } from '../../platform/db/database.ts';
import type { MeaningHit } from './ranking.ts';
import { asHits, type Filter, narrows, passes } from './results-store.ts';

/** Neighbouring ids share an item, so that short notes share a call. */
const GROUP_NOTES = sql`16`;
const GROUP = sql`c.note_id - c.note_id % ${GROUP_NOTES}`;
/** The chunks whose signs are nearest to the query's get an exact distance. */
const SHORTLIST = 500;
const MOST_HITS = 50;

export const NO_PGVECTOR =
  'Search by meaning needs pgvector. Install it on the Postgres server, and run `CREATE EXTENSION vector` as a superuser.';

/** The quoted name of the schema that holds pgvector, if this database has it. */
export async function pgvectorSchema(db: Queryable): Promise<string | undefined> {
  const found = await db.first<{ schema: string }>(sql`
    SELECT extnamespace::regnamespace::text AS schema FROM pg_extension WHERE extname = 'vector'`);
  return found?.schema;
}

/** Conditions on a chunk's vector `v`. */
export const noVector = () => sql`v.model IS NULL`;
export const ofAnotherModel = (model: string) => sql`v.model <> ${model}`;
export const notOfModel = (model: string) => sql`v.model IS DISTINCT FROM ${model}`;

const chunksWith = (vector: Sql) => sql`
  nightloom.note_chunks c
  LEFT JOIN nightloom.chunk_vectors v ON v.note_id = c.note_id AND v.chunk_hash = c.hash
  JOIN nightloom.notes n ON n.id = c.note_id AND coalesce(n.body_hash = c.body_hash AND n.user_id = c.user_id, false)
  JOIN nightloom.note_heads h ON h.user_id = n.user_id AND h.key = n.key
  WHERE ${vector}`;

/** A group stays due, at a new input, until its last batch is done. One that is down to one note names it. */
export const groupsToEmbed = (model: string, vector: Sql): Sql => sql`
  SELECT c.user_id, ${GROUP} AS item, CASE WHEN min(n.id) = max(n.id) THEN min(n.id) END AS note_id,
    md5(${model} || string_agg(concat(n.id, c.hash, v.model, extract(epoch FROM h.written_at)), '' ORDER BY n.id, c.position))
      AS input_hash,
    min(h.written_at) AS since, max(n.updated_at) AS dated,
    bool_or(v.model IS NULL AND NOT h.imported AND h.written_at > now() - interval '1 day') AS fresh
  FROM ${chunksWith(vector)} AND (SELECT true FROM pg_extension WHERE extname = 'vector')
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

/** Replaces whatever vector those chunks have that still stand in their notes, and returns how many. */
export function saveVectors(tx: Queryable, model: string, chunks: (Chunk & { vector: number[] })[]): Promise<number> {
  const rows = chunks.map(({ noteId, hash, vector }) => ({ note_id: noteId, hash, signs: signsOf(vector), vector }));
  return tx.run(sql`
    INSERT INTO nightloom.chunk_vectors (note_id, chunk_hash, user_id, model, signs, embedding)
    SELECT g.note_id, g.hash, c.user_id, ${model}, g.signs, g.vector
    FROM ${table(rows, 'note_id bigint, hash text, signs varbit, vector real[]')} g CROSS JOIN LATERAL (
      SELECT user_id FROM nightloom.note_chunks WHERE note_id = g.note_id AND hash = g.hash LIMIT 1) c
    ORDER BY 1, 2
    ON CONFLICT (note_id, chunk_hash) DO UPDATE SET
      user_id = excluded.user_id, model = excluded.model, signs = excluded.signs, embedding = excluded.embedding`);
}

/** The models that made a user's vectors. There are two during a backfill. */
export async function vectorModels(db: Queryable, user: string): Promise<string[]> {
  const first = (after: Sql) =>
    sql`(SELECT model FROM nightloom.chunk_vectors WHERE user_id = ${user} AND model > ${after} ORDER BY model LIMIT 1)`;
  const rows = await db.rows<{ model: string }>(sql`
    WITH RECURSIVE models (name) AS (
      SELECT ${first(sql`''`)} UNION ALL SELECT ${first(sql`name`)} FROM models WHERE name IS NOT NULL)
    SELECT name AS model FROM models WHERE name IS NOT NULL`);
  return rows.map(({ model }) => model);
}

export interface EmbeddedQuery {
  model: string;
  vector: number[];
  /** Where pgvector is. */
  schema: string;
}

/** The nearest notes among one model's vectors, each by its nearest chunk. Cosines that round alike tie. */
export function findByMeaning(tx: Queryable, query: EmbeddedQuery, filter: Filter): Promise<MeaningHit[]> {
  const { model, vector } = query;
  const schema = raw(query.schema);
  const filtered = narrows(filter)
    ? sql`note_id IN (SELECT id FROM nightloom.notes n WHERE ${passes(filter)})`
    : sql`true`;
  const cosine = sql`1 - ${schema}.cosine_distance(embedding::${schema}.vector, ${JSON.stringify(vector)}::${schema}.vector)`;
  const found = sql`
    SELECT DISTINCT ON (note_id) note_id AS id, chunk_hash AS "chunkHash", round(100 * (${cosine})) / 100 AS score
    FROM (
      SELECT note_id, chunk_hash, embedding FROM nightloom.chunk_vectors
      WHERE user_id = ${filter.user} AND model = ${model} AND length(signs) = ${vector.length} AND ${filtered}
      ORDER BY bit_count(signs # ${signsOf(vector)}::varbit) LIMIT ${SHORTLIST}) v
    WHERE (SELECT true FROM nightloom.note_chunks WHERE note_id = v.note_id AND hash = v.chunk_hash LIMIT 1)
    ORDER BY note_id, score DESC`;
  return tx.rows(asHits(found, filter, MOST_HITS, sql`o.score >= f.score`));
}
