import { DateTime } from 'luxon';
import { dayAt, latestDue, momentOn, periodBefore, periodOf } from '../../../platform/time/periods.ts';
import { formatDuration, SECOND } from '../../../workflows/rules/duration.ts';
import type { Counts } from '../../../workflows/rules/run.ts';
import { literal } from '../../digests/index.ts';

export const REPORT_TIME = { hour: 8, minute: 30 };
const MIDNIGHT = { hour: 0, minute: 0 };
const CATCH_UP_DAYS = 14;
/** Keeps a mistyped year from filling the folder with empty reports. */
const MOST_DAYS_BEFORE_DATABASE = 366;

export interface JobDay {
  job: string;
  runs: number;
  failed_runs: number;
  deferred_runs: number;
  processed: number;
  failed: number;
  rescued: number;
  /** Why runs failed or were deferred. The words are left out, since an error's may quote a note. */
  codes: string[];
  counts: Counts;
}

export interface ModelDay {
  job: string;
  model: string;
  calls: number;
  failures: number;
  prompt_tokens: number;
  answer_tokens: number;
  call_ms: number;
  wait_ms: number;
}

/** Only numbers, codes and the names of jobs and models. It is stored and served as it is. */
export interface Report {
  date: string;
  timezone: string;
  content: { notes_added: number; notes_changed: number; users: number };
  jobs: JobDay[];
  /** False when the day is older than the run records that are kept. */
  runs_complete: boolean;
  /** As they were when the report was made: nothing records what they were on the day. */
  backlogs: { measured_at: string; jobs: { job: string; items: number | null; set_aside: number }[] };
  models: ModelDay[];
  removed: { notes_deleted: number; by_jobs: { job: string; counts: Counts }[] };
}

const daysBefore = (day: string, days: number) => periodBefore('day', periodOf('day', day), days).name;

const earlier = (a: string, b: string) => (a.localeCompare(b) < 0 ? a : b);
const later = (a: string, b: string) => (a.localeCompare(b) > 0 ? a : b);

export function boundsOf(day: string, zone: string): { from: Date; to: Date } {
  return { from: momentOn(day, MIDNIGHT, zone), to: momentOn(daysBefore(day, -1), MIDNIGHT, zone) };
}

interface Occasion {
  now: Date;
  zone: string;
  databaseMadeAt: Date;
  since: string | null;
  /** A person asked, so yesterday's need not wait for its time. */
  explicit: boolean;
}

/** The days that should have a report. There are none when `first` is after `last`. */
export function reportedDays({ now, zone, databaseMadeAt, since, explicit }: Occasion) {
  const last = latestDue('day', explicit ? MIDNIGHT : REPORT_TIME, now, zone).name;
  const made = dayAt(databaseMadeAt, zone);
  if (since === null) return { first: later(made, daysBefore(last, CATCH_UP_DAYS - 1)), last };
  const floor = daysBefore(last, MOST_DAYS_BEFORE_DATABASE - 1);
  return { first: later(since, earlier(made, floor)), last };
}

/** A job tells what it removed or hid by the names of its counts, such as `tags_removed`. */
const REMOVAL = /(^|_)(removed|hidden|marked)$/;

export function removalsOf(jobs: JobDay[]): Report['removed']['by_jobs'] {
  return jobs.flatMap(({ job, counts }) => {
    const removals = Object.entries(counts).filter(([name]) => REMOVAL.test(name));
    return removals.length > 0 ? { job, counts: Object.fromEntries(removals) } : [];
  });
}

function table(head: string[], rows: (string | number)[][], otherwise: string): string {
  if (rows.length === 0) return otherwise;
  const line = (cells: (string | number)[]) =>
    `| ${cells.map((cell) => literal(String(cell)).replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

const named = (counts: Counts) =>
  Object.entries(counts)
    .map(([name, amount]) => `${name.replaceAll('_', ' ')}: ${amount}`)
    .join(', ');

const took = (ms: number) => (ms < SECOND ? `${ms}ms` : formatDuration(ms));

export function reportText({
  date,
  timezone,
  content,
  jobs,
  runs_complete,
  backlogs,
  models,
  removed,
}: Report): string {
  const measured = DateTime.fromISO(backlogs.measured_at, { zone: timezone, locale: 'en' });
  return `${[
    `# Daily report ${date}`,
    `The day and all times are in ${timezone}.`,
    '## Content',
    `- Notes added: ${content.notes_added}\n- Notes changed: ${content.notes_changed}\n- Users with changes: ${content.users}`,
    '## Jobs',
    ...(runs_complete ? [] : ['Run records of this day had passed their retention, so some or all are missing.']),
    table(
      ['Job', 'Runs', 'Failed runs', 'Deferred runs', 'Processed', 'Failed items', 'Rescued', 'Causes'],
      jobs.map((day) => [
        ...[day.job, day.runs, day.failed_runs, day.deferred_runs],
        ...[day.processed, day.failed, day.rescued, day.codes.join(', ')],
      ]),
      'No run is on record.',
    ),
    '## Backlogs',
    `Measured at ${measured.toFormat('yyyy-MM-dd HH:mm')}, when this report was made.`,
    table(
      ['Job', 'Items due', 'Set aside'],
      backlogs.jobs.map(({ job, items, set_aside }) => [job, items ?? 'could not be counted', set_aside]),
      'Nothing was waiting.',
    ),
    '## Model calls',
    table(
      ['Job', 'Model', 'Calls', 'Failed', 'Time', 'Waited', 'Tokens in', 'Tokens out'],
      models.map((use) => [
        ...[use.job, use.model, use.calls, use.failures],
        ...[took(use.call_ms), took(use.wait_ms), use.prompt_tokens, use.answer_tokens],
      ]),
      'None.',
    ),
    '## Removed or hidden',
    [`Notes deleted: ${removed.notes_deleted}`, ...removed.by_jobs.map(({ job, counts }) => `${job}: ${named(counts)}`)]
      .map((line) => `- ${literal(line)}`)
      .join('\n'),
  ].join('\n\n')}\n`;
}
