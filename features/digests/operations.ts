import { z } from 'zod';
import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { lock } from '../../platform/db/database.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { calendarDay } from '../../platform/time/periods.ts';
import { withChanges } from './changes.ts';
import { digestSummary, keyLink, wikilink } from './digest-text.ts';
import { holdFolder, wakeDigestFiles } from './files/files-store.ts';
import { canonicalPath, claimFolder } from './files/folder.ts';
import { activeFolder, folderOwner, setFolder, vaultAt } from './files/folders-store.ts';
import * as store from './store.ts';

export const PERIOD = /^\d{4}-(\d\d(-\d\d)?|W\d\d)$/;
export const PERIOD_FORMS = 'a period such as 2026-03-02, 2026-W10 or 2026-03';

/** Postgres has no year 0. */
const place = z.object({ lastDay: calendarDay, id: idPlace });

/** Newest first. One that rests on a note that cannot be parsed in time is left out: it may have become `index_only`. */
export async function listDigests(
  services: Services,
  user: string,
  query: ListQuery & store.DigestFilter & { exact_links?: boolean },
) {
  await requireUser(services, user);
  await settle(services, { user });
  const read = (after: z.infer<typeof place> | undefined, limit: number) =>
    services.db.snapshot((tx) => store.listDigests(tx, user, query, after, limit));
  const { items, next } = await readList(query, place, read, ({ lastDay, id }) => ({ lastDay, id }));
  return {
    items: items.map((digest) => ({
      kind: digest.kind,
      period: digest.period,
      body: store.textOf(digest, query.exact_links ? keyLink : wikilink),
      summary: digestSummary(withChanges(digest.result, digest.changes)),
      notes: digest.notes.filter((note) => note.read).map(({ key }) => key),
      memory_count: digest.result.facts.notes,
      key_topics: digest.result.topics,
      summary_generated_at: digest.generatedAt,
      stale: digest.stale,
      left_out: { ...digest.result.facts.leftOut, parts: digest.result.facts.missingParts },
    })),
    next,
  };
}

export async function readDigestFolder({ db }: Services, user: string) {
  await requireUser({ db }, user);
  return { user, folder: await activeFolder(db, user) };
}

/** Null turns it off. The folder is a path on the server, so no route offers this. */
export async function chooseDigestFolder(services: Services, user: string, given: string | null) {
  await requireUser(services, user);
  if (given?.trim() === '') throw new Problem('invalid', 'The path of the digest folder is empty.');
  const folder = given === null ? null : await canonicalPath(given);
  await services.db.transaction(async (tx) => {
    await holdFolder(tx, user);
    if (folder !== null) {
      await lock(tx, 'digest-folders');
      const owner = (await folderOwner(tx, folder)) ?? user;
      if (owner !== user) {
        throw new Problem('invalid', `${folder} has the digests of ${JSON.stringify(owner)}. Choose another folder.`);
      }
      const vault = await vaultAt(tx, folder);
      if (vault) {
        throw new Problem(
          'invalid',
          `${folder} holds notes of the vault ${vault.folder}, and nothing in a digest folder is imported. ` +
            'Choose a new or an empty folder, which may be inside the vault.',
        );
      }
      await claimFolder(folder);
    }
    await setFolder(tx, user, folder);
    await wakeDigestFiles(tx, user);
  });
  services.nudge();
  return { user, folder };
}
