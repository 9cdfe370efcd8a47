import type { Services } from '../../activities/catalogue.ts';
import { DAY } from '../../core/duration.ts';
import { type DayOrTime, instantOf, usableZone } from '../../core/periods.ts';
import { Problem } from '../../core/problem.ts';
import * as store from '../../store/actions.ts';
import { touchNote } from '../../store/notes.ts';
import { removeTitle } from '../../store/titles.ts';
import { holdNoteAt } from '../../store/user-tags.ts';
import { idPlace, type ListQuery, readList } from './lists.ts';
import { noSuchNote } from './notes.ts';
import { requireUser } from './users.ts';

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
export async function removeAutoTitle({ db, nudge }: Services, user: string, key: string): Promise<void> {
  await requireUser({ db }, user);
  await db.transaction(async (tx) => {
    const id = await holdNoteAt(tx, user, key);
    if (id === undefined) throw noSuchNote(key);
    if (!(await removeTitle(tx, id))) throw new Problem('not_found', `No job gave ${JSON.stringify(key)} a title.`);
    await touchNote(tx, id);
  });
  nudge();
}
