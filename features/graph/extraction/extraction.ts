import { fold } from '../../../platform/text/fold.ts';

export const ENTITY_KINDS = ['person', 'organization', 'place', 'tool', 'work', 'event', 'concept'] as const;

/** Stands in for a kind that the model left out or made up. */
export const GENERIC_KIND = 'concept';

export const RELATIONS = [
  'is_a',
  'part_of',
  'uses',
  'depends_on',
  'causes',
  'contradicts',
  'created_by',
  'located_in',
  'related_to',
] as const;

/** Stands in for a type that the text does not state. */
export const GENERIC_RELATION = 'related_to';

export interface ExtractedEntity {
  key: string;
  /** As the text spells it. */
  label: string;
  kind: string;
  quote: string;
}

export interface ExtractedRelation {
  /** The key of one of the extraction's entities, as is `target`. */
  source: string;
  relation: string;
  target: string;
  quote: string;
}

/** What one chunk supports. A quote is a verbatim slice of it, and holds what it is cited for. graphify's relations have none. */
export interface Extraction {
  entities: ExtractedEntity[];
  relations: ExtractedRelation[];
}

/** What the model claims, before any of it is believed. */
export interface Claims {
  entities: { name: string; kind: string }[];
  relations: { source: string; relation: string; target: string }[];
}

/** `Redis` and `redis` are one entity. */
export function entityKey(label: string): string {
  return fold(label);
}
