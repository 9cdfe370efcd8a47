import { setImmediate as breathe } from 'node:timers/promises';
import type { Services } from '../../activities/services.ts';
import { giveWay, lock, type Queryable } from '../../platform/db/database.ts';
import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { fileStem } from '../../platform/markdown/link-names.ts';
import { SLICE_MS } from '../../workflows/rules/time-limits.ts';
import { type Changed, changedNotes, unsettle } from './changes-store.ts';
import { findCommunities } from './communities.ts';
import { readGrouping, saveGrouping } from './communities-store.ts';
import { readChunk } from './extraction/reading.ts';
import { factsOf } from './facts.ts';
import { mentionsOf } from './identity/mentions.ts';
import { resolveEntities, resolvingAfter } from './identity/resolution-store.ts';
import { type NamedChunk, saveNames, unnamedChunks } from './names/store.ts';
import {
  dropIneligibleShares,
  listStaleNotes,
  readMaterial,
  replaceShares,
  type StaleNote,
  syncLinks,
} from './store.ts';

const PAGE_NOTES = 200;
const PAGE_CHUNKS = 200;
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

/** Finds the names in each new chunk. True when time ran out. */
async function nameChunks(db: Queryable, user: string, changed: Changed): Promise<boolean> {
  for (const until = performance.now() + SLICE_MS; performance.now() < until; ) {
    const named: NamedChunk[] = [];
    for (const { hash, text } of await unnamedChunks(db, user, changed, PAGE_CHUNKS)) {
      const { entities, questions } = readChunk(text);
      named.push({ hash, entities, questions });
      await breathe();
    }
    if (named.length > 0) await saveNames(db, user, named);
    if (named.length < PAGE_CHUNKS) return false;
  }
  return true;
}

/** Takes notes off the list and publishes them, for one slice of time. */
async function replaceSome(tx: Queryable, user: string, stale: StaleNote[], asksAll: boolean): Promise<void> {
  for (const until = performance.now() + SLICE_MS; stale.length > 0 && performance.now() < until; ) {
    const page = new Map(takePage(stale).map((note) => [note.id, note.fingerprint]));
    const shares = (await readMaterial(tx, [...page.keys()], asksAll)).map((read) => {
      const note = { ...read, title: read.title ?? fileStem(read.key), aliases: readFrontMatter(read.opening).aliases };
      const facts = factsOf(note);
      return {
        id: note.id,
        fingerprint: page.get(note.id) ?? '',
        label: note.title,
        facts,
        mentions: mentionsOf(note, facts),
      };
    });
    await replaceShares(tx, user, shares);
  }
}

/** True when time ran out. Each note's share is replaced whole, so the graph is consistent even then. */
async function publishShares(tx: Queryable, user: string, changed: Changed, asksAll: boolean): Promise<boolean> {
  await lock(tx, `graph:${user}`);
  await giveWay(tx);
  if (!changed) await dropIneligibleShares(tx, user);
  const stale = await listStaleNotes(tx, user, changed);
  if (changed && stale.length === 0) return false;
  const replace = () => replaceSome(tx, user, stale, asksAll);
  if (changed) await resolvingAfter(tx, user, changed, replace);
  else await replace().then(() => resolveEntities(tx, user));
  if (changed || stale.length === 0) await syncLinks(tx, user, changed);
  return stale.length > 0;
}

async function group({ db, threads }: Services, user: string, changed: Changed, signal: AbortSignal): Promise<void> {
  const grouping = await readGrouping(
    db,
    user,
    changed,
    (drift, notes) => drift >= Math.max(REGROUP_NOTES, REGROUP_SHARE * notes),
  );
  const large = grouping.nodes.length >= NODES_WORTH_A_THREAD;
  const answer = large
    ? await threads.run<typeof findCommunities>('features/graph/communities.ts#findCommunities', grouping, signal)
    : findCommunities(grouping);
  await saveGrouping(db, user, grouping, answer);
}

/** Brings the published graph up to the notes and the model's results so far. True when it must be called again. */
export async function publish(services: Services, user: string, recipe: string, signal: AbortSignal): Promise<boolean> {
  const { db, parser, settings } = services;
  if (await parser.catchUp({ user })) return true;
  const changed = await changedNotes(db, user, recipe);
  if (!changed) await unsettle(db, user);
  const naming = await nameChunks(db, user, changed);
  const asksAll = Boolean(settings.graphifyProgram);
  if ((await db.transaction((tx) => publishShares(tx, user, changed, asksAll))) || naming) return true;
  await group(services, user, changed, signal);
  return false;
}

/** Whether every note's share is published as the note and its results now stand. */
export async function isPublished(tx: Queryable, user: string, changed: Changed): Promise<boolean> {
  return (await unnamedChunks(tx, user, changed, 1)).length + (await listStaleNotes(tx, user, changed)).length === 0;
}
