import { join, type Queryable, raw, type Sql, sql } from '../../platform/db/database.ts';
import type { ParsedQuery } from './query.ts';
import { type Hit, type KeywordScore, rarity } from './ranking.ts';
import { asHits, type Filter, narrows, passes } from './results-store.ts';
import {
  MOST_QUERY_WORDS,
  prominent,
  SHORTEST_PREFIX,
  standIns,
  termOf,
  vocabularyMark,
  WEIGHT_SCALE,
} from './search-terms.ts';
import { plainLetters } from './spellings.ts';
import { formOf } from './word-forms.ts';

/** Counting stops here, for a word's notes and for all notes. Words that reach it are taken for equally common. */
const [COMMON_FROM, MOST_COUNTED] = [600, 3000];
/** All notes with the query's rarest words are scored, as long as they are no more than this. */
const MOST_RARE = 800;
/** Where no more notes than this pass the filter, all of them are scored. */
const FEW_NOTES = 2000;
/** Else, for the other words, this many notes of each promising kind. */
const SAMPLE = 200;
/** If they give fewer hits than this, notes with any of the words make up the number. */
const ENOUGH = 50;
/** A word that a quarter of both the oldest and the newest notes hold is not counted, which would take longest. */
const [GLANCE, EVERYWHERE_FROM] = [40, 10];
/** A half-typed word stands for its commonest completions in this many notes. */
const [COMPLETING_NOTES, MOST_COMPLETIONS] = [100, 12];

export interface Word {
  word: string;
  term: number;
  notes: number;
  rarity: number;
  /** It is one of the completions of the last word, which together count as one. */
  completes?: boolean;
}

async function countWords(tx: Queryable, user: string, words: string[]): Promise<Word[]> {
  if (words.length === 0) return [];
  const terms = words.map((word) => termOf(user, word));
  const glance = (order: Sql) => sql`
    SELECT terms FROM nightloom.note_terms WHERE (SELECT notes FROM total) = ${MOST_COUNTED} AND note_id = ANY (ARRAY(
      SELECT id FROM nightloom.notes WHERE user_id = ${user} ORDER BY ${order} LIMIT ${GLANCE}))`;
  const within = (notes: Sql) => sql`(SELECT count(*) FROM ${notes} WHERE terms[width_bucket(term, terms)] = term)`;
  const { total, counts } = await tx.one<{ total: number; counts: number[] }>(sql`
    WITH total AS (
      SELECT count(*) AS notes FROM (SELECT FROM nightloom.note_terms WHERE user_id = ${user} LIMIT ${MOST_COUNTED}) t
    ), oldest AS MATERIALIZED (${glance(sql`updated_at`)}), newest AS MATERIALIZED (${glance(sql`updated_at DESC`)})
    SELECT notes AS total, ARRAY(
      SELECT CASE WHEN least(${within(sql`oldest`)}, ${within(sql`newest`)}) >= ${EVERYWHERE_FROM} THEN ${COMMON_FROM}::int
        ELSE (SELECT count(*)::int FROM (SELECT FROM nightloom.note_terms WHERE terms @> ARRAY[term] LIMIT ${COMMON_FROM}) t) END
      FROM unnest(${terms}::bigint[]) WITH ORDINALITY given (term, turn) ORDER BY turn) AS counts
    FROM total`);
  return words
    .map((word, index) => ({ word, term: termOf(user, word), notes: counts[index] ?? 0 }))
    .map((word) => ({ ...word, rarity: rarity(total, word.notes) }));
}

async function completionsOf(tx: Queryable, user: string, typed: string): Promise<string[]> {
  const mark = vocabularyMark(user);
  const prefix = mark + plainLetters(typed).replace(/[^\p{L}\p{N}\p{M}]/gu, '');
  if (prefix.length < mark.length + SHORTEST_PREFIX || prefix.length > 100) return [];
  const found = await tx.rows<{ word: string }>(sql`
    WITH holding AS MATERIALIZED (
      SELECT user_id, vocabulary FROM nightloom.note_terms WHERE vocabulary @@ ${`${prefix}:*`}::tsquery)
    SELECT word FROM (SELECT vocabulary FROM holding WHERE user_id = ${user} LIMIT ${COMPLETING_NOTES}) some_notes,
      unnest(tsvector_to_array(vocabulary)) word
    WHERE starts_with(word, ${prefix}) GROUP BY word ORDER BY count(*) DESC, length(word), word LIMIT ${MOST_COMPLETIONS}`);
  return found.map(({ word }) => formOf(word.slice(mark.length)));
}

/** Rarest first. Given the query, a word that no note holds gives way to its completions or its stand-ins. */
export async function weighWords(
  tx: Queryable,
  user: string,
  words: string[],
  { text, lastWord = '' }: Pick<ParsedQuery, 'text' | 'lastWord'> = { text: '', lastWord: undefined },
): Promise<Word[]> {
  // With a LIMIT in sight, the planner would bet on a scan of everybody's notes.
  await tx.run(sql`SET LOCAL enable_seqscan = off`);
  const given = await countWords(tx, user, words);
  const missing = given.filter(({ notes }) => notes === 0).map(({ word }) => word);
  const unfinished = formOf(lastWord);
  const completions = missing.includes(unfinished) ? await completionsOf(tx, user, lastWord) : [];
  const others = standIns(text);
  if (completions.length > 0) others.set(unfinished, completions);
  const added = new Set(missing.flatMap((word) => others.get(word) ?? []).filter((word) => !words.includes(word)));
  const standing = await countWords(tx, user, [...added].slice(-MOST_QUERY_WORDS));
  return given
    .filter(({ word, notes }) => notes > 0 || !others.has(word))
    .concat(standing.map((word) => ({ ...word, completes: completions.includes(word.word) })))
    .sort((a, b) => a.notes - b.notes);
}

