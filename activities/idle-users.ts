import { queueUnlogged } from '../platform/db/change-log.ts';
import { PARSER_VERSION } from '../platform/markdown/parse-note.ts';
import { MINUTE } from '../workflows/rules/duration.ts';
import { SQL_LIMIT_MS } from '../workflows/rules/time-limits.ts';
import type { Job, Scope } from './job.ts';
import type { Services } from './services.ts';
import {
  claimComparison,
  estimatedNotes,
  forgetIdle,
  forgetOldestIdle,
  recordIdle,
  usersNotIdle,
} from './store/idle-users.ts';
import type { Worklist } from './store/items.ts';
import type { Run } from './store/runs.ts';

/** Each backstop reads the content of one in so many idle users, so a wrong record lasts a day at the most. */
const BACKSTOPS_FOR_ALL_USERS = 24;
/** Above this share of the users, one pass over the tables is cheaper than a look at each. */
const MOST_LOOKED_AT_SINGLY = 0.25;
const USERS_AT_ONCE = 200;
const RECORDING_MS = SQL_LIMIT_MS / 2;

type Setting = Pick<Scope, 'db' | 'settings'>;

export const isLarge = async ({ db, settings }: Setting) => (await estimatedNotes(db)) >= settings.skipIdleFrom;

/** Undefined where idle users are read like any other. */
async function basisOf(job: Job, setting: Setting): Promise<string | undefined> {
  if (!job.followsNotes || !(await isLarge(setting))) return undefined;
  return `${PARSER_VERSION} ${job.followsNotes === true ? '' : await job.followsNotes(setting)}`;
}

/** The same items, found without reading the notes of users who are known to be idle. A dry run reads everybody's. */
export async function withoutIdleUsers(job: Job, scope: Scope, list: Worklist): Promise<Worklist> {
  const basis = scope.user === null && (scope.run || !scope.explicit) ? await basisOf(job, scope) : undefined;
  if (basis === undefined) return list;
  const { users, total } = await usersNotIdle(scope.db, job.name, basis);
  return users.length > MOST_LOOKED_AT_SINGLY * total ? list : { ...list, among: users };
}

/** Records which users are on none of the job's lists. Those that there is no time for are looked at the next time. */
export async function findIdleUsers(services: Services, job: Job, run: Run, lists: () => Promise<Worklist[]>) {
  const basis = run.user === null ? await basisOf(job, services) : undefined;
  if (basis === undefined) return;
  const { users } = await usersNotIdle(services.db, job.name, basis, job);
  for (const until = performance.now() + RECORDING_MS; users.length > 0 && performance.now() < until; ) {
    await recordIdle(services.db, job.name, basis, users.splice(0, USERS_AT_ONCE), await lists());
  }
}

/** A request takes nobody for idle, and a backstop doubts its share of the users. */
export async function doubtIdleUsers({ db }: Services, job: Job, { triggers, user }: Run): Promise<void> {
  if (!job.followsNotes) return;
  if (triggers.includes('request')) await forgetIdle(db, job.name, user);
  else await forgetOldestIdle(db, job.name, BACKSTOPS_FOR_ALL_USERS);
}

/** Compares the notes with the change log. In a large database, the backstops of one moment share a comparison. */
export async function compareWithLog(services: Services, { triggers, user }: Pick<Run, 'triggers' | 'user'>) {
  const { db, settings } = services;
  const shared = user === null && !triggers.includes('request') && (await isLarge(services));
  const withinMs = Math.min(MINUTE, settings.sweepIntervalMs / 4);
  await queueUnlogged(db, user, shared ? (tx) => claimComparison(tx, withinMs) : undefined);
}
