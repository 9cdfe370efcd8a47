import type { Services } from '../../activities/services.ts';
import { deleteSourceNotes } from '../../platform/db/source-notes.ts';
import { ensureUser, requireUser } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { findInstalled, type Installed, readInstalled } from './installed.ts';
import { type Manifest, PLUGIN_JOB, sourceOf } from './manifest.ts';
import { checkSettings, splitSecrets, type Values } from './settings.ts';
import * as store from './store.ts';

const NOT_INSTALLED = 'The operator installs one by naming it in NIGHTLOOM_PLUGINS.';

const notOn = (plugin: string) => new Problem('not_found', `The plugin ${plugin} is not turned on.`);

function described(id: string, installed: Installed | undefined) {
  const manifest = installed?.manifest;
  return {
    id,
    summary: manifest?.summary ?? '',
    interval_ms: manifest?.intervalMs ?? null,
    time_limit_ms: manifest?.limitMs ?? null,
    schema: manifest?.settings ?? {},
    one_of: manifest?.one_of ?? [],
    error: installed ? (installed.error ?? null) : 'It is not installed.',
  };
}

function nextSyncAt({ retryAt, asked, syncedAt }: store.PluginState, manifest: Manifest | undefined): Date | null {
  if (!manifest) return null;
  return retryAt ?? new Date(asked || !syncedAt ? Date.now() : syncedAt.getTime() + manifest.intervalMs);
}

function shown(id: string, installed: Installed | undefined, state: store.PluginState | undefined) {
  const plugin = described(id, installed);
  const { settings, secrets } = splitSecrets(installed?.manifest, state?.settings ?? {});
  return {
    ...plugin,
    enabled: state !== undefined,
    settings,
    secrets: [...(state?.secretNames ?? []), ...Object.keys(secrets)],
    notes: state?.notes ?? null,
    last_sync_at: state?.syncedAt ?? null,
    next_sync_at: state ? nextSyncAt(state, installed?.manifest) : null,
    error: plugin.error ?? state?.error ?? null,
    warnings: state?.warnings ?? [],
  };
}

export type ShownPlugin = ReturnType<typeof shown>;

function pageOf<Row extends { id: string }>(rows: Row[], query: ListQuery) {
  const sorted = rows.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const read = async (after = '', limit: number) => sorted.filter(({ id }) => id > after).slice(0, limit);
  return readList(query, textPlace, read, ({ id }) => id);
}

export async function listInstalledPlugins({ settings }: Services, query: ListQuery) {
  const installed = await readInstalled(settings.plugins);
  return pageOf(
    installed.map((plugin) => ({ ...described(plugin.id, plugin), folder: plugin.folder })),
    query,
  );
}

/** Those that are installed, and those that the user turned on and that no longer are. */
export async function listPlugins(services: Services, user: string, query: ListQuery) {
  await requireUser(services, user);
  const installed = new Map((await readInstalled(services.settings.plugins)).map((each) => [each.id, each]));
  const states = new Map((await store.readPluginStates(services.db, user)).map((each) => [each.plugin, each]));
  const ids = [...new Set([...installed.keys(), ...states.keys()])];
  return pageOf(
    ids.map((id) => shown(id, installed.get(id), states.get(id))),
    query,
  );
}

export async function getPlugin(services: Services, { user, plugin }: store.UserPlugin): Promise<ShownPlugin> {
  await requireUser(services, user);
  const installed = await findInstalled(services.settings.plugins, plugin);
  const state = (await store.readPluginStates(services.db, user)).find((each) => each.plugin === plugin);
  if (!installed && !state) throw noSuchPlugin(plugin);
  return shown(plugin, installed, state);
}

const noSuchPlugin = (plugin: string) =>
  new Problem('not_found', `There is no plugin named ${JSON.stringify(plugin)}. ${NOT_INSTALLED}`);

export async function requireManifest({ settings }: Services, plugin: string): Promise<Manifest> {
  const installed = await findInstalled(settings.plugins, plugin);
  if (!installed) throw noSuchPlugin(plugin);
  if (!installed.manifest) throw new Problem('conflict', `The plugin ${plugin} cannot run. ${installed.error}`);
  return installed.manifest;
}

/**
 * The values replace all earlier ones. Were any kept, a user could point a stored secret at a server of their own, or
 * widen what the operator's path gives them.
 */
export async function enablePlugin(services: Services, at: store.UserPlugin, values: Values, byOperator: boolean) {
  const manifest = await requireManifest(services, at.plugin);
  checkSettings(manifest, values, byOperator);
  await services.db.transaction(async (tx) => {
    await ensureUser(tx, at.user);
    await store.saveChoice(tx, at, { ...splitSecrets(manifest, values), byOperator });
    await oweWakeup(tx, PLUGIN_JOB, 'retry');
  });
  services.nudge();
  return getPlugin(services, at);
}

/** Forgets its settings, secrets and cursor. Its notes can still be deleted once it is off. */
export async function disablePlugin(services: Services, at: store.UserPlugin, deleteNotes: boolean) {
  await requireUser(services, at.user);
  const from = { user: at.user, source: sourceOf(at.plugin) };
  const deleted = await services.db.transaction(async (tx) => {
    const wasOn = await store.removeChoice(tx, at);
    const count = deleteNotes ? await deleteSourceNotes(tx, from, 'all') : 0;
    if (!wasOn && count === 0) throw notOn(at.plugin);
    return count;
  });
  services.nudge();
  return { deleted_notes: deleted };
}

export async function requestSync(services: Services, at: store.UserPlugin): Promise<ShownPlugin> {
  await requireUser(services, at.user);
  await services.db.transaction(async (tx) => {
    if (!(await store.askForSync(tx, at))) throw notOn(at.plugin);
    await oweWakeup(tx, PLUGIN_JOB, 'retry');
  });
  services.nudge();
  return getPlugin(services, at);
}
