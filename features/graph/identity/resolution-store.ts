import { type Queryable, raw, sql, table } from '../../../platform/db/database.ts';
import type { Mention } from './mentions.ts';
import { type Claim, type Correction, resolve } from './resolution.ts';

/** A user's so many most mentioned entities get a summary, if so many notes mention them. */
const [SUMMARISED, FEWEST_NOTES] = [50, 2];

const MENTION_COLUMNS = `note_id bigint, node text, label text, kind text, quote text, role text, telling bool,
  singular text, expansion text, traits jsonb`;
const STANDING = ['into_id', 'merged', 'note_id', 'name', 'kind', 'hidden', 'confirmed'];
const standingOf = (row: string) => raw(STANDING.map((column) => `${row}.${column}`).join());

/** A new name gets a row, and means what that row means until `resolveEntities` has run. */
export async function replaceMentions(tx: Queryable, user: string, shares: { id: number; mentions: Mention[] }[]) {
  const rows = shares.flatMap(({ id, mentions }) => mentions.map((mention) => ({ ...mention, note_id: id })));
  const rowOf = sql`SELECT * FROM nightloom.entities WHERE user_id = ${user} AND name_hash = md5(node) LIMIT 1`;
  await tx.run(sql`
    WITH old AS (DELETE FROM nightloom.entity_mentions WHERE note_id = ANY (${shares.map(({ id }) => id)}))
    INSERT INTO nightloom.entities (user_id, name_hash)
    SELECT ${user}::text, md5(node) FROM unnest(${[...new Set(rows.map(({ node }) => node))]}::text[]) node
    WHERE (SELECT id FROM (${rowOf}) known) IS NULL`);
  await tx.run(sql`
    INSERT INTO nightloom.entity_mentions
      (user_id, name_id, entity_id, note_id, node, label, kind, quote, role, telling, singular, expansion, traits)
    SELECT ${user}::text, e.id, coalesce(e.into_id, e.id), g.* FROM ${table(rows, MENTION_COLUMNS)} g, LATERAL (${rowOf}) e`);
}

/** In an order that depends on the notes alone, so that any build of them joins the same names. */
function readClaims(tx: Queryable, user: string): Promise<Claim[]> {
  const rowOf = (node: string) => sql`(
    SELECT name_id FROM nightloom.entity_mentions WHERE user_id = m.user_id AND node = m.${raw(node)} LIMIT 1)`;
  return tx.rows(sql`
    SELECT note_id AS note, name_id AS name, role, ${rowOf('singular')} AS singular, ${rowOf('expansion')} AS expansion
    FROM nightloom.entity_mentions m
    WHERE user_id = ${user} AND (num_nonnulls(role, singular, expansion) > 0 OR note_id = ANY (ARRAY(
      SELECT note_id FROM nightloom.entity_corrections c JOIN nightloom.split_notes ON correction_id = c.id
      WHERE c.user_id = ${user})))
    ORDER BY node COLLATE "C", note_id`);
}

function readCorrections(tx: Queryable, user: string): Promise<Correction[]> {
  return tx.rows(sql`
    SELECT action, entity_id AS entity, other_id AS other, name, kind, hidden,
      to_json(ARRAY(SELECT note_id FROM nightloom.split_notes WHERE correction_id = c.id)) AS notes
    FROM nightloom.entity_corrections c WHERE user_id = ${user} ORDER BY id`);
}

function chooseSummarised(tx: Queryable, user: string) {
  return tx.run(sql`
    WITH chosen AS MATERIALIZED (
      SELECT entity_id AS id FROM nightloom.entity_mentions WHERE user_id = ${user} AND (telling OR role = 'title')
      GROUP BY 1 HAVING count(DISTINCT note_id) >= ${FEWEST_NOTES} AND bool_or(telling)
        AND NOT (SELECT hidden FROM nightloom.entities WHERE id = entity_id)
      ORDER BY count(DISTINCT note_id) DESC, 1 LIMIT ${SUMMARISED}
    ), inputs AS MATERIALIZED (
      SELECT id, CASE WHEN id IN (TABLE chosen) THEN (
        SELECT md5(string_agg(hash, '' ORDER BY hash)) FROM nightloom.entity_mentions m,
          LATERAL (SELECT body_hash || md5(m.label) AS hash FROM nightloom.notes WHERE id = m.note_id LIMIT 1) n
        WHERE entity_id = either.id) END AS input
      FROM (TABLE chosen UNION SELECT id FROM nightloom.entities WHERE user_id = ${user} AND summary_input IS NOT NULL) either
    )
    UPDATE nightloom.entities e SET summary_input = input FROM inputs i
    WHERE e.id = ANY (ARRAY(SELECT id FROM inputs)) AND e.id = i.id AND summary_input IS DISTINCT FROM input`);
}

