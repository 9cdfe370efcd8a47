import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import * as store from './store.ts';

const place = z.object({ score: idPlace, id: idPlace });

/** Best first. */
export async function listSuggestions(services: Services, user: string, query: ListQuery & store.SuggestionFilter) {
  await requireUser(services, user);
  const read = (after: z.infer<typeof place> | undefined, limit: number) =>
    services.db.snapshot((tx) => store.listSuggestions(tx, user, query, after, limit));
  return readList(query, place, read, ({ score, id }) => ({ score, id }));
}

export async function requireSuggestion(services: Services, user: string, id: number): Promise<store.ShownSuggestion> {
  await requireUser(services, user);
  await settle(services, { user });
  const suggestion = await store.findSuggestion(services.db, user, id);
  if (suggestion) return suggestion;
  throw new Problem('not_found', `${JSON.stringify(user)} has no suggestion ${id}. Its note may have changed.`);
}

/** It holds for the two notes, whatever becomes of their text. */
export async function dismissSuggestion(services: Services, user: string, id: number, dismissed: boolean) {
  const suggestion = await requireSuggestion(services, user, id);
  if (suggestion.dismissed !== dismissed) await store.setDismissed(services.db, id, dismissed);
}
