import { type Queryable, sql } from '../../platform/db/database.ts';
import type { Period } from '../../platform/time/periods.ts';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import { type Digest, type DigestKind, type Facts, READING_BYTES } from './digest.ts';
import { MOST_READINGS } from './reading/readings.ts';

/** More notes than this cannot be in a period's readings, so their text is not fetched. */
const MOST_READ_NOTES = 150;
const MOST_CONNECTED = 5;
const MOST_GROWN_TAGS = 5;
/** A tag or an entity that more notes than this share says nothing about any two of them. */
const TELLING_NOTES = 12;

type Span = Pick<Period, 'firstDay' | 'lastDay'> & { user: string };

const activityIn = ({ user, firstDay, lastDay }: Span) =>
  sql`(SELECT * FROM nightloom.activity WHERE user_id = ${user} AND day BETWEEN ${firstDay}::date AND ${lastDay}::date)`;

export interface ActiveNote {
  id: number;
  key: string;
  title: string | null;
  isNew: boolean;
  hash: string;
  bytes: number;
  /** The start of what it gained, or '' when it cannot be read anyway. */
  text: string;
}

/** Those that gained most come first. */
export function activeNotes(tx: Queryable, span: Span, { withText }: { withText: boolean }): Promise<ActiveNote[]> {
  return tx.rows(sql`
    SELECT n.id, n.key, coalesce(n.own_title, n.heading) AS title, a.new AS "isNew", a.hash::text, a.bytes,
      CASE WHEN a.place <= ${withText ? MOST_READ_NOTES : 0} THEN (
        SELECT left(string_agg(text, E'\n' ORDER BY day), ${MOST_READINGS * READING_BYTES}) FROM nightloom.note_days
        WHERE note_id = n.id AND text <> '' AND day BETWEEN ${span.firstDay}::date AND ${span.lastDay}::date) ELSE '' END AS text
    FROM (
      SELECT note_id, bool_or(first) AS new, sum(hash) AS hash, sum(octet_length(text) + 1) - 1 AS bytes,
        row_number() OVER (ORDER BY sum(octet_length(text)) DESC, note_id) AS place
      FROM ${activityIn(span)} days GROUP BY note_id
    ) a JOIN nightloom.shown_notes n ON n.id = a.note_id ORDER BY a.place`);
}

export interface Part extends Period {
  kind: DigestKind;
  /** Null for one that was set aside, or had nothing to tell. */
  result: Digest | null;
  stale: boolean;
}

/** The shorter summaries inside a roll-up's period, in order, the longest first. */
export function partsOf(
  tx: Queryable,
  { user, firstDay, lastDay, kind }: Span & { kind: DigestKind },
): Promise<Part[]> {
  return tx.rows(sql`
    SELECT kind, period AS name, to_char(first_day, 'YYYY-MM-DD') AS "firstDay", to_char(last_day, 'YYYY-MM-DD') AS "lastDay", stale,
      CASE WHEN NOT stale THEN (SELECT result FROM nightloom.shown_digests WHERE id = d.id) END AS result
    FROM nightloom.digests d
    WHERE user_id = ${user} AND kind = ANY (${[...DIGEST_KINDS[kind].madeFrom]}::text[])
      AND first_day >= ${firstDay}::date AND last_day <= ${lastDay}::date
    ORDER BY first_day, last_day DESC`);
}

/** Older notes that a link joins to the period's, then those that share a rare entity or tag with them. */
export function connectedNotes(tx: Queryable, span: Span, ids: number[]): Promise<NonNullable<Facts['connected']>> {
  const { user, firstDay } = span;
  return tx.rows(sql`
    WITH shared AS (
      SELECT array_agg(DISTINCT note_id) AS notes FROM nightloom.graph_facts
      WHERE user_id = ${user} AND target IN (SELECT target FROM nightloom.graph_facts WHERE note_id = ANY (${ids}::bigint[]))
      GROUP BY target HAVING count(DISTINCT note_id) BETWEEN 2 AND ${TELLING_NOTES}
    ), ties (via, other, weight) AS (
      SELECT note_id, target_id, 2.0 FROM nightloom.graph_links WHERE note_id = ANY (${ids}::bigint[])
      UNION ALL SELECT target_id, note_id, 1.5 FROM nightloom.graph_links WHERE user_id = ${user} AND target_id = ANY (${ids}::bigint[])
      UNION ALL SELECT via, other, 1.0 / cardinality(notes) FROM shared, unnest(notes) via, unnest(notes) other WHERE via = ANY (${ids}::bigint[])
    )
    SELECT other AS "noteId", (array_agg(via ORDER BY weight DESC, via))[1] AS "viaNoteId"
    FROM ties JOIN nightloom.eligible_notes n ON n.id = other AND n.user_id = ${user}
    WHERE other <> ALL (${ids}::bigint[]) AND NOT n.empty AND NOT EXISTS (SELECT FROM nightloom.duplicates WHERE note_id = other)
      AND EXISTS (SELECT FROM nightloom.note_days WHERE note_id = other AND first AND day < ${firstDay}::date)
    GROUP BY other ORDER BY sum(weight) DESC, other LIMIT ${MOST_CONNECTED}`);
}

/** How many notes the earlier period had, and the tags that more notes carry in the later one. */
export function comparePeriods(tx: Queryable, later: Span, earlier: Span): Promise<NonNullable<Facts['weekBefore']>> {
  return tx.one(sql`
    WITH notes AS (
      SELECT note_id, true AS later FROM ${activityIn(later)} a UNION SELECT note_id, false FROM ${activityIn(earlier)} a
    ), tagged AS (
      SELECT t.name, count(*) FILTER (WHERE later) AS notes, count(*) FILTER (WHERE NOT later) AS before
      FROM notes JOIN nightloom.note_tags nt USING (note_id) JOIN nightloom.tags t ON t.id = nt.tag_id GROUP BY t.id
    )
    SELECT (SELECT count(*) FROM notes WHERE NOT later) AS notes,
      ARRAY(SELECT to_jsonb(tagged) FROM tagged WHERE notes > before ORDER BY notes - before DESC, name LIMIT ${MOST_GROWN_TAGS}) AS "grownTags"`);
}
