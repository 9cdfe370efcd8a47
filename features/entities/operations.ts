import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { requireUser } from '../../platform/db/users.ts';
import { cursorAt, idPlace, type List, type ListQuery, placeIn, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { type Entity, entitiesNamed, readDoubts, readEntities, resolveEntities } from '../graph/index.ts';
import { readPage } from './page.ts';
import { likenessesAmong, pairOf } from './proposals.ts';
import * as store from './store.ts';

const quoted = JSON.stringify;
const NAMES_OFFERED = 8;

/** An id, or a name that only one entity has. */
export type EntityRef = number | string;

async function ready(services: Services, user: string): Promise<void> {
  await requireUser(services, user);
  await settle(services, { user });
}

async function withDoubts(db: Queryable, user: string, ids: number[]) {
  const entities = new Map((await readEntities(db, user, ids)).map((entity) => [entity.id, entity]));
  const doubted = new Set((await readDoubts(db, user, ids)).map(({ entity }) => entity));
  return ids.flatMap((id) => entities.get(id) ?? []).map((entity) => ({ ...entity, in_doubt: doubted.has(entity.id) }));
}

/** The id of one that has been merged away means the one that it became. */
async function requireEntity(db: Queryable, user: string, ref: EntityRef) {
  const named = typeof ref === 'string' ? await entitiesNamed(db, user, ref) : [];
  const ids =
    named.length === 0 && /^\d{1,15}$/.test(String(ref))
      ? [(await store.standingId(db, user, Number(ref))) ?? 0]
      : named;
  const [entity, ...namesakes] = await withDoubts(db, user, ids);
  if (entity && namesakes.length === 0) return entity;
  if (entity) {
    const choices = (await store.firstQuotes(db, user, ids)).map(({ id, quote }) => `${id} (${quoted(quote)})`);
    throw new Problem(
      'conflict',
      `Several entities are named ${quoted(ref)}. Give the id of one: ${choices.join(', ')}.`,
    );
  }
  const like =
    typeof ref === 'string' ? await store.searchEntities(db, user, { q: ref, hidden: false }, 0, NAMES_OFFERED) : [];
  const names = (await readEntities(db, user, like)).map(({ name }) => quoted(name));
  const advice =
    names.length > 0 ? `It has ${names.join(', ')}.` : 'A new note enters it some minutes after the last write.';
  throw new Problem('not_found', `The graph has no entity ${quoted(ref)}. ${advice}`);
}

/** For lists that are ranked anew on each call. */
async function ranked<Item>(
  { limit, cursor }: ListQuery,
  read: (offset: number, limit: number) => Promise<Item[]>,
): Promise<List<Item>> {
  const offset = cursor ? placeIn(cursor, idPlace) : 0;
  const items = await read(offset, limit + 1);
  return { items: items.slice(0, limit), next: items.length > limit ? cursorAt(offset + limit) : null };
}

export async function listEntities(
  services: Services,
  user: string,
  query: ListQuery & { q?: string | undefined; hidden: boolean },
) {
  await ready(services, user);
  return services.db.snapshot((tx) =>
    ranked(query, async (offset, limit) =>
      withDoubts(tx, user, await store.searchEntities(tx, user, query, offset, limit)),
    ),
  );
}

export async function getEntity(services: Services, user: string, ref: EntityRef) {
  await ready(services, user);
  return services.db.snapshot(async (tx) => {
    const entity = await requireEntity(tx, user, ref);
    return { ...entity, ...(await readPage(tx, user, entity)) };
  });
}

/** Stores a correction and applies it at once. It answers with the entity that results. */
async function correct(
  services: Services,
  user: string,
  ref: EntityRef,
  plan: (entity: Entity, tx: Queryable) => Promise<store.NewCorrection>,
) {
  await ready(services, user);
  return services.db.transaction(async (tx) => {
    await store.holdGraph(tx, user);
    const correction = await plan(await requireEntity(tx, user, ref), tx);
    const id = await store.addCorrection(tx, user, correction);
    await resolveEntities(tx, user);
    return { ...(await requireEntity(tx, user, correction.other ?? correction.entity)), correction: id };
  });
}

export interface Change {
  name?: string | undefined;
  kind?: string | undefined;
  hidden?: boolean | undefined;
}

export function changeEntity(services: Services, user: string, ref: EntityRef, { name, kind, hidden }: Change) {
  if ((name ?? kind ?? hidden) === undefined)
    throw new Problem('invalid', 'Give a name, a kind, or whether it is hidden.');
  return correct(services, user, ref, async ({ id }) => ({ action: 'change', entity: id, name, kind, hidden }));
}

export function mergeEntity(services: Services, user: string, ref: EntityRef, into: EntityRef) {
  return correct(services, user, ref, async ({ id, name }, tx) => {
    const other = await requireEntity(tx, user, into);
    if (other.id === id) throw new Problem('invalid', `${quoted(name)} cannot be merged into itself.`);
    return { action: 'merge', entity: id, other: other.id };
  });
}

export function splitEntity(services: Services, user: string, ref: EntityRef, keys: string[]) {
  return correct(services, user, ref, async ({ id, name, mentions }, tx) => {
    const notes = await store.mentioningNotes(tx, user, id, keys);
    const stranger = keys.find((key) => !notes.some((note) => note.key === key));
    if (stranger !== undefined)
      throw new Problem('invalid', `The note ${quoted(stranger)} does not mention ${quoted(name)}.`);
    if (notes.length === mentions)
      throw new Problem('invalid', `These are all the notes of ${quoted(name)}. Leave it at least one.`);
    return { action: 'split', entity: id, other: await store.addEntity(tx, user), notes: notes.map((note) => note.id) };
  });
}

function detailOf({ action, other, notes, name, kind, hidden }: store.ShownCorrection): string {
  if (action === 'merge') return `into ${other}`;
  if (action === 'split') return notes.join(', ');
  if (action === 'dismiss') return other === null ? 'is one' : `is not ${other}`;
  return [name && `name: ${name}`, kind && `kind: ${kind}`, hidden !== null && `hidden: ${hidden}`]
    .filter(Boolean)
    .join(', ');
}

export async function listCorrections(services: Services, user: string, query: ListQuery) {
  await ready(services, user);
  const read = (before: number | undefined, limit: number) => store.listCorrections(services.db, user, before, limit);
  const { items, next } = await readList(query, idPlace, read, ({ id }) => id);
  return { items: items.map((correction) => ({ ...correction, detail: detailOf(correction) })), next };
}

export async function undoCorrection(services: Services, user: string, id: number): Promise<void> {
  await requireUser(services, user);
  await services.db.transaction(async (tx) => {
    await store.holdGraph(tx, user);
    if (!(await store.dropCorrection(tx, user, id)))
      throw new Problem('not_found', `${quoted(user)} has no correction ${id}.`);
    await resolveEntities(tx, user);
  });
}

/** Worked out on each call, so none outlives its notes. Namesakes come first. */
async function proposalsOf(db: Queryable, user: string) {
  const entities = new Map(
    (await readEntities(db, user)).filter(({ hidden }) => !hidden).map((each) => [each.id, each]),
  );
  const distinct = new Set((await store.readDistinctPairs(db, user)).map(({ a, b }) => pairOf(a, b)));
  const splits = (await readDoubts(db, user)).flatMap(({ entity: id, ...doubt }) => {
    const entity = entities.get(id);
    return entity ? { id: `split-${id}`, action: 'split' as const, ...doubt, entity, into: null } : [];
  });
  const merges = likenessesAmong([...entities.values()])
    .filter(({ entity, into }) => !distinct.has(pairOf(entity.id, into.id)))
    .map((each) => ({
      id: `merge-${each.entity.id}-${each.into.id}`,
      action: 'merge' as const,
      ...each,
      notes: [],
      evidence: null,
    }));
  return [...splits, ...merges];
}

export async function listProposals(services: Services, user: string, query: ListQuery) {
  await ready(services, user);
  return services.db.snapshot(async (tx) => {
    const page = await ranked(query, async (offset, limit) =>
      (await proposalsOf(tx, user)).slice(offset, offset + limit),
    );
    const quotes = await store.firstQuotes(
      tx,
      user,
      page.items.flatMap(({ entity, into }) => (into ? [entity.id, into.id] : [])),
    );
    const items = page.items.map(({ evidence, ...proposal }) => ({
      ...proposal,
      evidence:
        evidence ?? [proposal.entity, proposal.into].flatMap((end) => quotes.filter(({ id }) => id === end?.id)),
    }));
    return { ...page, items };
  });
}

async function requireProposal(services: Services, user: string, id: string) {
  await ready(services, user);
  const proposal = (await services.db.snapshot((tx) => proposalsOf(tx, user))).find((each) => each.id === id);
  if (!proposal)
    throw new Problem('not_found', `${quoted(user)} has no proposal ${quoted(id)}. Its notes may have changed.`);
  return proposal;
}

export async function acceptProposal(services: Services, user: string, id: string) {
  const { entity, into, notes } = await requireProposal(services, user, id);
  return into ? mergeEntity(services, user, entity.id, into.id) : splitEntity(services, user, entity.id, notes);
}

/** It is a correction too: the two are not one, or the one is not two. */
export async function dismissProposal(services: Services, user: string, id: string) {
  const { entity, into } = await requireProposal(services, user, id);
  return correct(services, user, entity.id, async () => ({ action: 'dismiss', entity: entity.id, other: into?.id }));
}
