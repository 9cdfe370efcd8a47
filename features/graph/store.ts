import { type Database, type Queryable, sql, table } from '../../platform/db/database.ts';
import { linksNamed } from '../../platform/db/parses.ts';
import type { GraphRows } from './assembly.ts';
import { type Changed, isAmong } from './changes-store.ts';
import type { Fact, NoteMaterial } from './facts.ts';
import type { Mention } from './identity/mentions.ts';
import { replaceMentions } from './identity/resolution-store.ts';
import { readEntities } from './identity/store.ts';

const FACT_COLUMNS = `origin text, source text, source_label text, source_kind text, relation text, target text,
  target_label text, target_kind text, quote text, chunk_hash text, found_by text`;

/** Aliases are read from so much of a note's start, since the index of names does not keep their capitals. */
const FRONT_MATTER_CHARS = 20_000;

export interface StaleNote {
  id: number;
  fingerprint: string;
  bytes: number;
}

/** Notes whose published share no longer matches the note, or the results for its chunks. */
export function listStaleNotes(tx: Queryable, user: string, changed: Changed): Promise<StaleNote[]> {
  return tx.rows(sql`
    WITH results AS (
      SELECT c.note_id, concat_ws(' ', count(k.chunk_hash), count(e.id), max(e.id)) AS stamp
      FROM nightloom.note_chunks c
      LEFT JOIN nightloom.chunk_names k ON k.user_id = ${user} AND k.chunk_hash = c.hash
      LEFT JOIN nightloom.extractions e ON e.user_id = ${user} AND e.chunk_hash = c.hash
      WHERE c.user_id = ${user} AND ${isAmong(changed, sql`c.note_id`)} GROUP BY c.note_id
    )
    SELECT n.id, current.fingerprint, octet_length(n.body) AS bytes
    FROM nightloom.eligible_notes n
    LEFT JOIN results r ON r.note_id = n.id
    LEFT JOIN nightloom.graph_notes g ON g.note_id = n.id
    CROSS JOIN md5(ROW(n.content_hash, n.parse_hash, r.stamp)::text) current (fingerprint)
    WHERE n.user_id = ${user} AND ${isAmong(changed, sql`n.id`)} AND g.fingerprint IS DISTINCT FROM current.fingerprint ORDER BY n.id`);
}

/** With `asksAll`, the extractor reads every chunk, and not only those with questions. */
export function readMaterial(tx: Queryable, ids: number[], asksAll: boolean) {
  return tx.rows<Omit<NoteMaterial, 'title' | 'aliases'> & { key: string; title: string | null; opening: string }>(sql`
    SELECT n.id, n.key, n.title,
      CASE WHEN EXISTS (SELECT FROM nightloom.note_names WHERE note_id = n.id AND kind = 'alias')
        THEN left(n.body, ${FRONT_MATTER_CHARS}) ELSE '' END AS opening,
      ARRAY(SELECT jsonb_build_object('key', t.key, 'name', t.name)
        FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id WHERE nt.note_id = n.id) AS tags,
      ARRAY(SELECT jsonb_build_object('hash', c.hash, 'text', c.text, 'names', coalesce(k.entities, '[]'),
          'asked', ${asksAll} OR k.questions IS DISTINCT FROM 0, 'extractions', ARRAY(
          SELECT result FROM nightloom.extractions WHERE user_id = n.user_id AND chunk_hash = c.hash ORDER BY id DESC))
        FROM nightloom.note_chunks c
        LEFT JOIN nightloom.chunk_names k ON k.user_id = n.user_id AND k.chunk_hash = c.hash
        WHERE c.note_id = n.id ORDER BY position) AS chunks,
      ARRAY(SELECT to_jsonb(f) FROM nightloom.graph_facts f WHERE f.note_id = n.id) AS published
    FROM nightloom.eligible_notes n WHERE n.id = ANY (${ids})`);
}

export interface Share {
  id: number;
  fingerprint: string;
  label: string;
  facts: Fact[];
  mentions: Mention[];
}

