import { type Queryable, type Sql, sql } from '../../platform/db/database.ts';

export const ACTION_KINDS = ['tagged', 'titled', 'merged', 'fetched'] as const;
export type ActionKind = (typeof ACTION_KINDS)[number];

export interface Action {
  id: number;
  key: string;
  title: string | null;
  at: Date;
  details: string[];
}

/** What jobs did to the note `n` since a time, as far as it still stands. Each gives `at` and `details`. */
const DONE: Record<ActionKind, (since: Date) => Sql> = {
  tagged: (since) => sql`
    SELECT max(nt.created_at) AS at, array_agg(t.name ORDER BY t.key) AS details
    FROM nightloom.note_tags nt JOIN nightloom.tags t ON t.id = nt.tag_id
    WHERE nt.note_id = n.id AND nt.source = 'auto' AND nt.created_at >= ${since}`,
  // A title that the key already says is no news.
  titled: () => sql`
    SELECT t.created_at AS at, ARRAY[t.origin] AS details FROM nightloom.note_titles t
    WHERE t.note_id = n.id AND n.own_title IS NULL AND t.origin <> 'file-name' AND strpos(n.key, t.title) = 0`,
  merged: () => sql`
    SELECT m.marked_at AS at, ARRAY[o.key] AS details
    FROM nightloom.duplicate_marks m JOIN nightloom.duplicates d USING (note_id)
    JOIN nightloom.notes o ON o.id = m.original_id WHERE m.note_id = n.id`,
  // One that a person has edited is theirs, and is not offered for deletion.
  fetched: () => sql`
    SELECT n.written_at AS at, ARRAY[coalesce(
      (SELECT coalesce(title, host) FROM nightloom.feeds WHERE user_id = n.user_id AND 'feed:' || id = n.source),
      split_part(n.source, ':', 2))] AS details
    FROM nightloom.source_keys k
    WHERE k.user_id = n.user_id AND k.source = n.source AND k.key_hash = md5(n.key) AND k.body_hash = n.body_hash`,
};

const actions = (user: string, kind: ActionKind, since: Date) => sql`
  nightloom.shown_notes n CROSS JOIN LATERAL (${DONE[kind](since)}) a WHERE n.user_id = ${user} AND a.at >= ${since}`;

/** Newest note first. */
export function listActions(db: Queryable, user: string, kind: ActionKind, since: Date, before: number, limit: number) {
  return db.rows<Action>(sql`
    SELECT n.id, n.key, n.title, a.at, a.details FROM ${actions(user, kind, since)} AND n.id < ${before}
    ORDER BY n.id DESC LIMIT ${limit}`);
}

export async function countActions(db: Queryable, user: string, kind: ActionKind, since: Date): Promise<number> {
  return (await db.one<{ count: number }>(sql`SELECT count(*) FROM ${actions(user, kind, since)}`)).count;
}
