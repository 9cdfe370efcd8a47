import { fold } from '../../../platform/text/fold.ts';

/** The kind of an entity of which the text does not say what it is. */
export const GENERIC_KIND = 'entity';

export const FOUND_BY = ['title', 'alias', 'link', 'emphasis', 'name', 'phrase', 'model'] as const;
export type FoundBy = (typeof FOUND_BY)[number];

/** The source of a relation that a note states of its own subject, as in "Lives in Oslo." */
export const THE_NOTE = '';

export interface ExtractedEntity {
  key: string;
  /** As the text spells it. */
  label: string;
  kind: string;
  quote: string;
  foundBy: FoundBy;
}

export interface ExtractedRelation {
  /** `THE_NOTE`, or like `target` the key of one of the extraction's entities. */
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

/** `Redis` and `redis` are one entity. */
export function entityKey(label: string): string {
  return fold(label);
}
