import type { Extraction } from './extraction/extraction.ts';

export const noteNode = (id: number) => `note:${id}`;
const entityNode = (key: string) => `entity:${key}`;

/** An edge, with the words of one note that support it. The source has no label or kind when it is that note. */
export interface Fact {
  origin: 'tag' | 'model';
  source: string;
  source_label: string | null;
  source_kind: string | null;
  relation: string;
  target: string;
  target_label: string;
  target_kind: string;
  quote: string;
  chunk_hash: string | null;
}

export interface NoteMaterial {
  id: number;
  tags: { key: string; name: string }[];
  /** Each chunk's extractions, newest first. */
  chunks: { hash: string; text: string; extractions: Extraction[] }[];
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
  const towards = ({ key, label, kind }: Extraction['entities'][number]) =>
    ({ origin: 'model', target: entityNode(key), target_label: label, target_kind: kind, chunk_hash }) as const;
  return [
    ...entities.map((entity) => ({ ...fromNote(id), relation: 'mentions', ...towards(entity), quote: entity.quote })),
    ...relations.flatMap(({ relation, quote, ...ends }) => {
      const [from, to] = [byKey.get(ends.source), byKey.get(ends.target)];
      if (!from || !to) return [];
      const source = { source: entityNode(from.key), source_label: from.label, source_kind: from.kind };
      return [{ ...source, relation, ...towards(to), quote }];
    }),
  ];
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
 * A note's share of the graph. While an edited chunk has no answer, or only an empty one, the published facts whose
 * quotes it still holds stay, so that a model that is away or has gone bad takes nothing from a good graph.
 */
export function factsOf({ id, tags, chunks, published }: NoteMaterial): Fact[] {
  const answers = chunks.map((chunk) => ({ ...chunk, found: mergeExtractions(chunk.extractions) }));
  const unanswered = answers.filter(({ found }) => found.entities.length === 0);
  const answered = new Set(answers.filter(({ found }) => found.entities.length > 0).map(({ hash }) => hash));
  const orphans = published.filter(({ chunk_hash }) => chunk_hash !== null && !answered.has(chunk_hash));
  const kept = stillQuoted(orphans, unanswered);
  const tagged = tags.map(
    ({ key, name }): Fact => ({
      ...{ origin: 'tag', ...fromNote(id), relation: 'tagged', quote: '', chunk_hash: null },
      ...{ target: `tag:${key}`, target_label: name, target_kind: 'tag' },
    }),
  );

  const facts = new Map<string, Fact>();
  for (const fact of [...tagged, ...answers.flatMap(({ hash, found }) => chunkFacts(id, hash, found)), ...kept]) {
    const edge = `${fact.source}\n${fact.relation}\n${fact.target}`;
    if (!facts.has(edge)) facts.set(edge, fact);
  }
  return [...facts.values()];
}
