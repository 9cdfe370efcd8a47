import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { unparsedNoteIds } from '../../platform/db/notes.ts';
import { requireUser } from '../../platform/db/users.ts';
import { Problem } from '../../platform/problem.ts';
import { type Centre, findCentre, namesLike, readRowsAround } from './around-store.ts';
import { assembleGraph } from './assembly.ts';
import { nameCommunities } from './community-names.ts';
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

/** A note, a tag and several entities may share a name, and whoever asks for it means them all. */
export async function requireCentre(db: Queryable, user: string, name: string): Promise<Centre> {
  const centre = await findCentre(db, user, name);
  if (centre.nodes.length > 0) return centre;
  const like = await namesLike(db, user, name);
  const advice =
    like.length > 0
      ? `It has ${like.map((label) => JSON.stringify(label)).join(', ')}.`
      : 'A new memory enters it some minutes after the last write, and search finds it at once.';
  throw new Problem('not_found', `The graph has nothing named ${JSON.stringify(name)}. ${advice}`);
}

/** The centre's edges and the nodes at their ends, read without the rest of the graph. */
export async function readAround(db: Queryable, user: string, centre: Centre): Promise<Graph> {
  const { nodes, edges } = assembleGraph(await readRowsAround(db, user, centre));
  const near = edges.filter(({ source, target }) => centre.nodes.includes(source) || centre.nodes.includes(target));
  const ends = new Set([...centre.nodes, ...near.flatMap(({ source, target }) => [source, target])]);
  const kept = nodes.filter(({ id }) => ends.has(id));
  return { nodes: kept, edges: near, communities: nameCommunities(kept, near) };
}

export async function readNeighbourhood(services: Services, user: string, name: string): Promise<Graph> {
  await requireUser(services, user);
  await settle(services, { user });
  return services.db.snapshot(async (tx) => readAround(tx, user, await requireCentre(tx, user, name)));
}
