import { nameCommunities } from './community-names.ts';
import { FOUND_BY, type FoundBy, GENERIC_KIND } from './extraction/extraction.ts';
import { type Fact, noteNode } from './facts.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';

export interface GraphRows {
  notes: { id: number; key: string; label: string }[];
  links: { note_id: number; target_id: number; quote: string }[];
  facts: (Omit<Fact, 'chunk_hash'> & { note_id: number })[];
  communities: { node: string; community: number }[];
}

const byText = (a: string, b: string) => (a < b ? -1 : Number(a > b));

/** The same whatever the order of the values. */
function commonest(values: string[]): string {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, countA], [b, countB]) => countB - countA || byText(a, b))[0]?.[0] ?? '';
}

/** Joins the notes' shares into one graph. A row that names a note outside `notes` is left out. */
export function assembleGraph({ notes, links, facts, communities }: GraphRows): Graph {
  const keys = new Map(notes.map(({ id, key }) => [id, key]));
  const communityOf = new Map(communities.map(({ node, community }) => [node, community]));
  const sightings = new Map<string, { labels: string[]; kinds: string[]; ways: Set<FoundBy | null> }>();
  const edges = new Map<string, GraphEdge>();

  function see(id: string, label: string, kind: string, foundBy: FoundBy | null = null) {
    const seen = sightings.get(id) ?? { labels: [], kinds: [], ways: new Set() };
    seen.labels.push(label);
    if (kind !== GENERIC_KIND) seen.kinds.push(kind);
    seen.ways.add(foundBy);
    sightings.set(id, seen);
  }

  function support({ source, target, relation, origin }: Omit<GraphEdge, 'evidence'>, note: string, quote: string) {
    const name = `${source}\n${relation}\n${target}`;
    const edge = edges.get(name) ?? { source, target, relation, origin, evidence: [] };
    edge.evidence.push({ note, quote });
    edges.set(name, edge);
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
  for (const fact of facts) {
    const note = keys.get(fact.note_id);
    if (note === undefined) continue;
    if (fact.source_label !== null && fact.source_kind !== null) see(fact.source, fact.source_label, fact.source_kind);
    see(fact.target, fact.target_label, fact.target_kind, fact.found_by);
    support(fact, note, fact.quote);
  }

  const nodes: GraphNode[] = [
    ...notes.map(({ id, key, label }) => ({ id: noteNode(id), label, kind: 'note', key })),
    ...[...sightings].map(([id, { labels, kinds, ways }]) => ({
      ...{ id, label: commonest(labels), kind: commonest(kinds) || GENERIC_KIND },
      ...(id.startsWith('entity:') && { found_by: FOUND_BY.filter((way) => ways.has(way)) }),
    })),
  ]
    .map((node) => ({ ...node, community: communityOf.get(node.id) ?? null }))
    .sort((a, b) => byText(a.id, b.id));
  const sorted = [...edges].sort(([a], [b]) => byText(a, b)).map(([, edge]) => edge);
  for (const { evidence } of sorted) evidence.sort((a, b) => byText(a.note, b.note));
  return { nodes, edges: sorted, communities: nameCommunities(nodes, sorted) };
}
