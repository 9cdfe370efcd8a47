import { fileStem } from '../../platform/markdown/link-names.ts';
import type { Answer } from '../../workers/client/client.ts';

export type GraphData = Exclude<Answer<'get', '/v1/users/{user}/graph'>, string>;
export type Node = GraphData['nodes'][number];
export type Edge = GraphData['edges'][number];

export interface Filter {
  origins: Edge['origin'][];
  relation: string;
  community?: number | undefined;
  focus?: string | undefined;
}

/** How many `--thread-N` colours the style sheet has. Smaller communities use them again. */
const THREADS = 12;

export function indexGraph(data: GraphData) {
  const nodes = new Map(data.nodes.map((node) => [node.id, node]));
  const edgesAt = new Map(data.nodes.map(({ id }): [string, Edge[]] => [id, []]));
  const edges = data.edges.filter(({ source, target }) => nodes.has(source) && nodes.has(target));
  const relations = new Map<string, number>();
  for (const edge of edges) {
    for (const end of new Set([edge.source, edge.target])) edgesAt.get(end)?.push(edge);
    relations.set(edge.relation, (relations.get(edge.relation) ?? 0) + 1);
  }
  const communities = data.communities.filter(({ size }) => size > 1).sort((a, b) => b.size - a.size);
  const ranks = new Map<number | null, number>(communities.map(({ id }, rank) => [id, rank]));
  return {
    nodes,
    edges,
    communities,
    relations: [...relations].sort(([, a], [, b]) => b - a),
    edgesAt: (id: string) => edgesAt.get(id) ?? [],
    threadOf(community: number | null) {
      const rank = ranks.get(community);
      return rank === undefined ? '--thread-none' : `--thread-${rank % THREADS}`;
    },
  };
}

export type Indexed = ReturnType<typeof indexGraph>;

export const passes = ({ origins, relation }: Filter, edge: Edge) =>
  origins.includes(edge.origin) && (relation === '' || edge.relation === relation);

/** What a filter leaves. Where it takes edges away, the nodes that are left without any go too. */
export function select(graph: Indexed, filter: Filter): { nodes: Set<string>; edges: Set<Edge> } {
  const { focus, community } = filter;
  const inside = (id: string) =>
    Boolean(focus) || community === undefined || graph.nodes.get(id)?.community === community;
  const edges = (focus ? graph.edgesAt(focus) : graph.edges).filter(
    (edge) => passes(filter, edge) && inside(edge.source) && inside(edge.target),
  );
  const whole = !focus && graph.edges.every((edge) => passes(filter, edge));
  const nodes = whole
    ? [...graph.nodes.keys()].filter(inside)
    : edges.flatMap(({ source, target }) => [source, target]);
  return { nodes: new Set(focus ? [focus, ...nodes] : nodes), edges: new Set(edges) };
}

export const labelOf = ({ kind, label }: Node) => (kind === 'tag' ? `#${label}` : label);

/** Letter case and accents make no difference. */
const plain = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().trim();

/** By any of a node's names: whole, then at its start, then anywhere. Among equals the best connected come first. */
export function findNodes(graph: Indexed, text: string): Node[] {
  const wanted = plain(text);
  const tests = [
    (name: string) => name === wanted,
    (name: string) => name.startsWith(wanted),
    (name: string) => name.includes(wanted),
  ];
  function fitOf(node: Node): number {
    const names = [labelOf(node), node.label, ...(node.aliases ?? []), fileStem(node.key ?? node.label)].map(plain);
    return tests.findIndex((test) => names.some(test));
  }
  return [...graph.nodes.values()]
    .map((node) => ({ node, fit: wanted ? fitOf(node) : 0, degree: graph.edgesAt(node.id).length }))
    .filter(({ fit }) => fit >= 0)
    .sort((a, b) => a.fit - b.fit || b.degree - a.degree)
    .map(({ node }) => node);
}

/** It names an edge from build to build. */
export const edgeId = ({ source, relation, target }: Edge) => `${source} ${relation} ${target}`;
