import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { DateTime } from 'luxon';
import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { type NoteInput, removeNote } from '../../platform/db/notes.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { type DayOrTime, dayAt, usableZone } from '../../platform/time/periods.ts';
import { keepVersion } from '../facts/index.ts';
import { holdOwnNotes, isDeletable, noSuchNote, putNotes, showNote } from '../notes/index.ts';
import { filterOf, type SearchQuery, searchNotesAndMessages } from '../search/index.ts';
import * as store from './store.ts';

export type MemoryFilter = Pick<SearchQuery, 'tags' | 'project' | 'since' | 'until'>;
export type MemoryInput = Omit<NoteInput, 'key' | 'created_at' | 'updated_at'> & {
  key?: string | undefined;
  /** When it happened or was said, if not now. */
  created_at?: DayOrTime | undefined;
};

export const memoryPlace = z.tuple([z.string().regex(/^-?\d{1,18}$/), idPlace]);

/** The same text and date give the same key, unless what stands under that key has since been replaced, and must stay. */
async function keyFor(
  { db }: Services,
  user: string,
  { body, project = null, created_at }: MemoryInput,
): Promise<string> {
  const dated = created_at ? [created_at] : [];
  for (let turn = 0; ; turn++) {
    const hash = createHash('sha256').update(JSON.stringify([project, body, turn, ...dated]));
    const key = `memories/${hash.digest('hex').slice(0, 16)}`;
    if (((await store.findGiven(db, user, key))?.body ?? body) === body) return key;
  }
}

export async function saveMemory(services: Services, user: string, memory: MemoryInput) {
  const key = memory.key ?? (await keyFor(services, user, memory));
  // Giving tags takes off the automatic ones, which a mere repeat must not do.
  const repeatsTags = isDeepStrictEqual((await store.findGiven(services.db, user, key))?.tags ?? [], memory.tags);
  let [restated, history_kept] = [false, false];
  const note = { ...memory, key, updated_at: memory.created_at, tags: repeatsTags ? undefined : memory.tags };
  async function before(tx: Queryable, [given]: NoteInput[]) {
    history_kept = await keepVersion(tx, user, key, memory.body, given?.updated_at ?? undefined);
  }
  async function after(tx: Queryable) {
    if (memory.key !== undefined) return store.markNamed(tx, user, key);
    if (memory.created_at) return;
    const zone = usableZone((await requireUser({ db: tx }, user)).timezone, services.settings.timezone);
    const start = DateTime.now().setZone(zone).startOf('day').toJSDate();
    restated = await store.restate(tx, user, key, { day: dayAt(start, zone), start });
  }
  const counts = await putNotes(services, user, [note], { before, after });
  const status = counts.created ? 'created' : counts.updated || restated ? 'updated' : 'unchanged';
  return { ...(await showNote(services, user, key)), status, history_kept } as const;
}

/** Newest first. */
export async function listMemories(services: Services, user: string, query: ListQuery & MemoryFilter) {
  await settle(services, { user });
  const filter = await filterOf(services, user, { ...query, forAgent: true });
  const read = (after: store.Place | undefined, limit: number) => store.listNewest(services.db, filter, after, limit);
  return readList(query, memoryPlace, read, ({ place }) => place);
}

/** Best first. A short memory comes whole, and a long one as the passage that matches. */
export async function searchMemories(services: Services, user: string, search: SearchQuery) {
  const { items, ...rest } = await searchNotesAndMessages(services, user, { ...search, forAgent: true });
  const passages = new Map(items.map(({ key, passage }) => [key, passage]));
  const memories = await store.readMemories(services.db, user, [...passages.keys()]);
  const quoted = (memory: store.Memory) => ({ ...memory, text: passages.get(memory.key) ?? memory.text });
  return { ...rest, items: memories.map((memory) => (memory.partial ? quoted(memory) : memory)) };
}

function whyRemembered(copy: { source: string; original: boolean }): string {
  const what = copy.original ? 'It is the original of this duplicate.' : 'It says the same.';
  return isDeletable(copy) ? what : `${what} It comes from ${copy.source}, and must be deleted there.`;
}

/** Deletes only what was named: a mark is a judgement, and may be wrong. */
export async function forgetMemory({ db, nudge }: Services, user: string, key: string) {
  const copies = await db.transaction(async (tx) => {
    const [note] = await holdOwnNotes(tx, user, [key], true);
    if (!note) throw noSuchNote(key);
    const copies = await store.copiesOf(tx, note.id);
    await removeNote(tx, note.id);
    return copies;
  });
  nudge();
  const still_remembered = copies.map((copy) => ({ key: copy.key, why: whyRemembered(copy) }));
  return { forgotten: key, forgotten_at: new Date(), duplicates_forgotten: [], still_remembered };
}
