import type { Services } from '../../activities/services.ts';
import { ensureUser, requireUser } from '../../platform/db/users.ts';
import { oweAppendWakeup } from '../../platform/db/wakeups.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { checkText } from '../../platform/text/given-text.ts';
import * as drafts from './drafts-store.ts';
import { BLOG_JOB, entryText, wakesBlog } from './result-log.ts';
import { appendEntry, type NewEntry, readEntries } from './store.ts';

export const LONGEST = { label: 2000, content: 200_000 };
const EXPORT_PAGE = 100;

/** Makes the user if there is none. What follows from the entry is owed in the same transaction. */
export async function logResult({ db, nudge }: Pick<Services, 'db' | 'nudge'>, user: string, given: NewEntry) {
  const [label, content] = [given.label.trim(), given.content.trim() === '' ? '' : given.content];
  const isQuery = given.tag === 'query';
  if (label || isQuery) checkText(`The label of a ${given.tag}`, label, LONGEST.label);
  if (content || (isQuery && given.ok !== false)) checkText(`The content of a ${given.tag}`, content, LONGEST.content);
  const entry = await db.transaction(async (tx) => {
    await ensureUser(tx, user);
    const { entry, added } = await appendEntry(tx, user, { ...given, label, content });
    if (added && wakesBlog(entry)) await oweAppendWakeup(tx, BLOG_JOB);
    return entry;
  });
  nudge();
  return entry;
}

/** Oldest first. A cursor wins over the offset. */
export async function readLog({ db }: Services, user: string, query: ListQuery & { offset: number }) {
  await requireUser({ db }, user);
  const read = (after: number | undefined, limit: number) =>
    readEntries(db, user, after === undefined ? query.offset : after + 1, limit);
  return readList(query, idPlace, read, ({ offset }) => offset);
}

/** The log as text, a page at a time. */
export async function exportLog({ db }: Services, user: string, offset: number): Promise<AsyncIterable<string>> {
  await requireUser({ db }, user);
  return (async function* () {
    for (let from = offset; ; ) {
      const entries = await readEntries(db, user, from, EXPORT_PAGE);
      const last = entries.at(-1);
      if (!last) return;
      yield entries.map(entryText).join('');
      from = last.offset + 1;
    }
  })();
}

export async function listDrafts(
  { db }: Services,
  user: string,
  query: ListQuery & { state?: drafts.DraftState | undefined },
) {
  await requireUser({ db }, user);
  const read = (before: number | undefined, limit: number) =>
    drafts.listDrafts(db, user, { before, state: query.state, limit });
  return readList(query, idPlace, read, ({ offset }) => offset);
}

export async function getDraft({ db }: Services, user: string, offset: number): Promise<drafts.ShownDraft> {
  await requireUser({ db }, user);
  const [draft] = await drafts.listDrafts(db, user, { before: offset + 1, limit: 1 });
  if (draft?.offset === offset) return draft;
  throw new Problem('not_found', `${JSON.stringify(user)} has no successful query and no topic at offset ${offset}.`);
}

const NO_DRAFT = {
  open: 'Its topic is still open.',
  waiting: 'It waits for the job `blog`.',
  declined: 'It was judged not worth a post.',
  empty: 'Its entries hold nothing to write about.',
};

export function markdownOf({ offset, state, markdown }: drafts.ShownDraft): string {
  if (state === 'drafted') return markdown ?? '';
  throw new Problem('not_found', `There is no draft for offset ${offset}. ${NO_DRAFT[state]}`);
}
