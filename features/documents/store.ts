import { milliseconds, type Queryable, type Sql, sql } from '../../platform/db/database.ts';
import { isSwitchedOn, type Switches } from '../../platform/db/users.ts';
import type { Settings } from '../../platform/settings.ts';
import { EXTRACTOR, type Format } from './formats.ts';

export interface Original {
  format: Format;
  bytes: Buffer;
}

export interface ShownDocument {
  key: string;
  format: Format;
  size: number;
  index_only: boolean;
  text: 'extracted' | 'outdated' | 'edited';
  warnings: string[];
}

/** With triggers off, a row gets no `text_hash`. */
const IS_UNEDITED = sql`n.body_hash = coalesce(d.text_hash, n.body_hash)`;
const IS_OUTDATED = sql`d.extractor < ${EXTRACTOR.version}`;

const SHOWN = sql`
  SELECT n.key, d.format, octet_length(d.bytes) AS size, n.index_only, d.warnings,
    CASE WHEN NOT ${IS_UNEDITED} THEN 'edited' WHEN ${IS_OUTDATED} THEN 'outdated' ELSE 'extracted' END AS text
  FROM nightloom.shown_notes n JOIN nightloom.documents d ON d.note_id = n.id`;

/** For a note whose body this version has just extracted from these bytes. */
export async function saveOriginal(
  tx: Queryable,
  user: string,
  key: string,
  original: Original & { warnings: string[] },
) {
  await tx.run(sql`
    INSERT INTO nightloom.documents AS d (note_id, format, bytes, extractor, text_hash, warnings)
    SELECT id, ${original.format}, ${original.bytes}, ${EXTRACTOR.version}, body_hash, ${original.warnings}
    FROM nightloom.notes WHERE user_id = ${user} AND key = ${key}
    ON CONFLICT (note_id) DO UPDATE SET format = excluded.format, bytes = excluded.bytes,
      extractor = excluded.extractor, text_hash = excluded.text_hash, warnings = excluded.warnings
    WHERE (d.hash, d.extractor, d.text_hash) IS DISTINCT FROM (excluded.hash, excluded.extractor, excluded.text_hash)`);
}

export async function dropOriginals(tx: Queryable, noteIds: number[]): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.documents WHERE note_id = ANY (${noteIds})`);
}

export function findOriginal(db: Queryable, user: string, key: string): Promise<Original | undefined> {
  return db.first(sql`
    SELECT d.format, d.bytes FROM nightloom.notes n JOIN nightloom.documents d ON d.note_id = n.id
    WHERE n.user_id = ${user} AND n.key = ${key}`);
}

export function findDocument(db: Queryable, user: string, key: string): Promise<ShownDocument | undefined> {
  return db.first(sql`${SHOWN} WHERE n.user_id = ${user} AND n.key = ${key}`);
}

export function listDocuments(db: Queryable, user: string, after: string, limit: number): Promise<ShownDocument[]> {
  return db.rows(sql`${SHOWN} WHERE n.user_id = ${user} AND n.key > ${after} ORDER BY n.key LIMIT ${limit}`);
}

/** It reads no bytes. The time tells a document that is moved in again from the one that was done. */
export const OUTDATED_DOCUMENTS: Sql = sql`
  SELECT n.user_id, n.id AS item, n.id AS note_id, n.updated_at AS dated,
    concat_ws(' ', d.hash, extract(epoch FROM d.stored_at), ${EXTRACTOR.version}::int) AS input_hash
  FROM nightloom.documents d JOIN nightloom.notes n ON n.id = d.note_id WHERE ${IS_OUTDATED} AND ${IS_UNEDITED}`;

export function readOutdated(db: Queryable, noteId: number): Promise<(Original & { body: string }) | undefined> {
  return db.first(sql`
    SELECT d.format, d.bytes, n.body FROM nightloom.documents d JOIN nightloom.notes n ON n.id = d.note_id
    WHERE n.id = ${noteId} AND ${IS_OUTDATED}`);
}

/** Leaves the note alone where its text is the same, and its dates in any case. True when the text changed. */
export async function saveExtraction(
  tx: Queryable,
  noteId: number,
  { body, warnings, indexOnly }: { body: string; warnings: string[]; indexOnly: boolean },
): Promise<boolean> {
  const before = await tx.first<{ updated_at: string }>(sql`
    UPDATE nightloom.notes n SET body = ${body}, index_only = n.index_only OR ${indexOnly} FROM nightloom.notes was
    WHERE n.id = ${noteId} AND was.id = n.id AND n.body <> ${body} RETURNING to_json(was.updated_at) AS updated_at`);
  if (before) {
    // The trigger took the new body for an edit.
    await tx.run(sql`UPDATE nightloom.notes SET updated_at = ${before.updated_at} WHERE id = ${noteId}`);
    await tx.run(sql`UPDATE nightloom.vault_files SET body_hash = md5(${body}::text) WHERE note_id = ${noteId}`);
  }
  await tx.run(sql`
    UPDATE nightloom.documents SET extractor = ${EXTRACTOR.version}, warnings = ${warnings},
      text_hash = (SELECT body_hash FROM nightloom.notes WHERE id = note_id), awaits_index = awaits_index OR ${before !== undefined}
    WHERE note_id = ${noteId}`);
  return before !== undefined;
}

/** The note `n` has its keywords and, where there can be any, its vectors. Or its user does without them. */
export const isIndexed = (
  indexer: Switches,
  { encoders, embedModel }: Settings,
): Sql => sql`(NOT ${isSwitchedOn(indexer, sql`n.user_id`)} OR (
  EXISTS (
    SELECT FROM nightloom.note_heads h
    WHERE h.user_id = n.user_id AND h.key = n.key AND h.indexed = n.id::text || n.content_hash)
  AND NOT EXISTS (
    SELECT FROM nightloom.note_chunks c WHERE c.note_id = n.id AND ${encoders || embedModel !== undefined}
      AND NOT EXISTS (SELECT FROM nightloom.chunk_vectors v WHERE v.note_id = c.note_id AND v.chunk_hash = c.hash))))`;

/** One that is not indexed yet is looked at again after as long as it has waited, so the looks grow rare. */
export const awaitingIndex = (indexed: Sql, longestWaitMs: number): Sql => sql`
  SELECT n.user_id, n.id AS item, n.id AS note_id, concat(extract(epoch FROM d.stored_at), seen.indexed) AS input_hash,
    CASE WHEN NOT seen.indexed
      THEN clock_timestamp() + greatest(least(now() - d.stored_at, ${milliseconds(longestWaitMs)}), '1s') END AS not_before
  FROM nightloom.documents d JOIN nightloom.notes n ON n.id = d.note_id, LATERAL (SELECT ${indexed} AS indexed OFFSET 0) seen
  WHERE d.awaits_index`;

export async function confirmIndexed(tx: Queryable, noteId: number, indexed: Sql): Promise<boolean> {
  const confirmed = await tx.run(sql`
    UPDATE nightloom.documents SET awaits_index = false FROM nightloom.notes n
    WHERE note_id = ${noteId} AND n.id = note_id AND ${indexed}`);
  return confirmed > 0;
}
