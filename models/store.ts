import { milliseconds, type Queryable, sql } from '../platform/db/database.ts';
import { deleteConfig } from '../platform/db/system-configs.ts';

export interface Absence {
  model: string;
  code: string;
  reason: string;
  since: Date;
}

export interface ModelCall {
  job: string;
  model: string;
  failed: boolean;
  promptTokens: number;
  answerTokens: number;
  callMs: number;
  waitMs: number;
}

export interface PaceKey {
  machine: string;
  model: string;
  prompt: string;
}

export async function recordCall(db: Queryable, call: ModelCall): Promise<void> {
  await db.run(sql`
    WITH returned AS (DELETE FROM nightloom.model_absences WHERE model = ${call.model} AND NOT ${call.failed})
    INSERT INTO nightloom.model_usage AS u VALUES (date_trunc('hour', now(), 'UTC'), ${call.job}, ${call.model}, 1,
      ${Number(call.failed)}, ${call.promptTokens}, ${call.answerTokens}, ${Math.round(call.callMs)}, ${Math.round(call.waitMs)})
    ON CONFLICT (hour, job, model) DO UPDATE SET calls = u.calls + 1, failures = u.failures + excluded.failures,
      prompt_tokens = u.prompt_tokens + excluded.prompt_tokens, answer_tokens = u.answer_tokens + excluded.answer_tokens,
      call_ms = u.call_ms + excluded.call_ms, wait_ms = u.wait_ms + excluded.wait_ms`);
}

export async function readPace(db: Queryable, { machine, model, prompt }: PaceKey): Promise<number | undefined> {
  const pace = await db.first<{ call_ms: number }>(sql`
    SELECT call_ms FROM nightloom.model_paces WHERE machine = ${machine} AND model = ${model} AND prompt = ${prompt}`);
  return pace?.call_ms;
}

export async function writePace(db: Queryable, { machine, model, prompt }: PaceKey, callMs: number): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.model_paces VALUES (${machine}, ${model}, ${prompt}, ${callMs})
    ON CONFLICT (machine, model, prompt) DO UPDATE SET call_ms = excluded.call_ms`);
}

export async function recordAbsence(db: Queryable, model: string, code: string, reason: string): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.model_absences (model, code, reason) VALUES (${model}, ${code}, ${reason})
    ON CONFLICT (model) DO UPDATE SET code = excluded.code, reason = excluded.reason`);
}

export function listAbsences(db: Queryable): Promise<Absence[]> {
  return db.rows(sql`SELECT * FROM nightloom.model_absences ORDER BY model`);
}

export async function clearAbsences(db: Queryable, models: string[]): Promise<number> {
  return db.run(sql`DELETE FROM nightloom.model_absences WHERE model = ANY (${models})`);
}

/** Models that users have chosen for themselves. */
export async function chosenModels(db: Queryable): Promise<string[]> {
  const rows = await db.rows<{ model: string }>(sql`
    SELECT DISTINCT settings #>> '{graphify,auto_evolve,model}' AS model FROM nightloom.users
    WHERE settings #>> '{graphify,auto_evolve,model}' IS NOT NULL`);
  return rows.map((row) => row.model);
}

/** `until` is null for a pause that lasts until it is lifted. */
export function modelPause(db: Queryable): Promise<{ until: Date | null } | undefined> {
  return db.first(sql`
    SELECT until FROM nightloom.system_configs, CAST(value ->> 'until' AS timestamptz) until
    WHERE key = 'model_pause' AND (until IS NULL OR until > now())`);
}

export async function pauseModel(db: Queryable, forMs: number | undefined): Promise<void> {
  const until = forMs === undefined ? sql`NULL` : sql`now() + ${milliseconds(forMs)}`;
  await db.run(sql`
    INSERT INTO nightloom.system_configs (key, value) VALUES ('model_pause', jsonb_build_object('until', ${until}))
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, updated_at = now()`);
}

export function resumeModel(db: Queryable): Promise<void> {
  return deleteConfig(db, 'model_pause');
}
