import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { shownMentions } from '../graph/index.ts';

/** A page is made from so many of the newest notes, and in each from so many passages. */
const [MOST_NOTES, MOST_CHUNKS] = [100, 10];

export interface MentioningNote {
  id: number;
  key: string;
  createdAt: Date;
  /** It is about the entity, and so is each of its sentences. */
  isSubject: boolean;
  /** What it calls the entity. */
  names: string[];
  /** The other entities in it. */
  others: { id: number; label: string }[];
  chunks: string[];
}

/** The entity's own note first, then the newest. The passages are those of now, whatever the last build read. */
export function readMentioningNotes(db: Queryable, user: string, id: number): Promise<MentioningNote[]> {
  return db.rows(sql`
    SELECT n.*,
      to_json(ARRAY(SELECT json_build_object('id', entity_id, 'label', label) FROM nightloom.entity_mentions
        WHERE note_id = n.id AND entity_id <> ${id} AND quote IS NOT NULL LIMIT 500)) AS others,
      ARRAY(SELECT text FROM nightloom.note_chunks WHERE note_id = n.id AND ("isSubject" OR EXISTS (
        SELECT FROM unnest(names) name WHERE strpos(lower(text), lower(split_part(name, ' ', 1))) > 0))
        ORDER BY position LIMIT ${MOST_CHUNKS}) AS chunks
    FROM (
      SELECT note_id AS id, key, created_at AS "createdAt", array_agg(label) AS names, bool_or(role = 'title') IS TRUE AS "isSubject"
      FROM ${shownMentions(user, sql`m.entity_id = ${id}`)} m
      GROUP BY 1, 2, 3 ORDER BY 5 DESC, 3 DESC, 1 DESC LIMIT ${MOST_NOTES}) n`);
}

export interface Source {
  note: string;
  quote: string;
}

export interface Summary {
  text: string;
  evidence: Source[];
}

export async function readSummary(db: Queryable, id: number): Promise<Summary[]> {
  return db.rows(sql`
    SELECT statement->>'text' AS text, to_json(ARRAY(
      SELECT json_build_object('note', n.key, 'quote', quote)
      FROM nightloom.entity_summary_sources r JOIN nightloom.notes n ON n.id = r.note_id
      WHERE r.entity_id = s.entity_id AND statement->'sources' @> to_jsonb(position) ORDER BY position)) AS evidence
    FROM nightloom.entity_summaries s, jsonb_array_elements(statements) WITH ORDINALITY given (statement, place)
    WHERE entity_id = ${id} AND NOT EXISTS (
      SELECT FROM nightloom.entity_summary_sources r
      WHERE r.entity_id = s.entity_id AND NOT EXISTS (SELECT FROM nightloom.eligible_notes WHERE id = r.note_id))
    ORDER BY place`);
}

export const entitiesToSummarise = (): Sql => sql`
  SELECT user_id, id AS item, summary_input AS input_hash FROM nightloom.entities WHERE summary_input IS NOT NULL`;

/** Stores nothing if a note that the model read has gone or turned private meanwhile. */
export async function saveSummary(
  tx: Queryable,
  { user, id, inputHash }: { user: string; id: number; inputHash: string },
  sources: Source[],
  statements: { text: string; sources: number[] }[],
): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.entity_summaries WHERE entity_id = ${id}`);
  await tx.run(sql`
    WITH sources AS (
      SELECT g.position, g.quote, s.note_id
      FROM ${table(
        sources.map((source, position) => ({ ...source, position })),
        'position int, note text, quote text',
      )} g
      JOIN nightloom.eligible_notes n ON n.user_id = ${user} AND n.key = g.note
      JOIN nightloom.graph_notes s ON s.note_id = n.id FOR KEY SHARE OF s
    ), summary AS (
      INSERT INTO nightloom.entity_summaries SELECT ${id}::bigint, ${inputHash}::text, ${JSON.stringify(statements)}::jsonb
      FROM sources HAVING count(*) = ${sources.length} AND count(*) > 0 RETURNING entity_id
    )
    INSERT INTO nightloom.entity_summary_sources SELECT entity_id, position, note_id, quote FROM summary, sources`);
}