/** BM25, times the share of the query that it holds, for each of the `rows` (id, terms, weights) that holds any of it. */
export function scoredRows(words: Word[], rows: Sql): Sql {
  const completions = words.filter(({ completes }) => completes);
  const counted = [...words.filter(({ completes }) => !completes), ...completions.slice(-1)];
  const whole = counted.reduce((total, word) => total + word.rarity, 0);
  const held = counted.filter(({ notes }) => notes > 0).map((word, index) => ({ ...word, column: raw(`w${index}`) }));
  // `width_bucket` is a binary search, and several times as fast as `array_position`.
  const weightOf = ({ term }: Word) => {
    const place = sql`width_bucket(${term}::bigint, terms)`;
    return sql`CASE WHEN terms[${place}] = ${term} THEN get_byte(weights, ${place} - 1) ELSE 0 END`;
  };
  const weights = held.map(
    (word) => sql`greatest(${join((word.completes ? completions : [word]).map(weightOf))}) AS ${word.column}`,
  );
  const shares = held.map(({ rarity, column }) => sql`${rarity / whole}::float8 * least(${column}, 1)`);
  const parts = held.map(({ rarity, column }) => sql`${rarity / WEIGHT_SCALE}::float8 * ${column}`);
  return sql`
    SELECT id, coverage, parts, coverage * bm25 AS score FROM (
      SELECT id, ${join(shares, ' + ')} AS coverage, ${join(parts, ' + ')} AS bm25, ARRAY[${join(parts)}] AS parts FROM (
        SELECT id, ${join(weights)} FROM (${rows}) given OFFSET 0) weighed
    ) summed WHERE coverage > 0`;
}

const scored = (words: Word[], ids: Sql) =>
  scoredRows(words, sql`SELECT note_id AS id, terms, weights FROM nightloom.note_terms WHERE note_id = ANY (${ids})`);

/** Scores a bounded number of notes, however many hold a word. */
async function scoredCandidates(tx: Queryable, words: Word[], filter: Filter, pageSize: number): Promise<Sql> {
  const [sample, enough] = [Math.max(SAMPLE, pageSize + 1), Math.max(ENOUGH, pageSize + 1)];
  const held = words.filter(({ notes }) => notes > 0);
  let total = 0;
  const rare = held.filter(({ notes }) => {
    total += notes;
    return notes < COMMON_FROM && total <= MOST_RARE;
  });
  const common = held.slice(rare.length).map(({ term }) => term);

  const passing = sql`SELECT id FROM nightloom.notes n WHERE ${passes(filter)}`;
  const withAny = (terms: number[]) => sql`terms && ${terms}::bigint[]`;
  const withAll = (terms: number[]) => sql`terms @> ${terms}::bigint[]`;
  const some = (condition: Sql, most = sample) =>
    sql`(SELECT note_id FROM nightloom.note_terms WHERE ${condition} LIMIT ${most})`;
  const ofKinds = (kinds: Sql[]) => {
    const ids = sql`ARRAY(${join(kinds, ' UNION ALL ')})`;
    return narrows(filter) ? sql`ARRAY(${passing} AND id = ANY (${ids}))` : ids;
  };
  const withRare = some(withAny(rare.map(({ term }) => term)), MOST_RARE);
  if (common.length === 0) return scored(words, ofKinds([withRare]));

  const { few } = await tx.one<{ few: string | null }>(sql`
    SELECT CASE WHEN count(*) <= ${FEW_NOTES} THEN coalesce(array_agg(id), '{}')::text END AS few
    FROM (${passing} LIMIT ${FEW_NOTES + 1}) passing`);
  if (few !== null) return scored(words, sql`${few}::bigint[]`);

  const likely = ofKinds([withRare, some(withAll(common.map(prominent))), some(withAll(common))]);
  const newest = sql`ARRAY(${passing} ORDER BY updated_at DESC LIMIT ${SAMPLE / 2})`;
  const further = [common.map(prominent), common].map((terms) =>
    some(sql`${withAny(terms)} AND note_id IN (${passing})`, enough),
  );
  return sql`
    WITH first AS (${scored(words, sql`${likely} || ${newest}`)})
    SELECT * FROM first UNION SELECT * FROM (${scored(words, sql`ARRAY(${join(further, ' UNION ALL ')})`)}) further
    WHERE (SELECT count(*) FROM first) < ${enough}`;
}

/** The original `o` holds each of the words that its duplicate `f` holds, and in its key or title where that does. */
function holdsAsMany(words: Word[]): Sql {
  const terms = words.flatMap(({ term }) => [term, prominent(term)]);
  return sql`NOT EXISTS (
    SELECT FROM nightloom.note_terms ours, nightloom.note_terms theirs, unnest(${terms}::bigint[]) term
    WHERE ours.note_id = f.id AND theirs.note_id = o.id AND term = ANY (ours.terms) AND term <> ALL (theirs.terms))`;
}

const findsNothing = (words: Word[]) => words.every(({ notes }) => notes === 0);

/** The `most` best. */
export async function findByKeywords(tx: Queryable, words: Word[], filter: Filter, most: number, pageSize: number) {
  if (findsNothing(words)) return [];
  const candidates = await scoredCandidates(tx, words, filter, pageSize);
  return tx.rows<Hit & KeywordScore>(asHits(candidates, filter, most, holdsAsMany(words)));
}

/** Those of these notes that hold any of the words. */
export async function scoreByKeywords(tx: Queryable, words: Word[], ids: number[]): Promise<KeywordScore[]> {
  return findsNothing(words) || ids.length === 0 ? [] : tx.rows(scored(words, sql`${ids}::bigint[]`));
}
