import { preferIndexes, type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { termOf } from '../search/index.ts';
import { cuesOf, type Name, type NamedNote, openingOf } from './names.ts';
import type { LinkIndex, Target } from './ranking.ts';
import { termsOf, wordsIn } from './reading.ts';

/** A page is a range of so many ids, named by its first. */
export const PAGE_NOTES = sql`50`;
/** A new name is looked for in at most so many older notes, and a cue brings at most so many names or links. */
const [MOST_HOLDERS, MOST_CUED] = [1000, 50];
/** More notes than this whose names open alike are a series, such as minutes, and no prose names them. */
const MOST_OPENING_ALIKE = 100;

const STAMP = sql`h.note_id::text || h.content_hash`;
/** A title is known only once the note is parsed. */
const CHANGED = sql`nightloom.note_heads h WHERE h.named IS DISTINCT FROM ${STAMP} AND h.unparsed IS NULL
  AND (SELECT content_hash = h.content_hash FROM nightloom.notes WHERE id = h.note_id)`;

const termFor = (user: string) => (text: string) => termOf(user, text) % 2 ** 31;

export const pagesToName = (): Sql => sql`
  SELECT h.user_id, h.note_id - h.note_id % ${PAGE_NOTES} AS item, min(h.written_at) AS since, bool_or(NOT h.imported) AS fresh
  FROM ${CHANGED} GROUP BY 1, 2`;

export interface ChangedNote extends NamedNote {
  id: number;
  stamp: string;
  /** Null for a note that takes no part: an index-only one, a template, a feed's entry or a nameless memory. */
  body: string | null;
}

export function readChanged(db: Queryable, user: string, page: number): Promise<ChangedNote[]> {
  return db.rows(sql`
    SELECT changed.*, n.body, n.own_title AS title, n.heading,
      ARRAY(SELECT name FROM nightloom.note_names WHERE note_id = n.id AND kind = 'alias' ORDER BY name) AS aliases
    FROM (
      SELECT h.note_id AS id, h.key, ${STAMP} AS stamp FROM ${CHANGED}
        AND h.user_id = ${user} AND h.note_id >= ${page} AND h.note_id < ${page}::bigint + ${PAGE_NOTES}) changed
    LEFT JOIN LATERAL (
      SELECT * FROM nightloom.eligible_notes WHERE id = changed.id AND source NOT LIKE 'feed:%'
        AND NOT nightloom.is_template(key) AND NOT nightloom.is_generated_key(key) LIMIT 1) n ON true`);
}

export interface IndexedNote extends ChangedNote {
  names: Name[];
  terms: string[];
  keywords: string[];
}

/** `notes` is a query for ids. */
export function enqueue(tx: Queryable, user: string, notes: Sql, changed = false) {
  return tx.run(sql`
    INSERT INTO nightloom.link_queue AS q (note_id, user_id, changed)
    SELECT id, user_id, ${changed} FROM nightloom.notes WHERE id = ANY (ARRAY(${notes})) AND user_id = ${user} ORDER BY id
    ON CONFLICT (note_id) DO UPDATE SET ticket = excluded.ticket, changed = q.changed OR excluded.changed`);
}

/** For each list of terms, as `turn` and `notes`, some of the notes that hold them all. */
const holdersOf = (user: string, lists: string[][], limit: number): Sql => sql`
  SELECT turn, ARRAY(
    SELECT note_id FROM nightloom.link_terms t WHERE t.terms @> g.terms AND user_id = ${user} LIMIT ${limit}) AS notes
  FROM ${table(
    lists.map((list, turn) => ({ turn, terms: list.map(termFor(user)) })),
    'turn int, terms int[]',
  )} g`;

/** Returns the names that came or went. A file's last name stays, for the links that still use it. */
async function replaceNames(tx: Queryable, user: string, notes: IndexedNote[]): Promise<string[]> {
  const term = termFor(user);
  const rows = notes.flatMap(({ id, names }) =>
    names.map(({ name, origin }) => ({
      id,
      name,
      origin,
      opening: term(openingOf(name)),
      cues: cuesOf(name).map(term),
    })),
  );
  const taking = notes.filter(({ body }) => body !== null).map(({ id }) => id);
  const changed = await tx.rows<{ name: string }>(sql`
    WITH given AS ${table(rows, 'id bigint, name text, origin text, opening int, cues int[]')}, lost AS (
      SELECT note_id, name, origin IN ('file', 'former') AND note_id = ANY (${taking}) AS stays
      FROM nightloom.link_names
      WHERE note_id = ANY (${notes.map(({ id }) => id)}) AND (note_id, name) NOT IN (SELECT id, name FROM given)
    ), dropped AS (
      DELETE FROM nightloom.link_names WHERE (note_id, name) IN (SELECT note_id, name FROM lost WHERE NOT stays) RETURNING name
    ), retired AS (
      UPDATE nightloom.link_names SET origin = 'former'
      WHERE (note_id, name) IN (SELECT note_id, name FROM lost WHERE stays) AND origin <> 'former' RETURNING name
    ), added AS (
      INSERT INTO nightloom.link_names AS n SELECT id, ${user}::text, name, origin, opening, cues FROM given
      ON CONFLICT (note_id, name) DO UPDATE SET origin = excluded.origin WHERE n.origin <> excluded.origin RETURNING name
    )
    TABLE dropped UNION TABLE retired UNION TABLE added`);
  return changed.map(({ name }) => name);
}

/** A dismissal follows its notes' names, and finds a note again that went and has come back. */
async function carryDismissals(tx: Queryable, user: string, ids: number[]): Promise<void> {
  for (const [id, hash] of [
    [sql`note_id`, sql`note_hash`],
    [sql`target_id`, sql`target_hash`],
  ] as const) {
    await tx.run(sql`
      WITH named AS (SELECT id, nightloom.hash_name(key) AS hash FROM nightloom.notes WHERE id = ANY (${ids})), renamed AS (
        UPDATE nightloom.link_dismissals SET ${hash} = n.hash FROM named n WHERE ${id} = n.id AND ${hash} <> n.hash
      )
      UPDATE nightloom.link_dismissals SET ${id} = n.id FROM named n
      WHERE user_id = ${user} AND ${id} IS NULL AND ${hash} = n.hash`);
  }
}

/** Indexes those of the notes that have not changed again, and queues them and every note that this may concern. */
export async function saveIndexed(tx: Queryable, user: string, read: IndexedNote[]): Promise<number> {
  await preferIndexes(tx);
  const stamps = read.map(({ key, stamp }) => ({ key, stamp }));
  const stamped = await tx.rows<{ id: number }>(sql`
    UPDATE nightloom.note_heads h SET named = g.stamp FROM ${table(stamps, 'key text, stamp text')} g
    WHERE h.user_id = ${user} AND h.key = ANY (${stamps.map(({ key }) => key)}) AND h.key = g.key AND ${STAMP} = g.stamp
      AND (SELECT true FROM nightloom.notes WHERE id = h.note_id FOR KEY SHARE)
    RETURNING h.note_id AS id`);
  const ids = stamped.map(({ id }) => id);
  const notes = read.filter(({ id }) => ids.includes(id));
  const out = notes.filter(({ body }) => body === null).map(({ id }) => id);
  const term = termFor(user);
  const rows = notes
    .filter(({ body }) => body !== null)
    .map(({ id, terms, keywords }) => ({ id, terms: terms.map(term), keywords: keywords.map(term) }));

  const names = await replaceNames(tx, user, notes);
  const cues = [...new Set(names.flatMap(cuesOf))].map((cue) => [cue]);
  const words = names.map((name) => termsOf(wordsIn(name)));
  await enqueue(
    tx,
    user,
    sql`
      SELECT note_id FROM nightloom.link_suggestions
      WHERE target_id = ANY (${ids}) AND (kind = 'related' OR mends <> '' OR target_id = ANY (${out}))
      UNION SELECT unnest(notes) FROM (${holdersOf(user, words, MOST_HOLDERS)}) holding
      UNION SELECT id FROM (SELECT DISTINCT unnest(notes) AS id FROM (${holdersOf(user, cues, MOST_CUED)}) cued) linking
      WHERE (SELECT true FROM nightloom.link_queue WHERE note_id = id) IS NULL
        AND (SELECT true FROM nightloom.resolved_links WHERE note_id = id AND target_id IS NULL LIMIT 1)`,
  );
  await enqueue(tx, user, sql`SELECT unnest(${ids}::bigint[])`, true);
  await tx.run(sql`
    WITH withdrawn AS (DELETE FROM nightloom.link_terms WHERE note_id = ANY (${out}))
    INSERT INTO nightloom.link_terms SELECT id, ${user}::text, terms, keywords
    FROM ${table(rows, 'id bigint, terms int[], keywords int[]')} g
    ON CONFLICT (note_id) DO UPDATE SET user_id = excluded.user_id, terms = excluded.terms, keywords = excluded.keywords`);
  await carryDismissals(tx, user, ids);
  return ids.length;
}

const AS_TARGET = sql`n.note_id AS target, n.name, n.origin,
  coalesce((SELECT keywords FROM nightloom.link_terms WHERE note_id = n.note_id), '{}') AS keywords`;

/** For a transaction that has called `preferIndexes`. */
export function linkIndexOf(tx: Queryable, user: string): LinkIndex {
  const term = termFor(user);
  return {
    termOf: term,
    namesOpening: (openings) =>
      tx.rows(sql`
        SELECT ${AS_TARGET} FROM unnest(${[...new Set(openings.map(term))]}::int[]) given, LATERAL (
          SELECT * FROM nightloom.link_names WHERE opening = given AND user_id = ${user} LIMIT ${MOST_OPENING_ALIKE}) n`),
    async namesLike(lists) {
      if (lists.length === 0) return [];
      const cues = lists.flatMap((list, turn) => list.map((cue) => ({ turn, cue: term(cue) })));
      const found = await tx.rows<Target & { turn: number }>(sql`
        SELECT DISTINCT turn, ${AS_TARGET} FROM ${table(cues, 'turn int, cue int')} g, LATERAL (
          SELECT * FROM nightloom.link_names WHERE cues @> ARRAY[cue] AND user_id = ${user} LIMIT ${MOST_CUED}) n`);
      return lists.map((_, turn) => found.filter((name) => name.turn === turn));
    },
    async holders(lists, limit) {
      if (lists.length === 0) return [];
      const rows = await tx.rows<{ notes: number[] }>(sql`
        SELECT to_json(notes) AS notes FROM (${holdersOf(user, lists, limit)}) h ORDER BY turn`);
      return rows.map(({ notes }) => notes);
    },
  };
}
