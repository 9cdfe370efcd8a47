import { createHash, randomBytes } from 'node:crypto';
import type { Services } from '../../activities/services.ts';
import type { Queryable } from '../../platform/db/database.ts';
import { requireUser } from '../../platform/db/users.ts';
import { idPlace, type ListQuery, readList } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import * as store from './tokens-store.ts';

/** A token is 256 random bits, so a fast hash without salt is enough. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export async function createToken(services: { db: Queryable }, user: string, name: string | null = null) {
  await requireUser(services, user);
  const token = `nl_${randomBytes(32).toString('base64url')}`;
  return { ...(await store.addToken(services.db, user, hashToken(token), name)), token };
}

export async function listTokens(services: Services, user: string, query: ListQuery) {
  await requireUser(services, user);
  const read = (after = 0, limit: number) => store.listTokens(services.db, user, after, limit);
  return readList(query, idPlace, read, (token) => token.id);
}

export async function revokeToken({ db }: Services, user: string, id: number): Promise<void> {
  if (!(await store.deleteToken(db, user, id))) throw new Problem('not_found', `This user has no token ${id}.`);
}
