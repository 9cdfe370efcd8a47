import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { oweWakeups } from '../../platform/db/wakeups.ts';
import type { LintRule } from './rules.ts';

export interface Finding {
  id: number;
  rule: LintRule;
  note: string;
  target: string | null;
  dismissed: boolean;
  /** Of a contradiction: this note's sentence, and the other's. */
  quotes?: string[] | undefined;
}

export interface FindingFilter {
  rule?: LintRule;
  note?: string;
  dismissed: boolean;
}

export interface TargetGroup {
  /** Of its oldest finding. */
  id: number;
  rule: LintRule;
  target: string | null;
  count: number;
  notes: string[];
}

export const NOTES_IN_A_GROUP = 100;

/** Nobody is woken until a process has registered the job. */
const LANE = sql`SELECT NULL::text FROM nightloom.job_states WHERE job = 'wiki-lint'`;

/** A broken heading's subject holds its target's id. The link as it is written outlasts a target that goes and returns. */
const WRITTEN_SUBJECT = sql`CASE WHEN f.rule = 'broken-heading' THEN md5(f.target) ELSE f.subject END`;

/** Read through the views, so that a note's findings, and its side of a contradiction, go with it before any job has run. */
function shownFindings(user: string): Sql {
  return sql`(
    SELECT f.id, f.note_id, f.rule, f.subject, coalesce(c.other, f.target) AS target, n.key AS note, c.quotes,
      EXISTS (SELECT FROM nightloom.lint_dismissed_rules r WHERE r.user_id = ${user} AND r.rule = f.rule)
      OR coalesce((SELECT true FROM nightloom.lint_dismissals d
        WHERE d.note_id = f.note_id AND d.rule = f.rule AND d.subject IN (f.subject, ${WRITTEN_SUBJECT}) LIMIT 1), false) AS dismissed
    FROM nightloom.lint_findings f
    CROSS JOIN LATERAL (SELECT key, user_id FROM nightloom.eligible_notes WHERE id = f.note_id LIMIT 1) n
    LEFT JOIN LATERAL (
      SELECT coalesce(by_key, by ->> 'conversation') AS other, ARRAY[c.quote, by ->> 'quote'] AS quotes
      FROM nightloom.statements s JOIN nightloom.contradictions c ON c.earlier_id = s.id
      WHERE f.rule = 'contradiction' AND s.note_id = f.note_id AND md5(c.subject) = f.subject LIMIT 1) c ON true
    WHERE f.user_id = ${user} AND n.user_id = f.user_id AND (f.rule <> 'contradiction' OR c.other IS NOT NULL)
  )`;
}

function matching(user: string, { rule, note, dismissed }: FindingFilter): Sql {
  const ofNote = sql`note_id = (SELECT id FROM nightloom.notes WHERE user_id = ${user} AND key = ${note})`;
  return sql`${shownFindings(user)} shown WHERE dismissed = ${dismissed}
    AND ${rule === undefined ? sql`true` : sql`rule = ${rule}`} AND ${note === undefined ? sql`true` : ofNote}`;
}

export async function listFindings(db: Queryable, user: string, filter: FindingFilter, afterId: number, limit: number) {
  const findings = await db.rows<Finding>(sql`
    SELECT id, rule, note, target, dismissed, quotes FROM ${matching(user, filter)} AND id > ${afterId}
    ORDER BY id LIMIT ${limit}`);
  return findings.map(({ quotes, ...finding }): Finding => (quotes ? { ...finding, quotes } : finding));
}

/** The target that most notes share comes first. */
export function listTargets(
  db: Queryable,
  user: string,
  filter: FindingFilter,
  after: Pick<TargetGroup, 'count' | 'id'> | undefined,
  limit: number,
) {
  return db.rows<TargetGroup>(sql`
    SELECT min(id) AS id, rule, (array_agg(target ORDER BY id))[1] AS target, count(*) AS count,
      (array_agg(note ORDER BY note))[1:${NOTES_IN_A_GROUP}] AS notes
    FROM ${matching(user, filter)} GROUP BY rule, subject
    HAVING ${after ? sql`(-count(*), min(id)) > (${-after.count}, ${after.id})` : sql`true`}
    ORDER BY count DESC, id LIMIT ${limit}`);
}

