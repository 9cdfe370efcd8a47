import { type Database, lock, type Queryable, sql } from '../../platform/db/database.ts';
import type { FileProblem, LostFolders } from './sync/changes.ts';

export interface Vault {
  id: number;
  user: string;
  source: string;
  folder: string;
  identity: string | null;
  rulesHash: string | null;
  indexOnly: string[];
  version: number;
  imported: boolean;
  held: string | null;
  notesWhenHeld: number | null;
  heldFolders: LostFolders;
  watched: boolean;
  zone: string | null;
}

export interface VaultStatus {
  user: string;
  folder: string;
  notes: number;
  scanned_at: Date | null;
  held: string | null;
  watched: boolean;
  editable: boolean;
  watch_error: string | null;
  unmatched_patterns: string[];
  problems: FileProblem[];
}

/** Another writer got in between a pass's plan and its write. Nothing was written, and the pass plans again. */
export class Overtaken extends Error {}

export function vaultsOf(db: Queryable, user: string): Promise<Vault[]> {
  return db.rows(sql`
    SELECT v.id, v.user_id AS "user", 'vault:' || v.id AS source, v.folder, v.identity, v.rules_hash AS "rulesHash",
      v.index_only AS "indexOnly", v.version, v.imported_at IS NOT NULL AS imported, v.held,
      v.notes_when_held AS "notesWhenHeld", v.held_folders AS "heldFolders", v.watched, u.timezone AS zone
    FROM nightloom.vaults v JOIN nightloom.users u ON u.id = v.user_id
    WHERE v.user_id = ${user} ORDER BY v.id`);
}

/** Makes the user too. Does nothing if the user no longer has just `vaultsSeen` vaults, as the choice rested on them. */
export function createVault(db: Database, user: string, folder: string, identity: string, vaultsSeen: number) {
  return db.transaction(async (tx) => {
    await lock(tx, `vaults:${user}`);
    await tx.run(sql`INSERT INTO nightloom.users (id) VALUES (${user}) ON CONFLICT DO NOTHING`);
    await tx.run(sql`
      INSERT INTO nightloom.vaults (user_id, folder, identity) SELECT ${user}::text, ${folder}, ${identity}
      WHERE (SELECT count(*) FROM nightloom.vaults WHERE user_id = ${user}) = ${vaultsSeen} ON CONFLICT DO NOTHING`);
  });
}

/** One batch, which counts only if nobody has written to the vault since `vault` was read. Keeps `vault` current. */
export async function changeVault(db: Database, vault: Vault, work: (tx: Queryable) => Promise<unknown>) {
  await db.transaction(async (tx) => {
    await lock(tx, `vaults:${vault.user}`);
    const current = await tx.run(sql`
      UPDATE nightloom.vaults SET version = version + 1 WHERE id = ${vault.id} AND version = ${vault.version}`);
    if (!current) throw new Overtaken();
    await work(tx);
  });
  vault.version++;
}

export function moveVault(tx: Queryable, vault: Vault, folder: string) {
  return tx.run(
    sql`UPDATE nightloom.vaults SET folder = ${folder}, identity = NULL, editable = false WHERE id = ${vault.id}`,
  );
}

export function setCopySpan(tx: Queryable, vault: Vault, { from, to }: { from: Date; to: Date }) {
  return tx.run(sql`UPDATE nightloom.vaults SET copied = tstzrange(${from}, ${to}, '[]') WHERE id = ${vault.id}`);
}

export function setIndexOnlyPatterns(tx: Queryable, vault: Vault, patterns: string[]) {
  return tx.run(sql`UPDATE nightloom.vaults SET index_only = ${patterns} WHERE id = ${vault.id}`);
}

/** Whose vault, and where. */
export type VaultPlace = Pick<Vault, 'user' | 'folder'>;

export function watchedVaults(db: Queryable): Promise<VaultPlace[]> {
  return db.rows(sql`SELECT user_id AS "user", folder FROM nightloom.vaults WHERE watched ORDER BY id`);
}

/** False if there is no such vault. */
export async function rememberVault(db: Queryable, { user, folder }: VaultPlace): Promise<boolean> {
  return (
    (await db.run(sql`UPDATE nightloom.vaults SET watched = true WHERE user_id = ${user} AND folder = ${folder}`)) > 0
  );
}

export function setEditable(db: Queryable, { user, folder }: VaultPlace, editable: boolean) {
  return db.run(sql`UPDATE nightloom.vaults SET editable = ${editable} WHERE user_id = ${user} AND folder = ${folder}`);
}

