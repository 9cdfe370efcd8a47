/** For each node, the nodes that it touches. */
export type Neighbours = ReadonlyMap<string, readonly string[]>;

/**
 * Reads edges as a simple undirected graph: repeats, loops and edges to unknown nodes are dropped.
 * Everything comes out sorted, so nothing computed from it depends on the order of the input.
 */
export function neighboursOf(nodes: readonly string[], edges: readonly (readonly [string, string])[]): Neighbours {
  const neighbours = new Map<string, string[]>(nodes.toSorted().map((node) => [node, []]));
  for (const [source, target] of edges) {
    const ofSource = neighbours.get(source);
    const ofTarget = neighbours.get(target);
    if (!ofSource || !ofTarget || source === target) continue;
    ofSource.push(target);
    ofTarget.push(source);
  }
  for (const [node, others] of neighbours) neighbours.set(node, [...new Set(others)].sort());
  return neighbours;
}
