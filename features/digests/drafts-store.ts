import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import type { Period } from '../../platform/time/periods.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import type { Digest, DigestKind, Facts, Findings, Reading } from './digest.ts';
import type { Progress, RoundTrip } from './reading/translation.ts';

export interface OwedDigest extends Period {
  id: number;
  user: string;
  kind: DigestKind;
  version: number;
  language: string | null;
}

export interface Draft {
  language: string;
  facts: Facts;
  /** Those that it is made from, with a hash of their activity, and those that it only names. */
  notes: { id: number; hash: string | null }[];
  readings: Reading[];
}

/** For a query over `nightloom.digests d`: one of its readings is set aside, by a job other than `besides`. */
const isSetAside = (besides = '') => sql`EXISTS (
  SELECT FROM nightloom.digest_drafts f JOIN nightloom.draft_readings r USING (digest_id)
  JOIN nightloom.item_failures x ON x.user_id = d.user_id AND x.item = d.kind || ' ' || d.period || ' ' || r.position
  WHERE f.digest_id = d.id AND f.version = d.version AND x.input_hash = r.id::text AND x.set_aside AND x.job <> ${besides})`;

/** For a query over `nightloom.draft_readings`: it still needs a model call. */
const IS_UNFINISHED = sql`(findings IS NULL OR trip IS NOT NULL)`;

/** Digests of `kind` that `job` should make: its own, or those that an owed roll-up of its own waits for. */
function owed(job: DigestKind, kind: DigestKind): Sql {
  const forRollUp = sql`NOT ${isSetAside(job)} AND EXISTS (
    SELECT FROM nightloom.digests whole WHERE whole.kind = ${job} AND whole.user_id = d.user_id AND whole.owed_since IS NOT NULL
      AND whole.first_day <= d.first_day AND whole.last_day >= d.last_day)`;
  return sql`d.kind = ${kind} AND d.owed_since IS NOT NULL AND ${job === kind ? sql`true` : forRollUp}`;
}

/** A roll-up waits for its parts, though not for one that is set aside. */
export function digestsToDraft(job: DigestKind, kind: DigestKind): Sql {
  return sql`
    SELECT user_id, period AS item, id || ' ' || version AS input_hash, owed_since AS since, last_day::timestamptz AS dated
    FROM nightloom.digests d
    WHERE ${owed(job, kind)} AND NOT EXISTS (SELECT FROM nightloom.digest_drafts WHERE digest_id = d.id AND version = d.version)
      AND NOT EXISTS (
        SELECT FROM (SELECT d.user_id, d.first_day, d.last_day) whole, nightloom.digests d
        WHERE d.user_id = whole.user_id AND d.kind = ANY (${[...DIGEST_KINDS[kind].madeFrom]}::text[]) AND d.stale
          AND d.first_day >= whole.first_day AND d.last_day <= whole.last_day AND NOT ${isSetAside()})`;
}

export function readingsToMake(job: DigestKind, kind: DigestKind, run: { started_at: Date } | null): Sql {
  return sql`
    SELECT d.user_id, d.kind || ' ' || d.period || ' ' || r.position AS item, r.id AS input_hash, d.owed_since AS since,
      d.last_day::timestamptz AS dated, d.last_day >= coalesce(${run?.started_at ?? null}::timestamptz, now())::date - 2 AS fresh
    FROM nightloom.digests d
    JOIN nightloom.digest_drafts f ON f.digest_id = d.id AND f.version = d.version
    JOIN nightloom.draft_readings r ON r.digest_id = d.id AND ${IS_UNFINISHED}
    WHERE ${owed(job, kind)}`;
}

/** Undefined when it has gone or changed. It stays as it is until the transaction ends. */
export function holdDigest(tx: Queryable, id: number, version: number): Promise<OwedDigest | undefined> {
  return tx.first(sql`
    SELECT d.id, user_id AS "user", kind, version, period AS name, to_char(first_day, 'YYYY-MM-DD') AS "firstDay",
      to_char(last_day, 'YYYY-MM-DD') AS "lastDay", u.language
    FROM nightloom.digests d JOIN nightloom.users u ON u.id = d.user_id
    WHERE d.id = ${id} AND version = ${version} AND stale FOR NO KEY UPDATE OF d`);
}

export async function saveDraft(
  tx: Queryable,
  { id, version }: OwedDigest,
  { language, facts, notes, readings }: Draft,
) {
  await tx.run(sql`DELETE FROM nightloom.digest_drafts WHERE digest_id = ${id}`);
  await tx.run(sql`
    WITH draft AS (
      INSERT INTO nightloom.digest_drafts VALUES (${id}, ${version}, ${language}, ${JSON.stringify(facts)}, ${notes.length})
    ), notes AS (
      INSERT INTO nightloom.draft_notes SELECT ${id}, id, hash FROM ${table(notes, 'id bigint, hash numeric')} n
    )
    INSERT INTO nightloom.draft_readings (digest_id, position, reading)
    SELECT ${id}, position, reading FROM jsonb_array_elements(${JSON.stringify(readings)}::jsonb) WITH ORDINALITY r (reading, position)`);
}

