import type { Services } from '../../activities/services.ts';
import { touchNote } from '../../platform/db/notes.ts';
import { holdNoteAt } from '../../platform/db/user-tags.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type DayOrTime, instantOf, usableZone } from '../../platform/time/periods.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import { noSuchNote } from '../notes/index.ts';
import { allowTitle, removeTitle } from '../tags-titles/index.ts';
import * as store from './actions-store.ts';

type Query = ListQuery & { kind: store.ActionKind; since?: DayOrTime | undefined };

export async function listActions({ db, settings }: Services, user: string, query: Query) {
  const zone = usableZone((await requireUser({ db }, user)).timezone, settings.timezone);
  const { kind } = query;
  const since = instantOf(query.since ?? new Date(Date.now() - DAY), zone);
  const read = (before = Number.MAX_SAFE_INTEGER, limit: number) =>
    store.listActions(db, user, kind, since, before, limit);
  const page = await readList(query, idPlace, read, ({ id }) => id);
  const whole = !query.cursor && page.next === null;
  return { ...page, total: whole ? page.items.length : await store.countActions(db, user, kind, since) };
}

/** It leaves the note's text alone, so it suits a note from any source. */
export async function allowAutoTitle(
  { db, nudge }: Services,
  user: string,
  key: string,
  allowed: boolean,
): Promise<void> {
  await requireUser({ db }, user);
  await db.transaction(async (tx) => {
    const id = await holdNoteAt(tx, user, key);
    if (id === undefined) throw noSuchNote(key);
    if (!(await (allowed ? allowTitle : removeTitle)(tx, id))) {
      const name = JSON.stringify(key);
      throw new Problem('not_found', allowed ? `No title was taken off ${name}.` : `No job gave ${name} a title.`);
    }
    await touchNote(tx, id);
  });
  nudge();
}
