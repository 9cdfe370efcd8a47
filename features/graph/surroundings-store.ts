import { type Queryable, sql } from '../../platform/db/database.ts';
import { readEntities, shownMentions } from './identity/store.ts';

export const MOST_AROUND = 1000;

export function findNote(db: Queryable, user: string, key: string) {
  return db.first<{ id: number; source: string }>(sql`
    SELECT id, source FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}`);
}

export function linksFrom(db: Queryable, id: number) {
  return db.rows<{ target: string; name: string; key: string; title: string | null }>(sql`
    SELECT DISTINCT l.target, l.name, n.key, n.title
    FROM nightloom.resolved_links l JOIN nightloom.shown_notes n ON n.id = l.target_id
    WHERE l.note_id = ${id} AND l.name <> '' ORDER BY n.key, l.target LIMIT ${MOST_AROUND}`);
}

/** The names of its links that lead to neither a note nor an attachment. */
export async function brokenLinksOf(db: Queryable, user: string, id: number): Promise<string[]> {
  const links = await db.rows<{ name: string }>(sql`
    SELECT DISTINCT l.name FROM nightloom.resolved_links l WHERE l.note_id = ${id} AND l.target_id IS NULL AND NOT EXISTS (
      SELECT FROM nightloom.attachments WHERE user_id = ${user} AND names && ARRAY[l.name, l.beside_path])
    LIMIT ${MOST_AROUND}`);
  return links.map(({ name }) => name);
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

export async function entitiesOf(db: Queryable, user: string, id: number) {
  const mentioned = await db.rows<{ id: number }>(sql`
    SELECT DISTINCT entity_id AS id FROM ${shownMentions(user, sql`m.note_id = ${id} AND m.quote IS NOT NULL`)} m
    ORDER BY 1 LIMIT ${MOST_AROUND}`);
  return (
    await readEntities(
      db,
      user,
      mentioned.map((each) => each.id),
    )
  )
    .filter(({ hidden }) => !hidden)
    .map(({ id: entity, node, name, kind }) => ({ id: node, label: name, kind, entity }))
    .sort((a, b) => a.label.localeCompare(b.label));
}

export function notesAtAny(db: Queryable, user: string, keys: string[]) {
  return db.rows<{ key: string }>(sql`
    SELECT key FROM nightloom.notes WHERE user_id = ${user} AND key = ANY (${keys}::text[])
    ORDER BY array_position(${keys}::text[], key)`);
}
