import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { requireUser } from '../../platform/db/users.ts';
import { clip } from '../../platform/markdown/limits.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { dayAt } from '../../platform/time/periods.ts';
import { listVersions, quotableVersions, type Version } from './history-store.ts';
import type { Question } from './order.ts';
import { FORMERLY } from './phrases.ts';

/** Where a version stands beside other things, it is cut to this. The route gives it whole. */
const SHOWN_BYTES = 1200;
const MOST_SHOWN = 10;

const shown = <T extends Version>(version: T): T => ({ ...version, text: clip(version.text, SHOWN_BYTES) });

export const versionLine = ({ text, valid_from, valid_to }: Version, zone: string) =>
  `From ${dayAt(valid_from, zone)} to ${dayAt(valid_to, zone)} it said ${JSON.stringify(text)}`;

export async function listHistory({ db }: Services, user: string, key: string, query: ListQuery) {
  await requireUser({ db }, user);
  return readList(
    query,
    idPlace,
    (before, limit) => listVersions(db, user, key, before, limit),
    ({ id }) => id,
  );
}

/** For an agent, so it holds nothing that is or was `index_only`. */
export async function recentHistory(db: Queryable, user: string, key: string): Promise<Version[]> {
  return (await quotableVersions(db, user, [key], MOST_SHOWN)).map(shown);
}

/** By key, what these memories said at the time that a question is about, where that is not what they say now. */
export async function versionsThen(
  db: Queryable,
  user: string,
  { text, period }: Question,
  keys: string[],
): Promise<Map<string, Version>> {
  const versions = period || FORMERLY.test(text) ? await quotableVersions(db, user, keys, 1, period) : [];
  return new Map(versions.map((version) => [version.key, shown(version)]));
}
