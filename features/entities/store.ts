import { lock, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { fold } from '../../platform/text/fold.ts';
import { type Correction, shownMentions } from '../graph/index.ts';

/** The entity that a row has been joined to, or the row itself. */
const entityOf = (id: Sql) => sql`(SELECT coalesce(into_id, id) FROM nightloom.entities WHERE id = ${id})`;

export async function standingId(db: Queryable, user: string, id: number): Promise<number | undefined> {
  const row = await db.first<{ id: number }>(sql`
    SELECT coalesce(into_id, id) AS id FROM nightloom.entities WHERE user_id = ${user} AND id = ${id}`);
  return row?.id;
}

/**
 * A whole name comes first, then one that starts so, one with a word that does, and any that holds the text. Among
 * equals, and without a text, the most mentioned does.
 */
export async function searchEntities(
  db: Queryable,
  user: string,
  query: { q?: string | undefined; hidden: boolean },
  offset: number,
  limit: number,
) {
  const text = fold(query.q ?? '');
  const fit = (name: Sql) => sql`CASE WHEN ${text} IN ('', ${name}) THEN 0 WHEN starts_with(${name}, ${text}) THEN 1
    WHEN strpos(${name}, ' ' || ${text}) > 0 THEN 2 WHEN strpos(${name}, ${text}) > 0 THEN 3 END`;
  const [mentioned, given] = [fit(sql`substr(m.node, length('entity:') + 1)`), fit(sql`lower(normalize(name, NFKC))`)];
  const rows = await db.rows<{ id: number }>(sql`
    WITH fitting AS MATERIALIZED (
      SELECT id, min(fit) AS fit FROM (
        SELECT entity_id AS id, ${mentioned} AS fit FROM ${shownMentions(user, sql`${mentioned} IS NOT NULL`)} m
        UNION ALL SELECT id, ${given} FROM nightloom.entities WHERE user_id = ${user} AND name IS NOT NULL
      ) names WHERE fit IS NOT NULL GROUP BY id
    )
    SELECT id FROM fitting f, LATERAL (
      SELECT count(DISTINCT note_id) AS notes, bool_or(telling) AS telling FROM ${shownMentions(user, sql`m.entity_id = f.id`)} m) counted
    WHERE telling AND (SELECT hidden = ${query.hidden} FROM nightloom.entities WHERE id = f.id)
    ORDER BY fit, notes DESC, id OFFSET ${offset} LIMIT ${limit}`);
  return rows.map(({ id }) => id);
}

export function mentioningNotes(db: Queryable, user: string, id: number, keys: string[]) {
  return db.rows<{ id: number; key: string }>(sql`
    SELECT DISTINCT note_id AS id, key FROM ${shownMentions(user, sql`m.entity_id = ${id}`)} m WHERE key = ANY (${keys})`);
}

/** Each entity's oldest quote. */
export function firstQuotes(db: Queryable, user: string, ids: number[]) {
  return db.rows<{ id: number; note: string; quote: string }>(sql`
    SELECT DISTINCT ON (entity_id) entity_id AS id, key AS note, coalesce(quote, label) AS quote
    FROM ${shownMentions(user, sql`m.entity_id = ANY (${ids})`)} m ORDER BY entity_id, m.quote IS NULL, created_at, key`);
}

/** A build takes the same lock. */
export const holdGraph = (tx: Queryable, user: string) => lock(tx, `graph:${user}`);

export async function addEntity(tx: Queryable, user: string): Promise<number> {
  return (await tx.one<{ id: number }>(sql`INSERT INTO nightloom.entities (user_id) VALUES (${user}) RETURNING id`)).id;
}

export type NewCorrection = Pick<Correction, 'action' | 'entity'> & {
  [Field in keyof Correction]?: Correction[Field] | undefined;
};

export async function addCorrection(tx: Queryable, user: string, given: NewCorrection): Promise<number> {
  const { action, entity, other = null, name = null, kind = null, hidden = null, notes = [] } = given;
  const { id } = await tx.one<{ id: number }>(sql`
    WITH added AS (
      INSERT INTO nightloom.entity_corrections (user_id, action, entity_id, other_id, name, kind, hidden)
      VALUES (${user}, ${action}, ${entity}, ${other}, ${name}, ${kind}, ${hidden}) RETURNING id
    ), noted AS (INSERT INTO nightloom.split_notes SELECT id, unnest(${notes}::bigint[]) FROM added)
    TABLE added`);
  return id;
}

/** Undoing a split takes along what was said of the entity that it made. False when there is no such correction. */
export async function dropCorrection(tx: Queryable, user: string, id: number): Promise<boolean> {
  const made = sql`(SELECT other_id FROM nightloom.entity_corrections WHERE id = ${id} AND action = 'split')`;
  const dropped = await tx.run(sql`
    DELETE FROM nightloom.entity_corrections WHERE user_id = ${user} AND (id = ${id} OR ${made} IN (entity_id, other_id))`);
  return dropped > 0;
}

export interface ShownCorrection extends Pick<Correction, 'action' | 'name' | 'kind' | 'hidden'> {
  id: number;
  /** What the notes call the two. */
  entity: string;
  other: string | null;
  notes: string[];
  created_at: Date;
}

/** Newest first, and only of entities that some note still shows. */
export function listCorrections(db: Queryable, user: string, before: number | undefined, limit: number) {
  const labelOf = (id: Sql) => sql`(
    SELECT label FROM ${shownMentions(user, sql`m.entity_id = ${entityOf(id)}`)} m ORDER BY name_id <> ${id}, label LIMIT 1)`;
  return db.rows<ShownCorrection>(sql`
    SELECT * FROM (
      SELECT id, action, name, kind, hidden, created_at, ${labelOf(sql`c.entity_id`)} AS entity, ${labelOf(sql`c.other_id`)} AS other,
        ARRAY(SELECT key FROM nightloom.split_notes JOIN nightloom.eligible_notes n ON n.id = note_id
          WHERE correction_id = c.id ORDER BY key) AS notes
      FROM nightloom.entity_corrections c WHERE user_id = ${user} AND ${before === undefined ? sql`true` : sql`id < ${before}`}
    ) shown WHERE entity IS NOT NULL ORDER BY id DESC LIMIT ${limit}`);
}

/** The pairs of entities that a person has said are two. */
export function readDistinctPairs(db: Queryable, user: string) {
  return db.rows<{ a: number; b: number }>(sql`
    SELECT ${entityOf(sql`c.entity_id`)} AS a, ${entityOf(sql`c.other_id`)} AS b FROM nightloom.entity_corrections c
    WHERE user_id = ${user} AND action IN ('dismiss', 'split') AND other_id IS NOT NULL`);
}
