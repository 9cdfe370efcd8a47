import { type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import { fold } from '../../../platform/text/fold.ts';
import { entityKey, GENERIC_KIND } from '../extraction/extraction.ts';
import { entityNode } from '../facts.ts';

export interface Entity {
  id: number;
  name: string;
  kind: string;
  aliases: string[];
  /** The key of the note that is about it. */
  note: string | null;
  /** Its id in the graph. */
  node: string;
  /** In how many notes. */
  mentions: number;
  hidden: boolean;
  /** A person gave it its name. */
  renamed: boolean;
}

/** Mentions that pass a condition, with their notes. A note that was deleted or made `index_only` a moment ago has none. */
export const shownMentions = (user: string, condition: Sql): Sql => sql`(
  SELECT m.*, n.key, n.created_at FROM nightloom.entity_mentions m,
    LATERAL (SELECT key, created_at FROM nightloom.eligible_notes WHERE id = m.note_id AND user_id = ${user} LIMIT 1) n
  WHERE m.user_id = ${user} AND ${condition})`;

/**
 * All of a user's entities, or those with these ids. An entity goes by its note's title, else by the commonest of the
 * names that are neither merged into it, plural nor short for another.
 */
export function readEntities(db: Queryable, user: string, ids?: number[]): Promise<Entity[]> {
  const inOrder = sql`ORDER BY titles DESC, merged, derived, notes DESC, node COLLATE "C"`;
  return db.rows(sql`
    WITH mentions AS MATERIALIZED (
      SELECT m.*, m.role = 'title' AND m.note_id = e.note_id AS titles,
        (SELECT merged FROM nightloom.entities WHERE id = m.name_id)
      FROM ${shownMentions(user, ids ? sql`m.entity_id = ANY (${ids})` : sql`true`)} m,
        LATERAL (SELECT note_id FROM nightloom.entities WHERE id = m.entity_id LIMIT 1) e
    ), spellings AS (
      SELECT entity_id, node, bool_or(titles) IS TRUE AS titles, bool_or(merged) AS merged, count(*) AS notes,
        bool_or(num_nonnulls(singular, expansion) > 0) AS derived,
        coalesce(min(label) FILTER (WHERE titles), mode() WITHIN GROUP (ORDER BY label COLLATE "C")) AS label
      FROM mentions GROUP BY 1, 2
    ), named AS (
      SELECT entity_id, array_agg(label ${inOrder}) AS names, (array_agg(node ${inOrder}))[1] AS node FROM spellings GROUP BY 1
    ), counted AS (
      SELECT entity_id, count(DISTINCT note_id) AS mentions, min(key) FILTER (WHERE titles) AS note,
        mode() WITHIN GROUP (ORDER BY kind COLLATE "C") FILTER (WHERE kind <> ${GENERIC_KIND}) AS kind
      FROM mentions GROUP BY 1 HAVING bool_or(telling)
    )
    SELECT e.id, coalesce(e.name, names[1]) AS name, coalesce(e.kind, c.kind, ${GENERIC_KIND}) AS kind, c.note, c.mentions,
      ARRAY(SELECT unnest(names) EXCEPT SELECT coalesce(e.name, names[1]) ORDER BY 1) AS aliases, e.hidden,
      e.name IS NOT NULL AS renamed,
      CASE WHEN c.note IS NOT NULL THEN 'note:' || e.note_id
        WHEN e.id = (SELECT coalesce(into_id, id) FROM nightloom.entities WHERE user_id = ${user} AND name_hash = md5(node))
        THEN node ELSE node || '#' || e.id END AS node
    FROM counted c FULL JOIN named USING (entity_id), LATERAL (SELECT * FROM nightloom.entities WHERE id = c.entity_id LIMIT 1) e`);
}

/** The entities that go by a name, in any letter case, or by an id of the graph. Hidden ones too. */
export async function entitiesNamed(db: Queryable, user: string, name: string): Promise<number[]> {
  const [, node = entityNode(entityKey(name)), id] = /^(entity:.*?)(?:#(\d{1,15}))?$/s.exec(name) ?? [];
  const [mentioned, renamed] = [
    await db.rows<{ id: number }>(sql`
      SELECT DISTINCT entity_id AS id FROM ${shownMentions(user, sql`m.node = ${node}`)} m
      WHERE ${id ? sql`entity_id = ${id}` : sql`true`} ORDER BY 1`),
    await db.rows<{ id: number; name: string }>(sql`
      SELECT id, name FROM nightloom.entities WHERE user_id = ${user} AND name IS NOT NULL AND into_id IS NULL`),
  ];
  return [
    ...new Set([...renamed.filter((each) => fold(each.name) === fold(name)), ...mentioned].map((each) => each.id)),
  ];
}

/** Two notes that seem to speak of two things of one name. */
export interface Doubt {
  entity: number;
  /** `title`, or the relation in which they differ. */
  reason: string;
  /** The notes that say as the second does. */
  notes: string[];
  evidence: { note: string; quote: string }[];
}

/**
 * Two notes bear its name as their title, or give it two employers, homes or birthplaces. That is no doubt where a note
 * tells of a change, one fact has replaced the other, or two such notes have a link or another entity in common.
 */
export function readDoubts(db: Queryable, user: string, ids?: number[]): Promise<Doubt[]> {
  const condition = sql`(m.traits IS NOT NULL OR m.role = 'title') AND ${ids ? sql`m.entity_id = ANY (${ids})` : sql`true`}`;
  return db.rows(sql`
    WITH said AS MATERIALIZED (
      SELECT m.*, t.key AS reason, CASE WHEN t.key = 'title' OR t.value = '' THEN t.value
        ELSE (SELECT entity_id::text FROM nightloom.entity_mentions WHERE note_id = m.note_id AND node = t.value) END AS value
      FROM ${shownMentions(user, condition)} m,
        jsonb_each_text(coalesce(m.traits, '{}') || jsonb_strip_nulls(jsonb_build_object('title', CASE WHEN m.role = 'title' THEN m.key END))) t
    ), sides AS (
      SELECT entity_id, name_id, reason, value, array_agg(note_id ORDER BY created_at, note_id) AS ids,
        array_agg(key ORDER BY key) AS keys, min(created_at) AS since,
        (array_agg(jsonb_build_object('note', key, 'quote', coalesce(quote, label)) ORDER BY created_at, note_id))[1] AS evidence
      FROM said GROUP BY 1, 2, 3, 4
    ), pairs AS MATERIALIZED (
      SELECT *, first_value(ids) OVER side AS first_ids, first_value(evidence) OVER side AS first_evidence,
        bool_or(value = '') OVER (PARTITION BY entity_id, reason) AS changed
      FROM sides WINDOW side AS (PARTITION BY entity_id, name_id, reason ORDER BY since, ids)
    )
    SELECT DISTINCT ON (entity_id) entity_id AS entity, reason, keys AS notes, jsonb_build_array(first_evidence, evidence) AS evidence
    FROM pairs p WHERE CASE WHEN ids = first_ids OR changed THEN false
      WHEN (SELECT confirmed OR hidden FROM nightloom.entities WHERE id = p.entity_id) THEN false
      WHEN reason = 'title' THEN (SELECT bool_or(telling) FROM nightloom.entity_mentions WHERE entity_id = p.entity_id)
      ELSE NOT EXISTS (
        SELECT entity_id FROM nightloom.entity_mentions WHERE note_id = ANY (ids) AND entity_id <> p.entity_id
        INTERSECT SELECT entity_id FROM nightloom.entity_mentions WHERE note_id = ANY (first_ids))
      AND NOT EXISTS (SELECT FROM nightloom.graph_links
        WHERE (note_id = ANY (ids) AND target_id = ANY (first_ids)) OR (note_id = ANY (first_ids) AND target_id = ANY (ids)))
      AND NOT EXISTS (SELECT FROM nightloom.replacements WHERE note_id = ANY (first_ids || ids) AND by_note_id = ANY (first_ids || ids))
      END
    ORDER BY entity_id, since DESC, ids DESC`);
}
