import { setImmediate as breathe } from 'node:timers/promises';
import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { readerOf } from '../../platform/db/readers.ts';
import { requireUser } from '../../platform/db/users.ts';
import { tagKey } from '../../platform/markdown/tags.ts';
import { idPlace, type List, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { within } from '../../platform/time/deadline.ts';
import { type DayOrTime, instantOf } from '../../platform/time/periods.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { indexChanges } from './keyword-index.ts';
import { findByKeywords, weighWords } from './keywords-store.ts';
import { embedQuery, type QueryVectors } from './query-vectors.ts';
import { fuse, type MeaningHit, nearEnough } from './ranking.ts';
import { type Filter, type FoundNote, readFound, tagIds } from './results-store.ts';
import { queryWords, wordPatterns } from './search-terms.ts';
import { quoteMatch } from './snippets.ts';
import { findByMeaning } from './vectors-store.ts';

export const DEFAULT_SEARCH_LIMIT = 20;
export const MAX_QUERY_CHARACTERS = 2000;
export const MAX_QUERY_TAGS = 20;
/** Each may cost a pass through a long note. */
const MOST_PATTERNS = 6;
/** A page of a thousand must not hold up other requests. */
const QUOTES_AT_ONCE = 25;
const CATCH_UP_MS = 2 * SECOND;

export interface SearchQuery {
  query: string;
  limit?: number | undefined;
  cursor?: string | undefined;
  /** A note must have them all. */
  tags?: string[] | undefined;
  project?: string | undefined;
  /** With `project`, the notes of no project are found too. */
  orNoProject?: boolean | undefined;
  /** Dated or edited at or after this. */
  since?: DayOrTime | undefined;
  /** Dated or edited before this. */
  until?: DayOrTime | undefined;
  /** Leaves out a vault's duplicates too. */
  forAgent?: boolean | undefined;
}

export interface SearchResult extends Omit<FoundNote, 'id' | 'text'> {
  /** One line without markup. */
  snippet: string;
  /** The Markdown around the match, verbatim. */
  passage: string;
  score: number;
  matched: ('keywords' | 'meaning')[];
}

export interface SearchAnswer extends List<SearchResult> {
  mode: 'hybrid' | 'keywords';
  /** Why the answer may lack something, in words for a person. */
  notice: string | null;
}

type Reading = Pick<Services, 'settings'> & { db: Queryable };

function checkSearch({ query, tags = [], project }: SearchQuery): void {
  const refuse = (why: string) => new Problem('invalid', why);
  if (query.trim() === '') throw refuse('The query is blank. Give some words to look for.');
  if (query.length > MAX_QUERY_CHARACTERS) throw refuse(`A query has at most ${MAX_QUERY_CHARACTERS} characters.`);
  if (tags.length > MAX_QUERY_TAGS) throw refuse(`A search takes at most ${MAX_QUERY_TAGS} tags.`);
  if ([...tags, project].join().includes('\0')) throw refuse('No tag or project holds a NUL character (U+0000).');
}

/** Call it after `settle`, since a tag exists only once its note is parsed. */
export async function filterOf(
  { db, settings }: Reading,
  user: string,
  search: Omit<SearchQuery, 'query'>,
): Promise<Filter> {
  const { project, since: from, until: to, forAgent = false } = search;
  const zone = from || to ? (await readerOf(db, user, settings.timezone)).zone : settings.timezone;
  const [since, until] = [from, to].map((bound) => (bound === undefined ? undefined : instantOf(bound, zone)));
  const days = from instanceof Date || to instanceof Date ? undefined : { since: from, until: to };
  if (since && until && since > until) throw new Problem('invalid', '`since` lies after `until`.');
  const tags: number[][] = [];
  for (const name of search.tags ?? []) tags.push(await tagIds(db, user, tagKey(name)));
  return {
    user,
    tags,
    project,
    orNoProject: search.orNoProject ?? false,
    since,
    until,
    days,
    hidesVaultDuplicates: forAgent,
  };
}

/** Indexes what has been written, so that the search finds it. False when that takes more than a moment, or fails. */
function catchUp(services: Services, user: string): Promise<boolean> {
  const until = AbortSignal.timeout(CATCH_UP_MS);
  const work = async () => {
    const parsed = await within(CATCH_UP_MS / 2, settle(services, { user })).catch(() => false);
    return (await indexChanges(services, user, until)) && parsed;
  };
  return within(CATCH_UP_MS, work()).catch((error) => {
    services.log.debug({ error }, 'Recent writes could not be indexed before a search.');
    return false;
  });
}

function noticeOf(indexed: boolean, { embedded, obstacles }: QueryVectors): string | null {
  const lack = embedded.length > 0 ? 'Some notes were searched by keywords alone.' : 'Searched by keywords alone.';
  const sentences = [
    ...(obstacles.length > 0 ? [lack, ...obstacles] : []),
    ...(indexed ? [] : ['Some recent changes are not indexed yet.']),
  ];
  return sentences.join(' ') || null;
}

/** One page of hits, with their notes as they were at that moment. */
async function findPage(reading: Reading, user: string, search: SearchQuery, { embedded }: QueryVectors) {
  const { db: tx } = reading;
  const { query, limit = DEFAULT_SEARCH_LIMIT, cursor } = search;
  const filter = await filterOf(reading, user, search);
  const meanings: MeaningHit[][] = [];
  for (const each of embedded) meanings.push(nearEnough(await findByMeaning(tx, each, filter)));
  const words = await weighWords(tx, user, queryWords(query));
  const also = meanings.flat().map(({ id }) => id);
  async function read(after = 0, count: number) {
    const keywords = await findByKeywords(tx, words, filter, { most: after + count, pageSize: limit, also });
    const hits = fuse(keywords, meanings).map((hit, index) => ({ ...hit, place: index + 1 }));
    return hits.slice(after, after + count);
  }
  const { items: hits, next } = await readList({ limit, cursor }, idPlace, read, (hit) => hit.place);

  const quoted = hits.map(({ id, byKeywords, chunkHash }) => ({ id, chunkHash: byKeywords ? null : chunkHash }));
  const patterns = words.flatMap(({ word, notes }) => (notes > 0 ? wordPatterns(word) : [])).slice(0, MOST_PATTERNS);
  const notes = new Map((await readFound(tx, quoted, patterns)).map((note) => [note.id, note]));
  return { hits, next, notes, rarities: new Map(words.map(({ word, rarity }) => [word, rarity])) };
}

/** Best first. */
export async function searchNotes(services: Services, user: string, search: SearchQuery): Promise<SearchAnswer> {
  checkSearch(search);
  await requireUser(services, user);
  const [indexed, vectors] = await Promise.all([catchUp(services, user), embedQuery(services, user, search.query)]);
  const { hits, next, notes, rarities } = await services.db.snapshot((db) =>
    findPage({ ...services, db }, user, search, vectors),
  );

  const items: SearchResult[] = [];
  for (const { id, score, byKeywords, chunkHash } of hits) {
    const { id: _, text, ...note } = notes.get(id) as FoundNote;
    const matched = [...(byKeywords ? ['keywords' as const] : []), ...(chunkHash ? ['meaning' as const] : [])];
    items.push({ ...note, ...quoteMatch(text, rarities), score: Number(score.toPrecision(4)), matched });
    if (items.length % QUOTES_AT_ONCE === 0) await breathe();
  }
  const mode = vectors.embedded.length > 0 ? 'hybrid' : 'keywords';
  return { items, next, mode, notice: noticeOf(indexed, vectors) };
}
