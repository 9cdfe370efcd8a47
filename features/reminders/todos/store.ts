import { type Queryable, type Sql, sql, table } from '../../../platform/db/database.ts';
import type { Item } from '../../../workflows/rules/run.ts';
import type { Due } from './due.ts';

export interface Todo extends Due {
  id: number;
  content: string;
  /** Null when no reminder is to come. */
  remind_at: Date | null;
  reminded_at: Date | null;
  done_at: Date | null;
  created_at: Date;
  /** Where it stands, if it is a task in a note. */
  note: string | null;
  line: number | null;
}

/** `zone` is the one that the user had asked for when the times were worked out. */
export type ZonedDue = Due & { zone?: string };

export type TodoStatus = 'open' | 'done' | 'all';

const IS_OWED = sql`remind_at IS NOT NULL AND reminded_at IS NULL AND done_at IS NULL`;
const COLUMNS = sql`id, content, due_at, due_stated, CASE WHEN ${IS_OWED} THEN remind_at END AS remind_at, reminded_at,
  done_at, created_at, note, line`;
/** It names one reminder: a todo that is moved becomes another item. */
const ITEM = sql`id || ':' || extract(epoch FROM remind_at)`;

/** So that a reminder which is behind its time is truly late. Null stays null. */
export const notBeforeNow = (time: Sql) =>
  sql`CASE WHEN ${time} < clock_timestamp() THEN clock_timestamp() ELSE ${time} END`;

export async function addTodo(tx: Queryable, user: string, content: string, due: ZonedDue): Promise<Todo> {
  const { id } = await tx.one<{ id: number }>(sql`
    INSERT INTO nightloom.todos (user_id, content, due_at, due_stated, zone, remind_at)
    VALUES (${user}, ${content}, ${due.due_at}, ${due.due_stated}, ${due.zone ?? null},
      ${notBeforeNow(sql`${due.remind_at}::timestamptz`)}) RETURNING id`);
  return (await findTodo(tx, user, id)) as Todo;
}

/** Without the tasks in notes, which nothing can refuse. */
export async function countOpenTodos(db: Queryable, user: string): Promise<number> {
  const open = sql`SELECT count(*) FROM nightloom.todos WHERE user_id = ${user} AND done_at IS NULL AND task_hash IS NULL`;
  return (await db.one<{ count: number }>(open)).count;
}

export function findTodo(db: Queryable, user: string, id: number): Promise<Todo | undefined> {
  return db.first(sql`SELECT ${COLUMNS} FROM nightloom.shown_todos WHERE user_id = ${user} AND id = ${id}`);
}

export async function holdTodo(tx: Queryable, user: string, id: number): Promise<Todo | undefined> {
  await tx.run(sql`SELECT FROM nightloom.todos WHERE user_id = ${user} AND id = ${id} FOR NO KEY UPDATE`);
  return findTodo(tx, user, id);
}

export type Place = [Date | null, number];

/** Soonest first, and then those without a date. */
export function listTodos(db: Queryable, user: string, status: TodoStatus, after: Place | undefined, limit: number) {
  const isAfter = ([dueAt, id]: Place) =>
    dueAt ? sql`((due_at, id) > (${dueAt}, ${id}) OR due_at IS NULL)` : sql`due_at IS NULL AND id > ${id}`;
  return db.rows<Todo>(sql`
    SELECT ${COLUMNS} FROM nightloom.shown_todos
    WHERE user_id = ${user} AND ${status === 'all' ? sql`true` : sql`(done_at IS NULL) = ${status === 'open'}`}
      AND ${after ? isAfter(after) : sql`true`}
    ORDER BY due_at, id LIMIT ${limit}`);
}