export async function replaceShares(tx: Queryable, user: string, shares: Share[]): Promise<void> {
  const notes = shares.map(({ id, fingerprint, label }) => ({ id, fingerprint, label }));
  const facts = shares.flatMap(({ id, facts }) => facts.map((fact) => ({ ...fact, note_id: id, user_id: user })));
  await tx.run(sql`
    WITH old AS (DELETE FROM nightloom.graph_facts WHERE note_id = ANY (${notes.map(({ id }) => id)})),
      drifted AS (UPDATE nightloom.graph_states SET drift = drift + ${shares.length} WHERE user_id = ${user})
    INSERT INTO nightloom.graph_notes (note_id, user_id, fingerprint, label)
    SELECT id, ${user}, fingerprint, label FROM ${table(notes, 'id bigint, fingerprint text, label text')} notes
    ON CONFLICT (note_id) DO UPDATE SET user_id = excluded.user_id, fingerprint = excluded.fingerprint, label = excluded.label`);
  await tx.run(sql`INSERT INTO nightloom.graph_facts ${table(facts, `note_id bigint, user_id text, ${FACT_COLUMNS}`)}`);
  await replaceMentions(tx, user, shares);
}

/** These notes, and those with a link that meant one of them or may now. */
async function withLinking(tx: Queryable, user: string, ids: number[]): Promise<number[]> {
  const linking = await tx.rows<{ note_id: number }>(sql`
    SELECT note_id FROM nightloom.graph_links WHERE target_id = ANY (${ids}::bigint[])
    UNION SELECT l.note_id FROM (SELECT DISTINCT md5(name) AS hash FROM nightloom.note_names WHERE note_id = ANY (${ids}::bigint[])) named,
      LATERAL ${linksNamed(user, sql`named.hash`)} l`);
  return [...ids, ...linking.map(({ note_id }) => note_id)];
}

/** Any note's name can change what another's link means. Only the differences are written. */
export async function syncLinks(tx: Queryable, user: string, changed: Changed): Promise<void> {
  const notes = changed && (await withLinking(tx, user, changed));
  await tx.run(sql`
    WITH wanted AS MATERIALIZED (
      SELECT DISTINCT ON (l.note_id, l.target_id) l.note_id, l.target_id, l.quote
      FROM nightloom.resolved_links l
      WHERE l.user_id = ${user} AND ${isAmong(notes, sql`l.note_id`)} AND l.target_id <> l.note_id
        AND EXISTS (SELECT FROM nightloom.graph_notes WHERE note_id = l.note_id)
        AND EXISTS (SELECT FROM nightloom.graph_notes WHERE note_id = l.target_id)
      ORDER BY l.note_id, l.target_id, l.position
    ), changed AS (
      SELECT note_id, target_id, w.quote
      FROM wanted w FULL JOIN (
        SELECT * FROM nightloom.graph_links WHERE user_id = ${user} AND ${isAmong(notes, sql`note_id`)}) g USING (note_id, target_id)
      WHERE w.quote IS DISTINCT FROM g.quote
    ), dropped AS (
      DELETE FROM nightloom.graph_links g USING changed c
      WHERE c.quote IS NULL AND g.note_id = c.note_id AND g.target_id = c.target_id
    )
    INSERT INTO nightloom.graph_links (note_id, target_id, user_id, quote)
    SELECT note_id, target_id, ${user}, quote FROM changed WHERE quote IS NOT NULL
    ON CONFLICT (note_id, target_id) DO UPDATE SET quote = excluded.quote`);
}

/** A note that was deleted or made `index_only` a moment ago is already left out. */
export function readGraphRows(db: Database, user: string): Promise<GraphRows> {
  return db.snapshot(async (tx) => ({
    notes: await tx.rows(sql`
      SELECT n.id, n.key, g.label FROM nightloom.graph_notes g JOIN nightloom.shown_notes n ON n.id = g.note_id
      WHERE g.user_id = ${user} AND n.user_id = ${user} AND NOT n.index_only`),
    links: await tx.rows(sql`SELECT * FROM nightloom.graph_links WHERE user_id = ${user}`),
    facts: await tx.rows(sql`SELECT * FROM nightloom.graph_facts WHERE user_id = ${user}`),
    mentions: await tx.rows(
      sql`SELECT note_id, node, entity_id FROM nightloom.entity_mentions WHERE user_id = ${user}`,
    ),
    entities: await readEntities(tx, user),
    communities: await tx.rows(sql`SELECT node, community FROM nightloom.graph_communities WHERE user_id = ${user}`),
  }));
}

/** Shares of notes that turned `index_only` or changed owner while they were being published. */
export async function dropIneligibleShares(tx: Queryable, user: string): Promise<void> {
  await tx.run(sql`
    DELETE FROM nightloom.graph_notes g USING nightloom.shown_notes n
    WHERE n.id = g.note_id AND g.user_id = ${user} AND (n.index_only OR n.user_id <> g.user_id)`);
}
