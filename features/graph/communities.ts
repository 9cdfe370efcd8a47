import { UndirectedGraph } from 'graphology';
import louvainModule from 'graphology-communities-louvain';
import { type Neighbours, neighboursOf } from './neighbours.ts';

export { nameCommunities } from './community-names.ts';

// The package's types declare a default export, but its CommonJS module is the function itself.
const louvain = louvainModule as unknown as typeof louvainModule.default;

/** Plain data, like the answer, so that both can cross to a worker thread. */
export interface CommunityQuestion {
  nodes: string[];
  /** May repeat, loop or name unknown nodes. Direction and order make no difference. */
  edges: [string, string][];
  previous: [string, number][];
  /** The lowest id that has never been given out. */
  nextId: number;
  /** Whether to group the whole graph afresh, or only to place the nodes that are new. */
  regroup: boolean;
}

export interface CommunityAnswer {
  membership: [string, number][];
  nextId: number;
}

type Membership = Map<string, number>;

/** Gives every node a community. An id stays with the community that carries it on, and is never given out twice. */
export function findCommunities({ nodes, edges, previous, nextId, regroup }: CommunityQuestion): CommunityAnswer {
  const neighbours = neighboursOf(nodes, edges);
  const known: Membership = new Map(previous.filter(([node]) => neighbours.has(node)));
  const membership: Membership = regroup ? new Map() : joinNeighbours(neighbours, known);

  const groups = louvainGroups(new Map([...neighbours].filter(([node]) => !membership.has(node))));
  const inherited = inheritedIds(groups, known);
  let unusedId = previous.reduce((lowest, [, id]) => Math.max(lowest, id + 1), nextId);
  for (const group of groups) {
    const id = inherited.get(group) ?? unusedId++;
    for (const node of group) membership.set(node, id);
  }
  return { membership: [...membership].sort(([a], [b]) => (a < b ? -1 : 1)), nextId: unusedId };
}

/** Spreads outwards from the known nodes, one ring at a time. Islands with no known node are left out. */
function joinNeighbours(neighbours: Neighbours, known: Membership): Membership {
  const membership = new Map(known);
  const around = (node: string) => neighbours.get(node) ?? [];
  let ring = [...known.keys()];
  while (ring.length > 0) {
    ring = [...new Set(ring.flatMap((node) => around(node).filter((other) => !membership.has(other))))];
    // A whole ring votes before any of it joins, so the order within it cannot matter.
    const choices = ring.map((node) => ({ node, winner: tally(around(node), membership)[0] }));
    for (const { node, winner } of choices) if (winner) membership.set(node, winner.id);
  }
  return membership;
}

/** How many of the nodes each community holds: most first, and the older id on a tie. */
function tally(nodes: readonly string[], membership: Membership): { id: number; count: number }[] {
  const counts = new Map<number, number>();
  for (const node of nodes) {
    const id = membership.get(node);
    if (id !== undefined) counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  return [...counts].map(([id, count]) => ({ id, count })).sort((a, b) => b.count - a.count || a.id - b.id);
}

/** The greatest overlap chooses first, so when a community splits, its larger part keeps the id. */
function inheritedIds(groups: string[][], known: Membership): Map<string[], number> {
  const claims = groups
    .flatMap((group) => tally(group, known).map((overlap) => ({ group, ...overlap })))
    .sort((a, b) => b.count - a.count || a.id - b.id);
  const inherited = new Map<string[], number>();
  const taken = new Set<number>();
  for (const { group, id } of claims) {
    if (inherited.has(group) || taken.has(id)) continue;
    inherited.set(group, id);
    taken.add(id);
  }
  return inherited;
}

/** Largest first. */
function louvainGroups(neighbours: Neighbours): string[][] {
  // Louvain keys plain objects by node, which a node named `__proto__` would upset, so it is given positions.
  const positions = new Map([...neighbours.keys()].map((node, position) => [node, position]));
  const graph = new UndirectedGraph();
  for (const position of positions.values()) graph.addNode(position);
  for (const [node, others] of neighbours) {
    for (const other of others) if (node < other) graph.addEdge(positions.get(node), positions.get(other));
  }
  const labels = louvain(graph, { getEdgeWeight: null, rng: seededRandom() });

  const groups = new Map<number | undefined, string[]>();
  for (const [node, position] of positions) {
    const group = groups.get(labels[position]) ?? [];
    group.push(node);
    groups.set(labels[position], group);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

/** The Park–Miller generator, always from the same seed. */
function seededRandom(): () => number {
  const modulus = 2 ** 31 - 1;
  let state = 7723;
  return () => {
    state = (state * 48271) % modulus;
    return state / modulus;
  };
}
