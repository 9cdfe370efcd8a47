import { join, type Sql, sql } from '../../platform/db/database.ts';
import { tagKey } from '../../platform/markdown/tags.ts';
import type { ParsedQuery } from './query.ts';
import { plainWords, termOf } from './search-terms.ts';
import { phrasePattern } from './spellings.ts';

/** The index says which notes have the words, so that only those are read. */
const hasWords = (user: string, words: string[]) => sql`EXISTS (
  SELECT FROM nightloom.note_terms t WHERE t.note_id = n.id AND t.terms @> ${words.map((word) => termOf(user, word))}::bigint[])`;

export function hasPhrase(user: string, phrase: string): Sql {
  const pattern = phrasePattern(phrase);
  return sql`(${hasWords(user, plainWords(phrase))} AND (n.body ~ ${pattern} OR concat(n.key, ' ', n.title) ~ ${pattern}))`;
}

/** Its own, or one nested under it. */
const hasTag = (user: string, tag: string) => sql`EXISTS (
  SELECT FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
  WHERE nt.note_id = n.id AND t.user_id = ${user} AND starts_with(t.key || '/', ${`${tagKey(tag)}/`}))`;

const inPath = (path: string) => sql`strpos(lower(normalize(n.key)), lower(${path})) > 0`;

/** What the query's phrases, exclusions, tags and paths ask of the note `n`. None where it has none. */
export function queryConditions(user: string, query: ParsedQuery): Sql[] {
  const holds = (text: string) => {
    const words = plainWords(text);
    return words.length === 1 && !text.includes(' ') ? hasWords(user, words) : hasPhrase(user, text);
  };
  const unwanted = [
    ...query.exclusions.map(holds),
    ...query.excludedTags.map((tag) => hasTag(user, tag)),
    ...query.excludedPaths.map(inPath),
  ];
  return [
    ...query.phrases.map((phrase) => hasPhrase(user, phrase)),
    ...query.tags.map((tag) => hasTag(user, tag)),
    ...(query.paths.length > 0 ? [sql`(${join(query.paths.map(inPath), ' OR ')})`] : []),
    ...unwanted.map((condition) => sql`NOT ${condition}`),
  ];
}