/** A new due time is owed a new reminder. */
export function moveTodo(tx: Queryable, id: number, due: ZonedDue) {
  const stays = sql`due_at IS NOT DISTINCT FROM ${due.due_at} AND due_stated IS NOT DISTINCT FROM ${due.due_stated}`;
  return tx.run(sql`
    UPDATE nightloom.todos SET due_at = ${due.due_at}, due_stated = ${due.due_stated}, zone = ${due.zone ?? null},
      reminded_at = NULL, remind_at = ${notBeforeNow(sql`${due.remind_at}::timestamptz`)}
    WHERE id = ${id} AND NOT (${stays})`);
}

/** A todo that is opened again gets a reminder only if it has had none. */
export function changeTodo(tx: Queryable, id: number, content: string | undefined, done: boolean | undefined) {
  const isDone = sql`coalesce(${done ?? null}::boolean, done_at IS NOT NULL)`;
  return tx.run(sql`
    UPDATE nightloom.todos SET content = coalesce(${content ?? null}, content),
      done_at = CASE WHEN ${isDone} THEN coalesce(done_at, now()) END,
      remind_at = CASE WHEN done_at IS NULL THEN remind_at ELSE ${notBeforeNow(sql`coalesce(remind_at, due_at)`)} END
    WHERE id = ${id}`);
}

/** A task is only put out of sight, or its line would bring it back. */
export function deleteTodo(tx: Queryable, { id, note }: Todo) {
  return tx.run(
    note === null
      ? sql`DELETE FROM nightloom.todos WHERE id = ${id}`
      : sql`UPDATE nightloom.todos SET dismissed = true, done_at = coalesce(done_at, now()) WHERE id = ${id}`,
  );
}

const isMisplaced = (serverZone: string) => sql`due_stated IS NOT NULL AND done_at IS NULL
  AND zone <> (SELECT coalesce(timezone, ${serverZone}) FROM nightloom.users u WHERE u.id = t.user_id)`;

export const usersToRezone = (serverZone: string): Sql => sql`
  SELECT DISTINCT user_id, user_id AS item FROM nightloom.todos t WHERE ${isMisplaced(serverZone)}`;

export async function misplacedDates(db: Queryable, user: string, serverZone: string): Promise<string[]> {
  const rows = await db.rows<{ due_stated: string }>(sql`
    SELECT DISTINCT due_stated FROM nightloom.todos t WHERE user_id = ${user} AND ${isMisplaced(serverZone)}`);
  return rows.map(({ due_stated }) => due_stated);
}

/** It is still the same day, so no second reminder is owed. */
export function rezoneTodos(tx: Queryable, user: string, zone: string, dues: Due[]) {
  return tx.run(sql`
    UPDATE nightloom.todos t SET zone = ${zone}, due_at = g.due_at,
      remind_at = CASE WHEN t.remind_at IS NOT NULL THEN ${notBeforeNow(sql`g.remind_at`)} END
    FROM ${table(dues, 'due_stated text, due_at timestamptz, remind_at timestamptz')} g
    WHERE user_id = ${user} AND t.due_stated = g.due_stated AND zone <> ${zone}`);
}

export const OWED_REMINDERS = sql`
  SELECT user_id, ${ITEM} AS item, remind_at AS alarm_at FROM nightloom.shown_todos WHERE ${IS_OWED}`;

type Reminded = Todo & { due_at: Date; note_id: number | null; user: string; plannedAt: Date; at: Date };

/** Soonest first, and without a todo that has been moved, finished or deleted this very moment. */
export async function markReminded(tx: Queryable, items: Item[]): Promise<(Reminded & { item: string })[]> {
  const names = items.map(({ id }) => id);
  const marked = await tx.rows<{ id: number }>(sql`
    UPDATE nightloom.todos SET reminded_at = clock_timestamp()
    WHERE id = ANY (${names.map((name) => name.split(':')[0])}::bigint[]) AND ${ITEM} = ANY (${names}) AND ${IS_OWED} RETURNING id`);
  return tx.rows(sql`
    SELECT *, ${ITEM} AS item, user_id AS "user", remind_at AS "plannedAt", reminded_at AS at
    FROM nightloom.shown_todos WHERE id = ANY (${marked.map(({ id }) => id)}) ORDER BY remind_at, id`);
}
