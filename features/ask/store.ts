import { type Queryable, sql, table } from '../../platform/db/database.ts';
import type { Citation } from '../../platform/db/notes.ts';

/** Those that stand word for word in a message, or in a note that is not `index_only`, at this moment. */
export async function stillQuotable<T extends Citation>(db: Queryable, user: string, citations: T[]): Promise<T[]> {
  const given = citations.map(({ note, conversation, position, quote }, turn) => ({
    note,
    conversation,
    position,
    quote,
    turn,
  }));
  const standing = await db.rows<{ turn: number }>(sql`
    SELECT turn FROM ${table(given, 'note text, conversation text, position int, quote text, turn int')} g
    WHERE EXISTS (SELECT FROM nightloom.eligible_notes WHERE user_id = ${user} AND key = g.note AND strpos(body, g.quote) > 0 OFFSET 0)
      OR EXISTS (
        SELECT FROM nightloom.conversations c JOIN nightloom.conversation_messages m ON m.conversation_id = c.id
        WHERE c.user_id = ${user} AND c.key = g.conversation AND m.position = g.position AND strpos(m.content, g.quote) > 0 OFFSET 0)`);
  return citations.filter((_, turn) => standing.some((row) => row.turn === turn));
}

/** In the order of the keys. */
export async function noteIdsOf(db: Queryable, user: string, keys: string[]): Promise<number[]> {
  const notes = await db.rows<{ id: number }>(
    sql`SELECT id FROM nightloom.notes WHERE user_id = ${user} AND key = ANY (${keys}) ORDER BY array_position(${keys}::text[], key)`,
  );
  return notes.map(({ id }) => id);
}
