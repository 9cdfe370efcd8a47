import { type Settings, signalGapMs } from '../../../platform/settings.ts';
import { awakeTime } from '../../../platform/time/awake-time.ts';
import type { Facts, JobFacts, VaultFacts, Work } from './facts.ts';
import * as say from './problems.ts';
import { type HealthProblem, problemKey } from './problems.ts';

export interface Limits {
  outboxMs: number;
  wakeupMs: number;
  modelMs: number;
  /** How long a rescue stays a problem: until the backstops have come round again, and the watchdog has seen it. */
  rescueMs: number;
}

export interface Judgement {
  problems: HealthProblem[];
  /** The keys of problems that could be neither found nor ruled out. An alert with such a key stays as it is. */
  undecided: string[];
  /** Jobs that are rightly standing still just now. */
  excused: string[];
}

/** A problem, the key of one that is undecided, or nothing wrong. */
type Finding = HealthProblem | string | null;
type Age = (since: number) => number;

export function limitsOf(settings: Settings): Limits {
  const { watchdogIntervalMs: roundMs, sweepIntervalMs } = settings;
  return {
    outboxMs: 2 * roundMs,
    wakeupMs: 2 * roundMs + signalGapMs(settings),
    modelMs: 6 * roundMs,
    rescueMs: Math.max(2 * sweepIntervalMs, 3 * roundMs),
  };
}

/** A model that is only out of reach or busy is given time to come back. These last until somebody acts. */
const LASTING_ABSENCES = ['model_missing', 'model_refused', 'model_failing'];

const latest = (...times: (Date | null)[]) => Math.max(0, ...times.map(Number));

function serviceFindings({ spans, temporalAnswers, fullDisk }: Facts): Finding[] {
  const stopped = [
    ...(spans.some(({ live }) => live) ? [] : [say.noWorker()]),
    ...(temporalAnswers ? [] : [say.temporalUnavailable()]),
  ];
  // A full disk stops Temporal and the workers' record of being awake, and starting them again would not help.
  return fullDisk ? [say.diskFull(fullDisk.folder), ...stopped.map(({ key }) => key)] : stopped;
}

function vaultFindings(vault: VaultFacts): Finding[] {
  return [
    vault.held === null ? null : say.vaultHeld(vault, vault.held),
    vault.watchError === null ? null : say.vaultUnwatched(vault, vault.watchError),
    vault.unmatchedPatterns.length === 0 ? null : say.vaultPatternUnmatched(vault),
  ];
}

function chainFindings(facts: Facts, limits: Limits, age: Age): Finding[] {
  const { outbox, brokenTriggers, rescuedAt } = facts;
  const outboxMs = outbox.oldestAt ? age(Number(outbox.oldestAt)) : 0;
  // A relay sends only the wake-ups of the jobs that its process serves.
  const waits = facts.jobs.map(({ name, oldestWakeupAt }) => {
    const serving = facts.spans.filter(({ jobs }) => jobs.includes(name));
    return oldestWakeupAt && serving.some(({ live }) => live) ? awakeTime(serving)(Number(oldestWakeupAt)) : 0;
  });
  const wakeupMs = Math.max(0, ...waits);
  return [
    facts.locker ? say.rowsLocked(facts.locker) : null,
    brokenTriggers.length > 0 ? say.triggerBroken(brokenTriggers) : null,
    rescuedAt && age(Number(rescuedAt)) < limits.rescueMs ? say.workRescued(limits.rescueMs) : null,
    outboxMs > limits.outboxMs ? say.outboxAgeing(outbox.rows, outboxMs) : null,
    wakeupMs > limits.wakeupMs ? say.wakeupsAgeing(wakeupMs) : null,
  ];
}

function isExcused(job: JobFacts, { jobs }: Facts, age: Age): boolean {
  if (job.schedule === 'paused') return true;
  const isAhead = (other: JobFacts) =>
    other !== job && other.lane === job.lane && other.running && age(latest(other.workedAt)) <= 2 * job.periodMs;
  return job.failure === null && jobs.some((other) => other.workedAt !== null && isAhead(other));
}

/** An excuse keeps a problem from being raised, but only work that gets done ends one. */
function latenessFindings(job: JobFacts, age: Age, judged: boolean): Finding[] {
  const { name, periodMs, createdAt, lastSuccessAt, workedAt, excusedAt } = job;
  const isLate = (...times: (Date | null)[]) => age(latest(...times)) > 2 * periodMs;
  const [overdueKey, backlogKey] = [problemKey('job-overdue', name), problemKey('backlog-ageing', name)];

  const overdue = createdAt !== null && isLate(createdAt, lastSuccessAt, workedAt);
  if (overdue && judged && isLate(excusedAt, job.deferredAt)) {
    return [say.jobOverdue(name, age(latest(createdAt, lastSuccessAt)), periodMs, job.failure), backlogKey];
  }

  const standing = job.work?.filter((work) => work.dueAt !== null && isLate(work.dueAt, work.progressAt));
  const stillSince = (work: Work) => latest(work.dueAt, work.progressAt);
  const [worst] = (standing ?? [])
    .filter((work) => judged && isLate(excusedAt, work.deferredAt))
    .sort((a, b) => stillSince(a) - stillSince(b));
  const otherwise = standing?.length === 0 ? null : backlogKey;
  return [
    overdue ? overdueKey : null,
    worst ? say.backlogAgeing(name, age(stillSince(worst)), worst.failure) : otherwise,
  ];
}

