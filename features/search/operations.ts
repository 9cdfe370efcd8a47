import type { Services } from '../../activities/services.ts';
import { settle } from '../../activities/settling.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { readerOf } from '../../platform/db/readers.ts';
import { requireUser } from '../../platform/db/users.ts';
import { vaultNotice } from '../../platform/db/vault-notice.ts';
import { tagKey } from '../../platform/markdown/tags.ts';
import { cursorAt, idPlace, type List, placeIn } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { within } from '../../platform/time/deadline.ts';
import { type DayOrTime, usableZone } from '../../platform/time/periods.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import { indexChanges } from './keyword-index.ts';
import { type QuotedNote, quoteHits } from './passages.ts';
import { recall, refine } from './pipeline.ts';
import { describeQuery, parseQuery } from './query.ts';
import { embedQuery, type QueryVectors } from './query-vectors.ts';
import type { Match, Signal } from './ranking.ts';
import { periodOf, readQuery } from './reading.ts';
import { type Filter, IS_ELIGIBLE, tagIds } from './results-store.ts';
import { leadWithCurrent } from './succession.ts';

export const DEFAULT_SEARCH_LIMIT = 20;
export const MAX_QUERY_CHARACTERS = 2000;
export const MAX_QUERY_TAGS = 20;
const CATCH_UP_MS = 2 * SECOND;
/** What takes too long to be done at every keystroke. */
const SLOW: Signal[] = ['meaning', 'neighbours', 'names', 'reranking'];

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
  /** Leaves out the notes that no prompt may hold. */
  forPrompt?: boolean | undefined;
  /** As one types: by keywords and time alone. */
  quick?: boolean | undefined;
  without?: Signal[] | undefined;
  /** Aborted when the caller has left. */
  signal?: AbortSignal | undefined;
}

export interface SearchResult extends QuotedNote {
  score: number;
  matched: Match[];
}

export interface SearchAnswer extends List<SearchResult> {
  mode: 'hybrid' | 'keywords';
  /** How the query was read, in words for a person. Null where it was read as plain words. */
  read_as: string | null;
  /** Why the answer may lack something, in words for a person. */
  notice: string | null;
}

function checkSearch({ query, tags = [], project }: SearchQuery): void {
  const refuse = (why: string) => new Problem('invalid', why);
  if (query.trim() === '') throw refuse('The query is blank. Give some words to look for.');
  if (query.length > MAX_QUERY_CHARACTERS) throw refuse(`A query has at most ${MAX_QUERY_CHARACTERS} characters.`);
  if (tags.length > MAX_QUERY_TAGS) throw refuse(`A search takes at most ${MAX_QUERY_TAGS} tags.`);
  if ([...tags, project].join().includes('\0')) throw refuse('No tag or project holds a NUL character (U+0000).');
}

/** Call it after `settle`, since a tag exists only once its note is parsed. */
export async function filterOf(
  { db, settings }: Pick<Services, 'settings'> & { db: Queryable },
  user: string,
  search: Omit<SearchQuery, 'query'>,
): Promise<Filter> {
  const { project, since: from, until: to, forAgent = false } = search;
  const zone = from || to ? (await readerOf(db, user, settings.timezone)).zone : settings.timezone;
  const { since, until, days } = periodOf(from, to, zone);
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
    conditions: search.forPrompt ? [IS_ELIGIBLE] : [],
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

function noticeOf(
  indexed: boolean,
  { embedded, obstacles }: QueryVectors,
  unreranked: string | undefined,
): string | null {
  const lack = embedded.length > 0 ? 'Some notes were searched by keywords alone.' : 'Searched by keywords alone.';
  const sentences = [
    ...(obstacles.length > 0 ? [lack, ...obstacles] : []),
    ...(unreranked ? ['The order is rougher than usual.', unreranked] : []),
    ...(indexed ? [] : ['Some recent changes are not indexed yet.']),
  ];
  return [...new Set(sentences)].join(' ') || null;
}

/** Best first. Every page ranks the same candidates, so pages neither repeat nor skip while the notes stay as they are. */
export async function searchNotes(services: Services, user: string, search: SearchQuery): Promise<SearchAnswer> {
  checkSearch(search);
  const { limit = DEFAULT_SEARCH_LIMIT, cursor, quick, without = [], signal = new AbortController().signal } = search;
  const start = cursor ? placeIn(cursor, idPlace) : 0;
  const end = start + limit;
  const uses = (name: Signal) => !without.includes(name) && !(quick && SLOW.includes(name));
  const zone = usableZone((await requireUser(services, user)).timezone, services.settings.timezone);
  const parsed = await parseQuery(search.query, { now: new Date(), zone });
  const query = uses('time') ? parsed : { ...parsed, topic: parsed.text, period: undefined };

  const [indexed, vectors] = await Promise.all([
    catchUp(services, user),
    uses('meaning') && query.topic ? embedQuery(services, user, query.topic) : { embedded: [], obstacles: [] },
  ]);
  const recalled = await services.db.snapshot(async (db) => {
    const filter = await filterOf({ ...services, db }, user, search);
    const reading = await readQuery(db, { query, filter, vectors: vectors.embedded, uses }, zone);
    return recall(db, reading, { most: end + 1, pageSize: limit });
  });
  const { ranked, obstacle } = await refine(services, recalled, signal);

  const current = await leadWithCurrent(services.db, recalled.reading, ranked);

  const seen = new Set<number>();
  const hits = [...current, ...recalled.rest].filter(({ id }) => !seen.has(id) && seen.add(id));
  const page = hits.slice(start, end);
  const notes = await quoteHits(services.db, user, recalled.reading.words, page);
  return {
    items: page.flatMap(({ id, score, matched }) => {
      const note = notes.get(id);
      return note ? [{ ...note, score: Number(score.toPrecision(4)), matched }] : [];
    }),
    next: hits.length > end ? cursorAt(end) : null,
    mode: vectors.embedded.length > 0 ? 'hybrid' : 'keywords',
    read_as: describeQuery(query),
    notice:
      [noticeOf(indexed, vectors, obstacle), await vaultNotice(services.db, user)].filter(Boolean).join(' ') || null,
  };
}
