import { isLoggedSince, keysLoggedSince } from '../../platform/db/change-log.ts';
import { preferIndexes, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { linksNamed } from '../../platform/db/parses.ts';
import { LIMITS, MAX_NAME_BYTES } from '../../platform/markdown/limits.ts';
import { PARSER_VERSION } from '../../platform/markdown/parse-note.ts';

/** Raise this when the same notes would give other findings, so that every user is linted again. */
const RULES_VERSION = 3;

/** All that findings are made from and that the change log does not tell of, for the user `h.user_id`. */
const BASIS = sql`concat_ws(' ', files.hash, 'd' || digests.version, ${PARSER_VERSION}::int, ${RULES_VERSION}::int)`;
const USERS = sql`nightloom.user_heads h
  LEFT JOIN (SELECT user_id, sum(hashtextextended(path, 0)) AS hash FROM nightloom.attachments GROUP BY user_id) files
    ON files.user_id = h.user_id
  LEFT JOIN nightloom.lint_digest_versions digests ON digests.user_id = h.user_id`;

/**
 * One item for each user whose notes are all parsed: one note can mend or break a link in any other. The attachments
 * are read for the hash, so it is right with triggers off. Their changes have no date, and so give no `since`.
 */
export function usersToLint(job: string, step: string): Sql {
  return sql`
    SELECT h.user_id, h.user_id AS item, concat_ws(' ', h.seq, ${BASIS}) AS input_hash,
      CASE WHEN h.changed_at > coalesce(linted.done_at, '-infinity') THEN h.changed_at END AS since
    FROM ${USERS}
    JOIN nightloom.users u ON u.id = h.user_id
    LEFT JOIN nightloom.item_marks linted
      ON linted.job = ${job} AND linted.step = ${step} AND linted.owner = h.user_id AND linted.item = h.user_id
    WHERE NOT EXISTS (SELECT FROM nightloom.note_heads n WHERE n.user_id = h.user_id AND n.unparsed IS NOT NULL)`;
}

/**
 * The user's notes that meet a condition on `n`. Right after an import the planner knows nothing of these tables, and
 * would join two large sets in a nested loop. So each join in this file is a look-up by key, fenced by `LIMIT`.
 */
const notesWhere = (user: string, which: Sql) => sql`
  SELECT n.id, n.key, n.source, p.empty, p.failed, p.headings, p.blocks, n.index_only OR p.index_only AS hidden,
    n.conventions ->> 'dialect' IS NOT DISTINCT FROM 'logseq' AS opens_aliases, title.title,
    nullif(btrim(regexp_replace(lower(normalize(title.title, NFKC)), '\\s+', ' ', 'g')), '') AS folded
  FROM (SELECT * FROM nightloom.notes n WHERE ${which} OFFSET 0) n
  CROSS JOIN LATERAL (SELECT * FROM nightloom.note_parses WHERE note_id = n.id LIMIT 1) p
  CROSS JOIN LATERAL (SELECT coalesce(n.title, p.title,
    (SELECT title FROM nightloom.note_titles WHERE note_id = n.id AND origin IN ('heading', 'file-name')),
    p.heading) AS title) title
  WHERE n.user_id = ${user}`;

/**
 * The parts of a statement that make the stored findings which meet `among` the same as `found`. One that still holds
 * keeps its row and its id.
 */
const storeFound = (user: string, among: Sql) => sql`
  differences AS MATERIALIZED (
    SELECT stored.id, due.*
    FROM (
      SELECT DISTINCT ON (1, 2, 3) note_id, rule, md5(subject) AS subject, target, position
      FROM found ORDER BY 1, 2, 3, position) due
    FULL JOIN (SELECT * FROM (SELECT * FROM nightloom.lint_findings WHERE ${among} OFFSET 0) f WHERE user_id = ${user}) stored
      USING (note_id, rule, subject)
    WHERE stored.id IS NULL OR due.note_id IS NULL OR stored.target IS DISTINCT FROM due.target
  ), cleared AS (
    DELETE FROM nightloom.lint_findings WHERE id = ANY (ARRAY(SELECT id FROM differences WHERE note_id IS NULL))
  ), written AS (
    INSERT INTO nightloom.lint_findings (user_id, note_id, rule, subject, target)
    SELECT ${user}::text, note_id, rule, subject, target FROM differences WHERE note_id IS NOT NULL
    ORDER BY note_id, position, rule
    ON CONFLICT (note_id, rule, subject) DO UPDATE SET user_id = excluded.user_id, target = excluded.target
  )`;

type Counts = { found: number; cleared: number };
const COUNTS = sql`count(*) FILTER (WHERE id IS NULL) AS found, count(*) FILTER (WHERE note_id IS NULL) AS cleared`;
const LATER_RULES = sql`'orphan', 'duplicate-title', 'contradiction'`;

/**
 * The parts of a statement that bring `lint_notes` up to date at these keys. `changes` then holds each key's two
 * versions, and `relinted` the notes themselves and those with a link that one of them may answer otherwise than before.
 */
const recordNotes = (user: string, keys: Sql) => sql`
  keys AS MATERIALIZED (${keys}), seen AS MATERIALIZED (
    SELECT md5(key) AS key_hash, id AS note_id, names, CASE WHEN NOT hidden THEN md5(folded) END AS title,
      md5(ROW(id, names, hidden, failed, headings, blocks)::text) AS face
    FROM keys k, LATERAL (${notesWhere(user, sql`n.user_id = ${user} AND n.key = k.changed`)}) n,
      LATERAL (SELECT ARRAY(SELECT md5(name) FROM nightloom.note_names WHERE note_id = n.id ORDER BY 1) AS names OFFSET 0) named
  ), changes AS MATERIALIZED (
    SELECT key_hash, seen.note_id, was.note_id AS old_id, seen.face IS DISTINCT FROM was.face AS refaced,
      seen.names || was.names AS names, seen.title, was.title AS old_title
    FROM seen FULL JOIN (
      SELECT was.* FROM keys, LATERAL (
        SELECT * FROM nightloom.lint_notes WHERE user_id = ${user} AND key_hash = md5(changed) LIMIT 1) was) was USING (key_hash)
  ), forgotten AS (
    DELETE FROM nightloom.lint_notes
    WHERE user_id = ${user} AND key_hash = ANY (ARRAY(SELECT key_hash FROM changes WHERE note_id IS NULL))
  ), recorded AS (
    INSERT INTO nightloom.lint_notes AS was (user_id, key_hash, note_id, names, title, face) SELECT ${user}::text, * FROM seen
    ON CONFLICT (user_id, key_hash) DO UPDATE
    SET note_id = excluded.note_id, names = excluded.names, title = excluded.title, face = excluded.face
    WHERE (was.title, was.face) IS DISTINCT FROM (excluded.title, excluded.face)
  ), relinted AS MATERIALIZED (
    SELECT id FROM changes, unnest(ARRAY[note_id, old_id]) id WHERE id IS NOT NULL
    UNION SELECT note_id FROM (SELECT DISTINCT unnest(names) AS hash FROM changes WHERE refaced) named,
      LATERAL ${linksNamed(user, sql`named.hash`)} linking
    -- A duplicate counts as activity unless its original does.
    UNION SELECT note_id FROM nightloom.duplicate_marks WHERE original_id = ANY (ARRAY(SELECT note_id FROM changes))
  )`;

/**
 * Lints what the notes at these keys can have changed, but for the later rules, and gives the notes that those must
 * look at. It is one statement, so that what it records of the notes is what the findings were made from.
 */
function lintLinks(tx: Queryable, user: string, keys: Sql, basis: string) {
  const ids = sql`ANY (ARRAY(TABLE relinted))`;
  return tx.one<Counts & { touched: number[]; titles: string[] }>(sql`
    WITH ${recordNotes(user, keys)}, notes AS MATERIALIZED (${notesWhere(user, sql`n.id = ${ids}`)}),
    files AS MATERIALIZED (
      SELECT jsonb_object_agg(name, count) AS by_name, jsonb_object_agg(name, true) FILTER (WHERE whole) AS by_path
      FROM (
        SELECT name, count(*), bool_or(name = names[1]) AS whole
        FROM nightloom.attachments, unnest(names) name WHERE user_id = ${user} GROUP BY name
      ) named
    ), links AS MATERIALIZED (
      SELECT n.hidden, l.note_id, l.position, l.target, l.name, l.heading, l.block, l.target_id,
        l.by_alias AND NOT n.opens_aliases AS bare_alias,
        CASE WHEN l.target_id IS NOT NULL THEN coalesce(l.candidates, 1)
          WHEN (SELECT by_path FROM files) ?| ARRAY[l.beside_path, l.name] THEN 1
          ELSE coalesce(((SELECT by_name FROM files) -> l.name)::int, 0) END AS candidates
      FROM notes n
      CROSS JOIN LATERAL (SELECT * FROM nightloom.resolved_links WHERE note_id = n.id LIMIT ${LIMITS.links}) l
    ), results AS MATERIALIZED (
      SELECT id, first_day, last_day FROM nightloom.digests WHERE user_id = ${user} AND result IS NOT NULL
    ), relinked AS MATERIALIZED (
      SELECT note_id, target_id, was.user_id IS NULL AS added
      FROM (SELECT DISTINCT note_id, target_id, true AS stands FROM links WHERE target_id <> note_id) now
      FULL JOIN (SELECT * FROM nightloom.lint_links WHERE user_id = ${user} AND note_id = ${ids}) was USING (note_id, target_id)
      WHERE was.user_id IS NULL OR stands IS NULL
    ), unlinked AS (
      DELETE FROM nightloom.lint_links WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM nightloom.lint_links l WHERE (l.user_id, l.note_id, l.target_id) = (${user}, r.note_id, r.target_id))
        FROM relinked r WHERE NOT added))
    ), linked AS (
      INSERT INTO nightloom.lint_links SELECT ${user}::text, note_id, target_id FROM relinked WHERE added
    ), found (note_id, rule, subject, target, position) AS (
      SELECT note_id, CASE WHEN candidates = 0 THEN 'broken-link' ELSE 'ambiguous-link' END, name, target, position
      FROM links WHERE NOT hidden AND candidates <> 1

      UNION ALL
      SELECT note_id, 'alias-link', name, target, position FROM links WHERE NOT hidden AND bare_alias AND candidates = 1

      UNION ALL
      SELECT l.note_id, 'broken-heading', l.target_id || '#' || place,
        l.target || '#' || coalesce(
          (SELECT part FROM nightloom.note_links WHERE note_id = l.note_id AND position = l.position), place),
        l.position
      FROM links l, coalesce(l.heading, '^' || l.block) place
      WHERE NOT l.hidden AND l.candidates = 1 AND place IS NOT NULL AND (
        -- What an index_only note holds is not told, and what the parser left out is not known.
        SELECT NOT shown.index_only AND NOT p.failed
          AND cardinality(p.headings) < ${LIMITS.headings} AND cardinality(p.blocks) < ${LIMITS.blocks}
          AND CASE WHEN l.block IS NULL THEN l.heading <> ALL (p.headings) ELSE l.block <> ALL (p.blocks) END
        FROM nightloom.note_parses p JOIN nightloom.shown_notes shown ON shown.id = p.note_id
        -- A document has pages and sheets, as in report.pdf#page=3.
        WHERE p.note_id = l.target_id AND NOT EXISTS (SELECT FROM nightloom.documents WHERE note_id = p.note_id))

      UNION ALL
      SELECT id, 'empty', '', NULL, 0 FROM notes WHERE NOT hidden AND empty

      UNION ALL
      SELECT n.id, 'stale', name, name, 0 FROM notes n, LATERAL (
        SELECT digest_id FROM (
          SELECT d.id AS digest_id, a.hash FROM (SELECT * FROM nightloom.activity WHERE note_id = n.id OFFSET 0) a
          JOIN results d ON a.day BETWEEN d.first_day AND d.last_day
          UNION ALL SELECT digest_id, -hash FROM nightloom.digest_notes WHERE note_id = n.id
        ) both_sides GROUP BY digest_id HAVING sum(hash) <> 0) late,
        LATERAL (SELECT concat_ws(' ', kind, period) AS name FROM nightloom.digests WHERE id = digest_id AND result IS NOT NULL LIMIT 1) d
      WHERE NOT hidden
    ), ${storeFound(user, sql`note_id = ${ids} AND rule NOT IN (${LATER_RULES})`)}, state AS (
      -- A note that is logged and not yet parsed must be looked at again.
      INSERT INTO nightloom.lint_states (user_id, seq, basis) SELECT user_id, seq, ${basis} FROM nightloom.user_heads
      WHERE user_id = ${user} AND NOT EXISTS (SELECT FROM nightloom.note_heads WHERE user_id = ${user} AND unparsed IS NOT NULL)
      ON CONFLICT (user_id) DO UPDATE SET seq = excluded.seq, basis = excluded.basis
    )
    SELECT ${COUNTS}, to_json(ARRAY(TABLE relinted UNION SELECT target_id FROM relinked)) AS touched,
      ARRAY(SELECT DISTINCT unnest(ARRAY[title, old_title]) FROM changes WHERE title IS DISTINCT FROM old_title) AS titles
    FROM differences`);
}

/** The rules that ask what else there is, for these notes and for those that bear one of these titles. */
function lintCompany(tx: Queryable, user: string, touched: number[], titles: string[]) {
  const ids = sql`ANY (ARRAY(TABLE asked))`;
  return tx.one<Counts>(sql`
    WITH asked AS MATERIALIZED (
      SELECT unnest(${touched}::bigint[])
      UNION SELECT note_id FROM nightloom.lint_notes WHERE user_id = ${user} AND title = ANY (${titles}::text[])
    ), notes AS MATERIALIZED (${notesWhere(user, sql`n.id = ${ids}`)}), found (note_id, rule, subject, target, position) AS (
      SELECT id, 'orphan', '', NULL, 0 FROM notes n WHERE NOT hidden AND (source = 'api' OR source LIKE 'vault:%')
        AND NOT EXISTS (SELECT FROM nightloom.lint_links WHERE user_id = ${user} AND note_id = n.id OFFSET 0)
        AND NOT EXISTS (SELECT FROM nightloom.lint_links WHERE user_id = ${user} AND target_id = n.id OFFSET 0)

      UNION ALL
      SELECT id, 'duplicate-title', folded, left(title, ${MAX_NAME_BYTES}), 0 FROM notes n WHERE NOT hidden AND EXISTS (
        SELECT FROM nightloom.lint_notes WHERE user_id = ${user} AND title = md5(folded) AND note_id <> n.id OFFSET 0)

      UNION ALL
      SELECT note_id, 'contradiction', subject, NULL, 0 FROM nightloom.contradictions WHERE user_id = ${user} AND note_id IS NOT NULL
    ), ${storeFound(user, sql`note_id = ${ids} AND rule IN (${LATER_RULES}) OR user_id = ${user} AND rule = 'contradiction'`)}
    SELECT ${COUNTS} FROM differences`);
}

/** Before a lint of all notes: drops what is kept of those that are gone, and the place in the change log. */
async function forgetGone(tx: Queryable, user: string): Promise<void> {
  const gone = (name: Sql) => sql`
    DELETE FROM ${name} WHERE user_id = ${user} AND note_id = ANY (ARRAY(
      SELECT note_id FROM ${name} WHERE user_id = ${user} EXCEPT SELECT id FROM nightloom.notes WHERE user_id = ${user}))`;
  // A note deleted with triggers off leaves its names behind, and links would go on resolving to it.
  await tx.run(sql`
    WITH names AS (${gone(sql`nightloom.note_names`)}), findings AS (${gone(sql`nightloom.lint_findings`)}),
      links AS (${gone(sql`nightloom.lint_links`)}), 
      notes AS (DELETE FROM nightloom.lint_notes WHERE user_id = ${user} AND key_hash = ANY (ARRAY(
        SELECT key_hash FROM nightloom.lint_notes WHERE user_id = ${user}
        EXCEPT SELECT md5(key) FROM nightloom.notes WHERE user_id = ${user})))
    DELETE FROM nightloom.lint_states WHERE user_id = ${user}`);
}

/** Brings a user's findings up to date, from the changes since the last lint where the change log tells them all. */
export async function lintUser(tx: Queryable, user: string): Promise<Counts> {
  const { basis, seq } = await tx.one<{ basis: string; seq: number | null }>(sql`
    SELECT ${BASIS} AS basis, (
      SELECT seq FROM nightloom.lint_states s
      WHERE s.user_id = h.user_id AND s.basis = ${BASIS} AND ${isLoggedSince(sql`s.user_id`, sql`s.seq`)}) AS seq
    FROM ${USERS} WHERE h.user_id = ${user}`);
  if (seq === null) await forgetGone(tx, user);
  await preferIndexes(tx);
  const keys =
    seq === null
      ? sql`SELECT key AS changed FROM nightloom.notes WHERE user_id = ${user}`
      : sql`SELECT key AS changed FROM nightloom.outbox WHERE user_id = ${user} UNION ${keysLoggedSince(sql`${user}`, sql`${seq}`)}`;
  const first = await lintLinks(tx, user, keys, basis);
  const second = await lintCompany(tx, user, first.touched, first.titles);
  return { found: first.found + second.found, cleared: first.cleared + second.cleared };
}

/** The notes whose activity in the period of the digest `d` is not what its result was made from. */
export const LATE_NOTES = sql`(
  SELECT note_id FROM (
    SELECT note_id, hash FROM nightloom.activity WHERE user_id = d.user_id AND day BETWEEN d.first_day AND d.last_day
    UNION ALL SELECT note_id, -hash FROM nightloom.digest_notes WHERE digest_id = d.id
  ) both_sides GROUP BY note_id HAVING sum(hash) <> 0)`;
