import type { Edge, Indexed } from './data.ts';
import type { LayoutStep, LayoutTask } from './layout-worker.ts';

type Point = { x: number; y: number };
export type Points = Map<string, Point>;

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const SPACING = 12;
/** So many labels fit on one ring. */
const RING_ROOM = 14;

const stretchOf = (aspect: number) => Math.min(1.6, Math.max(1, aspect || 1));

/** Each community starts as a disc of its own, so the map is the same every time, and readable before it has settled. */
export function firstPoints(graph: Indexed): Points {
  const groups = new Map<unknown, string[]>();
  for (const { id, community } of graph.nodes.values()) {
    const group = groups.get(community ?? id) ?? [];
    group.push(id);
    groups.set(community ?? id, group);
  }
  const spiral = (turn: number, area: number) => {
    const radius = SPACING * Math.sqrt(area);
    return { x: radius * Math.cos(turn * GOLDEN_ANGLE), y: radius * Math.sin(turn * GOLDEN_ANGLE) };
  };
  const points: Points = new Map();
  for (const [turn, ids] of [...groups.values()].sort((a, b) => b.length - a.length).entries()) {
    const centre = spiral(turn, 2 * points.size);
    for (const [index, id] of ids.entries()) {
      const { x, y } = spiral(index, index + 0.5);
      points.set(id, { x: centre.x + x, y: centre.y + y });
    }
  }
  return points;
}

/** A neighbourhood afresh: the others in rings around their centre, each community's side by side. */
export function ringPoints(graph: Indexed, centre: string, ids: Iterable<string>, aspect: number): Points {
  const community = (id: string) => graph.nodes.get(id)?.community ?? -1;
  const others = [...ids].filter((id) => id !== centre).sort((a, b) => community(a) - community(b));
  const rings = Math.ceil(Math.sqrt(others.length / RING_ROOM));
  const points: Points = new Map([[centre, { x: 0, y: 0 }]]);
  for (const [index, id] of others.entries()) {
    const angle = (2 * Math.PI * index) / others.length;
    const radius = 10 * SPACING * (1 - (0.65 * (index % rings)) / rings);
    points.set(id, { x: stretchOf(aspect) * radius * Math.cos(angle), y: radius * Math.sin(angle) });
  }
  return points;
}

export function nearestEdge(edges: Iterable<Edge>, points: Points, at: Point, within: number): Edge | undefined {
  let nearest: Edge | undefined;
  let least = within;
  for (const edge of edges) {
    const [from, to] = [points.get(edge.source), points.get(edge.target)];
    if (!from || !to) continue;
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const along = Math.min(1, Math.max(0, ((at.x - from.x) * dx + (at.y - from.y) * dy) / (dx * dx + dy * dy)));
    const distance = Math.hypot(from.x + along * dx - at.x, from.y + along * dy - at.y);
    if (distance < least) [nearest, least] = [edge, distance];
  }
  return nearest;
}

/** Runs ForceAtlas2 off the main thread, and widens its round result to the map's shape. Returns a function that stops it. */
export function settle(
  graph: Indexed,
  from: Points,
  aspect: number,
  show: (points: Points, last: boolean) => void,
): () => void {
  const ids = [...graph.nodes.keys()];
  const stretch = stretchOf(aspect);
  const places = new Map(ids.map((id, index) => [id, index]));
  const community = (id: string) => graph.nodes.get(id)?.community;
  const source = URL.createObjectURL(new Blob([LAYOUT_WORKER], { type: 'text/javascript' }));
  const worker = new Worker(source);
  worker.onmessage = ({ data: { points, last } }: MessageEvent<LayoutStep>) =>
    show(
      new Map(ids.map((id, index) => [id, { x: stretch * (points[2 * index] ?? 0), y: points[2 * index + 1] ?? 0 }])),
      last,
    );
  worker.postMessage({
    points: new Float32Array(ids.flatMap((id) => [(from.get(id)?.x ?? 0) / stretch, from.get(id)?.y ?? 0])),
    edges: graph.edges.map(({ source, target }) => [
      places.get(source) ?? 0,
      places.get(target) ?? 0,
      community(source) === community(target) ? 1 : ids.length > 200 ? 0.15 : 0.6,
    ]),
  } satisfies LayoutTask);
  return () => {
    worker.terminate();
    URL.revokeObjectURL(source);
  };
}
