import { queueUnlogged } from '../platform/db/change-log.ts';
import type { Sql } from '../platform/db/database.ts';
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
  oneUser,
  recordIdle,
  switchedOn,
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

async function basisOf({ followsNotes }: Job, setting: Setting): Promise<string> {
  return `${PARSER_VERSION} ${typeof followsNotes === 'function' ? await followsNotes(setting) : ''}`;
}

/**
 * The same items, found without reading the notes of users who are known to be idle, nor for a step that is `byNote`
 * those that have not changed since. A small database relies on that only in such a step's runs, and a dry run never.
 */
export async function withoutIdleUsers(job: Job, scope: Scope, list: Worklist, ofChanged?: () => Promise<Sql>) {
  if (!job.followsNotes || (!scope.run && scope.explicit) || (scope.user !== null && !ofChanged)) return list;
  if (!(scope.run && ofChanged) && !(await isLarge(scope))) return list;
  const { user, db } = scope;
  const awake = await usersNotIdle(db, job.name, await basisOf(job, scope), user === null ? undefined : oneUser(user));
  const changed = ofChanged ? awake.changed : [];
  const among = ofChanged ? awake.others : [...awake.others, ...awake.changed.map(({ id }) => id)];
  if (among.length > MOST_LOOKED_AT_SINGLY * awake.total) return list;
  return {
    ...list,
    among,
    ...(ofChanged && changed.length > 0 && { changed: { users: changed, due: await ofChanged() } }),
  };
}

/** Records which users are on none of the job's lists. Those that there is no time for are looked at the next time. */
export async function findIdleUsers(
  services: Services,
  job: Job,
  run: Run,
  lists: (ofChanged: boolean) => Promise<Worklist[]>,
) {
  if (!job.followsNotes || run.user !== null) return;
  if (!job.steps.some((step) => step.byNote) && !(await isLarge(services))) return;
  const basis = await basisOf(job, services);
  const { changed, others } = await usersNotIdle(services.db, job.name, basis, switchedOn(job));
  const until = performance.now() + RECORDING_MS;
  for (const users of [changed, others.map((id) => ({ id }))]) {
    while (users.length > 0 && performance.now() < until) {
      await recordIdle(services.db, job.name, basis, users.splice(0, USERS_AT_ONCE), await lists(users === changed));
    }
  }
}

/**
 * A request takes nobody for idle, and nor does a small database's backstop. A large one's doubts its share of the
 * users. True when they are better looked at singly now, than with everybody in each of the run's queries.
 */
export async function doubtIdleUsers(services: Services, job: Job, { triggers, user }: Run): Promise<boolean> {
  if (!job.followsNotes) return false;
  const large = await isLarge(services);
  if (triggers.includes('request') || !large) await forgetIdle(services.db, job.name, user);
  else await forgetOldestIdle(services.db, job.name, BACKSTOPS_FOR_ALL_USERS);
  return large;
}

/** Compares the notes with the change log. In a large database, the backstops of one moment share a comparison. */
export async function compareWithLog(services: Services, { triggers, user }: Pick<Run, 'triggers' | 'user'>) {
  const { db, settings } = services;
  const shared = user === null && !triggers.includes('request') && (await isLarge(services));
  const withinMs = Math.min(MINUTE, settings.sweepIntervalMs / 4);
  await queueUnlogged(db, user, shared ? (tx) => claimComparison(tx, withinMs) : undefined);
}
