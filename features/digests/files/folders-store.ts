import { sep } from 'node:path';
import { type Queryable, sql } from '../../../platform/db/database.ts';

export async function activeFolder(db: Queryable, user: string): Promise<string | null> {
  const row = await db.first<{ folder: string }>(sql`
    SELECT folder FROM nightloom.digest_folders WHERE user_id = ${user} AND active`);
  return row?.folder ?? null;
}

export async function folderOwner(db: Queryable, folder: string): Promise<string | undefined> {
  const row = await db.first<{ user_id: string }>(sql`
    SELECT user_id FROM nightloom.digest_folders WHERE folder = ${folder}`);
  return row?.user_id;
}

/** A vault that is at or in the folder, or has notes there. The disk cannot tell that while it is away. */
export function vaultAt(db: Queryable, folder: string): Promise<{ folder: string } | undefined> {
  const prefix = folder.endsWith(sep) ? folder : folder + sep;
  return db.first(sql`
    SELECT v.folder FROM nightloom.vaults v
    WHERE starts_with(v.folder || ${sep}, ${prefix}) OR (starts_with(${prefix}, v.folder || ${sep}) AND EXISTS (
      SELECT FROM nightloom.notes n WHERE n.user_id = v.user_id AND n.source = 'vault:' || v.id
        AND starts_with(normalize(v.folder) || ${sep} || replace(n.key, '/', ${sep}), ${prefix.normalize()})))
    LIMIT 1`);
}

/** Null turns the user's folder off. */
export async function setFolder(tx: Queryable, user: string, folder: string | null): Promise<void> {
  await tx.run(sql`UPDATE nightloom.digest_folders SET active = false WHERE user_id = ${user} AND active`);
  if (folder === null) return;
  await tx.run(sql`
    INSERT INTO nightloom.digest_folders AS f (user_id, folder, active) VALUES (${user}, ${folder}, true)
    ON CONFLICT (folder) DO UPDATE SET active = true WHERE f.user_id = excluded.user_id`);
}
