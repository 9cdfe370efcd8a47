import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { readEditTimes } from '../../platform/db/notes.ts';
import { fold } from '../../platform/text/fold.ts';
import { findReplacements } from '../facts/index.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';
import { readDoubts } from './identity/store.ts';
import { readGraph, readNeighbourhood, requireCentre } from './operations.ts';
import { shortestPath, strongestFirst } from './walk.ts';

const QUOTES_SHOWN = 3;

/**
 * Edges with their ends by name, and the newest of their quotes that hold. One whose quotes have all been replaced has
 * ended, and each comes with its successor.
 */
async function connectionsOf(db: Queryable, user: string, graph: Graph, edges: GraphEdge[]) {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const end = (id: string) => {
    const { label: name, kind, key } = nodes.get(id) as GraphNode;
    return { name, kind, key };
  };
  const quotes = edges.flatMap(({ evidence }) => evidence);
  const times = await readEditTimes(db, user, [...new Set(quotes.map(({ note }) => note))]);
  const found = await findReplacements(db, user, quotes);
  const marks = new Map(quotes.map((quote, at) => [quote, found[at]]));
  return edges.map(({ source, relation, target, evidence }) => {
    const holding = evidence.filter((each) => !marks.get(each));
    const shown = (holding.length > 0 ? holding : evidence)
      .flatMap((each) => {
        const [updated_at, mark] = [times.get(each.note), marks.get(each)];
        const replaced = mark && { valid_to: mark.valid_to, replaced_by: mark.by };
        return updated_at ? { key: each.note, quote: each.quote, updated_at, ...replaced } : [];
      })
      .sort((a, b) => Number(b.updated_at) - Number(a.updated_at))
      .slice(0, QUOTES_SHOWN);
    return { source: end(source), relation, target: end(target), evidence: shown, ended: holding.length === 0 };
  });
}

/** What holds now comes first. */
export async function readNeighbours(services: Services, user: string, name: string, limit: number) {
  const graph = await readNeighbourhood(services, user, name);
  const all = await connectionsOf(services.db, user, graph, strongestFirst(graph.edges));
  return { connections: all.sort((a, b) => Number(a.ended) - Number(b.ended)).slice(0, limit), total: all.length };
}

export async function findPath(services: Services, user: string, from: string, to: string) {
  const { db } = services;
  const graph = await readGraph(services, user);
  const ends = [(await requireCentre(db, user, from)).nodes, (await requireCentre(db, user, to)).nodes] as const;
  // A common tag puts most notes two steps apart, and tells nothing of how they are related.
  const untagged = { ...graph, edges: graph.edges.filter(({ origin }) => origin !== 'tag') };
  const pathAvoiding = (nodes: GraphNode[]) => {
    const avoided = new Set(nodes.map(({ id }) => id));
    return shortestPath(untagged, ...ends, avoided) ?? shortestPath(graph, ...ends, avoided);
  };

  // A tag of the same name would join two namesakes' notes just as well.
  const doubted = new Set((await readDoubts(db, user)).map(({ entity }) => entity));
  const nameOf = ({ label }: GraphNode) => fold(label.replaceAll('-', ' '));
  const names = new Set(graph.nodes.filter(({ entity }) => doubted.has(entity ?? 0)).map(nameOf));
  const inDoubt = graph.nodes.filter((node) =>
    node.kind === 'tag' ? names.has(nameOf(node)) : doubted.has(node.entity ?? 0),
  );
  const path = pathAvoiding(inDoubt);
  const doubtful =
    path || inDoubt.length === 0 ? [] : (pathAvoiding([]) ?? []).flatMap(({ source, target }) => [source, target]);
  const through = inDoubt.filter(({ id }) => doubtful.includes(id)).map(({ label }) => JSON.stringify(label));
  return {
    connected: path !== undefined,
    path: await connectionsOf(db, user, graph, path ?? []),
    ...(through.length > 0 && {
      notice: `The only way leads through ${through.join(' and ')}, which may be two of one name.`,
    }),
  };
}
