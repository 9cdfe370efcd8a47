import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { dryRun } from '../../activities/dry-run.ts';
import { findJob, isServed, type Job } from '../../activities/job.ts';
import type { Services } from '../../activities/services.ts';
import { findRun, listRuns, type Run, resultOf } from '../../activities/store/runs.ts';
import { isConnectionLoss } from '../../platform/db/database.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { throwTemporalUnavailable } from '../../platform/time/deadline.ts';
import { jobQueue } from '../../workflows/contract.ts';
import { SECOND } from '../../workflows/rules/duration.ts';
import type { RunResult } from '../../workflows/rules/run.ts';

const RESEND_MS = 10 * SECOND;
const WORKER_WAIT_MS = 5 * SECOND;
const FIRST_POLL_MS = 20;
const SLOWEST_POLL_MS = 500;

export interface RunOptions {
  user?: string | undefined;
  /** A date such as `2026-03-02`. */
  since?: string | undefined;
  /** Ends the waiting, not the run. */
  signal?: AbortSignal | undefined;
}

export type RunReport = RunResult & { reason: string | null };

/** The run will be recorded under this key. */
export interface RunTicket {
  key: string;
}

/** Without a worker a request would wait for ever. One that has just started may not be listed yet. */
export async function requireWorker({ dispatcher }: Services, job: string): Promise<void> {
  for (const until = Date.now() + WORKER_WAIT_MS; !(await dispatcher.isPolled(jobQueue(job))); await sleep(200)) {
    if (Date.now() > until)
      throw new Problem('unavailable', `No worker serves ${job}. Start Nightloom, and check NIGHTLOOM_JOBS.`);
  }
}

/** Asks for a run that begins after this call. With `wait`, tells how it ended. */
export function runJob(services: Services, name: string, options: RunOptions & { wait: true }): Promise<RunReport>;
export function runJob(services: Services, name: string, options: RunOptions & { wait?: false }): Promise<RunTicket>;
export function runJob(
  services: Services,
  name: string,
  options: RunOptions & { wait?: boolean },
): Promise<RunReport | RunTicket>;
export async function runJob(
  services: Services,
  name: string,
  options: RunOptions & { wait?: boolean },
): Promise<RunReport | RunTicket> {
  const { user, since, wait, signal } = options;
  const job = findJob(services.jobs, name);
  const key = randomUUID();
  const send = () => services.dispatcher.wake(job.name, { trigger: 'request', key, user, since });
  if (user !== undefined) await requireUser(services, user);
  if (!isServed(job, services.settings)) await requireWorker(services, job.name);
  await send().catch(throwTemporalUnavailable);
  if (!wait) return { key };

  let sentAt = performance.now();
  for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 1.2, SLOWEST_POLL_MS)) {
    await sleep(pollMs, undefined, { signal });
    try {
      const run = await findRun(services.db, { key });
      if (run?.outcome) {
        const report = await reportOf(services, job, run);
        if (report) return report;
      } else if (performance.now() - sentAt > RESEND_MS) {
        // A lane that was terminated has lost its queue, and a user who was deleted will never have the run.
        if (user !== undefined) await requireUser(services, user);
        await send().catch((error) => services.log.debug({ error, job: name }, 'A request could not be sent again.'));
        sentAt = performance.now();
      }
    } catch (error) {
      if (!isConnectionLoss(error)) throw error;
    }
  }
}

async function reportOf({ db }: Services, job: Job, run: Run): Promise<RunReport | undefined> {
  if (job.keyed?.perUser) return job.keyed?.perUser.follow(db, run);
  const result = resultOf(run);
  return result && { ...result, reason: run.reason };
}

/** What a run would find to do, step by step. */
export async function previewJob(services: Services, name: string, { user, since }: RunOptions) {
  const job = findJob(services.jobs, name);
  if (user !== undefined) await requireUser(services, user);
  return { steps: await dryRun(services, job, user ?? null, since ?? null) };
}

/** Newest first. */
export async function listJobRuns({ db, jobs }: Services, name: string, query: ListQuery) {
  const job = findJob(jobs, name);
  const read = (before: number | undefined, limit: number) => listRuns(db, job.name, before ?? null, limit);
  return readList(query, idPlace, read, (run) => run.id);
}
