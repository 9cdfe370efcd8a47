import { milliseconds, type Queryable, sql } from '../../platform/db/database.ts';

export type SessionKind = 'cookie' | 'link';

/** Both are null for the operator. */
export interface Holder {
  tokenId: number | null;
  user: string | null;
}

export async function addSession(db: Queryable, kind: SessionKind, hash: string, { tokenId }: Holder, forMs: number) {
  await db.run(sql`
    WITH expired AS (DELETE FROM nightloom.sessions WHERE expires_at < now())
    INSERT INTO nightloom.sessions VALUES (${hash}, ${kind}, ${tokenId}, now() + ${milliseconds(forMs)})`);
}

export function sessionHolder(db: Queryable, kind: SessionKind, hash: string): Promise<Holder | undefined> {
  return db.first(sql`
    SELECT t.id AS "tokenId", t.user_id AS "user"
    FROM nightloom.sessions s LEFT JOIN nightloom.tokens t ON t.id = s.token_id
    WHERE s.hash = ${hash} AND s.kind = ${kind} AND s.expires_at > now() AND (s.token_id IS NULL OR t.id IS NOT NULL)`);
}

export function tokenHolder(db: Queryable, hash: string): Promise<Holder | undefined> {
  return db.first(sql`SELECT id AS "tokenId", user_id AS "user" FROM nightloom.tokens WHERE hash = ${hash}`);
}

export async function deleteSession(db: Queryable, hash: string): Promise<void> {
  await db.run(sql`DELETE FROM nightloom.sessions WHERE hash = ${hash}`);
}
