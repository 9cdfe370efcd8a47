import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { tagKey } from '../../platform/markdown/tags.ts';
import { fold } from '../../platform/text/fold.ts';
import type { GraphRows } from './assembly.ts';
import { noteNode } from './facts.ts';
import { type Entity, entitiesNamed, readEntities, shownMentions } from './identity/store.ts';

const NAMES_OFFERED = 8;

/** The nodes in the middle of a neighbourhood, and the entities among them. */
export interface Centre {
  nodes: string[];
  entities: number[];
}

const folded = (text: Sql) => sql`lower(normalize(${text}, NFKC))`;
const isEligible = (user: string, id: Sql) =>
  sql`(SELECT user_id = ${user} FROM nightloom.eligible_notes WHERE id = ${id})`;
const noteIdsIn = (nodes: string[]) => nodes.flatMap((node) => /^note:(\d{1,15})$/.exec(node)?.[1] ?? []).map(Number);

export const centreOn = (entities: Entity[]): Centre => ({
  nodes: entities.map(({ node }) => node),
  entities: entities.map(({ id }) => id),
});

/** The nodes that have a name, a key or an id. */
export async function findCentre(db: Queryable, user: string, name: string): Promise<Centre> {
  const notes = await db.rows<{ id: number; entity: number | null }>(sql`
    SELECT id, (SELECT min(id) FROM nightloom.entities WHERE note_id = found.id) AS entity FROM (
      SELECT note_id AS id FROM nightloom.graph_notes
      WHERE user_id = ${user} AND md5(${folded(sql`label`)}) = md5(${folded(sql`${name}`)})
      UNION SELECT note_id FROM nightloom.graph_notes WHERE note_id = ANY (${noteIdsIn([name])}::bigint[] ||
        ARRAY(SELECT id FROM nightloom.notes WHERE user_id = ${user} AND key = ${name}))
    ) found WHERE ${isEligible(user, sql`found.id`)}`);
  const tags = await db.rows<{ node: string }>(sql`
    SELECT target AS node FROM nightloom.graph_facts f
    WHERE user_id = ${user} AND origin = 'tag' AND target IN (${name}, ${`tag:${tagKey(name)}`})
      AND ${isEligible(user, sql`f.note_id`)} LIMIT 1`);
  const ids = [...(await entitiesNamed(db, user, name)), ...notes.flatMap(({ entity }) => entity ?? [])];
  const { nodes, entities } = centreOn((await readEntities(db, user, ids)).filter(({ hidden }) => !hidden));
  return {
    nodes: [...new Set([...nodes, ...notes.map(({ id }) => noteNode(id)), ...tags.map(({ node }) => node)])],
    entities,
  };
}

/** Names that hold this one or are part of it, the closest in length first. */
export async function namesLike(db: Queryable, user: string, name: string): Promise<string[]> {
  const [text, label] = [fold(name), folded(sql`label`)];
  const isLike = sql`(strpos(${label}, ${text}) > 0 OR (length(label) > 1 AND strpos(${text}, ${label}) > 0))`;
  const rows = await db.rows<{ label: string }>(sql`
    SELECT label FROM (
      SELECT label FROM ${shownMentions(user, isLike)} m WHERE NOT (SELECT hidden FROM nightloom.entities WHERE id = m.entity_id)
      UNION SELECT label FROM nightloom.graph_notes g WHERE user_id = ${user} AND ${isLike} AND ${isEligible(user, sql`g.note_id`)}
    ) alike ORDER BY abs(length(label) - ${name.length}), label LIMIT ${NAMES_OFFERED}`);
  return rows.map((row) => row.label);
}

/** The rows that touch a centre, and those that name their other ends. Each is found by an index. */
export async function readRowsAround(db: Queryable, user: string, centre: Centre): Promise<GraphRows> {
  const own = noteIdsIn(centre.nodes);
  const facts = await db.rows<GraphRows['facts'][number]>(sql`
    SELECT f.* FROM nightloom.entity_mentions m, LATERAL (
      SELECT * FROM nightloom.graph_facts WHERE note_id = m.note_id AND m.node IN (source, target) OFFSET 0) f
    WHERE m.entity_id = ANY (${centre.entities})
    UNION SELECT * FROM nightloom.graph_facts WHERE note_id = ANY (${own}) AND source LIKE 'note:%'
    UNION SELECT * FROM nightloom.graph_facts WHERE user_id = ${user} AND origin = 'tag' AND target = ANY (${centre.nodes})`);
  const links = await db.rows<GraphRows['links'][number]>(sql`
    SELECT * FROM nightloom.graph_links WHERE note_id = ANY (${own}) OR target_id = ANY (${own})`);
  const ends = facts.flatMap(({ note_id, source, target }) => [source, target].map((node) => ({ note_id, node })));
  const mentions = await db.rows<GraphRows['mentions'][number]>(sql`
    SELECT DISTINCT given.*, entity_id
    FROM unnest(${ends.map(({ note_id }) => note_id)}::bigint[], ${ends.map(({ node }) => node)}::text[]) given (note_id, node),
      LATERAL (SELECT entity_id FROM nightloom.entity_mentions WHERE note_id = given.note_id AND node = given.node LIMIT 1) m`);
  const linked = [
    ...own,
    ...[...facts, ...links].map(({ note_id }) => note_id),
    ...links.map(({ target_id }) => target_id),
  ];
  const subjects = await db.rows<{ entity_id: number }>(sql`
    SELECT id AS entity_id FROM nightloom.entities WHERE note_id = ANY (${linked})`);
  const entities = await readEntities(db, user, [
    ...new Set([...mentions, ...subjects].map(({ entity_id }) => entity_id)),
  ]);
  const ids = [...new Set([...linked, ...noteIdsIn(entities.map(({ node }) => node))])];
  const notes = await db.rows<GraphRows['notes'][number]>(sql`
    SELECT g.note_id AS id, n.key, g.label FROM nightloom.graph_notes g,
      LATERAL (SELECT key FROM nightloom.eligible_notes WHERE id = g.note_id AND user_id = ${user} LIMIT 1) n
    WHERE g.note_id = ANY (${ids})`);
  const nodes = [...ids.map(noteNode), ...entities.map(({ node }) => node), ...facts.map(({ target }) => target)];
  const communities = await db.rows<GraphRows['communities'][number]>(sql`
    SELECT node, community FROM nightloom.graph_communities WHERE user_id = ${user} AND node = ANY (${[...new Set(nodes)]})`);
  return { notes, links, facts, mentions, entities, communities };
}
