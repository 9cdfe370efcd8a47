import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Services } from '../../activities/catalogue.ts';
import { holdMarks } from '../../store/dedupe-marks.ts';
import * as store from '../../store/memories.ts';
import { holdNotesAt, type NoteInput, readNotes, removeNote } from '../../store/notes.ts';
import { idPlace, type ListQuery, readList } from './lists.ts';
import { holdOwnNotes, isDeletable, noSuchNote, putNotes, showNote } from './notes.ts';
import { filterOf, type SearchQuery, searchNotes } from './search.ts';
import { settle } from './settling.ts';

export type MemoryFilter = Pick<SearchQuery, 'tags' | 'project' | 'since' | 'until'>;
export type MemoryInput = Omit<NoteInput, 'key'> & { key?: string | undefined };

export const memoryPlace = z.tuple([z.string().regex(/^-?\d{1,18}$/), idPlace]);

/** The same text gives the same key, unless what stands under that key has since been replaced, and must stay. */
async function keyFor({ db }: Services, user: string, { body, project = null }: MemoryInput): Promise<string> {
  for (let turn = 0; ; turn++) {
    const hash = createHash('sha256').update(JSON.stringify([project, body, turn]));
    const key = `memories/${hash.digest('hex').slice(0, 16)}`;
    if (((await store.findGiven(db, user, key))?.body ?? body) === body) return key;
  }
}

export async function saveMemory(services: Services, user: string, memory: MemoryInput) {
  const key = memory.key ?? (await keyFor(services, user, memory));
  // Giving tags takes off the automatic ones, which a mere repeat must not do.
  const repeatsTags = isDeepStrictEqual((await store.findGiven(services.db, user, key))?.tags ?? [], memory.tags);
  const counts = await putNotes(services, user, [{ ...memory, key, tags: repeatsTags ? undefined : memory.tags }]);
  const status = counts.created ? 'created' : counts.updated ? 'updated' : 'unchanged';
  return { ...(await showNote(services, user, key)), status } as const;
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
  const { items, ...rest } = await searchNotes(services, user, { ...search, forAgent: true });
  const passages = new Map(items.map(({ key, passage }) => [key, passage]));
  const memories = await store.readMemories(services.db, user, [...passages.keys()]);
  const quoted = (memory: store.Memory) => ({ ...memory, text: passages.get(memory.key) ?? memory.text });
  return { ...rest, items: memories.map((memory) => (memory.partial ? quoted(memory) : memory)) };
}

/** Takes the marked duplicates too, or one of them would stand in for it at once. A vault's must stay. */
export async function forgetMemory({ db, nudge }: Services, user: string, key: string) {
  const outcome = await db.transaction(async (tx) => {
    await holdMarks(tx, user);
    const held = await holdNotesAt(tx, user, [key, ...(await store.duplicatesOf(tx, user, key))]);
    const [note] = await holdOwnNotes(tx, user, [key], true);
    const [shown] = await readNotes(tx, user, [key]);
    if (!note || !shown) throw noSuchNote(key);
    // An edit that came before the locks has lifted its mark.
    const marked = new Set(await store.duplicatesOf(tx, user, key));
    const copies = held.filter((each) => marked.has(each.key));
    const own = copies.filter(isDeletable);
    for (const { id } of [note, ...own]) await removeNote(tx, id);
    const foreign = copies.filter((copy) => !isDeletable(copy));
    return {
      forgotten: key,
      forgotten_at: new Date(),
      duplicates_forgotten: own.map((each) => each.key),
      still_remembered: [
        ...foreign.map(({ key, source }) => ({
          key,
          why: `It is a duplicate from ${source}, and must be deleted there.`,
        })),
        ...(shown.duplicate_of === null
          ? []
          : [{ key: shown.duplicate_of, why: 'It is the original of this duplicate.' }]),
      ],
    };
  });
  nudge();
  return outcome;
}
