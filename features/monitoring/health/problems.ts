import { formatDuration } from '../../../workflows/rules/duration.ts';
import type { BrokenTrigger, IdleLocker, VaultFacts } from './facts.ts';

export const PROBLEM_KINDS = [
  'disk-full',
  'no-worker',
  'temporal-away',
  'rows-locked',
  'trigger-broken',
  'work-rescued',
  'outbox-ageing',
  'wakeups-ageing',
  'schedule-gone',
  'job-paused',
  'workflow-stuck',
  'job-overdue',
  'backlog-ageing',
  'items-set-aside',
  'model-away',
  'model-queue-stalled',
  'vault-held',
  'vault-unwatched',
  'vault-pattern-unmatched',
  'table-unfollowed',
] as const;
export type ProblemKind = (typeof PROBLEM_KINDS)[number];

export interface HealthProblem {
  /** The same for as long as the problem lasts. */
  key: string;
  kind: ProblemKind;
  job: string | null;
  /** Whose it is. `key` and `what` outlive a user in metrics and alerts, so only `mend` may name them or their files. */
  user: string | null;
  what: string;
  mend: string;
}

export const problemKey = (kind: ProblemKind, subject: string | null = null) =>
  subject === null ? kind : `${kind}:${subject}`;

function problem(kind: ProblemKind, job: string | null, what: string, mend: string): HealthProblem {
  return { key: problemKey(kind, job), kind, job, user: null, what, mend };
}

function vaultProblem(kind: ProblemKind, { id, user }: VaultFacts, what: string, mend: string): HealthProblem {
  return { key: problemKey(kind, String(id)), kind, job: null, user, what, mend: `${user}: ${mend}` };
}

const lastError = (failure: string | null) => (failure ? ` Its last run failed: ${failure}` : '');
const tryIt = (job: string) => `Run \`nightloom run ${job}\` to see how it ends, and \`nightloom doctor\`.`;

export const diskFull = (folder: string | null) =>
  problem(
    'disk-full',
    null,
    `The disk ${folder === null ? 'of Postgres' : `that holds ${folder}`} is full, so writes and jobs fail.`,
    'Free some space on it. What was saved before is kept.',
  );

export const noWorker = () =>
  problem(
    'no-worker',
    null,
    'No worker is running, so no job runs. Writes are kept.',
    'Start one with `nightloom up` or `nightloom worker`.',
  );

export const temporalUnavailable = () =>
  problem(
    'temporal-away',
    null,
    'Temporal does not answer, so no job runs. Writes are kept.',
    'Start Temporal, or check TEMPORAL_ADDRESS. `nightloom up` starts the embedded one.',
  );

export const rowsLocked = ({ pid, tables, idleMs }: IdleLocker) =>
  problem(
    'rows-locked',
    null,
    `A transaction that has been idle for ${formatDuration(idleMs)} holds locks on rows of ${tables.join(', ')}. Work on those rows waits.`,
    `Commit it or roll it back, or end it in Postgres: SELECT pg_terminate_backend(${pid});`,
  );

export const triggerBroken = (triggers: BrokenTrigger[]) =>
  problem(
    'trigger-broken',
    null,
    `The event chain is broken: on nightloom.notes, the outbox trigger ${triggers
      .map(({ name, state }) => `${name} is ${state}`)
      .join(', ')}. Changes are found only by the backstops.`,
    `Run this in Postgres: ${triggers.map(({ repair }) => repair).join(' ')}`,
  );

export const workRescued = (clearsAfterMs: number) =>
  problem(
    'work-rescued',
    null,
    'The event chain is broken: a backstop rescued work that no write had announced. Nothing was lost, but it was late.',
    'Run `nightloom doctor`. If the triggers are in place, look for a writer that sets session_replication_role, or ' +
      `for a workflow that was terminated. This clears after ${formatDuration(clearsAfterMs)} without a rescue.`,
  );

export const outboxAgeing = (rows: number, ageMs: number) =>
  problem(
    'outbox-ageing',
    null,
    `The outbox is not being emptied: its oldest change has waited ${formatDuration(ageMs)}, and it holds ${rows}.`,
    'Look in the log for errors of the relay and in pg_stat_activity for a held lock, or restart `nightloom up`.',
  );

