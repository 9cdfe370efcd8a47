import { join, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { JUDGEMENTS, type ShownNote } from '../../platform/db/notes.ts';

export interface Period {
  since: Date | undefined;
  until: Date | undefined;
  /** The same bounds as days, unless one was given as a time. */
  days: { since: string | undefined; until: string | undefined } | undefined;
}

/** Which notes a search may give. */
export interface Filter extends Period {
  user: string;
  /** As `tagIds` gives them. A note must have one of each list. */
  tags: number[][];
  project: string | undefined;
  /** With `project`, the notes of no project pass too. */
  orNoProject: boolean;
  /** What else the note `n` must meet. */
  conditions: Sql[];
  hidesVaultDuplicates: boolean;
}

/** Of a longer note, only this much is read to quote from. */
const QUOTABLE_CHARACTERS = 20_000;

export const narrows = ({ tags, project, since, until, conditions }: Filter) =>
  tags.length + conditions.length > 0 || [project, since, until].some((given) => given !== undefined);

export const IS_ELIGIBLE = sql`EXISTS (SELECT FROM nightloom.eligible_notes WHERE id = n.id OFFSET 0)`;

/** Of a tag and those nested under it. Only with ids can the planner tell a rare tag from a common one. */
export async function tagIds(db: Queryable, user: string, key: string): Promise<number[]> {
  const tags = await db.rows<{ id: number }>(sql`
    SELECT id FROM nightloom.tags WHERE user_id = ${user} AND (key = ${key} OR starts_with(key, ${`${key}/`}))`);
  return tags.map(({ id }) => id);
}

/**
 * A note belongs to the day that it is about, which `created_at` holds, and to those on which it was edited. The days
 * on record are those that summaries go by, and they stay when the user's zone changes, so they overrule the instant.
 */
export function inPeriod(user: string, { since, until, days }: Period): Sql {
  const within = (time: Sql) =>
    sql`(${time} >= ${since ?? '-infinity'}::timestamptz AND ${time} < ${until ?? 'infinity'}::timestamptz)`;
  const [made, edited] = [within(sql`n.created_at`), within(sql`n.updated_at`)];
  // With EXISTS the planner may look up a few notes' days, where IN would have it read the whole period's.
  const hasDay = (which: Sql) =>
    sql`EXISTS (SELECT FROM nightloom.note_days WHERE note_id = n.id AND user_id = ${user} AND ${which})`;
  const named = hasDay(within(sql`named_at`));
  if (!days) return sql`(${made} OR ${edited} OR ${named})`;
  const onRecord = hasDay(
    sql`isfinite(day) AND day >= ${days.since ?? '-infinity'}::date AND day < ${days.until ?? 'infinity'}::date`,
  );
  const madeIsOnRecord = sql`EXISTS (
    SELECT FROM nightloom.note_days d, CAST(n.created_at AT TIME ZONE 'UTC' AS date) utc
    WHERE d.note_id = n.id AND d.first AND d.created_at = n.created_at AND d.day BETWEEN utc - 1 AND utc + 1 OFFSET 0)`;
  return sql`(${onRecord} OR ${edited} AND n.updated_at <> n.created_at OR ${made} AND NOT ${madeIsOnRecord})`;
}

/** A condition on the note `n`. */
export function passes(filter: Filter): Sql {
  const { user, tags, project, since, until } = filter;
  const tagged = (ids: number[]) => sql`n.id IN (SELECT note_id FROM nightloom.note_tags WHERE tag_id = ANY (${ids}))`;
  const conditions = [
    sql`n.user_id = ${user}`,
    ...tags.map(tagged),
    ...(project === undefined ? [] : [sql`(n.project = ${project} OR ${filter.orNoProject} AND n.project IS NULL)`]),
    ...(since || until ? [inPeriod(user, filter)] : []),
    ...filter.conditions,
  ];
  return join(conditions, ' AND ');
}

/**
 * The `id` of each duplicate that its original `n` can stand in for: it passes the filter, meets `answers`, and weighs
 * no less. A memory that was said again after something else is news, which its older original does not tell.
 */
export const foldable = (filter: Filter, answers = sql`true`) => sql`
  SELECT copy.id FROM nightloom.duplicates m
  JOIN nightloom.notes copy ON copy.id = m.note_id JOIN nightloom.notes n ON n.id = m.original_id
  WHERE ${passes(filter)} AND ${answers} AND n.importance >= copy.importance
    AND NOT (nightloom.is_generated_key(copy.key) AND EXISTS (
      SELECT FROM nightloom.notes other
      WHERE other.user_id = n.user_id AND other.updated_at > n.updated_at AND other.updated_at < copy.updated_at
        AND NOT EXISTS (SELECT FROM nightloom.duplicate_marks WHERE note_id = other.id AND original_id = n.id)))`;

/**
 * The best rows of `found`, which have an `id` and a `score`, with what breaks ties. A duplicate `f` is left out only
 * where its original was found too, as `o`, and `asWell` holds of the two. `OFFSET 0` keeps each a look-up for one
 * note, and so only the best are ever looked up.
 */
export function asHits(found: Sql, filter: Filter, most: number, asWell: Sql): Sql {
  const { user, hidesVaultDuplicates } = filter;
  const answers = sql`m.note_id = f.id AND EXISTS (SELECT FROM found o WHERE o.id = n.id AND ${asWell})`;
  return sql`
    WITH found AS MATERIALIZED (${found})
    SELECT f.*, n.updated_at AS "updatedAt", n.importance + CASE
      WHEN EXISTS (SELECT FROM nightloom.duplicate_marks WHERE original_id = n.id OFFSET 0)
      THEN (SELECT count(*) FROM nightloom.duplicates WHERE original_id = n.id) ELSE 0 END AS importance
    FROM (SELECT * FROM found ORDER BY score DESC OFFSET 0) f CROSS JOIN LATERAL (
      SELECT id, user_id, source, importance, updated_at FROM nightloom.notes WHERE id = f.id OFFSET 0) n
    WHERE n.user_id = ${user} AND CASE
      WHEN starts_with(n.source, 'vault:') AND NOT ${hidesVaultDuplicates} THEN true
      WHEN NOT EXISTS (SELECT FROM nightloom.duplicate_marks WHERE note_id = f.id OFFSET 0) THEN true
      ELSE NOT EXISTS (${foldable(filter, answers)} OFFSET 0) END
    ORDER BY f.score DESC, importance DESC, date_trunc('milliseconds', n.updated_at) DESC, f.id DESC LIMIT ${most}`;
}

export interface FoundNote extends Omit<ShownNote, 'body' | 'tags'> {
  id: number;
  tags: string[];
  /** The chunk that was asked for, else the body, or the part of a long one where the first of `patterns` matches. */
  text: string;
  /** How many vectors that chunk has. */
  windows: number;
}

export function readFound(
  db: Queryable,
  user: string,
  hits: { id: number; chunkHash: string | null }[],
  patterns: string[],
) {
  const place = sql`(
    SELECT at FROM unnest(${patterns}::text[]) WITH ORDINALITY given (pattern, turn),
      regexp_instr(n.body, pattern, 1, 1, 0, 'i') at
    WHERE at > 0 ORDER BY turn LIMIT 1)`;
  // A part that began inside the front matter would pass for prose.
  const propertiesEnd = sql`CASE WHEN left(n.body, 10) ~ '^\\W*---'
    THEN 10 + strpos(substr(n.body, 10, ${QUOTABLE_CHARACTERS}), E'\\n---') ELSE 0 END`;
  const start = sql`coalesce((
    SELECT at FROM (SELECT ${place} - ${QUOTABLE_CHARACTERS / 10} AS at OFFSET 0) lead WHERE at > ${propertiesEnd}), 1)`;
  return db.rows<FoundNote>(sql`
    SELECT n.id, n.key, n.source, n.project, n.metadata, n.created_at, n.updated_at, s.index_only, ${JUDGEMENTS},
      coalesce(s.title, s.heading) AS title,
      ARRAY(SELECT t.name FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
        WHERE nt.note_id = n.id ORDER BY nt.source DESC, t.key) AS tags,
      coalesce(
        (SELECT text FROM nightloom.note_chunks WHERE note_id = n.id AND hash = g.hash AND body_hash = n.body_hash LIMIT 1),
        CASE WHEN octet_length(n.body) <= ${QUOTABLE_CHARACTERS} THEN n.body
          ELSE substr(n.body, ${start}, ${QUOTABLE_CHARACTERS}) END) AS text,
      (SELECT count(*) FROM nightloom.chunk_vectors WHERE note_id = n.id AND chunk_hash = g.hash) AS windows
    FROM unnest(${hits.map(({ id }) => id)}::bigint[], ${hits.map(({ chunkHash }) => chunkHash)}::text[]) g (id, hash)
    JOIN nightloom.notes n ON n.id = g.id AND n.user_id = ${user}
    CROSS JOIN LATERAL (SELECT title, heading, index_only FROM nightloom.shown_notes WHERE id = g.id OFFSET 0) s`);
}

/** Those of these notes that pass the filter. */
export async function readPassing(db: Queryable, filter: Filter, ids: number[]) {
  if (ids.length === 0) return [];
  return db.rows<{ id: number; importance: number; updatedAt: Date }>(sql`
    SELECT n.id, n.importance, n.updated_at AS "updatedAt" FROM nightloom.notes n WHERE n.id = ANY (${ids}) AND ${passes(filter)}`);
}
