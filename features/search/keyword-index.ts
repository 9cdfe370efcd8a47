import { setImmediate as breathe } from 'node:timers/promises';
import type { Services } from '../../activities/services.ts';
import { giveWay, isContention } from '../../platform/db/database.ts';
import { byteLength } from '../../platform/markdown/limits.ts';
import { type NoteTerms, type NoteWords, termsOfNote } from './search-terms.ts';
import { LARGE_BYTES, nextChangedPage, readUnindexed, saveTerms } from './terms-store.ts';

/** Adds each text's terms, without holding up other requests. */
export async function withTerms<Text extends NoteWords>({ threads }: Services, texts: Text[], signal: AbortSignal) {
  const done: (Text & NoteTerms)[] = [];
  for (const text of texts) {
    const large = byteLength(text.body) >= LARGE_BYTES;
    done.push({
      ...text,
      ...(large
        ? await threads.run<typeof termsOfNote>('features/search/search-terms.ts#termsOfNote', text, signal)
        : termsOfNote(text)),
    });
    await breathe();
  }
  return done;
}

/** The terms of those of a page's notes that the index lacks. */
export async function readTerms(services: Services, user: string, page: number, signal: AbortSignal) {
  return withTerms(services, await readUnindexed(services.db, user, page), signal);
}

/** Indexes a user's parsed changes without waiting for the job, until `until` aborts. True when none is left. */
export async function indexChanges(services: Services, user: string, until: AbortSignal): Promise<boolean> {
  const { db } = services;
  while (!until.aborted) {
    const page = await nextChangedPage(db, user);
    if (page === undefined) return true;
    const notes = await readTerms(services, user, page, until);
    // They have changed again, and that is not logged yet.
    if (notes.length === 0 && page === (await nextChangedPage(db, user))) return false;
    await db
      .transaction(async (tx) => {
        await giveWay(tx);
        await saveTerms(tx, notes);
      })
      .catch((error) => {
        if (!isContention(error)) throw error;
      });
  }
  return false;
}
