import type { Scope } from '../../../activities/job.ts';
import { milliseconds, type Queryable, type Sql, sql, table } from '../../../platform/db/database.ts';
import { DAY, HOUR, MINUTE } from '../../../workflows/rules/duration.ts';
import type { Due } from '../todos/due.ts';
import { notBeforeNow } from '../todos/store.ts';
import { DATE_MARKS, TASKS_VERSION } from './find-tasks.ts';
import type { KnownTask, PlacedTask } from './matching.ts';

const BATCH = { notes: 1000, bytes: 2_000_000 };
/** A task that is back within this time is the same todo. */
const REMEMBERED_MS = 30 * DAY;
/** A copy that is made this shortly before its original goes was a move. */
const MOVE_MS = HOUR;
/** Writes that never pause hold a notice up no longer than this. */
const LONGEST_WAIT_MS = 15 * MINUTE;

const stampOf = (note: Sql) => sql`md5(concat(${TASKS_VERSION}::int, ${note}.content_hash, ${note}.key))`;
const UNREAD = sql`nightloom.note_heads h
  JOIN nightloom.notes n ON n.id = h.note_id AND coalesce(n.content_hash = h.content_hash AND n.key = h.key, false)
  LEFT JOIN nightloom.task_readings r ON r.note_id = h.note_id
  WHERE r.stamp IS DISTINCT FROM ${stampOf(sql`h`)}`;

/** A user is one item, so that a task which moves between notes is seen to leave and to arrive at once. */
export const usersToRead = ({ mayBeOwed }: Scope) => sql`
  SELECT h.user_id, h.user_id AS item, min(h.written_at) AS since,
    concat_ws(' ', ${TASKS_VERSION}::int, (SELECT seq FROM nightloom.user_heads WHERE user_id = h.user_id), sum(h.note_id)) AS input_hash
  FROM ${UNREAD} AND h.unparsed IS NULL AND ${mayBeOwed(sql`n.id`)} GROUP BY h.user_id`;

export interface UnreadNote {
  id: number;
  stamp: string;
  /** Null where it can have no task. What a feed or a plugin brings is not the user's own word. */
  body: string | null;
}

export function readUnread(db: Queryable, user: string): Promise<UnreadNote[]> {
  return db.rows(sql`
    SELECT id, stamp, (
      SELECT body FROM nightloom.eligible_notes WHERE id = unread.id AND (source = 'api' OR starts_with(source, 'vault:'))
        AND NOT nightloom.is_template(key) AND body ~* ${DATE_MARKS}) AS body
    FROM (
      SELECT n.id, ${stampOf(sql`h`)} AS stamp, sum(octet_length(n.body)) OVER latest - octet_length(n.body) AS bytes_before
      FROM ${UNREAD} AND h.unparsed IS NULL AND h.user_id = ${user}
      WINDOW latest AS (ORDER BY h.written_at DESC, n.id) ORDER BY h.written_at DESC, n.id LIMIT ${BATCH.notes}) unread
    WHERE bytes_before < ${BATCH.bytes}`);
}

/** Gives those that are still as they were read, and keeps them from being deleted. */
export async function markRead(tx: Queryable, notes: UnreadNote[]): Promise<Set<number>> {
  const stamps = notes.map(({ id, stamp }) => ({ id, stamp }));
  const marked = await tx.rows<{ note_id: number }>(sql`
    INSERT INTO nightloom.task_readings (note_id, stamp)
    SELECT n.id, g.stamp FROM ${table(stamps, 'id bigint, stamp text')} g JOIN nightloom.notes n USING (id)
    WHERE n.id = ANY (${notes.map(({ id }) => id)}) AND g.stamp = ${stampOf(sql`n`)} ORDER BY n.id FOR KEY SHARE OF n
    ON CONFLICT (note_id) DO UPDATE SET stamp = excluded.stamp RETURNING note_id`);
  return new Set(marked.map(({ note_id }) => note_id));
}

/** Those of these notes, in their order, and those without a line that have one of these hashes. */
export function holdKnown(tx: Queryable, user: string, noteIds: number[], hashes: string[]): Promise<KnownTask[]> {
  return tx.rows(sql`
    SELECT t.id, task_hash AS hash, due_stated AS due, ticked, done_at IS NOT NULL AS done, note_id AS "noteId", line, text
    FROM nightloom.todos t LEFT JOIN nightloom.note_tasks k ON k.todo_id = t.id
    WHERE user_id = ${user} AND task_hash IS NOT NULL AND (note_id = ANY (${noteIds}) OR note_id IS NULL AND task_hash = ANY (${hashes}))
    ORDER BY note_id, line, t.id FOR NO KEY UPDATE OF t`);
}

/** `remind_at` is null where it is too late for a reminder of its own. */
export type PlannedTask = PlacedTask & Due;

const rowsOf = (tasks: (PlannedTask & { id?: number })[]) =>
  table(
    tasks,
    `id bigint, "noteId" bigint, line integer, text text, hash text, ticked boolean,
      due_at timestamptz, due_stated text, remind_at timestamptz`,
  );

