import { type Queryable, sql } from '../../platform/db/database.ts';
import { LATE_NOTES } from '../lint/index.ts';
import { type Change, withChanges } from './changes.ts';
import type { Digest, DigestKind } from './digest.ts';
import { digestText, wikilink } from './digest-text.ts';

export interface ShownDigest {
  id: number;
  kind: DigestKind;
  period: string;
  lastDay: string;
  result: Digest;
  generatedAt: Date;
  /** In the order of their keys. An older note that is only named was not `read`. */
  notes: { id: number; key: string; read: boolean }[];
  changes: Change[];
}

export interface DigestFilter {
  kind?: DigestKind | undefined;
  period?: string | undefined;
}

/** Of the digest `d`, as JSON, or null. They are looked up when it is shown, so they come and go with their marks. */
export const CHANGES = sql`(
  SELECT jsonb_agg(jsonb_build_object('noteId', r.note_id, 'quote', r.quote, 'byId', r.by_note_id, 'by', r.by) ORDER BY r.valid_to, r.by_quote)
  FROM nightloom.statement_pairs p JOIN nightloom.statements st ON st.id = p.earlier_id
  JOIN nightloom.digest_notes s ON s.note_id = st.note_id AND s.digest_id = d.id
  CROSS JOIN LATERAL (SELECT * FROM nightloom.replacements WHERE id = p.id OFFSET 0) r
  WHERE p.user_id = d.user_id AND p.conflicting)`;

/** The columns of a `ShownDigest`, of the digest `d`. */
export const AS_SHOWN = sql`d.id, d.kind, d.period, to_char(d.last_day, 'YYYY-MM-DD') AS "lastDay", d.result,
  d.generated_at AS "generatedAt", coalesce(${CHANGES}, '[]') AS changes,
  (SELECT coalesce(jsonb_agg(jsonb_build_object('id', n.id, 'key', n.key, 'read', s.hash IS NOT NULL)
      ORDER BY n.key COLLATE "C"), '[]')
    FROM nightloom.digest_notes s JOIN nightloom.notes n ON n.id = s.note_id WHERE s.digest_id = d.id) AS notes`;

/** Citations are wikilinks to the notes' present keys. */
export function textOf({ kind, period, result, notes, changes }: ShownDigest, link = wikilink): string {
  const links = new Map(notes.map(({ id, key }) => [id, link(key)]));
  for (const { byId, by } of changes) if (byId && by.note) links.set(byId, link(by.note));
  return digestText(kind, period, withChanges(result, changes), (id) => links.get(id) ?? '');
}

/** Undefined for a digest that has no result or may not be shown. `noteIds` are all that it was made from or names. */
export async function readDigestText(db: Queryable, digestId: number) {
  const digest = await db.first<ShownDigest>(
    sql`SELECT ${AS_SHOWN} FROM nightloom.shown_digests d WHERE d.id = ${digestId}`,
  );
  if (!digest) return undefined;
  // A copy is withdrawn with the notes that it quotes, and could not be with a conversation.
  const changes = digest.changes.filter(({ byId }) => byId !== null);
  const noteIds = new Set([...digest.notes.map(({ id }) => id), ...changes.flatMap(({ byId }) => byId ?? [])]);
  return { text: textOf({ ...digest, changes }), noteIds: [...noteIds] };
}

/** Newest first. None is listed that rests on a note whose front matter is not yet known. */
export function listDigests(
  db: Queryable,
  user: string,
  { kind, period }: DigestFilter,
  after: Pick<ShownDigest, 'lastDay' | 'id'> | undefined,
  limit: number,
): Promise<(ShownDigest & { stale: boolean })[]> {
  const allParsed = sql`NOT EXISTS (
    SELECT FROM nightloom.digest_notes s JOIN nightloom.shown_notes n ON n.id = s.note_id
    WHERE s.digest_id = d.id AND NOT n.parsed)`;
  return db.rows(sql`
    SELECT ${AS_SHOWN}, d.stale OR EXISTS ${LATE_NOTES} AS stale FROM nightloom.shown_digests d
    WHERE d.user_id = ${user} AND ${kind === undefined ? sql`true` : sql`d.kind = ${kind}`}
      AND ${period === undefined ? sql`true` : sql`d.period = ${period}`} AND ${allParsed}
      AND ${after ? sql`(d.last_day, d.id) < (${after.lastDay}::date, ${after.id})` : sql`true`}
    ORDER BY d.last_day DESC, d.id DESC LIMIT ${limit}`);
}
