import { MultiGraph } from 'graphology';
import Sigma from 'sigma';
import { type Edge, findNodes, type Indexed, labelOf } from './data.ts';
import { labelWriter } from './labels.ts';
import { firstPoints, nearestEdge, type Points, ringPoints, settle } from './layout.ts';

export interface Scene {
  nodes: Set<string>;
  edges: Set<Edge>;
  focus?: string | undefined;
  edge?: Edge | undefined;
}

export interface Clicks {
  node(id: string): void;
  /** Undefined for a click beside all of them. */
  edge(edge: Edge | undefined): void;
}

/** A hairline is hard to hit, so a click takes the nearest edge within this. */
const REACH_PIXELS = 6;
/** Past this many, edges are left out while the map moves. */
const MANY_EDGES = 5000;
const FEW_NODES = 60;
const FEW_EDGES = 1000;

/** Draws a graph with WebGL, and throws where there is none. `earlier` keeps a map in shape from build to build. */
export function draw(container: HTMLElement, graph: Indexed, earlier: Points, clicks: Clicks) {
  const style = getComputedStyle(container);
  const colours = new Map<string, string>();
  const colour = (name: string) =>
    colours.get(name) ?? colours.set(name, style.getPropertyValue(name).trim()).get(name) ?? '';
  let scene: Scene = { nodes: new Set(), edges: new Set() };

  const points = new Map([...firstPoints(graph), ...earlier]);
  /** Where the nodes are shown: `points`, but for a neighbourhood. */
  let shownAt = points;
  const model = new MultiGraph();
  const room = Math.min(container.offsetWidth, container.offsetHeight);
  const scale = Math.min(1.7, Math.max(0.35, room / 40 / Math.sqrt(graph.nodes.size)));
  // The best connected come first, and so have the first claim to room for a label.
  for (const node of findNodes(graph, '')) {
    const { id, community } = node;
    const size = Math.min(room / 55, scale * (2 + 0.9 * Math.sqrt(graph.edgesAt(id).length)));
    model.addNode(id, { ...points.get(id), size, label: labelOf(node), thread: graph.threadOf(community) });
  }
  for (const [index, edge] of graph.edges.entries()) model.addEdgeWithKey(index, edge.source, edge.target);

  const labels = labelWriter(style.fontFamily, colour);
  const sigma = new Sigma(model, container, {
    allowInvalidContainer: true,
    stagePadding: room / 14,
    labelGridCellSize: 110,
    labelRenderedSizeThreshold: 2.5,
    minEdgeThickness: 1.3,
    minCameraRatio: 0.02,
    maxCameraRatio: 2,
    defaultDrawNodeLabel: labels.plain,
    defaultDrawNodeHover: labels.whole,
    nodeReducer: (id, { x, y, size, label, thread }) => {
      const few = scene.focus !== undefined || scene.nodes.size <= FEW_NODES;
      if (!scene.nodes.has(id)) return { x, y, size, hidden: true };
      return {
        x,
        y,
        label,
        color: colour(thread),
        size: few ? Math.max(4, size) : size,
        forceLabel: few,
        highlighted: id === scene.focus,
      };
    },
    edgeReducer: (key) => {
      const edge = graph.edges[Number(key)];
      if (!edge || !scene.edges.has(edge)) return { hidden: true };
      if (edge === scene.edge) return { size: 3, color: colour('--accent') };
      return scene.edges.size > FEW_EDGES
        ? { size: 0.5, color: colour('--edge-faint') }
        : { size: 1.6, color: colour('--edge') };
    },
  });
  sigma.on('clickNode', ({ node }) => clicks.node(node));
  sigma.on('clickStage', ({ event: { x, y } }) => {
    const [at, beside] = [sigma.viewportToGraph({ x, y }), sigma.viewportToGraph({ x: x + REACH_PIXELS, y })];
    clicks.edge(nearestEdge(scene.edges, shownAt, at, Math.hypot(beside.x - at.x, beside.y - at.y)));
  });
  sigma.on('beforeRender', labels.newFrame);
  sigma.on('enterNode', () => container.classList.add('pointing'));
  sigma.on('leaveNode', () => container.classList.remove('pointing'));

  /** Puts the nodes in their places. The camera's home is the box around what is shown. */
  function frame() {
    const aspect = container.offsetWidth / container.offsetHeight;
    shownAt = scene.focus ? ringPoints(graph, scene.focus, scene.nodes, aspect) : points;
    const shown = [...scene.nodes].flatMap((id) => shownAt.get(id) ?? []);
    // A centre stays in the middle, even with one neighbour.
    if (scene.focus) shown.push(...shown.map(({ x, y }) => ({ x: -x, y: -y })));
    const extent = (axis: 'x' | 'y'): [number, number] => [
      shown.reduce((least, point) => Math.min(least, point[axis] - 1), Infinity),
      shown.reduce((most, point) => Math.max(most, point[axis] + 1), -Infinity),
    ];
    sigma.setCustomBBox(shown.length > 0 ? { x: extent('x'), y: extent('y') } : null);
    model.updateEachNodeAttributes((id, node) => ({ ...node, ...(shownAt.get(id) ?? points.get(id)) }));
  }

  container.ariaBusy = 'true';
  const stopLayout = settle(graph, points, container.offsetWidth / container.offsetHeight, (next, last) => {
    for (const [id, point] of next) for (const kept of [points, earlier]) kept.set(id, point);
    frame();
    if (last) sigma.once('afterRender', () => container.setAttribute('aria-busy', 'false'));
  });
  const resizing = new ResizeObserver(() => sigma.scheduleRefresh());
  resizing.observe(container);
  document.fonts.ready.then(() => sigma.getContainer().childElementCount && sigma.scheduleRender());

  const camera = sigma.getCamera();
  return {
    show(next: Scene, reframe: boolean) {
      scene = next;
      colours.clear();
      frame();
      if (reframe) camera.setState({ x: 0.5, y: 0.5, ratio: 1 });
      // A change of settings draws everything anew.
      sigma.setSettings({
        hideEdgesOnMove: scene.edges.size > MANY_EDGES,
      });
    },
    zoom: (factor: number) => camera.animatedZoom({ factor, duration: 150 }),
    fit: () => camera.animatedReset({ duration: 150 }),
    stop() {
      stopLayout();
      resizing.disconnect();
      sigma.kill();
    },
  };
}
