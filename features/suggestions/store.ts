import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import type { Dialect } from '../../platform/markdown/conventions.ts';
import { enqueue, PAGE_NOTES } from './index-store.ts';
import type { LinkingNote, Suggestion } from './ranking.ts';

/** Of one note's broken links, so many are looked into. */
const MOST_BROKEN = 50;

export const pagesToSuggest = (): Sql => sql`
  SELECT user_id, note_id - note_id % ${PAGE_NOTES} AS item, md5(string_agg(ticket::text, '' ORDER BY note_id)) AS input_hash
  FROM nightloom.link_queue GROUP BY 1, 2`;

export interface QueuedNote extends LinkingNote {
  changed: boolean;
  bodyHash: string;
}

/** A note that takes no part comes without its text, and so does a document, which can only be linked to. */
export function readQueued(db: Queryable, user: string, page: number): Promise<QueuedNote[]> {
  return db.rows(sql`
    SELECT q.note_id AS id, q.changed, n.key, n.body_hash AS "bodyHash", links.*,
      CASE WHEN n.parsed AND NOT n.index_only AND EXISTS (SELECT FROM nightloom.link_terms WHERE note_id = n.id)
        AND NOT EXISTS (SELECT FROM nightloom.documents WHERE note_id = n.id) THEN n.body ELSE '' END AS body
    FROM nightloom.link_queue q, LATERAL (SELECT * FROM nightloom.shown_notes WHERE id = q.note_id LIMIT 1) n, LATERAL (
      SELECT coalesce(json_agg(DISTINCT target_id) FILTER (WHERE target_id IS NOT NULL), '[]') AS linked,
        coalesce((array_agg(DISTINCT target) FILTER (WHERE target_id IS NULL AND name !~ '\\.[a-z][a-z0-9]{1,5}$'))
          [1:${MOST_BROKEN}], '{}') AS broken
      FROM nightloom.resolved_links WHERE note_id = q.note_id) links
    WHERE q.user_id = ${user} AND q.note_id >= ${page} AND q.note_id < ${page}::bigint + ${PAGE_NOTES}`);
}

/** One that still holds keeps its id. Notes are related both ways, so those that a changed note found are queued. */
export async function saveSuggestions(tx: Queryable, user: string, notes: (QueuedNote & { found: Suggestion[] })[]) {
  const ids = notes.map(({ id }) => id);
  const rows = notes.flatMap(({ id, bodyHash, changed, found }) =>
    found.map((each) => ({ ...each, id, changed, body_hash: bodyHash, score: Math.round(1e6 * each.score) })),
  );
  const columns = 'id bigint, target bigint, kind text, mends text, text text, quote text, score int, body_hash text';
  await tx.run(sql`
    WITH given AS (
      SELECT * FROM ${table(rows, columns)} g
      WHERE (SELECT true FROM nightloom.notes WHERE id = g.target FOR KEY SHARE)
        AND (kind <> 'related' OR (
          SELECT true FROM nightloom.resolved_links WHERE note_id = g.target AND target_id = g.id LIMIT 1) IS NULL)
    ), served AS (
      DELETE FROM nightloom.link_queue WHERE note_id = ANY (${ids})
    ), outdated AS (
      DELETE FROM nightloom.link_suggestions WHERE note_id = ANY (${ids})
        AND (note_id, target_id, kind, mends) NOT IN (SELECT id, target, kind, mends FROM given)
    )
    INSERT INTO nightloom.link_suggestions AS s (user_id, note_id, target_id, kind, mends, text, quote, score, body_hash)
    SELECT ${user}::text, * FROM given ORDER BY id, score DESC
    ON CONFLICT (note_id, target_id, kind, mends) DO UPDATE
    SET (user_id, text, quote, score, body_hash) =
      (excluded.user_id, excluded.text, excluded.quote, excluded.score, excluded.body_hash)
    WHERE (s.score, s.body_hash) <> (excluded.score, excluded.body_hash)`);
  const related = rows.filter(({ kind, changed, target }) => kind === 'related' && changed && !ids.includes(target));
  await enqueue(tx, user, sql`SELECT unnest(${related.map(({ target }) => target)}::bigint[])`);
}

