import { Problem } from '../problem.ts';
import type { UserSettings } from '../user-settings.ts';
import { join, type Queryable, type Sql, sql } from './database.ts';

export interface User {
  id: string;
  timezone: string | null;
  language: string | null;
  settings: UserSettings;
  created_at: Date;
}

/** Paths in a user's settings, any of which turns a job off by being false. */
export interface Switches {
  switches: string[][];
}

export function isSwitchedOn({ switches }: Switches, user: Sql): Sql {
  const off = switches.map((path) => sql`switcher.settings #> ${path}::text[] = 'false'`);
  return sql`NOT EXISTS (SELECT FROM nightloom.users switcher WHERE switcher.id = ${user} AND (${join(off, ' OR ')}))`;
}

export async function hasSwitchedOn(db: Queryable, job: Switches, user: string): Promise<boolean> {
  return (await db.one<{ on: boolean }>(sql`SELECT ${isSwitchedOn(job, sql`${user}`)} AS "on"`)).on;
}

export function findUser(db: Queryable, id: string): Promise<User | undefined> {
  return db.first(sql`SELECT * FROM nightloom.users WHERE id = ${id}`);
}

export function listUsers(db: Queryable, after: string, limit: number): Promise<User[]> {
  return db.rows(sql`SELECT * FROM nightloom.users WHERE id > ${after} ORDER BY id LIMIT ${limit}`);
}

export async function ensureUser(db: Queryable, id: string): Promise<void> {
  await db.run(sql`INSERT INTO nightloom.users (id) VALUES (${id}) ON CONFLICT DO NOTHING`);
}

/** Makes the user if there is none, and holds the row until the transaction ends. */
export async function lockUser(tx: Queryable, id: string): Promise<User> {
  await ensureUser(tx, id);
  return tx.one(sql`SELECT * FROM nightloom.users WHERE id = ${id} FOR NO KEY UPDATE`);
}

export function updateUser(tx: Queryable, { id, timezone, language, settings }: User): Promise<User> {
  return tx.one(sql`
    UPDATE nightloom.users SET timezone = ${timezone}, language = ${language}, settings = ${JSON.stringify(settings)}
    WHERE id = ${id} RETURNING *`);
}

/** All that is the user's goes too. False when there is no such user. */
export async function deleteUser(tx: Queryable, id: string): Promise<boolean> {
  const deleted = await tx.run(sql`DELETE FROM nightloom.users WHERE id = ${id}`);
  // The cascade has just queued the key of every note. A row that the relay holds is on its way out.
  await tx.run(sql`
    DELETE FROM nightloom.outbox WHERE id IN (SELECT id FROM nightloom.outbox WHERE user_id = ${id} FOR UPDATE SKIP LOCKED)`);
  return deleted > 0;
}

export function noSuchUser(id: string): Problem {
  return new Problem('not_found', `There is no user named ${JSON.stringify(id)}.`);
}

export async function requireUser({ db }: { db: Queryable }, id: string): Promise<User> {
  const user = await findUser(db, id);
  if (!user) throw noSuchUser(id);
  return user;
}
