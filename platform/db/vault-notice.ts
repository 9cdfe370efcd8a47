import { type Queryable, sql } from './database.ts';

/**
 * Tells whoever reads a user's notes that they may be behind their files. It names no folder, which is the operator's
 * to know. A vault that anything follows is scanned every hour, so one that has missed a scan is not watched.
 */
export async function vaultNotice(db: Queryable, user: string): Promise<string | null> {
  const behind = await db.first<{ held: boolean }>(sql`
    SELECT held IS NOT NULL AS held FROM nightloom.vaults
    WHERE user_id = ${user} AND NOT dropped
      AND (held IS NOT NULL OR watch_error IS NOT NULL OR scanned_at < now() - interval '75 minutes')
    ORDER BY held DESC LIMIT 1`);
  if (!behind) return null;
  const state = behind.held ? 'on hold' : 'not being watched';
  return `A vault is ${state}, so its latest changes may be missing. See \`nightloom status\`.`;
}