function jobFindings(job: JobFacts, { spans }: Facts, excused: boolean): Finding[] {
  const { name, schedule, stuck } = job;
  const timed = spans.filter(({ jobs, scheduler }) => scheduler && jobs.includes(name));
  const served = timed.some(({ live }) => live);
  const leftOut = !served && spans.some(({ live }) => live);
  const scheduleKey = schedule === 'gone' || !schedule ? problemKey('schedule-gone', name) : null;
  const pausedKey = schedule ? null : problemKey('job-paused', name);
  const stuckKey = stuck ? null : problemKey('workflow-stuck', name);
  return [
    schedule === 'gone' && served ? say.scheduleGone(name) : scheduleKey,
    job.punctual && schedule === 'paused' ? say.jobPaused(name) : pausedKey,
    job.setAside > 0 ? say.itemsSetAside(name, job.setAside) : null,
    stuck?.length ? say.workflowStuck(name, stuck) : stuckKey,
    ...latenessFindings(job, awakeTime(timed), !excused && !leftOut),
  ];
}

function modelFindings({ jobs, spans, absences, modelPaused }: Facts, limits: Limits, age: Age): Finding[] {
  const served = new Set(spans.flatMap((span) => (span.live ? span.jobs : [])));
  const isHeld = (job: JobFacts) =>
    modelPaused || job.schedule === 'paused' || (served.size > 0 && !served.has(job.name));
  const workOf = (some: JobFacts[]) => some.flatMap((job) => job.work ?? []).filter(({ model }) => model !== null);
  const [owed, waiting] = [workOf(jobs), workOf(jobs.filter((job) => !isHeld(job)))];
  const uncounted = jobs.some((job) => !job.work);

  const away = absences.map(({ model, code, reason, since }): Finding => {
    const needs = (work: Work) => work.model === model;
    const awayMs = age(Number(since));
    const lasts = awayMs > limits.modelMs || LASTING_ABSENCES.includes(code);
    if (lasts && waiting.some(needs)) return say.modelUnavailable(model, awayMs, reason);
    return uncounted || owed.some(needs) ? problemKey('model-away', model) : null;
  });

  // A call that no worker takes never reaches the gate, and so records no absence.
  const isQueued = (work: Work) =>
    work.code === 'model_overloaded' && work.dueAt !== null && !absences.some(({ model }) => model === work.model);
  const queuedAt = waiting.filter(isQueued).reduce((first, work) => Math.min(first, Number(work.dueAt)), Infinity);
  const servedAt = owed.reduce((last, work) => Math.max(last, Number(work.progressAt)), 0);
  const stalledMs = age(Math.max(queuedAt, servedAt));
  const unsure = uncounted || (modelPaused && owed.length > 0) ? problemKey('model-queue-stalled') : null;
  return [...away, stalledMs > limits.modelMs ? say.modelQueueStalled(stalledMs) : unsure];
}

export function judge(facts: Facts, limits: Limits): Judgement {
  const age = awakeTime(facts.spans);
  const excused = facts.jobs.filter((job) => isExcused(job, facts, age));
  const findings = [
    ...serviceFindings(facts),
    ...chainFindings(facts, limits, age),
    ...modelFindings(facts, limits, age),
    ...facts.jobs.flatMap((job) => jobFindings(job, facts, excused.includes(job))),
    ...facts.vaults.flatMap(vaultFindings),
    ...facts.tables.map(({ name, fault }) => (fault === null ? null : say.tableUnfollowed(name, fault))),
  ].filter((finding) => finding !== null);
  return {
    problems: findings.filter((finding) => typeof finding !== 'string'),
    undecided: findings.filter((finding) => typeof finding === 'string'),
    excused: excused.map(({ name }) => name),
  };
}

export function isJobHealthy({ name, work = [] }: Pick<JobFacts, 'name' | 'work'>, problems: HealthProblem[]): boolean {
  const modelKeys = work.map(({ model }) => problemKey('model-away', model));
  return !problems.some(
    (each) => each.job === name || each.kind === 'disk-full' || stopsEverything(each) || modelKeys.includes(each.key),
  );
}

/** Without a worker or without Temporal, no job runs. */
export function stopsEverything({ kind }: HealthProblem): boolean {
  return kind === 'no-worker' || kind === 'temporal-away';
}
