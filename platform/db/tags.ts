import { clip, MAX_NAME_BYTES } from '../markdown/limits.ts';
import { tagKey } from '../markdown/tags.ts';
import { type Queryable, sql, table } from './database.ts';

export interface NoteTagNames {
  id: number;
  user: string;
  names: string[];
}

/** Makes the tags that are missing, and returns a table of `note_id` and `tag_id`. A tag keeps its first spelling. */
export async function ensureTags(tx: Queryable, notes: NoteTagNames[]) {
  const rows = notes.flatMap(({ id, user, names }) =>
    names
      .map((given) => clip(given.replace(/^[#\s]+/, '').trim(), MAX_NAME_BYTES))
      .map((name, position) => ({
        note_id: id,
        user_id: user,
        name,
        position,
        key: clip(tagKey(name), MAX_NAME_BYTES),
      }))
      .filter(({ key }) => key !== ''),
  );
  const given = table(rows, 'note_id bigint, user_id text, name text, position int, key text');
  await tx.run(sql`
    INSERT INTO nightloom.tags (user_id, key, name)
    SELECT DISTINCT ON (user_id, key) user_id, key, name FROM ${given} g
    WHERE NOT EXISTS (SELECT FROM nightloom.tags t WHERE t.user_id = g.user_id AND t.key = g.key FOR KEY SHARE)
    ORDER BY user_id, key, note_id, position ON CONFLICT DO NOTHING`);
  // A trigger does this too, but a reuse must count even while triggers are disabled.
  await tx.run(sql`
    UPDATE nightloom.tags t SET emptied_at = NULL FROM ${given} g
    WHERE t.user_id = g.user_id AND t.key = g.key AND t.emptied_at IS NOT NULL`);
  return sql`(SELECT DISTINCT g.note_id, t.id AS tag_id, t.key FROM ${given} g JOIN nightloom.tags t USING (user_id, key))`;
}

/** Makes each note's own tags these, and remembers the ones that its writer took off. */
export async function replaceUserTags(tx: Queryable, notes: NoteTagNames[]): Promise<void> {
  await tx.run(sql`
    WITH wanted AS ${await ensureTags(tx, notes)}, dropped AS (
      DELETE FROM nightloom.note_tags nt WHERE note_id = ANY (${notes.map(({ id }) => id)}) AND source = 'user'
        AND NOT EXISTS (SELECT FROM wanted w WHERE w.note_id = nt.note_id AND w.tag_id = nt.tag_id)
      RETURNING note_id, tag_id
    ), remembered AS (
      INSERT INTO nightloom.removed_tags (note_id, key)
      SELECT d.note_id, t.key FROM dropped d JOIN nightloom.tags t ON t.id = d.tag_id ON CONFLICT DO NOTHING
    ), forgotten AS (
      DELETE FROM nightloom.removed_tags r USING wanted w WHERE r.note_id = w.note_id AND r.key = w.key
    )
    INSERT INTO nightloom.note_tags AS nt (note_id, tag_id, source) SELECT note_id, tag_id, 'user' FROM wanted
    ON CONFLICT (note_id, tag_id) DO UPDATE SET source = 'user' WHERE nt.source <> 'user'`);
}

/** Takes off a note's automatic tags, all but those `kept` or just those `named`, for good. Returns how many. */
export function removeAutoTags(tx: Queryable, noteId: number, which: { kept: string[] } | { named: string[] }) {
  const chosen =
    'kept' in which ? sql`t.key <> ALL (${which.kept.map(tagKey)})` : sql`t.key = ANY (${which.named.map(tagKey)})`;
  return tx.run(sql`
    WITH dropped AS (
      DELETE FROM nightloom.note_tags nt USING nightloom.tags t
      WHERE nt.note_id = ${noteId} AND nt.source = 'auto' AND t.id = nt.tag_id AND ${chosen} RETURNING t.key
    )
    INSERT INTO nightloom.removed_tags (note_id, key) SELECT ${noteId}::bigint, key FROM dropped
    ON CONFLICT (note_id, key) DO UPDATE SET key = excluded.key`);
}

/** Puts back an automatic tag that was taken off. */
export async function restoreAutoTag(tx: Queryable, note: Omit<NoteTagNames, 'names'>, name: string): Promise<void> {
  await tx.run(sql`
    WITH wanted AS ${await ensureTags(tx, [{ ...note, names: [name] }])}, forgotten AS (
      DELETE FROM nightloom.removed_tags r USING wanted w WHERE r.note_id = w.note_id AND r.key = w.key
    )
    INSERT INTO nightloom.note_tags (note_id, tag_id, source) SELECT note_id, tag_id, 'auto' FROM wanted
    ON CONFLICT DO NOTHING`);
}