export const wakeupsAgeing = (ageMs: number) =>
  problem(
    'wakeups-ageing',
    null,
    `Wake-ups are not reaching Temporal: the oldest has waited ${formatDuration(ageMs)}.`,
    'Run `nightloom doctor`, and look in the log for why Temporal refuses the signals.',
  );

export const scheduleGone = (job: string) =>
  problem(
    'schedule-gone',
    job,
    `The Schedule of ${job} is gone, so it has no timed runs.`,
    `Restart Nightloom, which makes it again. To hold a job, use \`nightloom schedules pause ${job}\`.`,
  );

export const jobPaused = (job: string) =>
  problem(
    'job-paused',
    job,
    `${job} is paused, so what it should tell people on time is held back.`,
    `Run \`nightloom schedules resume ${job}\`.`,
  );

export const workflowStuck = (job: string, [first, ...others]: string[]) =>
  problem(
    'workflow-stuck',
    job,
    `The workflow ${first} is stuck failing its task${others.length > 0 ? `, with ${others.length} more` : ''}.`,
    "Temporal's UI shows the failure. Put every worker on the same release, or end the workflow with " +
      `\`temporal workflow terminate\` and then run \`nightloom run ${job}\`. No work is lost.`,
  );

export const jobOverdue = (job: string, ageMs: number, periodMs: number, failure: string | null) =>
  problem(
    'job-overdue',
    job,
    `${job} has not succeeded for ${formatDuration(ageMs)}, and should every ${formatDuration(periodMs)}.${lastError(failure)}`,
    tryIt(job),
  );

export const backlogAgeing = (job: string, ageMs: number, failure: string | null) =>
  problem(
    'backlog-ageing',
    job,
    `The backlog of ${job} is ageing: work that is due has not moved for ${formatDuration(ageMs)}.${lastError(failure)}`,
    tryIt(job),
  );

export const itemsSetAside = (job: string, items: number) =>
  problem(
    'items-set-aside',
    job,
    `${job} has set aside ${items === 1 ? 'an item' : `${items} items`} that it could not do.`,
    '`nightloom set-aside` says why. Mend or delete what is at fault, or run `nightloom set-aside retry`.',
  );

export const vaultHeld = (vault: VaultFacts, held: string) =>
  vaultProblem(
    'vault-held',
    vault,
    'A vault is on hold, so its notes do not follow its folder.',
    held.includes(vault.folder) ? held : `${vault.folder}: ${held}`,
  );

export const vaultUnwatched = (vault: VaultFacts, error: string) =>
  vaultProblem(
    'vault-unwatched',
    vault,
    'A vault cannot be followed, so changes to its files do not come in.',
    `${vault.folder}: ${error} It is tried again. \`nightloom vaults drop\` ends the watch.`,
  );

export const vaultPatternUnmatched = (vault: VaultFacts) =>
  vaultProblem(
    'vault-pattern-unmatched',
    vault,
    "One of a vault's index-only patterns matches nothing, so it may not do what was meant.",
    `Nothing in ${vault.folder} matches ${vault.unmatchedPatterns.map((each) => JSON.stringify(each)).join(' or ')}. ` +
      'Correct or remove it in .nightloom-index-only, or give --index-only again.',
  );

export const tableUnfollowed = (name: string, fault: string): HealthProblem => ({
  ...problem(
    'table-unfollowed',
    null,
    `The notes of the table ${name} do not follow its writes. ${fault}`,
    'Run `nightloom follow TABLE` again, with its columns if they have changed, or `nightloom unfollow TABLE`.',
  ),
  key: problemKey('table-unfollowed', name),
});

export const modelUnavailable = (model: string, ageMs: number, reason: string): HealthProblem => ({
  ...problem('model-away', null, `The model ${model} has been away for ${formatDuration(ageMs)}. Work waits.`, reason),
  key: problemKey('model-away', model),
});

export const modelQueueStalled = (ageMs: number) =>
  problem(
    'model-queue-stalled',
    null,
    `Model calls are waiting, and none has been served for ${formatDuration(ageMs)}.`,
    "Run `nightloom doctor` to see whether a worker polls the model's queue, and restart the model server if it hangs.",
  );
