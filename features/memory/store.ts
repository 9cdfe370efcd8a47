import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { JUDGEMENTS, type Metadata, type ShownNote } from '../../platform/db/notes.ts';
import type { Period } from '../../platform/time/periods.ts';
import { type Filter, foldable, passes } from '../search/index.ts';

/** As long as a search's passage. */
const SHOWN_CHARACTERS = 1200;

/** A note as an agent is shown it among others. */
export interface Memory extends Pick<ShownNote, 'superseded_by' | 'replaced'> {
  key: string;
  title: string | null;
  text: string;
  /** The note is longer than `text`. */
  partial: boolean;
  tags: string[];
  project: string | null;
  importance: number;
  metadata: Metadata | null;
  index_only: boolean;
  created_at: Date;
  updated_at: Date;
}

/** Microseconds, which a `Date` would round, and the note's id. */
export type Place = [string, number];
const MICROSECONDS = sql`(extract(epoch FROM n.updated_at) * 1000000)::bigint`;

/** `chosen` gives the notes' `id` and their `turn`. Until a note is parsed, it may be `index_only`. */
function readChosen(db: Queryable, chosen: Sql): Promise<(Memory & { place: Place })[]> {
  return db.rows(sql`
    SELECT n.key, s.title, left(n.body, ${SHOWN_CHARACTERS}) AS text,
      substr(n.body, ${SHOWN_CHARACTERS + 1}::int, 1) <> '' AS partial, n.project, n.metadata, ${JUDGEMENTS},
      s.index_only OR NOT s.parsed AS index_only, n.created_at, n.updated_at,
      jsonb_build_array(${MICROSECONDS}::text, n.id) AS place,
      ARRAY(SELECT t.name FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
        WHERE nt.note_id = n.id ORDER BY nt.source DESC, t.key) AS tags
    FROM (${chosen}) chosen JOIN nightloom.notes n USING (id)
    CROSS JOIN LATERAL (SELECT title, index_only, parsed FROM nightloom.shown_notes WHERE id = n.id OFFSET 0) s
    ORDER BY chosen.turn`);
}

function readFirst(db: Queryable, condition: Sql, order: Sql, limit: number) {
  return readChosen(
    db,
    sql`SELECT id, row_number() OVER (ORDER BY ${order}) AS turn
      FROM (SELECT id, importance, updated_at FROM nightloom.notes n WHERE ${condition} ORDER BY ${order} LIMIT ${limit}) n`,
  );
}

const NEWEST_FIRST = sql`n.updated_at DESC, n.id DESC`;

const listable = (filter: Filter) => sql`${passes(filter)} AND n.id NOT IN (${foldable(filter)})`;

const after = (place: Place | undefined) =>
  place ? sql`(${MICROSECONDS}, n.id) < (${place[0]}::bigint, ${place[1]}::bigint)` : sql`true`;

/** In the order of `keys`. */
export function readMemories(db: Queryable, user: string, keys: string[]): Promise<Memory[]> {
  return readChosen(
    db,
    sql`SELECT id, turn FROM unnest(${keys}::text[]) WITH ORDINALITY given (key, turn)
      JOIN nightloom.notes USING (key) WHERE user_id = ${user}`,
  );
}

export function listNewest(db: Queryable, filter: Filter, place: Place | undefined, limit: number) {
  return readFirst(db, sql`${listable(filter)} AND ${after(place)}`, NEWEST_FIRST, limit);
}

/** Those that were given at least this importance. */
export function listWeightiest(db: Queryable, filter: Filter, least: number, limit: number): Promise<Memory[]> {
  const condition = sql`${listable(filter)} AND NOT n.index_only AND n.importance >= ${least}`;
  return readFirst(db, condition, sql`n.importance DESC, ${NEWEST_FIRST}`, limit);
}

/** The notes that the period's summary is made from, newest first. */
export function listActive(db: Queryable, user: string, period: Period, place: Place | undefined, limit: number) {
  const active = sql`n.id IN (
    SELECT note_id FROM nightloom.activity
    WHERE user_id = ${user} AND day BETWEEN ${period.firstDay}::date AND ${period.lastDay}::date)`;
  const parsed = sql`EXISTS (SELECT FROM nightloom.eligible_notes WHERE id = n.id)`;
  return readFirst(db, sql`${active} AND ${parsed} AND ${after(place)}`, NEWEST_FIRST, limit);
}

/** What was last given for this key, without what jobs have added. */
export function findGiven(db: Queryable, user: string, key: string) {
  return db.first<{ body: string; tags: string[] | null }>(sql`
    SELECT body, tags FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`);
}

/** From now on dedupe leaves the note alone. */
export async function markNamed(tx: Queryable, user: string, key: string): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.notes SET named = true, revision = revision + 1 WHERE user_id = ${user} AND key = ${key} AND NOT named`);
}

/**
 * Dates a memory anew, and counts it for `today`, if it was last said before that day began or before something else.
 * False for an immediate repeat.
 */
export async function restate(tx: Queryable, user: string, key: string, today: { day: string; start: Date }) {
  const restated = await tx.rows(sql`
    WITH restated AS (
      UPDATE nightloom.notes n SET updated_at = now(), revision = revision + 1
      WHERE user_id = ${user} AND key = ${key} AND (updated_at < ${today.start} OR EXISTS (
        SELECT FROM nightloom.notes WHERE user_id = n.user_id AND updated_at > n.updated_at AND updated_at <= now()
          AND NOT starts_with(source, 'feed:')))
      RETURNING id
    ), counted AS (
      INSERT INTO nightloom.note_days (note_id, day, user_id, first, created_at, text)
      SELECT note_id, ${today.day}::date, user_id, false, created_at, text
      FROM nightloom.note_days JOIN restated ON id = note_id WHERE first ON CONFLICT DO NOTHING
    )
    SELECT id FROM restated`);
  return restated.length > 0;
}

/** The other notes that a mark joins to this one, and its exact copies that dedupe has yet to see or may not read. */
export function copiesOf(db: Queryable, id: number) {
  return db.rows<{ key: string; source: string; original: boolean }>(sql`
    WITH head AS (SELECT coalesce((SELECT original_id FROM nightloom.duplicates WHERE note_id = ${id}), ${id}) AS id)
    SELECT key, source, id = (SELECT id FROM head) AS original FROM nightloom.notes
    WHERE id <> ${id} AND id IN (
      SELECT id FROM head
      UNION SELECT note_id FROM nightloom.duplicates JOIN head ON original_id = head.id
      UNION SELECT copy.id FROM nightloom.notes n JOIN nightloom.notes copy USING (user_id, body_hash)
      WHERE n.id = ${id} AND NOT n.named AND NOT copy.named AND (n.project, n.title) IS NOT DISTINCT FROM (copy.project, copy.title))
    ORDER BY key`);
}