/** A copy of a task that has had its reminder gets none. */
export async function addTasks(tx: Queryable, user: string, zone: string, tasks: PlannedTask[]): Promise<void> {
  await tx.run(sql`
    WITH g AS MATERIALIZED (
      SELECT *, nextval(pg_get_serial_sequence('nightloom.todos', 'id')) AS todo_id FROM ${rowsOf(tasks)} g
    ), reminded AS (
      SELECT task_hash AS hash, due_stated, max(reminded_at) AS reminded_at FROM nightloom.todos
      WHERE user_id = ${user} AND task_hash IN (SELECT hash FROM g) GROUP BY 1, 2
    ), todos AS (
      INSERT INTO nightloom.todos (id, user_id, task_hash, due_at, due_stated, zone, remind_at, reminded_at)
      OVERRIDING SYSTEM VALUE
      SELECT todo_id, ${user}, hash, due_at, due_stated, ${zone}, ${notBeforeNow(sql`remind_at`)}, reminded_at
      FROM g LEFT JOIN reminded USING (hash, due_stated)
    )
    INSERT INTO nightloom.note_tasks (todo_id, note_id, line, text) SELECT todo_id, "noteId", line, text FROM g`);
}

/** A new date is owed a new reminder, unless that too has passed. */
export async function updateTasks(tx: Queryable, zone: string, tasks: (PlannedTask & { id: number })[]): Promise<void> {
  const waits = sql`t.due_at = g.due_at AND t.done_at IS NULL AND EXISTS (SELECT FROM nightloom.note_tasks WHERE todo_id = t.id)`;
  await tx.run(sql`
    WITH g AS MATERIALIZED ${rowsOf(tasks)}, todos AS (
      UPDATE nightloom.todos t SET task_hash = g.hash, due_at = g.due_at, due_stated = g.due_stated, zone = ${zone},
        ticked = g.ticked, gone_at = NULL,
        done_at = CASE WHEN g.ticked = t.ticked OR dismissed THEN done_at WHEN g.ticked THEN coalesce(done_at, now()) END,
        reminded_at = CASE WHEN t.due_stated = g.due_stated OR g.remind_at IS NULL THEN reminded_at END,
        remind_at = CASE WHEN ${waits} THEN t.remind_at ELSE ${notBeforeNow(sql`g.remind_at`)} END
      FROM g WHERE t.id = g.id
    )
    INSERT INTO nightloom.note_tasks (todo_id, note_id, line, text) SELECT id, "noteId", line, text FROM g
    ON CONFLICT (todo_id) DO UPDATE SET note_id = excluded.note_id, line = excluded.line, text = excluded.text`);
}

/**
 * Takes these from their lines, and forgets what has long had none. Of a task that was pasted before it was cut, the
 * copy takes over that it was finished here.
 */
export async function detachTasks(tx: Queryable, user: string, ids: number[]): Promise<void> {
  await tx.run(sql`DELETE FROM nightloom.note_tasks WHERE todo_id = ANY (${ids})`);
  await tx.run(sql`
    WITH gone AS (
      UPDATE nightloom.todos t SET gone_at = now()
      WHERE user_id = ${user} AND task_hash IS NOT NULL AND gone_at IS NULL
        AND NOT EXISTS (SELECT FROM nightloom.note_tasks WHERE todo_id = t.id) RETURNING *
    )
    UPDATE nightloom.todos t SET done_at = gone.done_at, dismissed = gone.dismissed FROM gone
    WHERE t.user_id = ${user} AND t.task_hash = gone.task_hash AND t.due_stated = gone.due_stated
      AND gone.done_at IS NOT NULL AND NOT gone.ticked AND t.done_at IS NULL AND t.id NOT IN (SELECT id FROM gone)
      AND t.created_at > greatest(gone.created_at, now() - ${milliseconds(MOVE_MS)})`);
  await tx.run(sql`
    DELETE FROM nightloom.todos WHERE user_id = ${user} AND gone_at < now() - ${milliseconds(REMEMBERED_MS)}`);
}

const IS_MISSED = sql`remind_at IS NULL AND due_at IS NOT NULL AND reminded_at IS NULL AND done_at IS NULL`;

/** An import comes in batches, so the notice waits until all is read and no note has changed for `quietMs`. */
export const usersWithMissed = (quietMs: number): Sql => sql`
  SELECT user_id, user_id AS item, concat_ws(' ', seq, ids) AS input_hash,
    least(changed_at + ${milliseconds(quietMs)}, first_at + ${milliseconds(LONGEST_WAIT_MS)}) AS not_before
  FROM (
    SELECT user_id, sum(id) AS ids, min(created_at) AS first_at FROM nightloom.shown_todos WHERE ${IS_MISSED} GROUP BY user_id) missed
  JOIN nightloom.user_heads USING (user_id)
  WHERE NOT EXISTS (SELECT FROM ${UNREAD} AND h.user_id = missed.user_id OFFSET 0)`;

export interface MissedTask {
  content: string;
  due_at: Date;
  due_stated: string;
  note_id: number;
  note: string;
  line: number;
}

/** The latest first, since those are the likeliest to matter still. */
export function takeMissed(tx: Queryable, user: string): Promise<MissedTask[]> {
  return tx.rows(sql`
    WITH missed AS MATERIALIZED (SELECT * FROM nightloom.shown_todos WHERE user_id = ${user} AND ${IS_MISSED}), taken AS (
      UPDATE nightloom.todos SET reminded_at = now() WHERE id IN (SELECT id FROM missed) AND ${IS_MISSED} RETURNING id)
    SELECT content, due_at, due_stated, note_id, note, line FROM missed JOIN taken USING (id) ORDER BY due_at DESC, id`);
}
