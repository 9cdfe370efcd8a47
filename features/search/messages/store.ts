import { signsOf } from '../../../models/embedding.ts';
import { join, type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import { scoredRows, type Word } from '../keywords-store.ts';
import { rarity } from '../ranking.ts';
import { termOf } from '../search-terms.ts';
import { phrasePattern } from '../spellings.ts';
import { cosineWith, type EmbeddedQuery } from '../vectors-store.ts';
import { MESSAGE_TEXT } from './index-store.ts';

/** Counting stops here, for a word's messages and for all. */
const [COMMON_FROM, MOST_COUNTED] = [1000, 5000];
/** This many are scored for each of the query's rarest words, and for all of its words together. */
const [SAMPLE, RAREST] = [300, 6];
const SHORTLIST = 200;
const MOST_HITS = 50;

export interface MessageFilter {
  user: string;
  /** A message must meet every bound. */
  since: Date[];
  until: Date[];
  phrases: string[];
  exclusions: string[];
}

export interface MessageHit {
  conversation_id: string;
  position: number;
  created_at: Date;
  score: number;
}

/** A condition on the message `m`. */
function passes({ since, until, phrases, exclusions }: MessageFilter): Sql {
  const holds = (phrase: string) => sql`${MESSAGE_TEXT} ~ ${phrasePattern(phrase)}`;
  const dated = sql`m.created_at >= ALL (${since}::timestamptz[]) AND m.created_at < ALL (${until}::timestamptz[])`;
  return join([dated, ...phrases.map(holds), ...exclusions.map((words) => sql`NOT ${holds(words)}`)], ' AND ');
}

/** The same, on a row `i` of an index. */
function rowPasses(filter: MessageFilter): Sql {
  const { since, until, phrases, exclusions } = filter;
  if ([since, until, phrases, exclusions].flat().length === 0) return sql`true`;
  return sql`(SELECT ${passes(filter)} FROM nightloom.conversation_messages m
    WHERE m.conversation_id = i.conversation_id AND m.position = i.position)`;
}

const bestOf = (found: Sql) => sql`
  SELECT f.*, m.created_at FROM (${found} ORDER BY score DESC, position DESC LIMIT ${MOST_HITS}) f
  JOIN nightloom.conversation_messages m USING (conversation_id, position)`;

export async function hasConversations(db: Queryable, user: string): Promise<boolean> {
  return (await db.first(sql`SELECT FROM nightloom.conversations WHERE user_id = ${user} LIMIT 1`)) !== undefined;
}

/** Rarest first. */
export async function weighInMessages(tx: Queryable, user: string, words: string[]): Promise<Word[]> {
  await tx.run(sql`SET LOCAL enable_seqscan = off`);
  const counted = (condition: Sql, most: number) =>
    sql`SELECT count(*)::int FROM (SELECT FROM nightloom.message_terms WHERE ${condition} LIMIT ${most}) t`;
  const { total, counts } = await tx.one<{ total: number; counts: number[] }>(sql`
    SELECT (${counted(sql`user_id = ${user}`, MOST_COUNTED)}) AS total, ARRAY(
      SELECT (${counted(sql`terms @> ARRAY[term]`, COMMON_FROM)})
      FROM unnest(${words.map((word) => termOf(user, word))}::bigint[]) WITH ORDINALITY given (term, turn) ORDER BY turn) AS counts`);
  return words
    .map((word, at) => ({
      word,
      term: termOf(user, word),
      notes: counts[at] ?? 0,
      rarity: rarity(total, counts[at] ?? 0),
    }))
    .sort((a, b) => a.notes - b.notes);
}

export async function messagesByKeywords(tx: Queryable, words: Word[], filter: MessageFilter) {
  const terms = words.filter(({ notes }) => notes > 0).map(({ term }) => term);
  if (terms.length === 0) return [];
  const holding = (all: number[]) => sql`(
    SELECT ctid FROM nightloom.message_terms i WHERE terms @> ${all}::bigint[] AND ${rowPasses(filter)}
    ORDER BY position DESC LIMIT ${SAMPLE})`;
  const kinds = [terms, ...terms.slice(0, RAREST).map((term) => [term])].map(holding);
  const rows = sql`SELECT ctid AS id, terms, weights FROM nightloom.message_terms WHERE ctid = ANY (ARRAY(${join(kinds, ' UNION ')}))`;
  return tx.rows<MessageHit & { coverage: number }>(
    bestOf(sql`
      SELECT conversation_id, position, coverage, score FROM (${scoredRows(words, rows)}) s
      JOIN nightloom.message_terms t ON t.ctid = s.id WHERE t.user_id = ${filter.user}`),
  );
}

export function messagesByMeaning(
  tx: Queryable,
  { model, vector }: EmbeddedQuery,
  filter: MessageFilter,
  least: number,
) {
  return tx.rows<MessageHit>(
    bestOf(sql`
      SELECT conversation_id, position, max(cosine) AS score FROM (
        SELECT conversation_id, position, embedding FROM nightloom.message_vectors i
        WHERE user_id = ${filter.user} AND model = ${model} AND length(signs) = ${vector.length} AND ${rowPasses(filter)}
        ORDER BY bit_count(signs # ${signsOf(vector)}::varbit) LIMIT ${SHORTLIST}) v,
        LATERAL (SELECT ${cosineWith(vector)} AS cosine OFFSET 0) exact
      WHERE cosine >= ${least} GROUP BY 1, 2`),
  );
}

export function latestMessages(tx: Queryable, filter: MessageFilter, limit: number) {
  return tx.rows<MessageHit>(sql`
    SELECT m.conversation_id, m.position, m.created_at, 0 AS score
    FROM nightloom.conversations c JOIN nightloom.conversation_messages m ON m.conversation_id = c.id
    WHERE c.user_id = ${filter.user} AND c.updated_at >= ALL (${filter.since}::timestamptz[]) AND ${passes(filter)}
    ORDER BY m.created_at DESC, m.position DESC LIMIT ${limit}`);
}

export interface Turn {
  conversation: string;
  position: number;
  role: string;
  text: string;
}

/** The message with the one before and the one after it, in order. */
export function readAround(tx: Queryable, { conversation_id, position }: MessageHit): Promise<Turn[]> {
  return tx.rows(sql`
    SELECT c.key AS conversation, m.position, m.role, ${MESSAGE_TEXT} AS text
    FROM nightloom.conversations c JOIN nightloom.conversation_messages m ON m.conversation_id = c.id
    WHERE c.id = ${conversation_id} AND m.position BETWEEN ${position - 1} AND ${position + 1} ORDER BY m.position`);
}
