import { nameCommunities } from './community-names.ts';
import { FOUND_BY, type FoundBy } from './extraction/extraction.ts';
import { type Fact, noteNode } from './facts.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';
import type { Entity } from './identity/store.ts';

export interface GraphRows {
  notes: { id: number; key: string; label: string }[];
  links: { note_id: number; target_id: number; quote: string }[];
  facts: (Omit<Fact, 'chunk_hash'> & { note_id: number })[];
  mentions: { note_id: number; node: string; entity_id: number }[];
  entities: Entity[];
  communities: { node: string; community: number }[];
}

const byText = (a: string, b: string) => (a < b ? -1 : Number(a > b));

/**
 * Joins the notes' shares into one graph, in which each name is the entity that it means in its note. A row that names
 * a note outside `notes`, or a hidden entity, is left out.
 */
export function assembleGraph({ notes, links, facts, mentions, entities, communities }: GraphRows): Graph {
  const keys = new Map(notes.map(({ id, key }) => [id, key]));
  const communityOf = new Map(communities.map(({ node, community }) => [node, community]));
  const shown = new Map(entities.filter(({ hidden }) => !hidden).map((entity) => [entity.id, entity]));
  const meanings = new Map(
    mentions.map(({ note_id, node, entity_id }) => [`${note_id} ${node}`, shown.get(entity_id)]),
  );
  const nodes = new Map<string, GraphNode>();
  const edges = new Map<string, GraphEdge>();

  function add(node: Omit<GraphNode, 'community'>, near = node.id): GraphNode {
    const known = nodes.get(node.id) ?? {
      ...node,
      community: communityOf.get(node.id) ?? communityOf.get(near) ?? null,
    };
    nodes.set(node.id, known);
    return known;
  }

  /** An entity that a person has made since the last grouping lies with a note that mentions it. */
  function nodeAt(noteId: number, end: string): GraphNode | undefined {
    const entity = meanings.get(`${noteId} ${end}`);
    if (!entity) return end.startsWith('entity:') ? undefined : nodes.get(end);
    return add(
      { id: entity.node, label: entity.name, kind: entity.kind, entity: entity.id, found_by: [] },
      noteNode(noteId),
    );
  }

  function support({ source, target, relation, origin }: Omit<GraphEdge, 'evidence'>, note: string, quote: string) {
    const name = `${source}\n${relation}\n${target}`;
    const edge = edges.get(name) ?? { source, target, relation, origin, evidence: [] };
    // Two names of one entity may stand in a note, and its rows come together.
    if (edge.evidence.at(-1)?.note !== note) edge.evidence.push({ note, quote });
    edges.set(name, edge);
  }

  for (const { id, key, label } of notes) add({ id: noteNode(id), label, kind: 'note', key });
  for (const { id, node, name, renamed } of shown.values()) {
    const subject = nodes.get(node);
    if (subject) Object.assign(subject, { entity: id }, renamed && { label: name });
  }
  for (const { note_id, target_id, quote } of links) {
    const note = keys.get(note_id);
    if (note === undefined || !keys.has(target_id)) continue;
    support(
      { source: noteNode(note_id), target: noteNode(target_id), relation: 'links_to', origin: 'link' },
      note,
      quote,
    );
  }
  for (const fact of facts.toSorted((a, b) => a.note_id - b.note_id || byText(a.quote, b.quote))) {
    const note = keys.get(fact.note_id);
    if (note === undefined) continue;
    if (fact.origin === 'tag') add({ id: fact.target, label: fact.target_label, kind: fact.target_kind });
    const [source, target] = [nodeAt(fact.note_id, fact.source), nodeAt(fact.note_id, fact.target)];
    if (!source || !target || source === target) continue;
    const ways: (FoundBy | null)[] | undefined = target.found_by && [...target.found_by, fact.found_by];
    if (ways) target.found_by = FOUND_BY.filter((way) => ways.includes(way));
    support({ ...fact, source: source.id, target: target.id }, note, fact.quote);
  }

  for (const { node, aliases } of shown.values()) {
    const named = nodes.get(node);
    if (named && aliases.length > 0) named.aliases = aliases;
  }

  const sortedNodes = [...nodes.values()].sort((a, b) => byText(a.id, b.id));
  const sorted = [...edges].sort(([a], [b]) => byText(a, b)).map(([, edge]) => edge);
  for (const { evidence } of sorted) evidence.sort((a, b) => byText(a.note, b.note));
  return { nodes: sortedNodes, edges: sorted, communities: nameCommunities(sortedNodes, sorted) };
}
