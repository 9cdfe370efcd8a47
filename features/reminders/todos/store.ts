import { milliseconds, type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import type { Item } from '../../../workflows/rules/run.ts';
import { REMINDER_LEAD_MS } from '../timed-text.ts';

export interface Todo {
  id: number;
  content: string;
  due_at: Date;
  /** Null when no reminder is to come. */
  remind_at: Date | null;
  reminded_at: Date | null;
  done_at: Date | null;
  created_at: Date;
}

export interface TodoChange {
  content?: string | undefined;
  dueAt?: Date | undefined;
  done?: boolean | undefined;
}

export type TodoStatus = 'open' | 'done' | 'all';

const IS_OWED = sql`reminded_at IS NULL AND done_at IS NULL`;
const COLUMNS = sql`id, content, due_at, CASE WHEN ${IS_OWED} THEN remind_at END AS remind_at, reminded_at, done_at,
  created_at`;
/** It names one reminder: a todo that is moved becomes another item. */
const ITEM = sql`id || ':' || extract(epoch FROM remind_at)`;

const remindAt = (dueAt: Sql) => sql`greatest(${dueAt} - ${milliseconds(REMINDER_LEAD_MS)}, clock_timestamp())`;

export function addTodo(tx: Queryable, user: string, content: string, dueAt: Date): Promise<Todo> {
  return tx.one(sql`
    INSERT INTO nightloom.todos (user_id, content, due_at, remind_at)
    VALUES (${user}, ${content}, ${dueAt}, ${remindAt(sql`${dueAt}::timestamptz`)}) RETURNING ${COLUMNS}`);
}

export async function countOpenTodos(db: Queryable, user: string): Promise<number> {
  const open = sql`SELECT count(*) FROM nightloom.todos WHERE user_id = ${user} AND done_at IS NULL`;
  return (await db.one<{ count: number }>(open)).count;
}

export function findTodo(db: Queryable, user: string, id: number): Promise<Todo | undefined> {
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.todos WHERE user_id = ${user} AND id = ${id}`);
}

/** Soonest first. */
export function listTodos(
  db: Queryable,
  user: string,
  status: TodoStatus,
  after: [Date, number] | undefined,
  limit: number,
) {
  return db.rows<Todo>(sql`
    SELECT ${COLUMNS} FROM nightloom.todos
    WHERE user_id = ${user} AND ${status === 'all' ? sql`true` : sql`(done_at IS NULL) = ${status === 'open'}`}
      AND ${after ? sql`(due_at, id) > (${after[0]}, ${after[1]})` : sql`true`}
    ORDER BY due_at, id LIMIT ${limit}`);
}

/** A new due time is owed a new reminder. A todo that is opened again gets one only if it has had none. */
export function changeTodo(tx: Queryable, user: string, id: number, change: TodoChange): Promise<Todo | undefined> {
  const dueAt = sql`coalesce(${change.dueAt ?? null}::timestamptz, due_at)`;
  const done = sql`coalesce(${change.done ?? null}::boolean, done_at IS NOT NULL)`;
  return tx.first(sql`
    UPDATE nightloom.todos SET content = coalesce(${change.content ?? null}, content), due_at = ${dueAt},
      done_at = CASE WHEN ${done} THEN coalesce(done_at, now()) END,
      reminded_at = CASE WHEN due_at = ${dueAt} THEN reminded_at END,
      remind_at = CASE WHEN due_at = ${dueAt} AND done_at IS NULL THEN remind_at ELSE ${remindAt(dueAt)} END
    WHERE user_id = ${user} AND id = ${id} RETURNING ${COLUMNS}`);
}

export async function deleteTodo(db: Queryable, user: string, id: number): Promise<boolean> {
  return (await db.run(sql`DELETE FROM nightloom.todos WHERE user_id = ${user} AND id = ${id}`)) > 0;
}

export const OWED_REMINDERS = sql`
  SELECT user_id, ${ITEM} AS item, remind_at AS alarm_at FROM nightloom.todos WHERE ${IS_OWED}`;

/** Undefined when the todo has been moved, finished or deleted this very moment. */
export function markReminded(tx: Queryable, item: Item) {
  return tx.first<Pick<Todo, 'id' | 'content' | 'due_at'> & { user: string; plannedAt: Date; at: Date }>(sql`
    UPDATE nightloom.todos SET reminded_at = clock_timestamp()
    WHERE id = ${item.id.split(':')[0]} AND ${ITEM} = ${item.id} AND ${IS_OWED}
    RETURNING id, content, due_at, user_id AS "user", remind_at AS "plannedAt", reminded_at AS at`);
}
