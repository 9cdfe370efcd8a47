import { DateTime } from 'luxon';
import type { Queryable } from '../../platform/db/database.ts';
import { type DayOrTime, instantOf } from '../../platform/time/periods.ts';
import { type Word, weighWords } from './keywords-store.ts';
import { isQuestion, type ParsedQuery } from './query.ts';
import { queryConditions } from './query-store.ts';
import type { Signal } from './ranking.ts';
import type { Filter, Period } from './results-store.ts';
import { queryWords } from './search-terms.ts';
import type { EmbeddedQuery } from './vectors-store.ts';

/** What happened is often written down some days later. */
const TOLD_WITHIN = { days: 7 };

/** A query, ready to be held against one user's notes. */
export interface Reading {
  query: ParsedQuery;
  /** Only a question or a sentence is given notes that do not match by themselves, and is reranked. */
  isQuestion: boolean;
  filter: Filter;
  words: Word[];
  /** One for each model that made some of the user's vectors. */
  vectors: EmbeddedQuery[];
  /** The time that it names, if any, and then the same with the days after it. */
  periods: Period[];
  uses(signal: Signal): boolean;
}

export function periodOf(from: DayOrTime | undefined, to: DayOrTime | undefined, zone: string): Period {
  const [since, until] = [from, to].map((bound) => (bound === undefined ? undefined : instantOf(bound, zone)));
  return { since, until, days: from instanceof Date || to instanceof Date ? undefined : { since: from, until: to } };
}

export async function readQuery(
  tx: Queryable,
  given: Pick<Reading, 'query' | 'filter' | 'vectors' | 'uses'>,
  zone: string,
): Promise<Reading> {
  const { query, filter, uses } = given;
  const { since, until } = query.period ?? {};
  const later = until && (DateTime.fromISO(until, { zone: 'utc' }).plus(TOLD_WITHIN).toISODate() as string);
  return {
    ...given,
    isQuestion: isQuestion(query.text),
    filter: { ...filter, conditions: [...filter.conditions, ...queryConditions(filter.user, query)] },
    words: await weighWords(tx, filter.user, uses('keywords') ? queryWords(query.text) : [], query),
    periods: query.period ? [until, later].map((end) => periodOf(since, end, zone)) : [],
  };
}
