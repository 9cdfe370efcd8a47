import type { Services } from '../../activities/services.ts';
import { readEditTimes } from '../../platform/db/notes.ts';
import { Problem } from '../../platform/problem.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';
import { readGraph } from './operations.ts';
import { edgesAround, namesLike, nodesNamed, shortestPath } from './walk.ts';

const NAMES_OFFERED = 8;
const QUOTES_SHOWN = 3;

function idsNamed(graph: Graph, name: string): string[] {
  const nodes = nodesNamed(graph, name);
  if (nodes.length > 0) return nodes.map(({ id }) => id);
  const like = namesLike(graph, name).slice(0, NAMES_OFFERED);
  const advice =
    like.length > 0
      ? `It has ${like.map((label) => JSON.stringify(label)).join(', ')}.`
      : 'A new memory enters it some minutes after the last write, and search finds it at once.';
  throw new Problem('not_found', `The graph has nothing named ${JSON.stringify(name)}. ${advice}`);
}

/** Edges with their ends by name, and the newest of their quotes. */
async function connectionsOf({ db }: Services, user: string, graph: Graph, edges: GraphEdge[]) {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const end = (id: string) => {
    const { label: name, kind, key } = nodes.get(id) as GraphNode;
    return { name, kind, key };
  };
  const keys = edges.flatMap(({ evidence }) => evidence.map(({ note }) => note));
  const times = await readEditTimes(db, user, keys);
  return edges.map(({ source, relation, target, evidence }) => ({
    source: end(source),
    relation,
    target: end(target),
    evidence: evidence
      .flatMap(({ note: key, quote }) => {
        const updated_at = times.get(key);
        return updated_at ? { key, quote, updated_at } : [];
      })
      .sort((a, b) => Number(b.updated_at) - Number(a.updated_at))
      .slice(0, QUOTES_SHOWN),
  }));
}

export async function readNeighbours(services: Services, user: string, name: string, limit: number) {
  const graph = await readGraph(services, user);
  const edges = edgesAround(graph, idsNamed(graph, name));
  return { connections: await connectionsOf(services, user, graph, edges.slice(0, limit)), total: edges.length };
}

export async function findPath(services: Services, user: string, from: string, to: string) {
  const graph = await readGraph(services, user);
  const ends = [idsNamed(graph, from), idsNamed(graph, to)] as const;
  // A common tag puts most notes two steps apart, and tells nothing of how they are related.
  const untagged = { ...graph, edges: graph.edges.filter(({ origin }) => origin !== 'tag') };
  const path = shortestPath(untagged, ...ends) ?? shortestPath(graph, ...ends);
  return { connected: path !== undefined, path: await connectionsOf(services, user, graph, path ?? []) };
}
