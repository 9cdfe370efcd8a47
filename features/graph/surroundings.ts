import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { vaultFileOf } from '../../platform/db/source-notes.ts';
import { requireUser } from '../../platform/db/users.ts';
import { noSuchNote } from '../notes/index.ts';
import { noteNode } from './facts.ts';
import { brokenLinksOf, entitiesOf, findNote, linksFrom, linksTo, notesAtAny } from './surroundings-store.ts';

export async function readSurroundings(services: Services, user: string, key: string) {
  await requireUser(services, user);
  await settle(services, { user, keys: [key] });
  return services.db.snapshot(async (tx) => {
    const note = await findNote(tx, user, key);
    if (!note) throw noSuchNote(key);
    return {
      node: noteNode(note.id),
      file: (await vaultFileOf(tx, note.source, key)) ?? null,
      links: await linksFrom(tx, note.id),
      broken: await brokenLinksOf(tx, user, note.id),
      backlinks: await linksTo(tx, user, note.id),
      entities: await entitiesOf(tx, user, note.id),
    };
  });
}

/** A digest cites a note by its key without `.md`. */
export async function findCited(services: Services, user: string, name: string) {
  await requireUser(services, user);
  const [note, ...others] = await notesAtAny(
    services.db,
    user,
    ['.md', '', '.MD', '.Md', '.mD'].map((end) => name + end),
  );
  if (!note) throw noSuchNote(name);
  return { key: note.key, others: others.map(({ key }) => key) };
}
