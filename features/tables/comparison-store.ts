import { join, type Queryable, raw, sql } from '../../platform/db/database.ts';
import { columnsOf, isAt, noteOf, READING } from './expressions-store.ts';
import type { Layout } from './mapping.ts';
import { sourceOf } from './store.ts';

export interface Page {
  /** Notes that were behind. */
  mended: number;
  /** Some were locked by another transaction, and were passed over. */
  skipped: boolean;
}

export async function readAsTriggerDoes(tx: Queryable): Promise<void> {
  await tx.run(raw(READING.map((setting) => `SET LOCAL ${setting};`).join(' ')));
}

/**
 * Gives the rows after `place` their notes. Only a row that differs is locked, and then read again, so an older version
 * never overwrites what the trigger wrote. It waits for no row of the application's.
 */
export function compareRows(tx: Queryable, layout: Layout, place: string[] | null, limit: number) {
  const { name, rowIndex } = layout;
  const [table, row] = [raw(layout.path), noteOf(layout, 'r')];
  const order = raw(columnsOf(rowIndex, 'r').join());
  const places = rowIndex.map((_, index) => `page.p${index}`);
  const fault = raw(`nightloom.row_fault(${[row.user, row.key, row.body, row.createdAt, row.updatedAt]})`);
  return tx.one<Page & { read: number; last: string[] | null }>(sql`
    WITH page (${raw(rowIndex.map((_, index) => `p${index}`).join())}) AS MATERIALIZED (
      SELECT ${order}, ${raw(row.isLive)} AND NOT EXISTS (
          SELECT FROM nightloom.notes n WHERE n.user_id = ${raw(row.user)} AND n.key = ${raw(row.key)}
            AND n.source = ${sourceOf(name)} AND n.body_hash = md5(${raw(row.body)})
            AND n.title IS NOT DISTINCT FROM ${raw(row.title)} AND (n.index_only <> ${raw(row.indexOnly)}
              OR n.created_at <> ${raw(row.createdAt)} OR n.updated_at <> ${raw(row.updatedAt)}) IS NOT TRUE OFFSET 0
        ) AND NOT EXISTS (
          SELECT FROM nightloom.refused_rows f WHERE f.name = ${name}
            AND f.row_hash = nightloom.hash_row(${raw(row.user)}, ${raw(row.key)}) AND f.reason = ${fault} OFFSET 0
        ) AND NOT EXISTS (
          SELECT FROM nightloom.erased_users e WHERE e.name = ${name} AND e.user_hash = md5(${raw(row.user)}) OFFSET 0
        ) AS differs
      FROM (SELECT * FROM ${table} r WHERE ${place ? sql`(${order}) > (${join(place)})` : sql`true`}
        ORDER BY ${order} LIMIT ${limit}) r
    ), put AS MATERIALIZED (
      SELECT nightloom.put_row(${name}, ${raw(row.all)}) AS mended FROM page, LATERAL (
        SELECT * FROM ${table} r WHERE ${raw(isAt(rowIndex, places))} AND ${raw(row.isLive)} FOR SHARE SKIP LOCKED) r
      WHERE page.differs
    )
    SELECT count(*) AS read, count(*) FILTER (WHERE differs) > (SELECT count(*) FROM put) AS skipped,
      (SELECT count(*) FROM put WHERE mended) AS mended,
      (SELECT ARRAY[${raw(places.map((each) => `${each}::text`).join())}] FROM page
        ORDER BY ${raw(places.map((each) => `${each} DESC`).join())} LIMIT 1) AS last
    FROM page`);
}

/**
 * Deletes notes that have no row. They are locked and then looked for again, so one whose row has just come back stays.
 * No index leads from a note's key to its row, and `EXCEPT` reads each side once whatever the planner believes.
 */
export async function dropOrphans(tx: Queryable, layout: Layout, limit: number): Promise<Page & { more: boolean }> {
  const [source, row] = [sourceOf(layout.name), noteOf(layout, 'r')];
  const rows = raw(`SELECT ${row.user}, ${row.key} FROM ${layout.path} r WHERE ${row.isLive}`);
  const found = await tx.rows<{ id: number; key: string; held: boolean }>(sql`
    SELECT held.id, orphan.key, held.id IS NOT NULL AS held
    FROM (SELECT user_id, key FROM nightloom.notes WHERE source = ${source} EXCEPT ${rows} LIMIT ${limit}) orphan
    LEFT JOIN LATERAL (
      SELECT id FROM nightloom.notes WHERE user_id = orphan.user_id AND key = orphan.key AND source = ${source}
      FOR UPDATE SKIP LOCKED) held ON true`);
  const held = found.filter((note) => note.held);
  if (held.length === 0) return { mended: 0, skipped: found.length > 0, more: false };
  const ids = held.map(({ id }) => id);
  const mended = await tx.run(sql`
    DELETE FROM nightloom.notes WHERE id = ANY (${ids}) AND (user_id, key) IN (
      SELECT user_id, key FROM nightloom.notes WHERE id = ANY (${ids})
      EXCEPT ${rows} AND ${raw(row.key)} = ANY (${held.map(({ key }) => key)}))`);
  return { mended, skipped: held.length < found.length, more: found.length === limit };
}

/** Forgets the refusals and the erased users that no row stands for any more. */
export async function dropStaleRecords(tx: Queryable, layout: Layout): Promise<void> {
  const row = noteOf(layout, 'r');
  const kinds = [
    ['refused_rows', 'row_hash', `nightloom.hash_row(${row.user}, ${row.key})`],
    ['erased_users', 'user_hash', `md5(${row.user})`],
  ] as const;
  for (const [table, hash, ofRow] of kinds) {
    const records = sql`${raw(`nightloom.${table}`)} WHERE name = ${layout.name}`;
    if (!(await tx.first(sql`SELECT FROM ${records} LIMIT 1`))) continue;
    await tx.run(sql`
      DELETE FROM ${records} AND ${raw(hash)} = ANY (ARRAY(
        SELECT ${raw(hash)} FROM ${records} EXCEPT ${raw(`SELECT ${ofRow} FROM ${layout.path} r WHERE ${row.isLive}`)}))`);
  }
}
