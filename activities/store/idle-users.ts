import { isLoggedSince } from '../../platform/db/change-log.ts';
import { type Database, join, milliseconds, type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { isSwitchedOn, type Switches } from '../../platform/db/users.ts';
import { asLooked, owesAnything, type Place, type Worklist } from './items.ts';

/** By Postgres's own estimate, which costs nothing. It is 0 until the table has been analysed. */
export async function estimatedNotes(db: Queryable): Promise<number> {
  const { notes } = await db.one<{ notes: number }>(sql`
    SELECT greatest(reltuples, 0) AS notes FROM pg_class WHERE oid = 'nightloom.note_heads'::regclass`);
  return notes;
}

export interface Awake {
  /** Those who were idle at that place in the log, which names all that they have changed since. */
  changed: Place[];
  others: string[];
  /** How many users there are in all. */
  total: number;
}

/** The users whom the job may owe something: of all, or of those who meet a condition on `u`. */
export function usersNotIdle(db: Queryable, job: string, basis: string, which: Sql = sql`true`): Promise<Awake> {
  return db.one(sql`
    SELECT count(*) AS total, coalesce(array_agg(id) FILTER (WHERE state = 'other'), '{}') AS others,
      coalesce(json_agg(json_build_object('id', id, 'seq', seq)) FILTER (WHERE state = 'changed'), '[]') AS changed
    FROM (
      SELECT u.id, i.seq, CASE WHEN i.seq = coalesce(h.seq, 0) THEN 'idle'
        WHEN i.seq IS NOT NULL AND ${isLoggedSince(sql`u.id`, sql`i.seq`)} THEN 'changed' ELSE 'other' END AS state
      FROM nightloom.users u
      LEFT JOIN nightloom.user_heads h ON h.user_id = u.id
      LEFT JOIN nightloom.idle_users i ON i.user_id = u.id AND i.job = ${job} AND i.basis = ${basis}
      WHERE ${which} OFFSET 0) states`);
}

export const oneUser = (user: string) => sql`u.id = ${user}`;
export const switchedOn = (switches: Switches) => isSwitchedOn(switches, sql`u.id`);

/**
 * Records those of the users who are on none of the lists. One statement reads the lists and each user's place in the
 * log, so a write that it does not see is logged at a later place. A note that is not parsed is on no list yet.
 */
export async function recordIdle(db: Database, job: string, basis: string, users: Partial<Place>[], lists: Worklist[]) {
  const owesNothing = lists.map((list) => sql`NOT ${owesAnything(list, sql`looked.id`)}`);
  const idle = await db.snapshot((tx) =>
    tx.rows<object>(sql`
      SELECT id, coalesce((SELECT seq FROM nightloom.user_heads WHERE user_id = looked.id), 0) AS seq
      FROM ${asLooked(users)} looked
      WHERE NOT EXISTS (SELECT FROM nightloom.note_heads WHERE user_id = looked.id AND unparsed IS NOT NULL)
        AND ${join(owesNothing, ' AND ')}`),
  );
  if (idle.length === 0) return;
  await db.run(sql`
    INSERT INTO nightloom.idle_users (user_id, job, seq, basis)
    SELECT id, ${job}, seq, ${basis} FROM ${table(idle, 'id text, seq bigint')} idle JOIN nightloom.users u USING (id)
    ORDER BY id FOR KEY SHARE OF u SKIP LOCKED
    ON CONFLICT (user_id, job) DO UPDATE SET seq = excluded.seq, basis = excluded.basis, found_at = now()`);
}

/** One user, or with null all. */
export async function forgetIdle(db: Queryable, job: string, user: string | null): Promise<void> {
  await db.run(sql`
    DELETE FROM nightloom.idle_users WHERE job = ${job} AND ${user === null ? sql`true` : sql`user_id = ${user}`}`);
}

/** Those who were found idle longest ago, as one in `parts` of all users. */
export async function forgetOldestIdle(db: Queryable, job: string, parts: number): Promise<void> {
  await db.run(sql`
    DELETE FROM nightloom.idle_users WHERE job = ${job} AND user_id = ANY (ARRAY(
      SELECT user_id FROM nightloom.idle_users WHERE job = ${job} ORDER BY found_at
      LIMIT (SELECT ceil(count(*) / ${parts}::numeric) FROM nightloom.users)))`);
}

/** False when it was claimed within that time. A claim is waited for until it commits, and is void if it does not. */
export async function claimComparison(tx: Queryable, withinMs: number): Promise<boolean> {
  const claimed = await tx.run(sql`
    INSERT INTO nightloom.system_configs AS c (key, value) VALUES ('notes_compared', 'true')
    ON CONFLICT (key) DO UPDATE SET updated_at = now() WHERE c.updated_at < now() - ${milliseconds(withinMs)}`);
  return claimed > 0;
}
