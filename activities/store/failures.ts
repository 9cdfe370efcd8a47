import { milliseconds, type Queryable, sql } from '../../platform/db/database.ts';
import type { Verdict } from '../../workflows/rules/retry.ts';
import type { Item } from '../../workflows/rules/run.ts';

export interface Failure {
  id: number;
  job: string;
  step: string;
  user: string | null;
  item: string;
  /** The key of the note that it belongs to. */
  note: string | null;
  attempts: number;
  code: string;
  error: string;
  failed_at: Date;
  retry_at: Date | null;
}

export interface FailureFilter {
  job?: string;
  user?: string;
  id?: number;
}

const matches = ({ job, user, id }: FailureFilter) => sql`
  f.set_aside AND (${job ?? null}::text IS NULL OR f.job = ${job ?? null})
  AND (${user ?? null}::text IS NULL OR f.user_id = ${user ?? null})
  AND (${id ?? null}::bigint IS NULL OR f.id = ${id ?? null})`;

export async function recordFailure(
  tx: Queryable,
  at: { job: string; step: string; recipe: string },
  item: Item,
  { attempts, setAside, retryInMs, code, error }: Verdict & { code: string; error: string },
): Promise<void> {
  await tx.run(sql`
    INSERT INTO nightloom.item_failures
      (job, step, user_id, item, note_id, input_hash, recipe, attempts, set_aside, code, error, retry_at)
    VALUES (${at.job}, ${at.step}, ${item.user}, ${item.id}, ${item.noteId}, ${item.inputHash}, ${at.recipe},
      ${attempts}, ${setAside}, ${code}, ${error}, ${retryInMs === null ? null : sql`clock_timestamp() + ${milliseconds(retryInMs)}`})
    ON CONFLICT (job, step, owner, item) DO UPDATE SET note_id = excluded.note_id, input_hash = excluded.input_hash,
      recipe = excluded.recipe, attempts = excluded.attempts, set_aside = excluded.set_aside, code = excluded.code,
      error = excluded.error, failed_at = excluded.failed_at, retry_at = excluded.retry_at`);
}

export function listSetAside(db: Queryable, filter: FailureFilter, after: number, limit: number): Promise<Failure[]> {
  return db.rows(sql`
    SELECT f.id, f.job, f.step, f.user_id AS "user", f.item, n.key AS note, f.attempts, f.code, f.error, f.failed_at,
      f.retry_at
    FROM nightloom.item_failures f LEFT JOIN nightloom.notes n ON n.id = f.note_id
    WHERE ${matches(filter)} AND f.id > ${after} ORDER BY f.id LIMIT ${limit}`);
}

/** Makes the items due now. Each stays in sight until it has succeeded. */
export function releaseSetAside(tx: Queryable, filter: FailureFilter): Promise<{ job: string; user: string | null }[]> {
  return tx.rows(sql`
    UPDATE nightloom.item_failures f SET retry_at = now() WHERE ${matches(filter)} RETURNING job, user_id AS "user"`);
}
