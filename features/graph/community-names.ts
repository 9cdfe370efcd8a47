import { fold } from '../../platform/text/fold.ts';
import type { Community, GraphEdge, GraphNode } from './graph.ts';
import { neighboursOf } from './neighbours.ts';

const LABELS_IN_A_NAME = 3;
/** A further label is added only while the name stays this short. */
const NAME_LENGTH = 60;
const SEPARATOR = ' · ';

interface Candidate {
  label: string;
  score: number;
}

/** Names each community after the members that hold it together, without a model. Largest first. */
export function nameCommunities(
  nodes: readonly GraphNode[],
  edges: readonly Pick<GraphEdge, 'source' | 'target'>[],
): Community[] {
  const communityOf = new Map(nodes.map((node) => [node.id, node.community]));
  const neighbours = neighboursOf(
    [...communityOf.keys()],
    edges.map(({ source, target }) => [source, target]),
  );

  const candidates = new Map<number, Candidate[]>();
  for (const { id, label, community } of nodes) {
    if (community === null) continue;
    const others = neighbours.get(id) ?? [];
    const inside = others.filter((other) => communityOf.get(other) === community).length;
    const members = candidates.get(community) ?? [];
    members.push({ label: label.replace(/\s+/g, ' ').trim(), score: score(inside, others.length) });
    candidates.set(community, members);
  }
  return [...candidates]
    .map(([id, members]) => ({ id, name: nameFrom(members) || `Community ${id}`, size: members.length }))
    .sort((a, b) => b.size - a.size || a.id - b.id);
}

/**
 * A tag that is on every note has the most edges inside any community and says nothing about it.
 * So the number of edges counts only by its logarithm, and the share that stays inside counts squared.
 */
function score(edgesInside: number, edges: number): number {
  return edges === 0 ? 0 : Math.log1p(edgesInside) * (edgesInside / edges) ** 2;
}

function nameFrom(members: Candidate[]): string {
  const ranked = members
    .filter(({ label }) => label !== '')
    .sort((a, b) => b.score - a.score || (a.label < b.label ? -1 : 1));
  const worthNaming = (ranked[0]?.score ?? 0) / 2;
  const chosen: string[] = [];
  for (const { label, score } of ranked) {
    if (chosen.length === LABELS_IN_A_NAME || score < worthNaming) break;
    if (chosen.some((other) => bare(other) === bare(label))) continue;
    if (chosen.length > 0 && [...chosen, label].join(SEPARATOR).length > NAME_LENGTH) break;
    chosen.push(label);
  }
  return chosen.join(SEPARATOR);
}

/** The note `Tea` and the tag `#tea` are one word in a name. */
function bare(label: string): string {
  return fold(label).replace(/^#/, '');
}
