import { type Queryable, sql, table } from '../../platform/db/database.ts';
import type { Conventions } from '../../platform/markdown/conventions.ts';
import { linkNames } from '../../platform/markdown/link-names.ts';
import { codeOf } from '../../platform/problem.ts';
import { COMPARED_CHARACTERS } from '../../platform/text/resemblance.ts';
import { dropOriginals, type Original, saveOriginal } from '../documents/index.ts';
import { Overtaken, type Vault } from './store.ts';

/** What a note's file was like when it was last read. */
export interface FileRecord {
  path: string;
  stamp: string | null;
  identity: string | null;
  /** Of the text, or of a document's original. */
  hash: string;
  statedUpdated: string | null;
  statedIndexOnly: boolean;
  /** The key at which a pattern made it index-only, if it has moved out of that pattern's reach. */
  protectedAs: string | null;
  conventions: Conventions | null;
  warnings: string[];
}

export interface VaultNote extends FileRecord {
  id: number;
  key: string;
  indexOnly: boolean;
  createdAt: Date;
  /** Its last edit is older than the vault's first import, and so was never seen. */
  unedited: boolean;
}

export interface NoteWrite extends FileRecord {
  /** Null for a new note. */
  id: number | null;
  key: string;
  /** Null leaves these as they are. */
  body: string | null;
  createdAt: Date | null;
  updatedAt: Date | null;
  indexOnly: boolean;
  /** What a new `body` was extracted from. */
  original: Original | undefined;
}

const UNIQUE_VIOLATION = '23505';
const FOREIGN_KEY_VIOLATION = '23503';

/** A note that was changed behind its file's back has no stamp, so the file is read again. */
export function notesOf(db: Queryable, vault: Vault): Promise<VaultNote[]> {
  return db.rows(sql`
    SELECT n.id, n.key, coalesce(d.hash, n.body_hash) AS hash, n.index_only AS "indexOnly", n.created_at AS "createdAt",
      coalesce(f.path, n.key) AS path, CASE WHEN f.body_hash = n.body_hash THEN f.stamp END AS stamp, f.identity,
      f.stated_updated AS "statedUpdated", coalesce(f.stated_index_only, n.index_only) AS "statedIndexOnly",
      f.protected_as AS "protectedAs", coalesce(f.warnings, '{}') AS warnings, n.conventions,
      (n.updated_at <= (SELECT imported_at FROM nightloom.vaults WHERE id = ${vault.id})) IS NOT FALSE AS unedited
    FROM nightloom.notes n LEFT JOIN nightloom.vault_files f ON f.note_id = n.id
    LEFT JOIN nightloom.documents d ON d.note_id = n.id AND d.text_hash = n.body_hash
    WHERE n.user_id = ${vault.user} AND n.source = ${vault.source} ORDER BY n.id`);
}

/** For each of these keys that another source holds, that source: a vault's folder, or a name such as `api`. */
export async function otherOwners(db: Queryable, vault: Vault, keys: string[]): Promise<Map<string, string>> {
  const rows = await db.rows<{ key: string; owner: string }>(sql`
    SELECT n.key, coalesce(v.folder, n.source) AS owner FROM nightloom.notes n
    LEFT JOIN nightloom.vaults v ON v.user_id = n.user_id AND 'vault:' || v.id = n.source
    WHERE n.user_id = ${vault.user} AND n.key = ANY(${keys}) AND n.source <> ${vault.source}`);
  return new Map(rows.map(({ key, owner }) => [key, owner]));
}

/** JSON can spell a NUL and half a character, and Postgres takes neither. */
function storable(_: string, value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/[\0\p{Surrogate}]/gu, '\ufffd') : value;
}

