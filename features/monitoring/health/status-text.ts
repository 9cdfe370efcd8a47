import { formatBytes } from '../../../models/downloads.ts';
import { columns, count } from '../../../platform/system/terminal.ts';
import { formatDuration } from '../../../workflows/rules/duration.ts';
import { describeTable } from '../../tables/index.ts';
import type { JobHealth } from './report.ts';
import type { Status } from './status.ts';

const LINES_SHOWN = 10;

const section = (title: string, lines: string[]) =>
  lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];

function some(lines: string[]): string[] {
  const left = lines.length - LINES_SHOWN;
  return left > 0
    ? [...lines.slice(0, LINES_SHOWN), `and ${left} more, which \`nightloom status --json\` lists`]
    : lines;
}

function when(time: Date, { checked_at }: Status): string {
  const aheadMs = Number(time) - Number(checked_at);
  return aheadMs > 0 ? `in ${formatDuration(aheadMs)}` : `${formatDuration(-aheadMs)} ago`;
}

function stateOf(job: JobHealth, { problems, workers }: Status): string {
  if (problems.some((problem) => problem.job === job.name)) return 'PROBLEM';
  if (!job.healthy) return 'stopped';
  if (job.paused) return 'paused';
  return workers > 0 && !job.served ? 'not served' : 'ok';
}

function jobTable(status: Status): string[] {
  const rows = status.jobs.map((job) => {
    const { last_run: run, last_success_at, next_run_at } = job;
    return [
      job.name,
      stateOf(job, status),
      run ? `${run.outcome ?? 'began'} ${when(run.finished_at ?? run.started_at, status)}` : '-',
      last_success_at ? when(last_success_at, status) : 'never',
      next_run_at ? when(next_run_at, status) : '-',
      job.backlog ?? 'unknown',
    ];
  });
  return columns([['JOB', 'STATE', 'LAST RUN', 'LAST SUCCESS', 'NEXT RUN', 'BACKLOG'], ...rows]);
}

function graphLines(status: Status): string[] {
  const waits = status.model.pause !== null || status.model.absences.some(({ optional }) => !optional);
  return status.graphs.map(({ user, chunks_owed, time_left_ms, due_at, last_error }) => {
    const left = time_left_ms && !waits ? `, about ${formatDuration(time_left_ms)} left` : '';
    const build = due_at > status.checked_at ? `a build begins ${when(due_at, status)}` : 'a build is due';
    const owed = chunks_owed > 0 ? `${count(chunks_owed, 'chunk')} for the model to read${left}` : build;
    return `${user}: ${owed}${last_error ? `. The last build failed: ${last_error}` : ''}`;
  });
}

function modelLines(status: Status): string[] {
  const { pause, absences } = status.model;
  const ends = pause?.until ? `, and goes on ${when(pause.until, status)}` : '';
  return [
    ...(pause ? [`Model work is paused${ends}. \`nightloom resume\` lifts the pause.`] : []),
    ...new Set([status.model_notice ?? [], absences.map(({ reason }) => reason)].flat()),
    ...status.downloads.map(
      ({ name, done_bytes, total_bytes }) =>
        `Fetching ${name}: ${formatBytes(done_bytes)} of ${formatBytes(total_bytes)}`,
    ),
  ];
}

function fileLines({ vaults, note_warnings }: Status): string[] {
  return [
    ...vaults.flatMap(({ user, folder, watched }) =>
      watched ? [] : `${user}: ${folder} is not watched. To follow its changes, give it to \`nightloom up --vault\`.`,
    ),
    ...vaults.flatMap(({ user, problems }) => problems.map(({ path, message }) => `${user}: ${path}: ${message}`)),
    ...note_warnings.flatMap(({ user, note, warnings }) => warnings.map((warning) => `${user}: ${note}: ${warning}`)),
  ];
}

export function statusText(status: Status): string[] {
  const { workers, scheduler, problems, jobs } = status;
  const timed = workers > 0 && !scheduler ? ' The scheduler is off.' : '';
  const failures = jobs.flatMap(({ name, last_run: run }) =>
    run?.outcome === 'failed' ? `${name}: ${run.reason}` : [],
  );
  return [
    `${count(workers, 'worker')} running, ${count(problems.length, 'problem')}.${timed}`,
    '',
    ...jobTable(status),
    ...section('Last runs that failed', failures),
    ...section('Graphs that are behind', some(graphLines(status))),
    ...section('Model', modelLines(status)),
    ...section('Followed tables (`nightloom follow` says more)', status.tables.map(describeTable)),
    ...section('Warnings about files', some(fileLines(status))),
    ...section(
      'Problems',
      problems.flatMap(({ what, mend }) => [what, `  ${mend}`]),
    ),
  ];
}
