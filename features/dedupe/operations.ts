import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { holdMarks, liftMark } from './marks-store.ts';
import * as store from './store.ts';

const quoted = JSON.stringify;

async function listed<Row extends { id: number }>(
  { db }: Services,
  user: string,
  query: ListQuery,
  list: (db: Queryable, user: string, after: number, limit: number) => Promise<Row[]>,
) {
  await requireUser({ db }, user);
  const read = (after: number | undefined, limit: number) => list(db, user, after ?? 0, limit);
  const { items, next } = await readList(query, idPlace, read, ({ id }) => id);
  return { items: items.map(({ id: _place, ...item }) => item), next };
}

export const listDuplicates = (services: Services, user: string, query: ListQuery) =>
  listed(services, user, query, store.listDuplicates);

export const listKept = (services: Services, user: string, query: ListQuery) =>
  listed(services, user, query, store.listKept);

/** To keep a note undoes its mark, and leaves it out of dedupe until it is released. Either may be repeated. */
export async function keepNote({ db, nudge }: Services, user: string, key: string, kept: boolean): Promise<void> {
  await requireUser({ db }, user);
  await db.transaction(async (tx) => {
    await holdMarks(tx, user);
    const note = await store.standingOf(tx, user, key);
    if (!note) throw new Problem('not_found', `${quoted(user)} has no note with the key ${quoted(key)}.`);
    if (note.kept === kept) return;
    if (kept && !note.duplicate)
      throw new Problem('not_found', `The note ${quoted(key)} is not marked as a duplicate.`);
    if (!kept) return store.releaseNote(tx, note.id);
    await store.keepNote(tx, note.id);
    await liftMark(tx, user, note.id);
  });
  nudge();
}