/** Works out which entity each of a user's mentions means, and writes only what differs. The caller holds the graph's lock. */
export async function resolveEntities(tx: Queryable, user: string): Promise<void> {
  const { standings, exceptions } = resolve(await readClaims(tx, user), await readCorrections(tx, user));
  const columns =
    'id bigint, into_id bigint, merged bool, note_id bigint, name text, kind text, hidden bool, confirmed bool';
  await tx.run(sql`
    WITH changed AS MATERIALIZED (
      SELECT id, w.into_id, coalesce(w.merged, false) AS merged, w.note_id, w.name, w.kind,
        coalesce(w.hidden, false) AS hidden, coalesce(w.confirmed, false) AS confirmed
      FROM ${table(standings, columns)} w FULL JOIN (
        SELECT * FROM nightloom.entities WHERE user_id = ${user}
          AND (num_nonnulls(into_id, note_id, name, kind) > 0 OR hidden OR confirmed)) stored USING (id)
      WHERE (${standingOf('w')}) IS DISTINCT FROM (${standingOf('stored')})
    ), counted AS (
      UPDATE nightloom.graph_states SET renamings = renamings + 1 WHERE user_id = ${user} AND EXISTS (TABLE changed)
    )
    UPDATE nightloom.entities e SET (${raw(STANDING.join())}) = (${standingOf('c')}) FROM changed c WHERE e.id = c.id`);

  // As objects, the two are looked up by key whatever the planner makes of the tables.
  const joined = Object.fromEntries(standings.flatMap(({ id, into_id }) => (into_id ? [[id, into_id]] : [])));
  const apart = Object.fromEntries(exceptions.map(({ note, name, entity }) => [`${note} ${name}`, entity]));
  const meant = sql`coalesce((${JSON.stringify(apart)}::jsonb -> (note_id || ' ' || name_id))::bigint,
    (${JSON.stringify(joined)}::jsonb -> name_id::text)::bigint, name_id)`;
  await tx.run(
    sql`UPDATE nightloom.entity_mentions SET entity_id = ${meant} WHERE user_id = ${user} AND entity_id <> ${meant}`,
  );

  const witness = sql`(
    SELECT m.note_id FROM nightloom.entities e JOIN nightloom.entity_mentions m ON m.entity_id = coalesce(e.into_id, e.id)
    WHERE e.id = c.entity_id LIMIT 1)`;
  await tx.run(sql`
    UPDATE nightloom.entity_corrections c SET witness_id = ${witness}
    WHERE user_id = ${user} AND witness_id IS NULL AND ${witness} IS NOT NULL`);
  await chooseSummarised(tx, user);
}

/** Removes what is left of entities whose notes are gone, and summaries of sentences that have been rewritten. */
export async function pruneEntities(tx: Queryable, user: string): Promise<void> {
  const isMentioned = sql`EXISTS (
    SELECT FROM nightloom.entities e JOIN nightloom.entity_mentions m ON m.entity_id = coalesce(e.into_id, e.id)
    WHERE e.id = c.entity_id)`;
  const dropped = await tx.run(sql`
    DELETE FROM nightloom.entity_corrections c
    WHERE user_id = ${user} AND witness_id IS NULL AND num_nonnulls(name, kind) > 0 AND NOT ${isMentioned}`);
  if (dropped > 0) await resolveEntities(tx, user);
  await tx.run(sql`
    WITH unused AS MATERIALIZED (
      SELECT id FROM nightloom.entities WHERE user_id = ${user}
      EXCEPT SELECT unnest(ARRAY[name_id, entity_id]) FROM nightloom.entity_mentions WHERE user_id = ${user}
      EXCEPT SELECT unnest(ARRAY[entity_id, other_id]) FROM nightloom.entity_corrections WHERE user_id = ${user}
    )
    DELETE FROM nightloom.entities WHERE id = ANY (ARRAY(TABLE unused))`);
  await tx.run(sql`
    DELETE FROM nightloom.entity_summaries s USING nightloom.entities e
    WHERE e.id = s.entity_id AND e.user_id = ${user} AND (e.summary_input IS NULL OR (
      e.summary_input <> s.input_hash AND EXISTS (
        SELECT FROM nightloom.entity_summary_sources r JOIN nightloom.notes n ON n.id = r.note_id
        WHERE r.entity_id = e.id AND strpos(n.body, r.quote) = 0)))`);
}
