import { join, milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { hasPhrase } from './query-store.ts';
import type { Hit } from './ranking.ts';
import { asHits, type Filter, inPeriod, type Period, passes } from './results-store.ts';

/** A file, an article or a long note stands by itself. A short one that a program wrote may be one remark of many. */
const IS_REMARK = sql`(n.source = 'api' AND octet_length(n.body) <= 500)`;
/** A note's neighbours are this many on either side, if they were made this soon before or after it. */
export const REACH = 2;
const SITTING_MS = 30 * MINUTE;

const IS_DUPLICATE = sql`EXISTS (SELECT FROM nightloom.duplicates WHERE note_id = n.id OFFSET 0)`;

export interface Outline extends Omit<Hit, 'score'> {
  bytes: number;
  /** Its text, if it is a remark. */
  remark: string;
  /** Whether it belongs to each of the periods that were asked about. */
  within: boolean[];
}

export function readOutlines(tx: Queryable, user: string, ids: number[], periods: Period[]): Promise<Outline[]> {
  const within = periods.reduce((list, period) => sql`${list} || ${inPeriod(user, period)}`, sql`'{}'::boolean[]`);
  return tx.rows(sql`
    SELECT n.id, n.importance, n.updated_at AS "updatedAt", octet_length(n.body) AS bytes,
      CASE WHEN ${IS_REMARK} THEN n.body ELSE '' END AS remark, ${within} AS within
    FROM nightloom.notes n WHERE n.id = ANY (${ids})`);
}

/** For each remark, itself and those of the same sitting around it, in the order of writing. */
export async function readSittings(tx: Queryable, filter: Filter, ids: number[]): Promise<number[][]> {
  const side = (beyond: Sql, order: Sql) => sql`(
    SELECT id FROM nightloom.notes WHERE user_id = mid.user_id AND (updated_at, id) ${beyond} (mid.updated_at, mid.id)
    ORDER BY updated_at ${order}, id ${order} LIMIT ${REACH})`;
  const rows = await tx.rows<{ ids: string[] }>(sql`
    SELECT ARRAY(
      SELECT n.id FROM (${side(sql`<`, sql`DESC`)} UNION ALL SELECT mid.id UNION ALL ${side(sql`>`, sql`ASC`)}) near
      CROSS JOIN LATERAL (SELECT * FROM nightloom.notes WHERE id = near.id OFFSET 0) n
      WHERE ${passes(filter)} AND ${IS_REMARK} AND NOT ${IS_DUPLICATE}
        AND n.project IS NOT DISTINCT FROM mid.project
        AND greatest(n.created_at - mid.created_at, mid.created_at - n.created_at) <= ${milliseconds(SITTING_MS)}
      ORDER BY n.updated_at, n.id) AS ids
    FROM (SELECT * FROM nightloom.notes n WHERE id = ANY (${ids}) AND ${IS_REMARK}) mid ORDER BY mid.id`);
  return rows.map((row) => row.ids.map(Number));
}

/** The notes, but for duplicates, that hold all the terms of a name that no more than `most` notes hold. */
export async function readHolders(tx: Queryable, filter: Filter, names: number[][], most: number) {
  if (names.length === 0) return [];
  // With a LIMIT in sight, the planner would bet on a scan of everybody's notes.
  await tx.run(sql`SET LOCAL enable_seqscan = off`);
  const holders = names.map(
    (terms) =>
      sql`(ARRAY(SELECT note_id FROM nightloom.note_terms WHERE terms @> ${terms}::bigint[] LIMIT ${most + 1}))`,
  );
  return tx.rows<Omit<Hit, 'score'>>(sql`
    SELECT DISTINCT n.id, n.importance, n.updated_at AS "updatedAt"
    FROM (VALUES ${join(holders)}) named (ids), unnest(ids) holder
    CROSS JOIN LATERAL (SELECT * FROM nightloom.notes WHERE id = holder OFFSET 0) n
    WHERE cardinality(ids) <= ${most} AND ${passes(filter)} AND NOT ${IS_DUPLICATE}`);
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