/** For a query over `nightloom.digest_drafts f`: none of its notes has gone or been hidden, even with triggers off. */
const IS_WHOLE = sql`f.note_count = (
  SELECT count(*) FROM nightloom.draft_notes s JOIN nightloom.shown_notes n ON n.id = s.note_id
  WHERE s.digest_id = f.digest_id AND NOT n.index_only)`;

export interface DraftReading {
  reading: Reading;
  findings: Findings | null;
  trip: RoundTrip | null;
  digestId: number;
  version: number;
  whole: boolean;
}

export function findReading(db: Queryable, id: number): Promise<DraftReading | undefined> {
  return db.first(sql`
    SELECT reading, findings, trip, digest_id AS "digestId", version, ${IS_WHOLE} AS whole
    FROM nightloom.draft_readings JOIN nightloom.digest_drafts f USING (digest_id) WHERE id = ${id}`);
}

/** Makes the digest start again from its notes. */
export async function dropDraft(tx: Queryable, digestId: number): Promise<void> {
  await tx.run(sql`UPDATE nightloom.digests SET version = version + 1 WHERE id = ${digestId}`);
  await tx.run(sql`DELETE FROM nightloom.digest_drafts WHERE digest_id = ${digestId}`);
}

/** A reading's id is the input hash of its next call, so each call gets a new one. */
export async function saveProgress(tx: Queryable, readingId: number, { findings, trip }: Progress): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.draft_readings SET id = DEFAULT, findings = ${JSON.stringify(findings)}, trip = ${trip && JSON.stringify(trip)}
    WHERE id = ${readingId}`);
}

/** Undefined while a reading is unfinished. */
export function completeDraft(tx: Queryable, digestId: number) {
  return tx.first<{ language: string; facts: Facts; findings: Findings[] }>(sql`
    SELECT language, facts, ARRAY(SELECT findings FROM nightloom.draft_readings WHERE digest_id = ${digestId} ORDER BY position) AS findings
    FROM nightloom.digest_drafts WHERE digest_id = ${digestId}
      AND NOT EXISTS (SELECT FROM nightloom.draft_readings WHERE digest_id = ${digestId} AND ${IS_UNFINISHED})`);
}

/** Turns the draft into the digest's result. Null says that the period had nothing to tell. */
export async function publishDraft(tx: Queryable, id: number, result: Digest | null): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.digest_notes WHERE digest_id = ${id}`);
  const notes = await tx.run(sql`
    INSERT INTO nightloom.digest_notes SELECT * FROM nightloom.draft_notes WHERE digest_id = ${id} AND ${result !== null}`);
  await tx.run(sql`
    WITH draft AS (DELETE FROM nightloom.digest_drafts WHERE digest_id = ${id})
    UPDATE nightloom.digests SET result = ${result && JSON.stringify(result)}, note_count = ${notes}, stale = false, owed_since = NULL,
      generated_at = clock_timestamp(), announced = coalesce(announced, ${result && false})
    WHERE id = ${id}`);
}

/** Users with news of this kind and no more of it on the way, so that days of catching up make one notification. */
export function usersToTell(kind: DigestKind): Sql {
  return sql`
    SELECT user_id, user_id AS item, max(id) || ' ' || max(generated_at) AS input_hash FROM nightloom.digests news
    WHERE kind = ${kind} AND NOT announced AND NOT EXISTS (
      SELECT FROM nightloom.digests d WHERE d.kind = ${kind} AND d.user_id = news.user_id AND d.owed_since IS NOT NULL AND NOT ${isSetAside()})
    GROUP BY user_id`;
}

/** Marks the user's news as told, if it is ready, and returns what of it can be shown, newest first. */
export function takeUnnotified(tx: Queryable, kind: DigestKind, user: string) {
  return tx.rows<{ id: number; period: string; language: string }>(sql`
    WITH told AS (
      UPDATE nightloom.digests SET announced = true WHERE kind = ${kind} AND user_id = ${user} AND NOT announced
        AND EXISTS (SELECT FROM (${usersToTell(kind)}) ready WHERE user_id = ${user})
      RETURNING id, period, result ->> 'language' AS language, last_day
    )
    SELECT id, period, language FROM told WHERE language IS NOT NULL ORDER BY last_day DESC`);
}
