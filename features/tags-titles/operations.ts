import type { Services } from '../../activities/services.ts';
import { touchNote } from '../../platform/db/notes.ts';
import { removeAutoTags, restoreAutoTag } from '../../platform/db/tags.ts';
import * as store from '../../platform/db/user-tags.ts';
import { requireUser } from '../../platform/db/users.ts';
import { type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';

const quoted = JSON.stringify;

export async function listTags({ db }: Services, user: string, query: ListQuery) {
  await requireUser({ db }, user);
  const read = (after: string | undefined, limit: number) => store.listTags(db, user, after ?? '', limit);
  return readList(query, textPlace, read, ({ key }) => key);
}

export async function pinTag({ db }: Services, user: string, name: string, pinned: boolean): Promise<store.Tag> {
  await requireUser({ db }, user);
  const tag = await store.pinTag(db, user, name, pinned);
  if (!tag) throw new Problem('not_found', `${quoted(user)} has no tag named ${quoted(name)}.`);
  return tag;
}

/** It leaves the note's text alone, so it suits a note from any source. */
export async function removeAutoTag({ db, nudge }: Services, user: string, key: string, name: string): Promise<void> {
  await requireUser({ db }, user);
  await db.transaction(async (tx) => {
    const id = await store.holdNoteAt(tx, user, key);
    if (id === undefined) throw new Problem('not_found', `${quoted(user)} has no note with the key ${quoted(key)}.`);
    if (await removeAutoTags(tx, id, { named: [name] })) return touchNote(tx, id);

    const standing = await store.standingOfTag(tx, id, name);
    if (standing === null) throw new Problem('not_found', `The note ${quoted(key)} has no tag named ${quoted(name)}.`);
    if (standing === 'user') {
      const advice = "Take it out of the note's text, front matter or `tags`.";
      throw new Problem('conflict', `A person put the tag ${quoted(name)} on ${quoted(key)}. ${advice}`);
    }
  });
  nudge();
}

export async function restoreTag({ db, nudge }: Services, user: string, key: string, name: string): Promise<void> {
  await requireUser({ db }, user);
  await db.transaction(async (tx) => {
    const id = await store.holdNoteAt(tx, user, key);
    const standing = id === undefined ? null : await store.standingOfTag(tx, id, name);
    if (id === undefined || standing === null) {
      throw new Problem('not_found', `No tag named ${quoted(name)} was taken off ${quoted(key)}.`);
    }
    if (standing !== 'removed') return;
    await restoreAutoTag(tx, { id, user }, name);
    await touchNote(tx, id);
  });
  nudge();
}
