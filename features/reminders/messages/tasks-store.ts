import { type Queryable, type Sql, sql } from '../../../platform/db/database.ts';
import type { TaskOutcome, TaskResult } from '../timed-text.ts';

/** One firing of a message that has an executor. */
export interface Task {
  id: number;
  key: string;
  messageId: number;
  user: string;
  executor: string;
  prompt: string;
  scheduledAt: Date;
  starts: number;
}

export interface TaskRecord {
  state: 'waiting' | 'running' | TaskOutcome;
  scheduled_at: Date;
  started_at: Date | null;
  finished_at: Date | null;
  reason: string | null;
}

const WITH_MESSAGE = sql`nightloom.tasks t JOIN nightloom.scheduled_messages m ON m.id = t.message_id`;

/** Firings that find one of their own waiting fold into it. */
export async function queueTask(tx: Queryable, messageId: number, scheduledAt: Date): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.tasks (message_id, scheduled_at) VALUES (${messageId}, ${scheduledAt}) ON CONFLICT DO NOTHING`);
}

/** Those under way, and those that may start: one at a time for a message, and `perUser` for a user. */
export function dueTasks(perUser: number): Sql {
  return sql`
    SELECT user_id, id AS item, scheduled_at AS alarm_at FROM (
      SELECT m.user_id, t.*, row_number() OVER (PARTITION BY m.user_id ORDER BY starts = 0, t.id) AS place
      FROM ${WITH_MESSAGE}
      WHERE outcome IS NULL AND (starts > 0 OR NOT m.paused) AND NOT EXISTS (
        SELECT FROM nightloom.tasks older WHERE older.message_id = m.id AND older.id < t.id AND older.outcome IS NULL)
    ) queued
    WHERE starts > 0 OR place <= ${perUser}`;
}

/** Undefined when it has ended, or its message has been cancelled. */
export function findOpenTask(db: Queryable, id: string | number): Promise<Task | undefined> {
  return db.first(sql`
    SELECT t.id, key, m.id AS "messageId", user_id AS "user", executor, text AS prompt, scheduled_at AS "scheduledAt", starts
    FROM ${WITH_MESSAGE} WHERE t.id = ${id} AND outcome IS NULL`);
}

/** False when it has been started `most` times already. */
export async function recordStart(db: Queryable, id: number, most: number): Promise<boolean> {
  const started = await db.run(sql`
    UPDATE nightloom.tasks SET starts = starts + 1, started_at = clock_timestamp()
    WHERE id = ${id} AND outcome IS NULL AND starts < ${most}`);
  return started > 0;
}

/** Gives the time of its last start, or nothing when it has ended or gone. The message's earlier tasks are forgotten. */
export async function recordEnd(tx: Queryable, { id, messageId }: Task, { outcome, reason }: TaskResult) {
  const ended = await tx.first<{ at: Date }>(sql`
    UPDATE nightloom.tasks SET outcome = ${outcome}, reason = ${reason}, finished_at = clock_timestamp()
    WHERE id = ${id} AND outcome IS NULL RETURNING coalesce(started_at, finished_at) AS at`);
  await tx.run(sql`DELETE FROM nightloom.tasks WHERE message_id = ${messageId} AND id < ${id}`);
  return ended?.at;
}

/** For each message, the task that is under way, or else its latest. */
export async function latestTasks(db: Queryable, messageIds: number[]): Promise<Map<number, TaskRecord>> {
  const rows = await db.rows<TaskRecord & { id: number }>(sql`
    SELECT DISTINCT ON (message_id) message_id AS id, scheduled_at, started_at, finished_at, reason,
      coalesce(outcome, CASE WHEN starts > 0 THEN 'running' ELSE 'waiting' END) AS state
    FROM nightloom.tasks t WHERE message_id = ANY (${messageIds}::bigint[])
    ORDER BY message_id, (outcome IS NULL AND starts > 0) DESC, t.id DESC`);
  return new Map(rows.map(({ id, ...task }) => [id, task]));
}
