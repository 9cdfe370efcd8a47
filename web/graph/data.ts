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

/** Those that begin with the text come first, then the best connected. */
export function findNodes(graph: Indexed, text: string): Node[] {
  const wanted = text.trim().toLowerCase();
  const rank = ({ id, label }: Node) => (label.toLowerCase().startsWith(wanted) ? 1e6 : 0) + graph.edgesAt(id).length;
  return [...graph.nodes.values()]
    .filter(({ label }) => label.toLowerCase().includes(wanted))
    .sort((a, b) => rank(b) - rank(a));
}
