import type { Run } from '../../activities/store/runs.ts';
import { LOG_END } from '../../platform/db/change-log.ts';
import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import type { DigestKind } from './digest.ts';

const NAME_FORMATS = { day: 'YYYY-MM-DD', week: 'IYYY-"W"IW', month: 'YYYY-MM' };

/** Which periods of a kind are due now in one zone: those that end between the two days. '' stands for no zone. */
export interface Window {
  zone: string;
  from: string;
  to: string;
}

const withParts = (kind: DigestKind): DigestKind[] => [...DIGEST_KINDS[kind].madeFrom, kind];

export async function zonesInUse(db: Queryable, user: string | null): Promise<string[]> {
  const rows = await db.rows<{ zone: string }>(sql`
    SELECT DISTINCT coalesce(timezone, '') AS zone FROM nightloom.users WHERE ${user === null ? sql`true` : sql`id = ${user}`}`);
  return rows.map(({ zone }) => zone);
}

/** Users whose notes changed between the job's last look and the start of the run. Later writes wait for the next tick. */
export function usersToSurvey(job: string, run: Run | null): Sql {
  const until = run ? sql`${run.seq}` : LOG_END;
  return sql`
    SELECT h.user_id, h.user_id AS item FROM nightloom.user_heads h
    LEFT JOIN nightloom.digest_surveys s ON s.job = ${job} AND s.user_id = h.user_id
    WHERE h.seq > coalesce(s.seq, 0) AND (h.seq <= ${until} OR EXISTS (
      SELECT FROM nightloom.sync_operations o WHERE o.user_id = h.user_id AND o.seq > coalesce(s.seq, 0) AND o.seq <= ${until}))`;
}

/** The periods in which the user was active, each with a fingerprint of that activity. */
export function activePeriods(user: string, of: DigestKind[], noteId = sql`note_id`): Sql {
  const kinds = of.map((kind) => ({
    kind,
    unit: DIGEST_KINDS[kind].unit,
    format: NAME_FORMATS[DIGEST_KINDS[kind].unit],
  }));
  return sql`
    WITH days AS MATERIALIZED (
      SELECT day, sum(hashtextextended((${noteId})::text, hash)) AS hash FROM nightloom.activity WHERE user_id = ${user} GROUP BY day
    )
    SELECT kind, to_char(start, format) AS period, start::date AS first_day,
      (start + ('1 ' || unit)::interval)::date - 1 AS last_day, sum(hashtextextended((day - start::date) || ' ' || hash, 0))::text AS fingerprint
    FROM days, ${table(kinds, 'kind text, unit text, format text')} kinds, date_trunc(unit, day::timestamp) start
    GROUP BY kind, unit, format, start`;
}

