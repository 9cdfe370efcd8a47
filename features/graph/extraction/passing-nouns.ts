import { type ExtractedEntity, type Extraction, GENERIC_RELATION } from './extraction.ts';
import { mentionFinder } from './mentions.ts';

/** All in small letters, or in Chinese a description: "X 的 Y". */
const COMMON_NOUN = /^[\p{Ll} '’-]+$|\p{sc=Han}{2}的\p{sc=Han}{2}/u;
/** Headings, links, tags, emphasis, code and quotation marks. */
const MARKED = /^#{1,6} .*|\[[^[\]\n]+\]|#[\p{L}-]+|([*_`]|==)[^\n*_`=]+\1|["“「《][^\n"”」》]+["”」》]/gmu;

/**
 * Drops the common nouns that a chunk only mentions in passing, as "writer" in "a sportsman and writer". One stays if
 * the model put it first or took it for a tool, or if the chunk repeats it, marks it up or states a relation of it.
 */
export function withoutPassingNouns({ entities, relations }: Extraction, chunk: string): Extraction {
  // Where nothing has a capital, names have none.
  if (!/[\p{Lu}\p{sc=Han}]/u.test(chunk)) return { entities, relations };
  const inChunk = mentionFinder(chunk);
  const inMarked = mentionFinder(chunk.match(MARKED)?.join('\0') ?? '');
  const stated = relations.filter(({ relation }) => relation !== GENERIC_RELATION);
  const matters = ({ key, label, kind }: ExtractedEntity, place: number) =>
    !COMMON_NOUN.test(label) ||
    place === 0 ||
    kind === 'tool' ||
    inChunk(label).length > 1 ||
    inMarked(label).length > 0 ||
    stated.some(({ source, target }) => key === source || key === target);
  const kept = entities.filter(matters);
  const keys = new Set(kept.map(({ key }) => key));
  return { entities: kept, relations: relations.filter(({ source, target }) => keys.has(source) && keys.has(target)) };
}
