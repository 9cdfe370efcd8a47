import { type Queryable, sql } from '../../platform/db/database.ts';

export const MOST_AROUND = 1000;

export function findNote(db: Queryable, user: string, key: string) {
  return db.first<{ id: number; source: string }>(sql`
    SELECT id, source FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`);
}

export function linksFrom(db: Queryable, id: number) {
  return db.rows<{ target: string; key: string; title: string | null }>(sql`
    SELECT DISTINCT l.target, n.key, n.title FROM nightloom.resolved_links l JOIN nightloom.shown_notes n ON n.id = l.target_id
    WHERE l.note_id = ${id} AND l.target_id <> ${id} ORDER BY n.key, l.target LIMIT ${MOST_AROUND}`);
}

/** Only the links that use one of the note's names are resolved. */
export function linksTo(db: Queryable, user: string, id: number) {
  const names = sql`ARRAY(SELECT name FROM nightloom.note_names WHERE note_id = ${id})`;
  return db.rows<{ key: string; title: string | null; quote: string }>(sql`
    SELECT DISTINCT ON (n.key) n.key, n.title, l.quote
    FROM nightloom.resolved_links l JOIN nightloom.shown_notes n ON n.id = l.note_id
    WHERE l.user_id = ${user} AND (l.name = ANY (${names}) OR l.beside_path = ANY (${names}))
      AND l.target_id = ${id} AND l.note_id <> ${id}
    ORDER BY n.key, l.position LIMIT ${MOST_AROUND}`);
}

export function entitiesOf(db: Queryable, id: number) {
  return db.rows<{ id: string; label: string; kind: string }>(sql`
    SELECT DISTINCT ON (f.target) f.target AS id, f.target_label AS label, f.target_kind AS kind
    FROM nightloom.graph_facts f JOIN nightloom.eligible_notes n ON n.id = f.note_id
    WHERE f.note_id = ${id} AND f.origin <> 'tag'
    ORDER BY f.target, f.target_kind = 'entity' LIMIT ${MOST_AROUND}`);
}

export function noteAtAny(db: Queryable, user: string, keys: string[]) {
  return db.first<{ key: string }>(sql`
    SELECT key FROM nightloom.notes WHERE user_id = ${user} AND key = ANY (${keys}::text[])
    ORDER BY array_position(${keys}::text[], key) LIMIT 1`);
}
