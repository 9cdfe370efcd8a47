import { z } from 'zod';
import { Problem } from './problem.ts';

export const MAX_LIST_LIMIT = 1000;
export const DEFAULT_LIST_LIMIT = 100;

export interface ListQuery {
  limit: number;
  cursor?: string | undefined;
}

export interface List<Item> {
  items: Item[];
  next: string | null;
}

/** Places in a list that is ordered by an id or by a name. */
export const idPlace = z.int().nonnegative();
export const textPlace = z.string().regex(/^[^\0]*$/);

export function cursorAt(place: unknown): string {
  return Buffer.from(JSON.stringify(place)).toString('base64url');
}

export function placeIn<Place>(cursor: string, shape: z.ZodType<Place>): Place {
  try {
    return shape.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new Problem('invalid', 'The cursor is not one that this list gave. Pass `next` as it came, or leave it out.');
  }
}

/** One page. `read` gives up to `limit` rows that come after a place, which is undefined for the first page. */
export async function readList<Row, Place>(
  { limit, cursor }: ListQuery,
  shape: z.ZodType<Place>,
  read: (after: Place | undefined, limit: number) => Promise<Row[]>,
  placeOf: (row: Row) => Place,
): Promise<List<Row>> {
  const rows = await read(cursor ? placeIn(cursor, shape) : undefined, limit + 1);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), next: last === undefined ? null : cursorAt(placeOf(last)) };
}
