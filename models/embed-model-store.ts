import { type Queryable, type Sql, sql } from '../platform/db/database.ts';
import { deleteConfig } from '../platform/db/system-configs.ts';
import type { Settings } from '../platform/settings.ts';
import { BUILT_IN_MODEL } from './encoders/catalogue.ts';

const RETIRED = 'retired_embed_model';

/** A query for the `model`s of the vectors that meet `condition`. It steps through an index, and reads a row for each. */
export function modelsOfVectors(condition: Sql, vectors = sql`nightloom.chunk_vectors`): Sql {
  const first = (after: Sql) =>
    sql`(SELECT model FROM ${vectors} WHERE ${condition} AND model > ${after} ORDER BY model LIMIT 1)`;
  return sql`
    WITH RECURSIVE models (name) AS (
      SELECT ${first(sql`''`)} UNION ALL SELECT ${first(sql`name`)} FROM models WHERE name IS NOT NULL)
    SELECT name AS model FROM models WHERE name IS NOT NULL`;
}

/**
 * The model that embeds notes: the one that the settings name, else the one whose vectors are here until it is retired,
 * else the built-in one. Once the built-in one has begun it goes on, whatever vectors a restore brings.
 */
export async function embedModelOf({ db, settings }: { db: Queryable; settings: Settings }): Promise<string> {
  if (settings.embedModel !== undefined) return settings.embedModel;
  const kept = await db.first<{ model: string }>(sql`
    SELECT model FROM (${modelsOfVectors(sql`true`)}) m
    WHERE NOT EXISTS (SELECT FROM nightloom.system_configs WHERE key = ${RETIRED} AND value = to_jsonb(model))
    ORDER BY model <> ${BUILT_IN_MODEL}, model LIMIT 1`);
  return kept?.model ?? BUILT_IN_MODEL;
}

export async function retireEmbedModel(db: Queryable, model: string): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.system_configs (key, value) VALUES (${RETIRED}, to_jsonb(${model}::text))
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, updated_at = now()`);
}

export const forgetRetirement = (db: Queryable) => deleteConfig(db, RETIRED);
