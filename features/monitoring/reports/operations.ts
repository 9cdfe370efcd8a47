import type { Services } from '../../../activities/services.ts';
import { type ListQuery, readList } from '../../../platform/pagination.ts';
import { Problem } from '../../../platform/problem.ts';
import { calendarDay } from '../../../platform/time/periods.ts';
import { reportText } from './daily-report.ts';
import * as store from './store.ts';

const shown = ({ report, generatedAt }: store.StoredReport) => ({
  ...report,
  generated_at: generatedAt,
  body: reportText(report),
});

export function listReports({ db }: Services, query: ListQuery) {
  const read = async (before: string | undefined, limit: number) =>
    (await store.listReports(db, before, limit)).map(shown);
  return readList(query, calendarDay, read, ({ date }) => date);
}

/** Without a date, the newest. */
export async function readReport({ db }: Services, date?: string) {
  if (date === undefined) {
    const [newest] = await store.listReports(db, undefined, 1);
    if (newest) return shown(newest);
    throw new Problem('not_found', 'There is no report yet. The first is made the morning after the first day.');
  }
  const found = calendarDay.safeParse(date).success && (await store.findReport(db, date));
  if (found) return shown(found);
  const remedy = `Once the day has closed, \`nightloom run daily-report --since ${date}\` makes it.`;
  throw new Problem('not_found', `There is no report for ${date}. ${remedy}`);
}
