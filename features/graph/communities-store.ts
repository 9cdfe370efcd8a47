import { type Database, lock, type Sql, sql } from '../../platform/db/database.ts';
import type { Changed } from './changes-store.ts';
import type { CommunityAnswer, CommunityQuestion } from './communities.ts';

export type Grouping = CommunityQuestion & { drift: number; renamings: number };
type Part = Pick<Grouping, 'nodes' | 'edges' | 'previous'>;

/** A name that has a note about it is grouped as that note. */
const graphOf = (user: string) => sql`
  subjects AS MATERIALIZED (
    SELECT jsonb_object_agg(name_hash, subject) FILTER (WHERE subject IS NOT NULL) AS by_name
    FROM nightloom.entities e, LATERAL (
      SELECT 'note:' || note_id AS subject FROM nightloom.entities WHERE id = coalesce(e.into_id, e.id) LIMIT 1) joined
    WHERE user_id = ${user} AND name_hash IS NOT NULL AND num_nonnulls(into_id, note_id) > 0
  ), edges AS MATERIALIZED (
    SELECT coalesce(by_name ->> md5(source), source) AS source, coalesce(by_name ->> md5(target), target) AS target
    FROM nightloom.graph_facts, subjects WHERE user_id = ${user}
    UNION ALL SELECT 'note:' || note_id, 'note:' || target_id FROM nightloom.graph_links WHERE user_id = ${user}
  ), nodes AS MATERIALIZED (
    SELECT 'note:' || note_id AS node FROM nightloom.graph_notes WHERE user_id = ${user}
    UNION SELECT source FROM edges WHERE source NOT LIKE 'note:%'
    UNION SELECT target FROM edges WHERE target NOT LIKE 'note:%'
  ), placed AS (SELECT node, community FROM nightloom.graph_communities WHERE user_id = ${user})`;

const nodeOf = (user: string, name: Sql) => sql`coalesce((
  SELECT 'note:' || (SELECT note_id FROM nightloom.entities WHERE id = coalesce(e.into_id, e.id))
  FROM nightloom.entities e WHERE user_id = ${user} AND name_hash = md5(${name}) LIMIT 1), ${name})`;

/** Likewise, but only the part that these notes have a share in. While no name has changed its node, all new nodes are there. */
const graphAround = (user: string, notes: number[]) => sql`
  edges AS MATERIALIZED (
    SELECT ${nodeOf(user, sql`f.source`)} AS source, ${nodeOf(user, sql`f.target`)} AS target
    FROM nightloom.graph_facts f WHERE note_id = ANY (${notes}::bigint[])
    UNION ALL SELECT 'note:' || note_id, 'note:' || target_id FROM nightloom.graph_links
    WHERE note_id = ANY (${notes}::bigint[]) OR target_id = ANY (${notes}::bigint[])
  ), nodes AS MATERIALIZED (
    SELECT node FROM (
      SELECT 'note:' || unnest(${notes}::bigint[]) AS node UNION SELECT source FROM edges UNION SELECT target FROM edges) ends
    WHERE CASE WHEN node LIKE 'note:%'
      THEN EXISTS (SELECT FROM nightloom.graph_notes WHERE note_id = substr(node, 6)::bigint AND user_id = ${user} OFFSET 0)
      ELSE true END
  ), placed AS (
    SELECT node, community FROM nodes n, LATERAL (
      SELECT community FROM nightloom.graph_communities WHERE user_id = ${user} AND node = n.node LIMIT 1) c)`;

const asPart = (nodes: Sql, edges: Sql, previous: Sql) => sql`
  SELECT to_json(ARRAY(SELECT node FROM ${nodes})) AS nodes,
    to_json(ARRAY(SELECT json_build_array(source, target) FROM ${edges})) AS edges,
    to_json(ARRAY(SELECT json_build_array(node, community) FROM ${previous})) AS previous`;

const wholeGraph = (user: string) => sql`WITH ${graphOf(user)} ${asPart(sql`nodes`, sql`edges`, sql`placed`)}`;

/**
 * The nodes that have no community, their neighbours, and the places of nodes that are gone. A new node's place
 * depends on nothing else. Sets are compared by `FULL JOIN`, which is never a nested loop whatever the statistics say.
 */
const newcomers = (graph: Sql) => sql`
  WITH ${graph}, compared AS MATERIALIZED (
    SELECT node, community, n.node IS NULL AS gone FROM nodes n FULL JOIN placed USING (node)
  ), unplaced AS MATERIALIZED (
    SELECT jsonb_object_agg(node, true) AS names FROM compared WHERE community IS NULL
  ), near AS MATERIALIZED (
    SELECT source, target FROM edges, unplaced WHERE names IS NOT NULL AND (names ? source OR names ? target)
  ), touched AS MATERIALIZED (
    SELECT c.* FROM compared c FULL JOIN (SELECT source AS node FROM near UNION SELECT target FROM near) ends USING (node)
    WHERE CASE WHEN c.node IS NULL THEN false ELSE gone OR community IS NULL OR ends.node IS NOT NULL END
  ) ${asPart(sql`touched WHERE NOT gone`, sql`near`, sql`touched WHERE community IS NOT NULL`)}`;

/** All of the graph if `isDue` says that it is to be grouped afresh, and else only what its new nodes touch. */
export function readGrouping(
  db: Database,
  user: string,
  changed: Changed,
  isDue: (drift: number, notes: number) => boolean,
) {
  return db.snapshot(async (tx): Promise<Grouping> => {
    const { notes, ...state } = await tx.one<{ nextId: number; drift: number; renamings: number; notes: number }>(sql`
      SELECT next_community AS "nextId", drift, renamings,
        (SELECT count(*) FROM nightloom.graph_notes WHERE user_id = ${user}) AS notes
      FROM nightloom.graph_states WHERE user_id = ${user}`);
    const regroup = isDue(state.drift, notes);
    const graph = changed && state.renamings === 0 ? graphAround(user, changed) : graphOf(user);
    return { ...state, regroup, ...(await tx.one<Part>(regroup ? wholeGraph(user) : newcomers(graph))) };
  });
}

/** Writes only what differs from `before`. */
export function saveGrouping(db: Database, user: string, before: Grouping, after: CommunityAnswer) {
  const [was, is] = [new Map(before.previous), new Map(after.membership)];
  const changed = after.membership.filter(([node, id]) => was.get(node) !== id);
  const gone = before.previous.map(([node]) => node).filter((node) => !is.has(node));
  return db.transaction(async (tx) => {
    await lock(tx, `graph:${user}`);
    await tx.run(sql`
      WITH dropped AS (DELETE FROM nightloom.graph_communities WHERE user_id = ${user} AND node = ANY (${gone})),
        counted AS (
          UPDATE nightloom.graph_states SET next_community = greatest(next_community, ${after.nextId}),
            renamings = greatest(0, renamings - ${before.renamings}),
            drift = greatest(0, drift - ${before.regroup ? before.drift : 0}) WHERE user_id = ${user})
      INSERT INTO nightloom.graph_communities (user_id, node, community)
      SELECT ${user}, * FROM unnest(${changed.map(([node]) => node)}::text[], ${changed.map(([, id]) => id)}::int[])
      ON CONFLICT (user_id, node) DO UPDATE SET community = excluded.community`);
  });
}
