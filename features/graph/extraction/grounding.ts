import { BadAnswer } from '../../../models/errors.ts';
import { plainText } from '../../../platform/markdown/plain-text.ts';
import { isEntityName } from '../names/entity-names.ts';
import { seenText } from '../names/marked.ts';
import { mentionFinder } from '../names/mentions.ts';
import { quoter } from '../names/quotes.ts';
import { type ExtractedEntity, entityKey } from './extraction.ts';

/** Far more than the model is asked for. It matters only when a server ignores `format`. */
export const MAX_NAMES = 100;

/** Keeps those of a model's names that stand in the chunk, and finds their quotes. Throws `BadAnswer` when none does. */
export function groundNames(names: string[], chunk: string, kind: string): ExtractedEntity[] {
  const inShown = mentionFinder(plainText(chunk));
  const inChunk = mentionFinder(seenText(chunk));
  const quoteAround = quoter(chunk);
  const mentions = names.slice(0, MAX_NAMES).flatMap(
    (name) =>
      spellings(name)
        .map((spelling) => (inShown(spelling).length > 0 ? inChunk(spelling) : []))
        .find((spans) => spans.length > 0) ?? [],
  );
  if (names.length > 0 && mentions.length === 0) {
    throw new BadAnswer('ungrounded', 'Nothing that the model named is in the text.');
  }

  const entities = new Map<string, ExtractedEntity>();
  for (const mention of mentions) {
    const label = chunk.slice(mention.start, mention.end).replace(/\s+/g, ' ');
    const key = entityKey(label);
    const quote = !entities.has(key) && isEntityName(label) && quoteAround(mention);
    if (quote && !isSentence(label, quote)) entities.set(key, { key, label, kind, quote, foundBy: 'model' });
  }
  return [...entities.values()];
}

/** Models copy the quotation marks, brackets and full stop around a name. The bare name comes first. */
function spellings(name: string): string[] {
  const bare = name.slice(0, 1000).replace(/^[\s"'“‘「『《[*`#]+|[\s"'”’」』》\]*`.,:;!?。，：；！？]+$/g, '');
  return bare === name ? [name] : [bare, name];
}

/** A short sentence, or a Chinese clause, passes for a name until it is seen beside its stops. */
function isSentence(label: string, quote: string): boolean {
  const long = label.split(' ').length > 2 || /\p{sc=Han}{5}/u.test(label);
  const isWhole = /[.!?。！？]$/.test(quote) && entityKey(quote.slice(0, -1)) === entityKey(label);
  const isClause = /^\p{sc=Han}+$/u.test(label) && ['，', '。'].some((stop) => quote.includes(`，${label}${stop}`));
  return long && (isWhole || isClause);
}
