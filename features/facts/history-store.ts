import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';

/** What a memory said before `save_memory` wrote over it. */
export interface Version {
  text: string;
  valid_from: Date;
  valid_to: Date;
}

const AS_VERSION = sql`v.body AS text, v.valid_from, v.valid_to`;

/** For the transaction that is about to write `body` under this key. False if that replaces no other text. */
export async function keepVersion(
  tx: Queryable,
  user: string,
  key: string,
  body: string,
  at: Date | undefined,
): Promise<boolean> {
  const kept = await tx.run(sql`
    INSERT INTO nightloom.memory_versions (note_id, body, index_only, valid_from, valid_to)
    SELECT n.id, n.body, NOT EXISTS (SELECT FROM nightloom.eligible_notes WHERE id = n.id), n.updated_at,
      greatest(n.updated_at, coalesce(${at ?? null}::timestamptz, now()))
    FROM (SELECT * FROM nightloom.notes WHERE user_id = ${user} AND key = ${key} FOR NO KEY UPDATE) n WHERE n.body <> ${body}`);
  return kept > 0;
}

function readVersions(db: Queryable, user: string, keys: string[], condition: Sql, limit: number) {
  return db.rows<Version & { id: number; key: string }>(sql`
    SELECT v.*, n.key FROM nightloom.notes n, LATERAL (
      SELECT v.id, ${AS_VERSION} FROM nightloom.memory_versions v WHERE v.note_id = n.id AND ${condition} ORDER BY v.id DESC LIMIT ${limit}) v
    WHERE n.user_id = ${user} AND n.key = ANY (${keys}) ORDER BY v.id DESC`);
}

/** Newest first. */
export const listVersions = (db: Queryable, user: string, key: string, beforeId: number | undefined, limit: number) =>
  readVersions(db, user, [key], beforeId === undefined ? sql`true` : sql`v.id < ${beforeId}`, limit);

/** The newest that a prompt may hold, of those that held at some moment of the period. */
export function quotableVersions(
  db: Queryable,
  user: string,
  keys: string[],
  limit: number,
  period?: { since: Date | undefined; until: Date | undefined },
) {
  const condition = sql`NOT v.index_only AND EXISTS (SELECT FROM nightloom.eligible_notes WHERE id = n.id)
    AND v.valid_to > ${period?.since ?? '-infinity'}::timestamptz AND v.valid_from < ${period?.until ?? 'infinity'}::timestamptz`;
  return readVersions(db, user, keys, condition, limit);
}
