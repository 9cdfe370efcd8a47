import { setImmediate as breathe } from 'node:timers/promises';
import type { Queryable } from '../../platform/db/database.ts';
import type { Word } from './keywords-store.ts';
import type { Ranked } from './ranking.ts';
import { type FoundNote, readFound } from './results-store.ts';
import { wordPatterns } from './search-terms.ts';
import { quoteMatch } from './snippets.ts';

/** Each may cost a pass through a long note. */
const MOST_PATTERNS = 6;
/** A page of a thousand must not hold up other requests. */
const QUOTES_AT_ONCE = 25;

export interface QuotedNote extends Omit<FoundNote, 'id' | 'text' | 'windows'> {
  /** One line without markup. */
  snippet: string;
  /** The Markdown around the match, verbatim. */
  passage: string;
}

/** The hits' notes by id, each with the place where it matches. One that has just been deleted is missing. */
export async function quoteHits(
  db: Queryable,
  user: string,
  words: Word[],
  hits: Pick<Ranked, 'id' | 'chunkHash' | 'part'>[],
) {
  const patterns = words.flatMap(({ word, notes }) => (notes > 0 ? wordPatterns(word) : [])).slice(0, MOST_PATTERNS);
  const rarities = new Map(words.map(({ word, rarity }) => [word, rarity]));
  const parts = new Map(hits.map(({ id, part = 0 }) => [id, part]));
  const quoted = new Map<number, QuotedNote>();
  for (const { id, text, windows, ...note } of hits.length > 0 ? await readFound(db, user, hits, patterns) : []) {
    quoted.set(id, { ...note, ...quoteMatch(text, rarities, (parts.get(id) ?? 0) / (windows || 1)) });
    if (quoted.size % QUOTES_AT_ONCE === 0) await breathe();
  }
  return quoted;
}
