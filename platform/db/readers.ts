import { usableZone } from '../time/periods.ts';
import type { Queryable } from './database.ts';
import { findUser } from './users.ts';

/** The zone and the language in which a user is told of times. `givenZone` is what was asked for, usable or not. */
export async function readerOf(db: Queryable, id: string, serverZone: string): Promise<Reader & { givenZone: string }> {
  const user = await findUser(db, id);
  const givenZone = user?.timezone ?? serverZone;
  return { givenZone, zone: usableZone(givenZone, serverZone), language: user?.language ?? null };
}

export interface Reader {
  zone: string;
  language: string | null;
}
