import { tagKey } from '../../platform/markdown/tags.ts';
import { fold } from '../../platform/text/fold.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';

/** A note, a tag and an entity may share a name, and whoever asks for it means them all. */
export function nodesNamed({ nodes }: Graph, name: string): GraphNode[] {
  const [folded, tag] = [fold(name), tagKey(name)];
  return nodes.filter(({ key, kind, label }) => key === name || fold(label) === (kind === 'tag' ? tag : folded));
}

/** Names that hold this one or are part of it, the closest in length first. */
export function namesLike({ nodes }: Graph, name: string): string[] {
  const folded = fold(name);
  const distance = (label: string) => Math.abs(label.length - name.length);
  return [...new Set(nodes.map(({ label }) => label))]
    .filter((label) => fold(label).includes(folded) || (label.length > 1 && folded.includes(fold(label))))
    .sort((a, b) => distance(a) - distance(b));
}

/** A stated relation tells more than a link, and a link more than a mention or a tag. */
const weightOf = ({ origin, relation }: GraphEdge) =>
  origin === 'link' ? 1 : origin === 'model' && relation !== 'mentions' ? 2 : 0;

const strongestFirst = (edges: GraphEdge[]) =>
  edges.toSorted((a, b) => weightOf(b) - weightOf(a) || b.evidence.length - a.evidence.length);

export function edgesAround({ edges }: Graph, ids: string[]): GraphEdge[] {
  const centre = new Set(ids);
  return strongestFirst(edges.filter(({ source, target }) => centre.has(source) || centre.has(target)));
}

/** The fewest edges, walked in either direction, from one of `from` to one of `to`. Undefined when none leads there. */
export function shortestPath({ edges }: Graph, from: string[], to: string[]): GraphEdge[] | undefined {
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
    for (const edge of edgesAt.get(id) ?? []) {
      if (!reachedBy.has(across(edge, id))) reachedBy.set(across(edge, id), edge);
    }
  }
}
