import { type Queryable, type Sql, sql, table } from '../../platform/db/database.ts';
import { PLUGIN_JOB } from './manifest.ts';
import type { Values } from './settings.ts';

export interface UserPlugin {
  user: string;
  plugin: string;
}

export interface Choice {
  settings: Values;
  secrets: Values;
  byOperator: boolean;
}

export interface Claim extends UserPlugin, Choice {
  claim: string;
  cursor: string | null;
}

export interface PluginState {
  plugin: string;
  settings: Values;
  secretNames: string[];
  warnings: string[];
  asked: boolean;
  syncedAt: Date | null;
  error: string | null;
  retryAt: Date | null;
  notes: number;
}

const isOf = ({ user, plugin }: UserPlugin) => sql`user_id = ${user} AND plugin = ${plugin}`;

/**
 * The interval is not stored, so a change to a manifest takes effect at once. A plugin without one is due, so that it
 * fails in sight. A run takes what comes due in its first hour: a plugin that hangs holds up none, and every run ends.
 */
export function dueSyncs(installed: { id: string; version: string; ms?: number }[], askedAt: Date | null): Sql {
  return sql`
    SELECT user_id, plugin AS item, turn || coalesce(version, '') AS input_hash,
      due_at AS not_before, due_at - interval '1 hour' AS since
    FROM nightloom.plugin_syncs LEFT JOIN ${table(installed, 'id text, version text, ms float8')} m ON id = plugin,
      LATERAL (SELECT CASE WHEN asked OR synced_at < ${askedAt}::timestamptz THEN NULL
        ELSE synced_at + ms * interval '1 millisecond' END AS due_at) d`;
}

export async function askForSync(tx: Queryable, at: UserPlugin): Promise<boolean> {
  const asked = sql`UPDATE nightloom.plugin_syncs SET asked = true, turn = gen_random_uuid() WHERE ${isOf(at)}`;
  return (await tx.run(asked)) > 0;
}

/** Other settings may mean another source, so they start again without a cursor. The same ones change nothing. */
export async function saveChoice(tx: Queryable, at: UserPlugin, { settings, secrets, byOperator }: Choice) {
  const changed = await tx.run(sql`
    INSERT INTO nightloom.user_plugins AS p (user_id, plugin, settings, secrets, by_operator)
    VALUES (${at.user}, ${at.plugin}, ${JSON.stringify(settings)}, ${JSON.stringify(secrets)}, ${byOperator})
    ON CONFLICT (user_id, plugin) DO UPDATE SET settings = excluded.settings, secrets = excluded.secrets,
      by_operator = excluded.by_operator, cursor = NULL, warnings = '{}'
    WHERE (p.settings, p.secrets, p.by_operator) <> (excluded.settings, excluded.secrets, excluded.by_operator)`);
  await tx.run(sql`
    INSERT INTO nightloom.plugin_syncs (user_id, plugin) VALUES (${at.user}, ${at.plugin})
    ON CONFLICT (user_id, plugin) DO UPDATE SET asked = true, turn = gen_random_uuid(), claim = NULL
    WHERE ${changed > 0}`);
}

export async function removeChoice(tx: Queryable, at: UserPlugin): Promise<boolean> {
  return (await tx.run(sql`DELETE FROM nightloom.user_plugins WHERE ${isOf(at)}`)) > 0;
}

/** Every writer locks this row first, and reads the other only afterwards. */
function holdChoice(tx: Queryable, at: UserPlugin) {
  return tx.first<Choice & { cursor: string | null }>(sql`
    SELECT settings, secrets, by_operator AS "byOperator", cursor FROM nightloom.user_plugins
    WHERE ${isOf(at)} FOR NO KEY UPDATE`);
}

/** Shuts out any earlier sync that is still running. Undefined when the plugin has been turned off. */
export async function claimSync(tx: Queryable, at: UserPlugin): Promise<Claim | undefined> {
  const choice = await holdChoice(tx, at);
  const claimed = await tx.first<{ claim: string }>(sql`
    UPDATE nightloom.plugin_syncs SET claim = gen_random_uuid() WHERE ${isOf(at)} RETURNING claim`);
  return choice && claimed && { ...at, ...choice, ...claimed };
}

/** Whether the claim still holds. If so, it does until the transaction ends. */
export async function holdClaim(tx: Queryable, at: Claim): Promise<boolean> {
  await holdChoice(tx, at);
  const held = sql`SELECT FROM nightloom.plugin_syncs WHERE ${isOf(at)} AND claim = ${at.claim} FOR NO KEY UPDATE`;
  return (await tx.first(held)) !== undefined;
}

export async function saveProgress(tx: Queryable, at: Claim, cursor: string | undefined, warnings: string[]) {
  await tx.run(sql`
    UPDATE nightloom.user_plugins SET cursor = coalesce(${cursor ?? null}, cursor), warnings = ${warnings}
    WHERE ${isOf(at)}`);
}

export async function finishSync(tx: Queryable, at: Claim): Promise<void> {
  await tx.run(sql`
    UPDATE nightloom.plugin_syncs SET turn = gen_random_uuid(), claim = NULL, asked = false, synced_at = now()
    WHERE ${isOf(at)}`);
}

/** A failure shows until a sync succeeds or another one is asked for. */
export function readPluginStates(db: Queryable, user: string): Promise<PluginState[]> {
  return db.rows(sql`
    SELECT plugin, settings, ARRAY(SELECT jsonb_object_keys(secrets)) AS "secretNames", warnings, asked,
      synced_at AS "syncedAt", f.error, f.retry_at AS "retryAt",
      (SELECT count(*) FROM nightloom.notes WHERE user_id = ${user} AND source = 'plugin:' || plugin) AS notes
    FROM nightloom.user_plugins p JOIN nightloom.plugin_syncs USING (user_id, plugin)
    LEFT JOIN nightloom.item_failures f
      ON f.job = ${PLUGIN_JOB} AND f.owner = p.user_id AND f.item = plugin AND starts_with(f.input_hash, turn::text)
    WHERE p.user_id = ${user}`);
}