export interface ShownSuggestion extends Omit<Suggestion, 'target' | 'mends'> {
  id: number;
  note: string;
  target: string;
  mends: string | null;
  editable: boolean;
  noteId: number;
  targetId: number;
  bodyHash: string;
  current: boolean;
  dismissed: boolean;
}

const DISMISSES = sql`(d.note_id = s.note_id AND d.target_id = s.target_id)
  OR (s.kind = 'related' AND d.note_id = s.target_id AND d.target_id = s.note_id)`;

/** Read through `eligible_notes`, so that a suggestion goes with either of its notes before any job has run. */
const shown = (user: string): Sql => sql`(
  SELECT s.id, n.key AS note, t.key AS target, s.kind, s.text, s.quote, nullif(s.mends, '') AS mends, s.score,
    s.note_id AS "noteId", s.target_id AS "targetId", s.body_hash AS "bodyHash",
    s.body_hash = n.body_hash AND strpos(n.body, s.quote) > 0 AS current,
    n.source = 'api' OR EXISTS (
      SELECT FROM nightloom.vaults WHERE user_id = ${user} AND 'vault:' || id = n.source AND editable) AS editable,
    (SELECT true FROM nightloom.link_dismissals d WHERE ${DISMISSES} LIMIT 1) IS NOT NULL AS dismissed
  FROM nightloom.link_suggestions s,
    LATERAL (SELECT * FROM nightloom.eligible_notes WHERE id = s.note_id AND user_id = ${user} LIMIT 1) n,
    LATERAL (SELECT key FROM nightloom.eligible_notes WHERE id = s.target_id AND user_id = ${user} LIMIT 1) t
  WHERE s.user_id = ${user}) shown`;

export interface SuggestionFilter {
  note?: string | undefined;
  dismissed: boolean;
}

export function listSuggestions(
  db: Queryable,
  user: string,
  { note, dismissed }: SuggestionFilter,
  after: { score: number; id: number } | undefined,
  limit: number,
): Promise<ShownSuggestion[]> {
  const ofNote = sql`"noteId" = (SELECT id FROM nightloom.notes WHERE user_id = ${user} AND key = ${note})`;
  return db.rows(sql`
    SELECT * FROM ${shown(user)} WHERE current AND dismissed = ${dismissed} AND ${note === undefined ? sql`true` : ofNote}
      AND ${after ? sql`(-score::bigint, id) > (${-after.score}, ${after.id})` : sql`true`}
    ORDER BY score DESC, id LIMIT ${limit}`);
}

export function findSuggestion(db: Queryable, user: string, id: number): Promise<ShownSuggestion | undefined> {
  return db.first(sql`SELECT * FROM ${shown(user)} WHERE id = ${id}`);
}

export async function setDismissed(db: Queryable, id: number, dismissed: boolean): Promise<void> {
  await db.run(
    dismissed
      ? sql`
        INSERT INTO nightloom.link_dismissals
        SELECT s.user_id, n.id, t.id, nightloom.hash_name(n.key), nightloom.hash_name(t.key) FROM nightloom.link_suggestions s
        JOIN nightloom.notes n ON n.id = s.note_id JOIN nightloom.notes t ON t.id = s.target_id WHERE s.id = ${id}`
      : sql`DELETE FROM nightloom.link_dismissals d USING nightloom.link_suggestions s WHERE s.id = ${id} AND (${DISMISSES})`,
  );
}

/** Whether a link with this name, wherever it stands, can only mean this note. */
export async function meansOnly(db: Queryable, user: string, name: string, noteId: number): Promise<boolean> {
  const { only } = await db.one<{ only: boolean | null }>(sql`
    SELECT bool_and(note_id = ${noteId}) AS "only" FROM nightloom.note_names
    WHERE user_id = ${user} AND md5(name) = md5(${name}) AND kind <> 'alias'`);
  return only === true;
}

export function readAutoTags(db: Queryable, user: string, key: string) {
  return db.first<{ id: number; dialect: Dialect | null; tags: string[] }>(sql`
    SELECT id, conventions ->> 'dialect' AS dialect, ARRAY(SELECT name FROM nightloom.note_tags JOIN nightloom.tags t ON t.id = tag_id
      WHERE note_id = n.id AND source = 'auto' ORDER BY t.key) AS tags
    FROM nightloom.notes n WHERE user_id = ${user} AND key = ${key}`);
}
