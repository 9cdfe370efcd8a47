import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { LIMITS, MAX_NAME_BYTES } from '../../platform/markdown/limits.ts';
import { PARSER_VERSION } from '../../platform/markdown/parse-note.ts';

/** Raise this when the same notes would give other findings, so that every user is linted again. */
const RULES_VERSION = 3;

/**
 * One item for each user whose notes are all parsed: one note can mend or break a link in any other. The attachments
 * are read for the hash, so it is right with triggers off. Their changes have no date, and so give no `since`.
 */
export function usersToLint(job: string, step: string): Sql {
  return sql`
    SELECT h.user_id, h.user_id AS item,
      concat_ws(' ', h.seq, files.hash, 'd' || digests.version, ${PARSER_VERSION}::int, ${RULES_VERSION}::int) AS input_hash,
      CASE WHEN h.changed_at > coalesce(linted.done_at, '-infinity') THEN h.changed_at END AS since
    FROM nightloom.user_heads h
    JOIN nightloom.users u ON u.id = h.user_id
    LEFT JOIN (SELECT user_id, sum(hashtextextended(path, 0)) AS hash FROM nightloom.attachments GROUP BY user_id) files
      ON files.user_id = h.user_id
    LEFT JOIN nightloom.lint_digest_versions digests ON digests.user_id = h.user_id
    LEFT JOIN nightloom.item_marks linted
      ON linted.job = ${job} AND linted.step = ${step} AND linted.owner = h.user_id AND linted.item = h.user_id
    WHERE NOT EXISTS (SELECT FROM nightloom.note_heads n WHERE n.user_id = h.user_id AND n.unparsed IS NOT NULL)`;
}

/**
 * Every finding as `note_id`, `rule`, `subject` and `target`. Right after an import the planner knows nothing of these
 * tables, and would join two large sets in a nested loop. So each join here is a look-up by key, fenced by `LIMIT`.
 */
function findingsOf(user: string): Sql {
  return sql`
    WITH notes AS MATERIALIZED (
      SELECT n.id, n.source, p.empty, n.index_only OR p.index_only AS hidden,
        n.conventions ->> 'dialect' IS NOT DISTINCT FROM 'logseq' AS opens_aliases,
        coalesce(n.title, p.title,
          (SELECT title FROM nightloom.note_titles WHERE note_id = n.id AND origin IN ('heading', 'file-name')),
          p.heading) AS title
      FROM nightloom.notes n
      CROSS JOIN LATERAL (SELECT * FROM nightloom.note_parses WHERE note_id = n.id LIMIT 1) p
      WHERE n.user_id = ${user}
    ), files AS MATERIALIZED (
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
    ), titled AS (
      SELECT id, title, folded, count(*) OVER (PARTITION BY folded) AS bearers
      FROM notes, btrim(regexp_replace(lower(normalize(title, NFKC)), '\\s+', ' ', 'g')) folded
      WHERE NOT hidden AND folded <> ''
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
      SELECT id, 'orphan', '', NULL, 0 FROM (
        SELECT id FROM notes WHERE NOT hidden AND (source = 'api' OR source LIKE 'vault:%')
        EXCEPT SELECT unnest(ARRAY[note_id, target_id]) FROM links WHERE target_id <> note_id
      ) unlinked

      UNION ALL
      SELECT id, 'empty', '', NULL, 0 FROM notes WHERE NOT hidden AND empty

      UNION ALL
      SELECT id, 'duplicate-title', folded, left(title, ${MAX_NAME_BYTES}), 0 FROM titled WHERE bearers > 1

      UNION ALL
      SELECT late.note_id, 'stale', name, name, 0
      FROM nightloom.digests d, concat_ws(' ', d.kind, d.period) name, LATERAL ${LATE_NOTES} late
      WHERE d.user_id = ${user} AND d.result IS NOT NULL
        AND (SELECT user_id = d.user_id FROM nightloom.eligible_notes WHERE id = late.note_id)

      UNION ALL
      SELECT note_id, 'contradiction', subject, NULL, 0 FROM nightloom.contradictions WHERE user_id = ${user} AND note_id IS NOT NULL
    )
    SELECT DISTINCT ON (1, 2, 3) note_id, rule, md5(subject) AS subject, target, position
    FROM found ORDER BY 1, 2, 3, position`;
}

/** Brings a user's findings up to date. One that still holds keeps its row and its id. */
export async function lintUser(tx: Queryable, user: string): Promise<{ found: number; cleared: number }> {
  // A note deleted with triggers off leaves its names behind, and links would go on resolving to it.
  await tx.run(sql`
    DELETE FROM nightloom.note_names WHERE note_id = ANY (ARRAY(
      SELECT note_id FROM nightloom.note_names WHERE user_id = ${user}
      EXCEPT SELECT id FROM nightloom.notes WHERE user_id = ${user}))`);
  return tx.one(sql`
    WITH differences AS MATERIALIZED (
      SELECT stored.id, due.*
      FROM (${findingsOf(user)}) due
      FULL JOIN (SELECT * FROM nightloom.lint_findings WHERE user_id = ${user}) stored USING (note_id, rule, subject)
      WHERE stored.id IS NULL OR due.note_id IS NULL OR stored.target IS DISTINCT FROM due.target
    ), cleared AS (
      DELETE FROM nightloom.lint_findings WHERE id = ANY (ARRAY(SELECT id FROM differences WHERE note_id IS NULL))
    ), written AS (
      INSERT INTO nightloom.lint_findings (user_id, note_id, rule, subject, target)
      SELECT ${user}::text, note_id, rule, subject, target FROM differences WHERE note_id IS NOT NULL
      ORDER BY note_id, position, rule
      ON CONFLICT (note_id, rule, subject) DO UPDATE SET user_id = excluded.user_id, target = excluded.target
    )
    SELECT count(*) FILTER (WHERE id IS NULL) AS found, count(*) FILTER (WHERE note_id IS NULL) AS cleared
    FROM differences`);
}

/** The notes whose activity in the period of the digest `d` is not what its result was made from. */
export const LATE_NOTES = sql`(
  SELECT note_id FROM (
    SELECT note_id, hash FROM nightloom.activity WHERE user_id = d.user_id AND day BETWEEN d.first_day AND d.last_day
    UNION ALL SELECT note_id, -hash FROM nightloom.digest_notes WHERE digest_id = d.id
  ) both_sides GROUP BY note_id HAVING sum(hash) <> 0)`;