/** A note's file, for a transaction that may change both. A pass that has read the file by now has to plan again. */
export async function holdFile(tx: Queryable, user: string, noteId: number) {
  await lock(tx, `vaults:${user}`);
  return tx.first<{ folder: string; path: string; editable: boolean }>(sql`
    UPDATE nightloom.vaults v SET version = version + 1
    FROM nightloom.notes n JOIN nightloom.vault_files f ON f.note_id = n.id
    WHERE n.id = ${noteId} AND v.user_id = n.user_id AND 'vault:' || v.id = n.source
    RETURNING v.folder, f.path, v.editable`);
}

export function setWatchError(db: Queryable, { user, folder }: VaultPlace, error: string | null) {
  return db.run(sql`
    UPDATE nightloom.vaults SET watch_error = ${error}
    WHERE user_id = ${user} AND folder = ${folder} AND watched AND watch_error IS DISTINCT FROM ${error}`);
}

/** Ends the watch, and with it the problems that only another scan could clear. Returns how many notes were deleted. */
export function dropVault(db: Database, { user, folder }: VaultPlace, { deleteNotes }: { deleteNotes: boolean }) {
  return db.transaction(async (tx) => {
    await lock(tx, `vaults:${user}`);
    const { id, source } = await tx.one<{ id: number; source: string }>(sql`
      UPDATE nightloom.vaults SET watched = false, dropped = true, editable = false, watch_error = NULL, held = NULL,
        unmatched_patterns = '{}', version = version + 1
      WHERE user_id = ${user} AND folder = ${folder} RETURNING id, 'vault:' || id AS source`);
    if (!deleteNotes) return 0;
    await tx.run(sql`DELETE FROM nightloom.vaults WHERE id = ${id}`);
    await tx.run(sql`DELETE FROM nightloom.attachments WHERE user_id = ${user} AND source = ${source}`);
    return tx.run(sql`DELETE FROM nightloom.notes WHERE user_id = ${user} AND source = ${source}`);
  });
}

export interface ScanOutcome {
  held: string | null;
  notesWhenHeld: number | null;
  /** Absent when the folder was not taken for this vault's. */
  read?: {
    identity: string;
    rulesHash: string;
    complete: boolean;
    problems: FileProblem[];
    heldFolders: LostFolders;
    unmatched: string[];
  };
}

/** Returns the problems that were on record before. */
export function recordScan(db: Database, vault: Vault, { held, notesWhenHeld, read }: ScanOutcome) {
  return db.transaction(async (tx): Promise<FileProblem[]> => {
    const current = await tx.run(sql`
      UPDATE nightloom.vaults SET scanned_at = now(), dropped = false, held = ${held}, notes_when_held = ${notesWhenHeld},
        identity = coalesce(${read?.identity ?? null}, identity),
        rules_hash = coalesce(${read?.rulesHash ?? null}, rules_hash),
        held_folders = coalesce(${read ? JSON.stringify(read.heldFolders) : null}, held_folders),
        unmatched_patterns = coalesce(${read?.unmatched ?? null}, unmatched_patterns),
        imported_at = coalesce(imported_at, CASE WHEN ${read?.complete ?? false} THEN now() END)
      WHERE id = ${vault.id} AND version = ${vault.version}`);
    if (!current) throw new Overtaken();
    if (!read) return [];
    const before = await tx.rows<FileProblem>(sql`
      DELETE FROM nightloom.vault_problems WHERE vault_id = ${vault.id} RETURNING path, message, refused`);
    await tx.run(sql`
      INSERT INTO nightloom.vault_problems (vault_id, path, message, refused, stamp)
      SELECT ${vault.id}::bigint, * FROM unnest(${read.problems.map(({ path }) => path)}::text[],
        ${read.problems.map(({ message }) => message)}::text[], ${read.problems.map(({ refused }) => refused)}::boolean[],
        ${read.problems.map(({ stamp }) => stamp ?? null)}::text[])`);
    return before;
  });
}

export async function refusedDocuments(db: Queryable, vault: Vault): Promise<Map<string, FileProblem>> {
  const problems = await db.rows<FileProblem>(sql`
    SELECT path, message, refused, stamp FROM nightloom.vault_problems WHERE vault_id = ${vault.id} AND stamp IS NOT NULL`);
  return new Map(problems.map((problem) => [problem.path, problem]));
}

export function listVaults(db: Queryable): Promise<VaultStatus[]> {
  return db.rows(sql`
    SELECT v.user_id AS "user", v.folder, v.scanned_at, v.held, v.watched, v.editable, v.watch_error, v.unmatched_patterns,
      (SELECT count(*) FROM nightloom.notes n WHERE n.user_id = v.user_id AND n.source = 'vault:' || v.id) AS notes,
      (SELECT coalesce(jsonb_agg(to_jsonb(p) - 'vault_id' - 'stamp' ORDER BY p.refused DESC, p.path), '[]')
        FROM nightloom.vault_problems p WHERE p.vault_id = v.id) AS problems
    FROM nightloom.vaults v ORDER BY v.user_id, v.folder`);
}
