import type { Graph, GraphEdge } from './graph.ts';

/** A stated relation tells more than a link, and a link more than a mention or a tag. */
const weightOf = ({ origin, relation }: GraphEdge) =>
  origin === 'link' ? 1 : origin === 'model' && relation !== 'mentions' ? 2 : 0;

export const strongestFirst = (edges: GraphEdge[]) =>
  edges.toSorted((a, b) => weightOf(b) - weightOf(a) || b.evidence.length - a.evidence.length);

/**
 * The fewest edges, walked in either direction, from one of `from` to one of `to`, through none of `avoided`. Undefined
 * when none leads there.
 */
export function shortestPath(
  { edges }: Graph,
  from: string[],
  to: string[],
  avoided: Set<string>,
): GraphEdge[] | undefined {
  const edgesAt = new Map<string, GraphEdge[]>();
  for (const edge of strongestFirst(edges)) {
    for (const end of [edge.source, edge.target]) {
      const known = edgesAt.get(end);
      if (known) known.push(edge);
      else edgesAt.set(end, [edge]);
    }
  }
  const across = ({ source, target }: GraphEdge, end: string) => (end === source ? target : source);
  const goals = new Set(to);
  // A map is iterated in the order of insertion, so it is the queue as well.
  const reachedBy = new Map<string, GraphEdge | undefined>(from.map((id) => [id, undefined]));
  for (let id of reachedBy.keys()) {
    if (goals.has(id)) {
      const path: GraphEdge[] = [];
      for (let edge = reachedBy.get(id); edge; edge = reachedBy.get(id)) {
        path.push(edge);
        id = across(edge, id);
      }
      return path.reverse();
    }
    if (avoided.has(id) && !from.includes(id)) continue;
    for (const edge of edgesAt.get(id) ?? []) {
      if (!reachedBy.has(across(edge, id))) reachedBy.set(across(edge, id), edge);
    }
  }
}
