import { z } from 'zod';
import { type ExtractedRelation, type Extraction, entityKey } from '../extraction/extraction.ts';
import { groundNames } from '../extraction/grounding.ts';

export const GRAPHIFY_VERSION = '0.9.113';
export const GRAPHIFY_PACKAGE = `graphifyy[ollama]==${GRAPHIFY_VERSION}`;

export const GRAPHIFY_RELATIONS = [
  'calls',
  'implements',
  'references',
  'cites',
  'conceptually_related_to',
  'shares_data_with',
  'semantically_similar_to',
];

/** One bad document, or one name fewer in a small graph, is no sign of a bad run. */
const FEWEST_MISSED_DOCUMENTS = 3;
const FEWEST_LOST_NAMES = 10;

/** What is said of one document. An edge's ends are ids of its nodes. */
export interface Fragment {
  nodes: { id: string; label: string }[];
  edges: { source: string; target: string; relation: string }[];
}

const text = z.string().catch('');
const edges = z.array(z.object({ source: text, target: text, relation: text })).default([]);
const graphJson = z.object({
  nodes: z.array(z.object({ id: text, label: text, source_file: text })),
  edges,
  links: edges,
});

/** Splits graph.json by document. An edge between two documents has no one note to support it, and is left out. */
export function fragmentsOf(json: unknown): Map<string, Fragment> {
  const graph = graphJson.parse(json);
  const fragments = new Map<string, Fragment>();
  const homes = new Map<string, Fragment>();
  for (const { id, label, source_file } of graph.nodes) {
    const fragment = fragments.get(source_file) ?? { nodes: [], edges: [] };
    fragment.nodes.push({ id, label });
    fragments.set(source_file, fragment);
    homes.set(id, fragment);
  }
  for (const edge of [...graph.edges, ...graph.links]) {
    if (homes.get(edge.source) === homes.get(edge.target)) homes.get(edge.source)?.edges.push(edge);
  }
  return fragments;
}

/** Keeps the labels that the chunk contains, and the edges between them. Throws `BadAnswer` when it contains none. */
export function groundFragment({ nodes, edges }: Fragment, chunk: string): Extraction {
  const entities = groundNames(
    nodes.map(({ label }) => label),
    chunk,
    'concept',
  );
  const keys = new Map(nodes.map(({ id, label }) => [id, entities.find(({ key }) => key === entityKey(label))?.key]));
  const relations = edges.flatMap((edge): ExtractedRelation[] => {
    const [source, target] = [keys.get(edge.source), keys.get(edge.target)];
    const relation = GRAPHIFY_RELATIONS.includes(edge.relation) ? edge.relation : 'related_to';
    return source && target && source !== target ? [{ source, relation, target, quote: '' }] : [];
  });
  return { entities, relations };
}

export interface Reading {
  /** The document has not failed before. One that has says little about the run. */
  firstTry: boolean;
  /** graph.json has a label that the document contains. */
  covered: boolean;
  /** How many names the run found in it. */
  names: number;
  /** How many published names those would replace. Names whose words have left the notes are not among them. */
  replaces: number;
}

export interface Rejection<R> {
  code: 'graphify_incomplete' | 'graphify_shrank';
  reason: string;
  culprits: R[];
}

/** graphify exits with 0 after losing documents, so a run is judged by what it gave. Null when it may be published. */
export function judgeRun<R extends Reading>(readings: R[]): Rejection<R> | null {
  const tried = readings.filter(({ firstTry }) => firstTry);
  const missed = tried.filter(({ covered }) => !covered).length;
  if (missed >= FEWEST_MISSED_DOCUMENTS && 2 * missed > tried.length) {
    return {
      code: 'graphify_incomplete',
      reason: `graphify covered only ${tried.length - missed} of ${tried.length} documents, so the old graph is kept.`,
      culprits: readings.filter(({ covered }) => !covered),
    };
  }

  const replacing = readings.filter(({ names, replaces }) => names > 0 && replaces > 0);
  const before = replacing.reduce((sum, { replaces }) => sum + replaces, 0);
  const lost = before - replacing.reduce((sum, { names }) => sum + names, 0);
  if (lost < FEWEST_LOST_NAMES || 2 * lost < before) return null;
  return {
    code: 'graphify_shrank',
    reason: `graphify lost ${lost} of ${before} names that the notes still hold, so the old graph is kept.`,
    culprits: replacing.filter(({ names, replaces }) => names < replaces),
  };
}
