import { isLoggedSince } from '../../platform/db/change-log.ts';
import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';

/** The notes that a build must read. Undefined stands for all of the user's. */
export type Changed = number[] | undefined;

export const isAmong = (changed: Changed, noteId: Sql) =>
  changed ? sql`${noteId} = ANY (${changed}::bigint[])` : sql`true`;

/**
 * The notes that were added or edited since the graph last lacked nothing. A note that went, or is hidden, or has
 * been, leaves no trace of what it meant to others, so then all are read.
 */
export async function changedNotes(db: Queryable, user: string | null, recipe: string): Promise<Changed> {
  const found = await db.first<{ ids: number[]; plain: boolean }>(sql`
    SELECT ids, plain FROM (
      SELECT settled_seq AS seq FROM nightloom.graph_states s
      WHERE user_id = ${user} AND recipe = ${recipe} AND ${isLoggedSince(sql`s.user_id`, sql`s.settled_seq`)} OFFSET 0
    ) settled, LATERAL (
      SELECT coalesce(json_agg(n.id), '[]') AS ids, coalesce(bool_and(n.id IS NOT NULL AND NOT n.index_only AND NOT deleted
        AND (added OR EXISTS (SELECT FROM nightloom.graph_notes WHERE note_id = n.id OFFSET 0))), true) AS plain
      FROM (
        SELECT key, bool_or(op = 'delete') AS deleted, bool_or(added_at IS NULL) AS added FROM nightloom.sync_operations
        WHERE user_id = ${user} AND seq > settled.seq GROUP BY key) logged
      LEFT JOIN LATERAL (
        SELECT id, index_only FROM nightloom.shown_notes WHERE user_id = ${user} AND key = logged.key LIMIT 1) n ON true
    ) changes`);
  return found?.plain ? found.ids : undefined;
}

/** Until a build has read all notes and left nothing owed. */
export async function unsettle(db: Queryable, user: string | null): Promise<void> {
  await db.run(
    sql`UPDATE nightloom.graph_states SET settled_seq = NULL WHERE user_id = ${user} AND settled_seq IS NOT NULL`,
  );
}

/** A note that is logged and not yet parsed is on no list of what is owed. */
export async function recordSettled(tx: Queryable, user: string, seq: number): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.graph_states SET settled_seq = ${seq} WHERE user_id = ${user}
      AND NOT EXISTS (SELECT FROM nightloom.note_heads WHERE user_id = ${user} AND unparsed IS NOT NULL)`);
}
