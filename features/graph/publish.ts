import type { Services } from '../../activities/services.ts';
import { giveWay, lock, type Queryable } from '../../platform/db/database.ts';
import { fileStem } from '../../platform/markdown/link-names.ts';
import { SLICE_MS } from '../../workflows/rules/time-limits.ts';
import { findCommunities } from './communities.ts';
import { readGrouping, saveGrouping } from './communities-store.ts';
import { factsOf } from './facts.ts';
import {
  dropIneligibleShares,
  listStaleNotes,
  readMaterial,
  replaceShares,
  type StaleNote,
  syncLinks,
} from './store.ts';

const PAGE_NOTES = 200;
const PAGE_BYTES = 2_000_000;
/** Grouping afresh moves some ids, so it waits until this share of the notes, and this many, have changed. */
const REGROUP_SHARE = 0.1;
const REGROUP_NOTES = 5;
const NODES_WORTH_A_THREAD = 3000;

/** Takes the first notes off the list. */
function takePage(stale: StaleNote[]): StaleNote[] {
  let bytes = 0;
  const end = stale.findIndex((note, index) => {
    bytes += note.bytes;
    return index === PAGE_NOTES || (index > 0 && bytes > PAGE_BYTES);
  });
  return stale.splice(0, end < 0 ? stale.length : end);
}

/** True when time ran out. Each note's share is replaced whole, so the graph is consistent even then. */
async function publishShares(tx: Queryable, user: string): Promise<boolean> {
  await lock(tx, `graph:${user}`);
  await giveWay(tx);
  await dropIneligibleShares(tx, user);
  const stale = await listStaleNotes(tx, user);
  for (const until = performance.now() + SLICE_MS; stale.length > 0; ) {
    if (performance.now() > until) return true;
    const page = new Map(takePage(stale).map((note) => [note.id, note.fingerprint]));
    const shares = (await readMaterial(tx, [...page.keys()])).map((note) => ({
      id: note.id,
      fingerprint: page.get(note.id) ?? '',
      label: note.title ?? fileStem(note.key),
      facts: factsOf(note),
    }));
    await replaceShares(tx, user, shares);
  }
  await syncLinks(tx, user);
  return false;
}

async function group({ db, threads }: Services, user: string, signal: AbortSignal): Promise<void> {
  const grouping = await readGrouping(
    db,
    user,
    (drift, notes) => drift >= Math.max(REGROUP_NOTES, REGROUP_SHARE * notes),
  );
  const large = grouping.nodes.length >= NODES_WORTH_A_THREAD;
  const answer = large
    ? await threads.run<typeof findCommunities>('features/graph/communities.ts#findCommunities', grouping, signal)
    : findCommunities(grouping);
  await saveGrouping(db, user, grouping, answer);
}

/** Brings the published graph up to the notes and the model's results so far. True when it must be called again. */
export async function publish(services: Services, user: string, signal: AbortSignal): Promise<boolean> {
  const parsing = await services.parser.catchUp({ user });
  if (parsing || (await services.db.transaction((tx) => publishShares(tx, user)))) return true;
  await group(services, user, signal);
  return false;
}
