import { type Queryable, sql } from '../../../platform/db/database.ts';

/** A user's so many most mentioned entities get a summary, if so many notes mention them. */
const [SUMMARISED, FEWEST_NOTES] = [50, 2];

/** With `risen`, no other entity has gained on those that were chosen before. */
export async function chooseSummarised(tx: Queryable, user: string, risen?: number[]): Promise<void> {
  const earlier = sql`SELECT id FROM nightloom.entities WHERE user_id = ${user} AND summary_input IS NOT NULL`;
  const among = risen ? sql`entity_id = ANY (ARRAY(${earlier}) || ${risen}::bigint[])` : sql`user_id = ${user}`;
  await tx.run(sql`
    WITH chosen AS MATERIALIZED (
      SELECT entity_id AS id FROM nightloom.entity_mentions WHERE ${among} AND (telling OR role = 'title')
      GROUP BY 1 HAVING count(DISTINCT note_id) >= ${FEWEST_NOTES} AND bool_or(telling)
        AND NOT (SELECT hidden FROM nightloom.entities WHERE id = entity_id)
      ORDER BY count(DISTINCT note_id) DESC, 1 LIMIT ${SUMMARISED}
    ), inputs AS MATERIALIZED (
      SELECT id, CASE WHEN id IN (TABLE chosen) THEN (
        SELECT md5(string_agg(hash, '' ORDER BY hash)) FROM nightloom.entity_mentions m,
          LATERAL (SELECT body_hash || md5(m.label) AS hash FROM nightloom.notes WHERE id = m.note_id LIMIT 1) n
        WHERE entity_id = either.id) END AS input
      FROM (TABLE chosen UNION ${earlier}) either
    )
    UPDATE nightloom.entities e SET summary_input = input FROM inputs i
    WHERE e.id = ANY (ARRAY(SELECT id FROM inputs)) AND e.id = i.id AND summary_input IS DISTINCT FROM input`);
}

/** Those of entities that are no longer chosen, and those of sentences that have been rewritten. */
export async function dropStaleSummaries(tx: Queryable, user: string): Promise<void> {
  await tx.run(sql`
    DELETE FROM nightloom.entity_summaries s USING nightloom.entities e
    WHERE e.id = s.entity_id AND e.user_id = ${user} AND (e.summary_input IS NULL OR (
      e.summary_input <> s.input_hash AND EXISTS (
        SELECT FROM nightloom.entity_summary_sources r JOIN nightloom.notes n ON n.id = r.note_id
        WHERE r.entity_id = e.id AND strpos(n.body, r.quote) = 0)))`);
}
