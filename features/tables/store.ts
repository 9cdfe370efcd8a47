import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import type { Mapping } from './mapping.ts';

const LEASE_MS = 10 * SECOND;

export type Phase = 'rows' | 'notes' | 'deleting' | 'releasing';

export interface Followed {
  id: number;
  name: string;
  mapping: Mapping | null;
  phase: Phase | null;
  place: string[] | null;
  rows_read: number;
  expected: boolean;
  failure: string | null;
  ended_at: Date | null;
}

export interface RefusedRow {
  user: string | null;
  key: string | null;
  reason: string;
}

export const sourceOf = (name: string) => `table:${name}`;

const REQUESTS = sql`nightloom.comparison_requests WHERE name = f.name`;

export function listFollowed(db: Queryable) {
  return db.rows<Followed & { requested: boolean; refused: number; erased: number }>(sql`
    SELECT id, name, mapping, phase, place, rows_read, expected, ended_at,
      coalesce((SELECT max(failure) FROM ${REQUESTS}), failure) AS failure, EXISTS (SELECT FROM ${REQUESTS}) AS requested,
      (SELECT count(*) FROM nightloom.refused_rows WHERE name = f.name) AS refused,
      (SELECT count(*) FROM nightloom.erased_users WHERE name = f.name) AS erased
    FROM nightloom.followed_tables f ORDER BY name`);
}

export function listRefused(db: Queryable, name: string, limit: number): Promise<RefusedRow[]> {
  return db.rows(sql`
    SELECT user_id AS "user", key, reason FROM nightloom.refused_rows WHERE name = ${name}
    ORDER BY reason = 'no_text', user_id, key LIMIT ${limit}`);
}

export async function countNotes(db: Queryable, name: string): Promise<number> {
  return (await db.one<{ count: number }>(sql`SELECT count(*) FROM nightloom.notes WHERE source = ${sourceOf(name)}`))
    .count;
}

/** Pages take turns on this lock. */
export function holdFollowed(tx: Queryable, which: { id: string } | { name: string }): Promise<Followed | undefined> {
  const isIt = 'id' in which ? sql`id = ${which.id}` : sql`name = ${which.name}`;
  return tx.first(sql`SELECT * FROM nightloom.followed_tables WHERE ${isIt} FOR NO KEY UPDATE`);
}

/** Keeps the job away for a while, after which it takes over from a command that was killed. */
export async function lease(tx: Queryable, name: string): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.followed_tables SET leased_until = clock_timestamp() + ${milliseconds(LEASE_MS)} WHERE name = ${name}`);
}

/** One item for each table, due anew after every page. A comparison that a write asks for keeps `gapMs` from the last. */
export function dueTables(staleBefore: Date | null, gapMs: number): Sql {
  const isOwed = sql`(phase IS NOT NULL OR began_at IS NULL OR began_at < ${staleBefore})`;
  return sql`
    SELECT id AS item, version AS input_hash,
      CASE WHEN ${isOwed} THEN leased_until ELSE ended_at + ${milliseconds(gapMs)} END AS not_before
    FROM nightloom.followed_tables f WHERE ${isOwed} OR EXISTS (SELECT FROM ${REQUESTS})`;
}

/** Takes the requests that there are. A user who was erased and has been made again gets their rows back. */
export function beginComparison(tx: Queryable, { name }: Followed): Promise<Followed> {
  return tx.one(sql`
    WITH requests AS (DELETE FROM nightloom.comparison_requests WHERE name = ${name} RETURNING failure),
    returned AS (
      DELETE FROM nightloom.erased_users WHERE name = ${name} AND user_hash IN (SELECT md5(id) FROM nightloom.users) RETURNING 1
    )
    UPDATE nightloom.followed_tables SET phase = 'rows', place = NULL, rows_read = 0, began_at = now(),
      failure = (SELECT max(failure) FROM requests),
      expected = ended_at IS NULL OR EXISTS (SELECT FROM requests) OR EXISTS (SELECT FROM returned)
    WHERE name = ${name} RETURNING *`);
}

export async function recordPage(tx: Queryable, { name, phase, place, rows_read }: Followed): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.followed_tables SET phase = ${phase}, place = ${place}, rows_read = ${rows_read}, version = version + 1,
      leased_until = NULL, ended_at = CASE WHEN ${phase === null} THEN now() ELSE ended_at END
    WHERE name = ${name}`);
}

export async function requestComparison(tx: Queryable, name: string): Promise<void> {
  await tx.run(sql`SELECT nightloom.request_comparison(${name})`);
}

/** Whether a write has told of a difference since this comparison began. */
export async function isAnnounced(tx: Queryable, name: string): Promise<boolean> {
  return (await tx.first(sql`SELECT FROM nightloom.comparison_requests WHERE name = ${name} LIMIT 1`)) !== undefined;
}

/** Deletes a page of the notes, or makes them ordinary ones. Gives where it stopped, or nothing at the end. */
export async function removeNotes(tx: Queryable, { name, phase, place }: Followed, limit: number) {
  const page = await tx.rows<{ id: number }>(sql`
    SELECT id FROM nightloom.notes WHERE source = ${sourceOf(name)} AND id > ${place?.[0] ?? 0} ORDER BY id LIMIT ${limit}`);
  const action =
    phase === 'releasing' ? sql`UPDATE nightloom.notes SET source = 'api'` : sql`DELETE FROM nightloom.notes`;
  await tx.run(sql`${action} WHERE id = ANY (${page.map(({ id }) => id)})`);
  return page.length === limit ? [String(page.at(-1)?.id)] : undefined;
}

export async function forgetTable(tx: Queryable, name: string): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.followed_tables WHERE name = ${name}`);
}