/** Gives every period in which the user was active a row, and makes it stale if that activity has changed. */
export async function surveyUser(tx: Queryable, job: DigestKind, user: string): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.digest_surveys (user_id, job, seq)
    SELECT user_id, ${job}, seq FROM nightloom.user_heads WHERE user_id = ${user}
      AND NOT EXISTS (SELECT FROM nightloom.note_heads WHERE user_id = ${user} AND unparsed IS NOT NULL)
    ON CONFLICT (job, user_id) DO UPDATE SET seq = excluded.seq`);
  await tx.run(sql`
    WITH active AS (${activePeriods(user, withParts(job))}), differences AS MATERIALIZED (
      SELECT d.id, a.* FROM active a
      FULL JOIN (SELECT id, kind, period, fingerprint FROM nightloom.digests WHERE user_id = ${user} AND kind = ANY (${withParts(job)})) d
        USING (kind, period)
      WHERE a.fingerprint IS DISTINCT FROM d.fingerprint
    ), dropped AS (
      DELETE FROM nightloom.digests WHERE id = ANY (ARRAY(SELECT id FROM differences WHERE fingerprint IS NULL))
    )
    INSERT INTO nightloom.digests AS d (user_id, kind, period, first_day, last_day, fingerprint)
    SELECT ${user}, kind, period, first_day, last_day, fingerprint FROM differences WHERE fingerprint IS NOT NULL ORDER BY id
    ON CONFLICT (user_id, kind, period) DO UPDATE SET
      fingerprint = excluded.fingerprint, stale = true, version = d.version + 1, owed_since = NULL`);
  // A note that was deleted with triggers off has withdrawn nothing.
  await tx.run(sql`
    SELECT nightloom.withdraw_digests(ARRAY(
      SELECT s.note_id FROM nightloom.digests d JOIN nightloom.digest_notes s ON s.digest_id = d.id
      WHERE d.user_id = ${user} AND d.kind = ANY (${withParts(job)})
      EXCEPT SELECT id FROM nightloom.notes WHERE user_id = ${user}))`);
}

const isWithin = sql`part.user_id = whole.user_id AND part.first_day >= whole.first_day AND part.last_day <= whole.last_day`;

/** Stale digests that are due and that no run has taken on. An owed roll-up brings its parts, whatever their age. */
function unclaimed(kind: DigestKind, windows: Window[], ofUser: Sql): Sql {
  const earliest = windows.map(({ from }) => from).sort()[0] ?? 'infinity';
  const open = sql`kind = ${kind} AND stale AND owed_since IS NULL AND ${ofUser}`;
  return sql`
    WITH wholes AS (
      SELECT d.id, d.user_id, d.first_day, d.last_day FROM (
        SELECT id, user_id, first_day, last_day, wanted FROM nightloom.digests WHERE ${open} AND (wanted OR last_day >= ${earliest}::date)
        UNION ALL
        SELECT d.id, user_id, first_day, last_day, true FROM nightloom.backfilled_periods b
        JOIN nightloom.users u ON coalesce(u.timezone, '') = b.zone
        JOIN (SELECT * FROM nightloom.digests WHERE ${open}) d ON d.user_id = u.id AND d.period = b.period
        WHERE b.kind = ${kind}
      ) d
      JOIN nightloom.users u ON u.id = d.user_id
      JOIN ${table(windows, 'zone text, "from" date, "to" date')} w ON w.zone = coalesce(u.timezone, '')
      WHERE d.last_day <= w."to" AND (d.wanted OR d.last_day >= w."from")
    )
    SELECT id, user_id FROM wholes
    UNION
    SELECT part.id, part.user_id FROM (
      SELECT user_id, first_day, last_day FROM wholes
      UNION ALL SELECT user_id, first_day, last_day FROM nightloom.digests WHERE kind = ${kind} AND owed_since IS NOT NULL AND ${ofUser}
    ) whole
    JOIN nightloom.digests part ON ${isWithin} AND part.kind = ANY (${[...DIGEST_KINDS[kind].madeFrom]}::text[])
    WHERE part.stale AND part.owed_since IS NULL`;
}

export function usersToClaim(kind: DigestKind, windows: Window[], user: string | null): Sql {
  return sql`
    SELECT user_id, user_id AS item FROM (${unclaimed(kind, windows, user === null ? sql`true` : sql`user_id = ${user}`)}) due GROUP BY user_id`;
}

export function claimPeriods(
  tx: Queryable,
  kind: DigestKind,
  windows: Window[],
  user: string,
  at: Date,
): Promise<number> {
  return tx.run(sql`
    UPDATE nightloom.digests SET wanted = true, owed_since = ${at}
    WHERE id = ANY (ARRAY(SELECT id FROM (${unclaimed(kind, windows, sql`user_id = ${user}`)}) due))`);
}

export async function recordBackfill(db: Queryable, kind: DigestKind, periods: { zone: string; period: string }[]) {
  await db.run(sql`
    INSERT INTO nightloom.backfilled_periods SELECT ${kind}, zone, period FROM ${table(periods, 'zone text, period text')} p
    ON CONFLICT DO NOTHING`);
}

/** A roll-up is made again when one of its parts is, such as one that had been set aside. */
export async function staleRollUps(tx: Queryable, partId: number, kinds: DigestKind[]): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.digests whole SET stale = true, version = whole.version + 1 FROM nightloom.digests part
    WHERE part.id = ${partId} AND whole.kind = ANY (${kinds}::text[]) AND ${isWithin}`);
}

export const NOTHING = sql`SELECT '' AS item WHERE false`;
