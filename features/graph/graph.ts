import type { FoundBy } from './extraction/extraction.ts';

export interface GraphNode {
  id: string;
  label: string;
  /** `note`, `tag`, or the kind of an entity. */
  kind: string;
  community: number | null;
  /** Only a note's node has a key. */
  key?: string;
  /** The entity that it is. A note is the entity that it is about. */
  entity?: number;
  /** Its entity's other names, if it has any. */
  aliases?: string[];
  /** Only an entity's node says how it was found. */
  found_by?: FoundBy[];
}

export interface GraphEdge {
  source: string;
  target: string;
  relation: string;
  origin: 'link' | 'tag' | 'text' | 'model';
  /** The keys of the notes that support the edge, each with the words that do. */
  evidence: { note: string; quote: string }[];
}

export interface Community {
  id: number;
  name: string;
  size: number;
}

export interface Graph {
  nodes: GraphNode[];
  edges: GraphEdge[];
  communities: Community[];
}
