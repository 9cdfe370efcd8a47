import { fold } from '../../platform/text/fold.ts';
import { sentencesIn, wordsOf } from '../../platform/text/words.ts';
import { isEntityName, MONTHS } from './extraction/entity-names.ts';

export const MAX_ENTITIES = 10;
export const MAX_RELATIONS = 6;

/** Past this many, whether to go on is left to the model. */
const MOST_DEMANDED = 5;
const FEWEST_ALLOWED = 3;
const SPARE_ENTITIES = 2;
/** An ideograph counts as a word. */
const WORDS_FOR_AN_ENTITY = 12;

const CAPITALISED = /(?<![\p{L}\p{N}])\p{Lu}[\p{L}\p{N}.'’-]*(?: (?:(?:of|de|the) )*\p{Lu}[\p{L}\p{N}.'’-]*)*/gu;
const MONTH = new RegExp(`^(?:${MONTHS})$`);
const SENTENCE_START = /(?:^|[.!?:\n])[^\p{L}]*$/u;

/**
 * A low guess at how many things a text names, by its capitals, but for one word that opens a sentence. Chinese counts
 * for nothing: pressed for names in it, a small model lists clauses.
 */
function namesIn(text: string): number {
  const runs = [...text.matchAll(CAPITALISED)].flatMap(({ 0: run, index }) => {
    const name = fold(run).replace(/\.$/, '');
    const opens = SENTENCE_START.test(text.slice(Math.max(0, index - 8), index));
    return (opens && !name.includes(' ')) || MONTH.test(name) || !isEntityName(name) ? [] : name;
  });
  return new Set(runs).size;
}

/**
 * Left to itself, a small model lists one entity. Made to go on, it lists every noun. And it makes up as many relations
 * as it has room for.
 */
export function graphBounds(text: string) {
  const names = namesIn(text);
  const room = Math.max(names + SPARE_ENTITIES, Math.ceil(wordsOf(text).length / WORDS_FOR_AN_ENTITY), FEWEST_ALLOWED);
  return {
    leastEntities: Math.min(MOST_DEMANDED, names),
    mostEntities: Math.min(MAX_ENTITIES, room),
    mostRelations: Math.min(MAX_RELATIONS, sentencesIn(text).length + 1),
  };
}
