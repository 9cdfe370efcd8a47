import { type Queryable, raw, type Sql, sql, table } from '../../../platform/db/database.ts';
import type { Mention } from './mentions.ts';
import { type Claim, type Correction, resolve } from './resolution.ts';
import { chooseSummarised, dropStaleSummaries } from './summarised-store.ts';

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

async function findWitnesses(tx: Queryable, user: string): Promise<void> {
  const witness = sql`(
    SELECT m.note_id FROM nightloom.entities e JOIN nightloom.entity_mentions m ON m.entity_id = coalesce(e.into_id, e.id)
    WHERE e.id = c.entity_id LIMIT 1)`;
  await tx.run(sql`
    UPDATE nightloom.entity_corrections c SET witness_id = ${witness}
    WHERE user_id = ${user} AND witness_id IS NULL AND ${witness} IS NOT NULL`);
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

  await findWitnesses(tx, user);
  await chooseSummarised(tx, user);
}

/** What some notes' mentions mean to other notes. */
function readBearing(tx: Queryable, user: string, notes: number[]) {
  const isWritten = (condition: Sql) =>
    sql`EXISTS (SELECT FROM nightloom.entity_mentions WHERE user_id = m.user_id AND ${condition} OFFSET 0)`;
  return tx.one<{
    claims: string | null;
    exceptional: boolean | null;
    summarised: string[];
    entities: number[] | null;
  }>(sql`
    SELECT string_agg(ROW(note_id, node, role, singular)::text, '' ORDER BY note_id, node) FILTER (
        WHERE role IS NOT NULL OR ${isWritten(sql`node = m.singular`)} OR ${isWritten(sql`singular = m.node`)}) AS claims,
      bool_or(expansion IS NOT NULL OR EXISTS (SELECT FROM nightloom.split_notes WHERE note_id = m.note_id)) AS exceptional,
      coalesce(array_agg(ROW(entity_id, note_id, role, telling)::text) FILTER (
        WHERE (SELECT summary_input IS NOT NULL FROM nightloom.entities WHERE id = entity_id)), '{}') AS summarised,
      json_agg(DISTINCT entity_id) AS entities
    FROM nightloom.entity_mentions m WHERE note_id = ANY (${notes}::bigint[]) AND user_id = ${user}`);
}

/** Runs `replace`, which gives these notes new mentions, and resolves all entities again only if that can change any. */
export async function resolvingAfter(tx: Queryable, user: string, notes: number[], replace: () => Promise<void>) {
  const before = await readBearing(tx, user, notes);
  await replace();
  const after = await readBearing(tx, user, notes);
  if (before.claims !== after.claims || before.exceptional || after.exceptional) return resolveEntities(tx, user);
  await findWitnesses(tx, user);
  // Only when one of the most mentioned loses ground can an entity that these notes do not mention overtake it.
  const kept = new Set(after.summarised);
  await chooseSummarised(
    tx,
    user,
    before.summarised.every((each) => kept.has(each)) ? (after.entities ?? []) : undefined,
  );
}

/** Removes what is left of entities whose notes are gone. */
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
  await dropStaleSummaries(tx, user);
}
