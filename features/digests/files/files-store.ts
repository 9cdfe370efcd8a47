import { lock, type Queryable, sql } from '../../../platform/db/database.ts';
import { oweWakeups } from '../../../platform/db/wakeups.ts';
import { AS_SHOWN, CHANGES, type ShownDigest } from '../store.ts';
import type { DigestName } from './file.ts';

export const DIGEST_FILES_JOB = 'digest-files';

/** For the transaction that stores or withdraws a digest. It does nothing for a user who has no folder. */
export function wakeDigestFiles(tx: Queryable, user: string): Promise<void> {
  const lane = sql`SELECT NULL::text FROM nightloom.digest_folders WHERE user_id = ${user} AND active`;
  return oweWakeups(tx, DIGEST_FILES_JOB, 'retry', lane);
}

export interface FileRecord extends DigestName {
  folderId: number;
  folder: string;
  hashes: string[];
}

export interface OwedFile extends FileRecord, Omit<ShownDigest, 'kind'> {
  kind: ShownDigest['kind'];
  inputHash: string;
  resultHash: string;
  /** This result has had its file, so one that is missing was deleted on purpose. */
  placed: boolean;
}

const RESULT_HASH = sql`md5(d.result::text)`;
const INPUT_HASH = sql`md5(d.result::text || coalesce(${CHANGES}::text, '') || (
  SELECT coalesce(array_agg(n.key ORDER BY n.id), '{}')::text
  FROM nightloom.digest_notes s JOIN nightloom.notes n ON n.id = s.note_id WHERE s.digest_id = d.id))`;

const OUTDATED = sql`nightloom.digest_folders o
  JOIN nightloom.shown_digests d ON d.user_id = o.user_id
  LEFT JOIN nightloom.digest_files f ON f.folder_id = o.id AND f.kind = d.kind AND f.period = d.period
  WHERE o.active AND f.input_hash IS DISTINCT FROM ${INPUT_HASH}`;

const WITHDRAWN = sql`nightloom.digest_folders o JOIN nightloom.digest_files f ON f.folder_id = o.id
  WHERE o.active AND NOT coalesce((
    SELECT true FROM nightloom.shown_digests d
    WHERE d.user_id = o.user_id AND d.kind = f.kind AND d.period = f.period), false)`;

/** These give no input hash: `digest_files` says what is done, and only it knows of a write that a crash cut short. */
export const FILES_TO_WRITE = sql`SELECT o.user_id, d.id AS item, d.last_day::timestamptz AS dated FROM ${OUTDATED}`;
export const FILES_TO_REMOVE = sql`SELECT o.user_id, f.kind || ':' || f.period AS item FROM ${WITHDRAWN}`;

export function findOwedFile(db: Queryable, digestId: string): Promise<OwedFile | undefined> {
  return db.first(sql`
    SELECT ${AS_SHOWN}, o.id AS "folderId", o.folder, coalesce(f.hashes, '{}') AS hashes, ${INPUT_HASH} AS "inputHash",
      ${RESULT_HASH} AS "resultHash", f.result_hash IS NOT DISTINCT FROM ${RESULT_HASH} AS placed
    FROM ${OUTDATED} AND d.id = ${digestId}`);
}

export function findWithdrawnFile(db: Queryable, user: string | null, item: string): Promise<FileRecord | undefined> {
  return db.first(sql`
    SELECT o.id AS "folderId", o.folder, f.kind, f.period, f.hashes
    FROM ${WITHDRAWN} AND o.user_id = ${user} AND f.kind || ':' || f.period = ${item}`);
}

/** In every folder that the user has or has had. */
export function listFiles(db: Queryable, user: string): Promise<(FileRecord & { active: boolean })[]> {
  return db.rows(sql`
    SELECT o.id AS "folderId", o.folder, o.active, f.kind, f.period, f.hashes
    FROM nightloom.digest_folders o JOIN nightloom.digest_files f ON f.folder_id = o.id WHERE o.user_id = ${user}`);
}

/** Runs can overlap after a takeover, and one may write what the other removes. */
export const holdFolder = (tx: Queryable, user: string | null) => lock(tx, `digest-folder:${user}`);

const isRow = ({ folderId, kind, period }: FileRecord) =>
  sql`folder_id = ${folderId} AND kind = ${kind} AND period = ${period}`;

/** It commits before the file is written, so that the file is known for Nightloom's whenever the process dies. */
export async function recordIntent(tx: Queryable, { folderId, kind, period }: FileRecord, hash: string): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.digest_files AS f (folder_id, kind, period, hashes)
    VALUES (${folderId}, ${kind}, ${period}, ${[hash]})
    ON CONFLICT (folder_id, kind, period) DO UPDATE SET
      hashes = array_remove(f.hashes, ${hash}) || excluded.hashes, input_hash = NULL`);
}

export async function recordFile(tx: Queryable, file: OwedFile, hashes: string[]): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.digest_files SET hashes = ${hashes}, input_hash = ${file.inputHash}, result_hash = ${file.resultHash}
    WHERE ${isRow(file)}`);
}

export async function forgetFile(tx: Queryable, file: FileRecord): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.digest_files WHERE ${isRow(file)}`);
}
