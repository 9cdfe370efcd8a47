import { usableZone } from '../time/periods.ts';
import { type Queryable, sql } from './database.ts';

/** The zone and the language in which each of the users is told of times. `givenZone` is what was asked for, usable or not. */
export async function readersOf(db: Queryable, ids: string[], serverZone: string) {
  const rows = await db.rows<{ id: string; timezone: string | null; language: string | null }>(sql`
    SELECT id, timezone, language FROM nightloom.users WHERE id = ANY (${ids})`);
  const users = new Map(rows.map((user) => [user.id, user]));
  return (id: string): Reader & { givenZone: string } => {
    const givenZone = users.get(id)?.timezone ?? serverZone;
    return { givenZone, zone: usableZone(givenZone, serverZone), language: users.get(id)?.language ?? null };
  };
}

export async function readerOf(db: Queryable, id: string, serverZone: string) {
  return (await readersOf(db, [id], serverZone))(id);
}

export interface Reader {
  zone: string;
  language: string | null;
}
