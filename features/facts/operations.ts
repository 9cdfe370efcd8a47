import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { readerOf } from '../../platform/db/readers.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type DayOrTime, instantOf } from '../../platform/time/periods.ts';
import * as store from './pairs-store.ts';

type Query = ListQuery & { note?: string | undefined; since?: DayOrTime | undefined };

export async function listReplacements(services: Services, user: string, { note, since, ...page }: Query) {
  const { db, settings } = services;
  await requireUser(services, user);
  await settle(services, { user });
  const { zone } = await readerOf(db, user, settings.timezone);
  const filter = { note, since: since === undefined ? undefined : instantOf(since, zone) };
  const read = (before: number | undefined, limit: number) => store.listReplacements(db, user, filter, before, limit);
  return readList(page, idPlace, read, ({ id }) => id);
}

export async function undoReplacement({ db }: Services, user: string, id: number, undone = true): Promise<void> {
  await requireUser({ db }, user);
  if (await store.undoReplacement(db, user, id, undone)) return;
  throw new Problem(
    'not_found',
    `${JSON.stringify(user)} has no replacement ${id}. One of its notes may have changed.`,
  );
}
