import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { hasPhrase } from './query-store.ts';
import type { Hit } from './ranking.ts';
import { asHits, type Filter, inPeriod, type Period, passes } from './results-store.ts';

/** A longer note stands by itself, and neither takes nor gives context. */
const SHORT_BYTES = 600;
/** A note's neighbours are this many on either side, if they were made this soon before or after it. */
export const REACH = 2;
const SITTING_MS = 30 * MINUTE;

const IS_DUPLICATE = sql`EXISTS (SELECT FROM nightloom.duplicates WHERE note_id = n.id OFFSET 0)`;

export interface Outline extends Omit<Hit, 'score'> {
  bytes: number;
  /** All of a short note. */
  opening: string;
  /** Whether it belongs to each of the periods that were asked about. */
  within: boolean[];
}

export function readOutlines(tx: Queryable, user: string, ids: number[], periods: Period[]): Promise<Outline[]> {
  const within = periods.reduce((list, period) => sql`${list} || ${inPeriod(user, period)}`, sql`'{}'::boolean[]`);
  return tx.rows(sql`
    SELECT n.id, n.importance, n.updated_at AS "updatedAt", octet_length(n.body) AS bytes,
      substr(n.body, 1, ${SHORT_BYTES}) AS opening, ${within} AS within
    FROM nightloom.notes n WHERE n.id = ANY (${ids})`);
}

/** For each short note, the short ones of the same sitting around it and itself, in the order of writing. */
export async function readSittings(tx: Queryable, filter: Filter, ids: number[]): Promise<number[][]> {
  const side = (beyond: Sql, order: Sql) => sql`(
    SELECT id FROM nightloom.notes WHERE user_id = mid.user_id AND (updated_at, id) ${beyond} (mid.updated_at, mid.id)
    ORDER BY updated_at ${order}, id ${order} LIMIT ${REACH})`;
  const rows = await tx.rows<{ ids: string[] }>(sql`
    SELECT ARRAY(
      SELECT n.id FROM (${side(sql`<`, sql`DESC`)} UNION ALL SELECT mid.id UNION ALL ${side(sql`>`, sql`ASC`)}) near
      CROSS JOIN LATERAL (SELECT * FROM nightloom.notes WHERE id = near.id OFFSET 0) n
      WHERE ${passes(filter)} AND octet_length(n.body) <= ${SHORT_BYTES} AND NOT ${IS_DUPLICATE}
        AND n.source = mid.source AND n.project IS NOT DISTINCT FROM mid.project
        AND greatest(n.created_at - mid.created_at, mid.created_at - n.created_at) <= ${milliseconds(SITTING_MS)}
      ORDER BY n.updated_at, n.id) AS ids
    FROM nightloom.notes mid WHERE mid.id = ANY (${ids}) AND octet_length(mid.body) <= ${SHORT_BYTES}`);
  return rows.map((row) => row.ids.map(Number));
}

/** The notes that hold one of these terms, but for duplicates. */
export function readHolders(tx: Queryable, filter: Filter, terms: number[]) {
  return tx.rows<Omit<Hit, 'score'> & { term: number }>(sql`
    SELECT n.id, n.importance, n.updated_at AS "updatedAt", term FROM unnest(${terms}::bigint[]) term
    CROSS JOIN LATERAL (SELECT note_id FROM nightloom.note_terms WHERE terms @> ARRAY[term] OFFSET 0) t
    CROSS JOIN LATERAL (SELECT * FROM nightloom.notes WHERE id = t.note_id OFFSET 0) n
    WHERE ${passes(filter)} AND NOT ${IS_DUPLICATE}`);
}

const listed = (filter: Filter, score: Sql, most: number) =>
  asHits(sql`SELECT n.id, ${score} AS score FROM nightloom.notes n WHERE ${passes(filter)}`, filter, most, sql`true`);

/** All that passes the filter, newest first. */
export function listNewest(tx: Queryable, filter: Filter, most: number): Promise<Hit[]> {
  return tx.rows(listed(filter, sql`extract(epoch FROM n.updated_at)::float8`, most));
}

/** What was made in a period, and then what was only edited in it. One with both ends is told from its start. */
export function listPeriod(tx: Queryable, filter: Filter, period: Period, most: number): Promise<Hit[]> {
  const { since, until } = period;
  const order = sql`extract(epoch FROM n.created_at)::float8 * ${since && until ? -1 : 1}`;
  const score = sql`${order} - CASE WHEN n.created_at < ${since ?? '-infinity'}::timestamptz THEN 1e12 ELSE 0 END`;
  return tx.rows(listed({ ...filter, conditions: [...filter.conditions, inPeriod(filter.user, period)] }, score, most));
}

export function listHolding(tx: Queryable, filter: Filter, phrase: string, most: number): Promise<Hit[]> {
  return listNewest(tx, { ...filter, conditions: [...filter.conditions, hasPhrase(filter.user, phrase)] }, most);
}