export function summariseRules(db: Queryable, user: string, rules: readonly LintRule[]) {
  return db.rows<{ rule: LintRule; open: number; dismissed: boolean }>(sql`
    SELECT given.rule, coalesce(counted.open, 0) AS open,
      EXISTS (SELECT FROM nightloom.lint_dismissed_rules r WHERE r.user_id = ${user} AND r.rule = given.rule) AS dismissed
    FROM unnest(${rules}::text[]) WITH ORDINALITY given (rule, position)
    LEFT JOIN (SELECT rule, count(*) AS open FROM ${matching(user, { dismissed: false })} GROUP BY rule) counted USING (rule)
    ORDER BY position`);
}

/** False when the user has no such finding. */
export async function dismissFinding(db: Queryable, user: string, id: number, dismissed: boolean): Promise<boolean> {
  const change = dismissed
    ? sql`INSERT INTO nightloom.lint_dismissals (note_id, rule, subject) TABLE finding ON CONFLICT DO NOTHING`
    : sql`DELETE FROM nightloom.lint_dismissals WHERE (note_id, rule, subject) IN (TABLE finding)`;
  const found = await db.first(sql`
    WITH finding AS (
      SELECT f.note_id, f.rule, s.subject FROM nightloom.lint_findings f JOIN nightloom.notes n ON n.id = f.note_id,
        unnest(ARRAY[f.subject, ${WRITTEN_SUBJECT}]) s (subject)
      WHERE f.user_id = ${user} AND f.id = ${id} FOR KEY SHARE OF n
    ), changed AS (${change})
    SELECT FROM finding`);
  return found !== undefined;
}

/** It covers the rule's later findings too, and leaves single dismissals as they are. */
export async function dismissRule(db: Queryable, user: string, rule: LintRule, dismissed: boolean): Promise<void> {
  await db.run(
    dismissed
      ? sql`INSERT INTO nightloom.lint_dismissed_rules (user_id, rule) VALUES (${user}, ${rule}) ON CONFLICT DO NOTHING`
      : sql`DELETE FROM nightloom.lint_dismissed_rules WHERE user_id = ${user} AND rule = ${rule}`,
  );
}

/**
 * For the transaction that stores or drops a digest's result. The user is linted again, since a lint under way may
 * still have read the old result, and a note may have come while the new one was made.
 */
export async function clearStaleFindings(tx: Queryable, digestId: number): Promise<void> {
  const digest = await tx.first<{ user_id: string }>(sql`
    WITH cleared AS (
      DELETE FROM nightloom.lint_findings f USING nightloom.digests d
      WHERE d.id = ${digestId} AND f.user_id = d.user_id AND f.rule = 'stale' AND f.target = d.kind || ' ' || d.period
    )
    SELECT user_id FROM nightloom.digests WHERE id = ${digestId}`);
  if (digest) await lintAgain(tx, digest.user_id);
}

/** For the transaction that changes what lint would find, though it writes no note. */
export async function lintAgain(tx: Queryable, user: string): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.lint_digest_versions AS v (user_id) VALUES (${user})
    ON CONFLICT (user_id) DO UPDATE SET version = v.version + 1`);
  await oweWakeups(tx, 'wiki-lint', 'retry', LANE);
}

/** Wakes the job if the user has written since the last lint. */
export async function hurryLint(db: Queryable, user: string): Promise<boolean> {
  const behind = await db.first(sql`
    SELECT FROM nightloom.user_heads h JOIN nightloom.lint_states s USING (user_id) WHERE user_id = ${user} AND h.seq > s.seq`);
  if (behind) await oweWakeups(db, 'wiki-lint', 'retry', LANE);
  return behind !== undefined;
}
