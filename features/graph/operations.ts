import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import { unparsedNoteIds } from '../../platform/db/notes.ts';
import { requireUser } from '../../platform/db/users.ts';
import { assembleGraph } from './assembly.ts';
import type { Graph } from './graph.ts';
import { readGraphRows } from './store.ts';

/** The published graph. A note that cannot be parsed in time is left out, since it may have become `index_only`. */
export async function readGraph(services: Services, user: string): Promise<Graph> {
  await requireUser(services, user);
  const settled = await settle(services, { user });
  const unknown = settled ? new Set() : await unparsedNoteIds(services.db, user);
  const rows = await readGraphRows(services.db, user);
  return assembleGraph({ ...rows, notes: rows.notes.filter(({ id }) => !unknown.has(id)) });
}
