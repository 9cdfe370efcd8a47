import { type Queryable, sql } from '../../platform/db/database.ts';

export interface TokenRecord {
  id: number;
  name: string | null;
  created_at: Date;
}

export function addToken(db: Queryable, user: string, hash: string, name: string | null): Promise<TokenRecord> {
  return db.one(sql`
    INSERT INTO nightloom.tokens (user_id, hash, name) VALUES (${user}, ${hash}, ${name}) RETURNING id, name, created_at`);
}

export function listTokens(db: Queryable, user: string, after: number, limit: number): Promise<TokenRecord[]> {
  return db.rows(sql`
    SELECT id, name, created_at FROM nightloom.tokens WHERE user_id = ${user} AND id > ${after} ORDER BY id LIMIT ${limit}`);
}

export async function deleteToken(db: Queryable, user: string, id: number): Promise<boolean> {
  return (await db.run(sql`DELETE FROM nightloom.tokens WHERE user_id = ${user} AND id = ${id}`)) > 0;
}
