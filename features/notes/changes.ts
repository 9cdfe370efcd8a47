import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { drainOutbox } from '../../platform/db/change-log.ts';
import { noSuchUser } from '../../platform/db/users.ts';
import { cursorAt, idPlace, type ListQuery, placeIn, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type Change, KEPT_DAYS, listLoggedNotes, listOperations, openFeed, readExtent } from './changes-store.ts';

/** A feed, a place in its log and, while the notes that are there are being listed, the last key. */
const place = z.tuple([z.string(), idPlace, textPlace.nullable()]);
type Place = z.infer<typeof place>;

export interface ChangePage {
  items: Change[];
  next: string;
  more: boolean;
}

const gone = (why: string) =>
  new Problem(
    'gone',
    `${why} Start afresh: read without a cursor until \`more\` is false, then drop the notes that were not named.`,
  );

/** Without a cursor it tells of every note that there is: from the log while that is whole, and else from a list. */
export async function readChanges({ db }: Pick<Services, 'db'>, user: string, { cursor, limit }: ListQuery) {
  const given = cursor ? placeIn(cursor, place) : undefined;
  const feed = await openFeed(db, user);
  if (feed === undefined) throw noSuchUser(user);
  await drainOutbox(db);

  return db.snapshot(async (tx): Promise<ChangePage> => {
    const { seq: end, expiredSeq } = await readExtent(tx, user);
    const [from, seq, key]: Place = given ?? (expiredSeq > 0 ? [feed, end, ''] : [feed, 0, null]);
    if (from !== feed || seq > end)
      throw gone('The cursor is from another user or database, or from before a restore.');
    if (seq < expiredSeq) throw gone(`The cursor is too old: changes are kept for ${KEPT_DAYS} days.`);

    if (key !== null) {
      const notes = await listLoggedNotes(tx, user, key, limit + 1);
      const last = notes.length > limit ? notes[limit - 1] : undefined;
      if (last) return { items: notes.slice(0, limit), next: cursorAt([feed, seq, last.key]), more: true };
      if (notes.length > 0) return { items: notes, next: cursorAt([feed, seq, null]), more: seq < end };
    }
    const operations = await listOperations(tx, user, seq, limit + 1);
    const last = operations.length > limit ? operations[limit - 1] : undefined;
    const items = operations.slice(0, limit).map(({ key, op }) => ({ key, op }));
    return { items, next: cursorAt([feed, last?.seq ?? end, null]), more: last !== undefined };
  });
}
