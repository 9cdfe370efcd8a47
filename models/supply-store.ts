import { randomUUID } from 'node:crypto';
import { type Queryable, sql } from '../platform/db/database.ts';
import { Problem } from '../platform/problem.ts';
import type { Settings } from '../platform/settings.ts';
import { runsElsewhere } from './errors.ts';
import { isCloudModel } from './model-names.ts';

/** A person's leave to fetch the models that are missing. It outlasts a restart, and ends with success or an error. */
export interface FetchRequest {
  id: string;
  /** To fetch beside those. */
  model?: string;
  error?: string;
}

async function read<T>(db: Queryable, key: string): Promise<T | undefined> {
  return (await db.first<{ value: T }>(sql`SELECT value FROM nightloom.system_configs WHERE key = ${key}`))?.value;
}

async function write(db: Queryable, key: string, value: unknown): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.system_configs (key, value) VALUES (${key}, ${JSON.stringify(value)}::jsonb)
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, updated_at = now()`);
}

export async function requestFetch(db: Queryable, settings: Settings, model?: string): Promise<void> {
  if (!settings.downloads) throw new Problem('usage', 'NIGHTLOOM_DOWNLOADS is off, so no model is fetched.');
  if (settings.compatibleServer) {
    throw new Problem('usage', 'The server at NIGHTLOOM_MODEL_URL keeps its own models. Load the model there.');
  }
  if (model && isCloudModel(model)) throw new Problem('usage', runsElsewhere(model).message);
  await write(db, 'model_fetch', { id: randomUUID(), model });
}

export const readFetchRequest = (db: Queryable) => read<FetchRequest>(db, 'model_fetch');

/** A later request is left alone. */
export async function endFetchRequest(db: Queryable, { id }: FetchRequest, error?: string): Promise<void> {
  const same = sql`key = 'model_fetch' AND value ->> 'id' = ${id}`;
  await db.run(
    error === undefined
      ? sql`DELETE FROM nightloom.system_configs WHERE ${same}`
      : sql`UPDATE nightloom.system_configs SET value = ${JSON.stringify({ id, error })}::jsonb WHERE ${same}`,
  );
}

/** Work is keyed by its model's name, so where the settings name none, all processes take the service's choice. */
export async function adoptDefaultModel(db: Queryable, settings: Settings): Promise<void> {
  if (!settings.modelIsNamed) settings.model = (await read<string>(db, 'default_model')) ?? settings.model;
}

export const recordDefaultModel = (db: Queryable, model: string) => write(db, 'default_model', model);

export const recordOwnServer = (db: Queryable) => write(db, 'own_model_server', true);

/** These models have worked here, and not on a server of ours. Theirs may just be slow to start. */
export async function reliesOnGivenServer(db: Queryable, models: string[]): Promise<boolean> {
  const used = await db.first(sql`
    SELECT FROM nightloom.model_usage WHERE model = ANY (${models}) AND calls > failures
      AND NOT EXISTS (SELECT FROM nightloom.system_configs WHERE key = 'own_model_server') LIMIT 1`);
  return used !== undefined;
}
