import type { Services } from '../../activities/services.ts';
import { requireUser } from '../../platform/db/users.ts';
import { type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { dayAt, usableZone } from '../../platform/time/periods.ts';
import { listDigests, PERIOD_NAMES, periodNamed } from '../digests/index.ts';
import { memoryPlace } from './operations.ts';
import { listActive, type Place } from './store.ts';

const KINDS = { day: 'daily-summary', week: 'weekly-summary', month: 'monthly-summary' } as const;

/** A period's summary. Where there is none, the memories that it would be made from, and a notice that says so. */
export async function readSummary(services: Services, user: string, named: string, query: ListQuery) {
  const zone = usableZone((await requireUser(services, user)).timezone, services.settings.timezone);
  const today = dayAt(new Date(), zone);
  const period = periodNamed(named, today);
  if (!period) throw new Problem('invalid', `The period is not valid. Give ${PERIOD_NAMES}.`);
  const { name, unit, firstDay, lastDay } = period;
  const span = { period: name, first_day: firstDay, last_day: lastDay };

  const [summary] = (await listDigests(services, user, { kind: KINDS[unit], period: name, limit: 1 })).items;
  if (summary) {
    const notice = summary.stale ? 'Some of its memories have changed since this summary was made.' : null;
    return { ...span, summary, memories: [], next: null, notice };
  }
  const read = (after: Place | undefined, limit: number) => listActive(services.db, user, period, after, limit);
  const { items: memories, next } = await readList(query, memoryPlace, read, ({ place }) => place);
  const why = lastDay >= today ? `, because that ${unit} has not ended` : '';
  const instead = memories.length > 0 ? 'These are its memories, as they read now.' : 'It has no memories.';
  return { ...span, summary: null, memories, next, notice: `There is no summary of ${name} yet${why}. ${instead}` };
}