/** Leaves a note's row alone where only its file's record changed. */
export async function writeNotes(tx: Queryable, { user, source }: Vault, writes: NoteWrite[]): Promise<void> {
  const rows = writes.map(({ original, ...write }) => write);
  const query = sql`
    WITH batch AS (
      SELECT * FROM jsonb_to_recordset(${JSON.stringify(rows, storable)}) AS b(id bigint, key text, body text,
        "createdAt" timestamptz, "updatedAt" timestamptz, "indexOnly" boolean, path text, stamp text, identity text,
        hash text, "statedUpdated" text, "statedIndexOnly" boolean, "protectedAs" text, warnings text[],
        conventions jsonb)
    ), added AS (
      INSERT INTO nightloom.notes (user_id, source, key, body, index_only, conventions, created_at, updated_at)
      SELECT ${user}, ${source}, key, body, "indexOnly", conventions, coalesce("createdAt", now()), coalesce("updatedAt", now())
      FROM batch WHERE id IS NULL RETURNING id, key
    ), changed AS (
      UPDATE nightloom.notes n SET key = b.key, body = coalesce(b.body, n.body), index_only = b."indexOnly",
        created_at = coalesce(b."createdAt", n.created_at), updated_at = coalesce(b."updatedAt", n.updated_at),
        conventions = b.conventions, revision = n.revision + (n.conventions IS DISTINCT FROM b.conventions)::int
      FROM batch b WHERE n.id = b.id AND n.source = ${source}
        AND (b.body IS NOT NULL OR n.key <> b.key OR n.index_only <> b."indexOnly"
          OR n.created_at <> b."createdAt" OR n.conventions IS DISTINCT FROM b.conventions)
    )
    INSERT INTO nightloom.vault_files
      (note_id, path, stamp, identity, body_hash, stated_updated, stated_index_only, protected_as, warnings)
    SELECT coalesce(b.id, added.id), path, stamp, identity,
      coalesce(md5(b.body), (SELECT text_hash FROM nightloom.documents WHERE note_id = b.id), hash),
      "statedUpdated", "statedIndexOnly", "protectedAs", warnings
    FROM batch b LEFT JOIN added USING (key)
    ON CONFLICT (note_id) DO UPDATE SET path = excluded.path, stamp = excluded.stamp, identity = excluded.identity,
      body_hash = excluded.body_hash, stated_updated = excluded.stated_updated,
      stated_index_only = excluded.stated_index_only, protected_as = excluded.protected_as, warnings = excluded.warnings`;
  await tx.run(query).catch((error) => {
    throw codeOf(error) === UNIQUE_VIOLATION || codeOf(error) === FOREIGN_KEY_VIOLATION ? new Overtaken() : error;
  });
  // A document can be renamed to a note.
  const rewritten = writes.flatMap(({ id, body, original }) => (id !== null && body !== null && !original ? id : []));
  if (rewritten.length > 0) await dropOriginals(tx, rewritten);
  for (const { key, original, warnings } of writes) {
    if (original) await saveOriginal(tx, user, key, { ...original, warnings });
  }
}

export function setProtection(tx: Queryable, vault: Vault, notes: VaultNote[]) {
  const rows = notes.map(({ id, indexOnly, protectedAs }) => ({
    id,
    index_only: indexOnly,
    protected_as: protectedAs,
  }));
  return tx.run(sql`
    WITH wanted AS ${table(rows, 'id bigint, index_only boolean, protected_as text')}, files AS (
      UPDATE nightloom.vault_files f SET protected_as = w.protected_as FROM wanted w WHERE f.note_id = w.id
    )
    UPDATE nightloom.notes n SET index_only = w.index_only FROM wanted w
    WHERE n.id = w.id AND n.index_only <> w.index_only AND n.source = ${vault.source}`);
}

/** The keys of those files that are a deleted index-only note, at a place where its pattern may not reach. */
export async function returningPrivateKeys(
  db: Queryable,
  { user }: Vault,
  files: { key: string; hash: string | null }[],
) {
  const given = table(
    files.map(({ key, hash }) => ({ key, hash })),
    'key text, hash text',
  );
  const rows = await db.rows<{ key: string }>(sql`
    SELECT key FROM ${given} g WHERE EXISTS (
      SELECT FROM nightloom.saved_decisions WHERE user_id = ${user} AND expires_at > now() AND (
        (protection = 'move' AND key_hash = md5(g.key))
        OR (protection IS NOT NULL AND key_hash <> md5(g.key)
          AND (body_hash = g.hash OR name_hash = nightloom.hash_name(g.key)))))`);
  return rows.map(({ key }) => key);
}

export function openingsOf(db: Queryable, notes: VaultNote[]): Promise<{ key: string; body: string }[]> {
  return db.rows(sql`
    SELECT key, left(body, ${COMPARED_CHARACTERS}) AS body FROM nightloom.notes WHERE id = ANY(${notes.map(({ id }) => id)})`);
}

export function deleteNotes(tx: Queryable, vault: Vault, notes: VaultNote[]) {
  return tx.run(
    sql`DELETE FROM nightloom.notes WHERE id = ANY(${notes.map(({ id }) => id)}) AND source = ${vault.source}`,
  );
}

export async function attachmentsOf(db: Queryable, { user, source }: Vault): Promise<Set<string>> {
  const rows = await db.rows<{ path: string }>(sql`
    SELECT path FROM nightloom.attachments WHERE user_id = ${user} AND source = ${source}`);
  return new Set(rows.map(({ path }) => path));
}

export function addAttachments(tx: Queryable, { user, source }: Vault, paths: string[]) {
  const batch = JSON.stringify(paths.map((path) => ({ path, names: linkNames(path) })));
  return tx.run(sql`
    INSERT INTO nightloom.attachments (user_id, source, path, names)
    SELECT ${user}, ${source}, path, names FROM jsonb_to_recordset(${batch}) AS b(path text, names text[])
    ON CONFLICT DO NOTHING`);
}

export function deleteAttachments(tx: Queryable, { user, source }: Vault, paths: string[]) {
  return tx.run(
    sql`DELETE FROM nightloom.attachments WHERE user_id = ${user} AND source = ${source} AND path = ANY(${paths})`,
  );
}
