import { type ExtractedEntity, type Extraction, type FoundBy, THE_NOTE } from './extraction/extraction.ts';
import { ownNameIn } from './names/names.ts';

export const noteNode = (id: number) => `note:${id}`;
export const entityNode = (key: string) => `entity:${key}`;

const MOST_ALIASES = 20;
const OPENING_CHUNKS = 5;

/** An edge, with the words of one note that support it. The source has no label or kind when it is that note. */
export interface Fact {
  origin: 'tag' | 'text' | 'model';
  source: string;
  source_label: string | null;
  source_kind: string | null;
  relation: string;
  target: string;
  target_label: string;
  target_kind: string;
  quote: string;
  chunk_hash: string | null;
  /** Only a mention has one. */
  found_by: FoundBy | null;
}

export interface NoteMaterial {
  id: number;
  tags: { key: string; name: string }[];
  title: string;
  aliases: string[];
  chunks: {
    hash: string;
    text: string;
    names: ExtractedEntity[];
    /** Newest first. Only version 0.1.0 kept more than one. */
    extractions: Extraction[];
    /** The model has a question to answer about it. */
    asked: boolean;
  }[];
  /** What the published graph holds of this note. */
  published: Fact[];
}

/** The newest answer wins where two speak of the same thing, and an older one keeps what the newer lacks. */
function mergeExtractions(newestFirst: Extraction[]): Extraction {
  const merged: Extraction = { entities: [], relations: [] };
  for (const { entities, relations } of newestFirst) {
    const keys = new Set(merged.entities.map(({ key }) => key));
    const pairs = new Set(merged.relations.map(({ source, target }) => `${source}\n${target}`));
    merged.entities.push(...entities.filter(({ key }) => !keys.has(key)));
    merged.relations.push(...relations.filter(({ source, target }) => !pairs.has(`${source}\n${target}`)));
  }
  return merged;
}

function fromNote(id: number) {
  return { source: noteNode(id), source_label: null, source_kind: null };
}

function chunkFacts(id: number, chunk_hash: string, { entities, relations }: Extraction): Fact[] {
  const byKey = new Map(entities.map((entity) => [entity.key, entity]));
  const towards = ({ key, label, kind }: ExtractedEntity) =>
    ({ target: entityNode(key), target_label: label, target_kind: kind, chunk_hash }) as const;
  const mentions = entities.map((entity): Fact => {
    const { quote, foundBy: found_by = 'model' } = entity;
    const origin = found_by === 'model' ? 'model' : 'text';
    return { origin, ...fromNote(id), relation: 'mentions', ...towards(entity), quote, found_by };
  });
  const stated = relations.flatMap(({ relation, quote, ...ends }): Fact[] => {
    const [from, to] = [byKey.get(ends.source), byKey.get(ends.target)];
    if (!to || !(from || ends.source === THE_NOTE)) return [];
    const source = from
      ? { source: entityNode(from.key), source_label: from.label, source_kind: from.kind }
      : fromNote(id);
    return [{ origin: 'model', ...source, relation, ...towards(to), quote, found_by: null }];
  });
  return [...mentions, ...stated];
}

/** The note's title and aliases, each where its text first mentions it. */
function ownNameFacts({ id, title, aliases, chunks }: NoteMaterial): Fact[] {
  return [title, ...aliases.slice(0, MOST_ALIASES)].flatMap((name, place) => {
    for (const { hash, text } of chunks.slice(0, OPENING_CHUNKS)) {
      const entity = ownNameIn(text, name, place === 0 ? 'title' : 'alias');
      if (entity) return chunkFacts(id, hash, { entities: [entity], relations: [] });
    }
    return [];
  });
}

/** Some tenths of a second. Rewriting a note of megabytes would otherwise hold the thread for minutes. */
const MOST_SEARCHED_CHARS = 200_000_000;

/** A relation from graphify has no quote, and stands on its two names. */
function supports(text: string, { quote, source_label, target_label }: Fact): boolean {
  return (quote ? [quote] : [source_label ?? '', target_label]).every((words) => text.includes(words));
}

/** Those facts whose quotes stand in one of the chunks, each moved to that chunk. */
function stillQuoted(facts: Fact[], chunks: { hash: string; text: string }[]): Fact[] {
  const hashes = new Set(chunks.map(({ hash }) => hash));
  let searched = 0;
  return facts.flatMap((fact) => {
    if (hashes.has(fact.chunk_hash ?? '')) return [fact];
    for (const { hash, text } of chunks) {
      searched += text.length;
      if (searched > MOST_SEARCHED_CHARS) break;
      if (supports(text, fact)) return [{ ...fact, chunk_hash: hash }];
    }
    return [];
  });
}

/**
 * A note's share of the graph. While an edited chunk waits for its answer, the model's published facts whose quotes it
 * still holds stay, so that a model that is away takes nothing from a good graph.
 */
export function factsOf(note: NoteMaterial): Fact[] {
  const { id, tags, chunks, published } = note;
  const waiting = chunks.filter(({ asked, extractions }) => asked && extractions.length === 0);
  const settled = new Set(chunks.map(({ hash }) => hash));
  for (const { hash } of waiting) settled.delete(hash);
  const orphans = published.filter(({ origin, chunk_hash }) => origin === 'model' && !settled.has(chunk_hash ?? ''));
  const answered = chunks.flatMap(({ hash, extractions }) => chunkFacts(id, hash, mergeExtractions(extractions)));
  const named = chunks.flatMap(({ hash, names }) => chunkFacts(id, hash, { entities: names, relations: [] }));
  const tagged = tags.map(
    ({ key, name }): Fact => ({
      ...{ origin: 'tag', ...fromNote(id), relation: 'tagged', quote: '', chunk_hash: null, found_by: null },
      ...{ target: `tag:${key}`, target_label: name, target_kind: 'tag' },
    }),
  );

  const facts = new Map<string, Fact>();
  for (const fact of [...tagged, ...answered, ...stillQuoted(orphans, waiting), ...named, ...ownNameFacts(note)]) {
    const edge = `${fact.source}\n${fact.relation}\n${fact.target}`;
    if (!facts.has(edge)) facts.set(edge, fact);
  }
  return [...facts.values()];
}
