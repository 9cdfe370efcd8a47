import { byteLength } from '../platform/markdown/limits.ts';
import { plainText } from '../platform/markdown/plain-text.ts';

/** A query waits in Ollama behind the batch that is under way, so a batch is small. */
export const BATCH = { chunks: 16, bytes: 12_000 };

/** What the makers of these models ask to be put before a query and before a passage. */
const PREFIXES: [family: RegExp, query: string, passage: string][] = [
  [/qwen3-embedding/i, 'Instruct: Given a search query, retrieve the notes that answer it\nQuery:', ''],
  [/nomic-embed-text/i, 'search_query: ', 'search_document: '],
  [/embeddinggemma/i, 'task: search result | query: ', 'title: none | text: '],
];

const prefixesOf = (model: string) => PREFIXES.find(([family]) => family.test(model));

export const asQuery = (model: string, query: string) => (prefixesOf(model)?.[1] ?? '') + query;
export const asPassage = (model: string, chunk: string) => (prefixesOf(model)?.[2] ?? '') + (plainText(chunk) || chunk);

/** As many of the chunks as go into one call, and always the first. */
export function firstBatch<Chunk extends { text: string }>(chunks: Chunk[]): Chunk[] {
  let bytes = 0;
  return chunks.slice(0, BATCH.chunks).filter(({ text }, index) => {
    bytes += byteLength(text);
    return index === 0 || bytes <= BATCH.bytes;
  });
}

/** The signs of a vector must fit in a row of an index. */
const MOST_DIMENSIONS = 8192;

/** Of length 1, in single precision. Undefined for what has no direction, and so would be near to nothing. */
export function unitVector(vector: number[]): number[] | undefined {
  if (vector.length > MOST_DIMENSIONS) return undefined;
  const length = Math.hypot(...vector);
  return length > 0 && Number.isFinite(length) ? vector.map((part) => Math.fround(part / length)) : undefined;
}

export const signsOf = (vector: number[]) => vector.map((part) => (part > 0 ? '1' : '0')).join('');
