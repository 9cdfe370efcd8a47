import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { Services } from '../../activities/services.ts';
import { MAX_LIST_LIMIT } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { asUser, columns, count, jsonOption, report } from '../../platform/system/terminal.ts';
import { formatDuration } from '../../workflows/rules/duration.ts';
import type { CliCommand } from '../feature.ts';
import type { Manifest } from './manifest.ts';
import * as plugins from './operations.ts';
import { type Field, fieldOf, type Values } from './settings.ts';

interface Flags {
  user: string;
  secret?: string;
  deleteNotes?: boolean;
  json?: boolean;
}

const EVERY = { limit: MAX_LIST_LIMIT };
const NONE = 'No plugin is installed. Start with NIGHTLOOM_PLUGINS=git,bookmarks for the two that ship.';
const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

/** What does not fit its type stays a text, and is refused with the others' faults. */
function typed(field: Field | undefined, given: string): Values[string] {
  if (field?.type === 'path' && given) return resolve(given.replace(/^~(?=\/|$)/, homedir()));
  if (field?.type === 'number' && given.trim() && Number.isFinite(Number(given))) return Number(given);
  return field?.type === 'boolean' && /^(true|false)$/.test(given) ? given === 'true' : given;
}

async function valuesOf(manifest: Manifest, pairs: string[], secret: string | undefined): Promise<Values> {
  const read = secret === undefined ? [] : [`${secret}=${(await text(process.stdin)).replace(/\r?\n$/, '')}`];
  return Object.fromEntries(
    [...pairs, ...read].map((pair) => {
      const [, name, given = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (!name) throw new Problem('usage', 'Write each setting as name=value.');
      return [name, typed(fieldOf(manifest, name), given)];
    }),
  );
}

function stateLines(plugin: plugins.ShownPlugin): string[] {
  const { id, enabled, notes, last_sync_at, next_sync_at, settings, secrets, error, warnings } = plugin;
  const synced = last_sync_at ? `synced ${formatDuration(Date.now() - Number(last_sync_at))} ago` : 'not synced yet';
  const next = next_sync_at ? `, next in ${formatDuration(Number(next_sync_at) - Date.now())}` : '';
  return [
    enabled ? `${id}: on, ${count(notes ?? 0, 'note')}, ${synced}${next}` : `${id}: off`,
    ...indented([
      ...Object.entries(settings).map(([name, value]) => `${name}=${value}`),
      ...secrets.map((name) => `${name}=[secret]`),
      ...(error ? [`Error: ${error}`] : []),
      ...warnings.map((warning) => `Warning: ${warning}`),
    ]),
  ];
}

async function list(services: Services, flags: Partial<Flags>): Promise<void> {
  if (flags.user !== undefined) {
    const own = await plugins.listPlugins(services, flags.user, EVERY);
    return report(flags, own, () => (own.items.length > 0 ? own.items.flatMap(stateLines) : NONE));
  }
  const all = await plugins.listInstalledPlugins(services, EVERY);
  const lines = all.items.flatMap(({ id, folder, summary, interval_ms, schema, error }) => [
    error ? `${id} (${folder}): ${error}` : `${id}, every ${formatDuration(interval_ms ?? 0)}: ${summary}`,
    ...indented(columns(Object.entries(schema).map(([name, field]) => [name, field.type, field.description]))),
  ]);
  report(flags, all, () => (lines.length > 0 ? lines : NONE));
}

const forUser = (command: Command) => command.requiredOption('--user <id>', 'for whom', asUser).addOption(jsonOption());

export const pluginsCommand: CliCommand = (program, withServices) => {
  const command = program.command('plugins').description('list plugins, and turn them on or off for a user');

  command
    .command('list', { isDefault: true })
    .description('show the installed plugins and their settings')
    .option('--user <id>', "show this user's settings, last sync and errors", asUser)
    .addOption(jsonOption())
    .action((flags: Partial<Flags>) => withServices((services) => list(services, flags)));

  forUser(command.command('enable <plugin> [name=value...]').description('turn one on, or replace its settings'))
    .option('--secret <name>', 'read this setting from standard input')
    .action((plugin: string, pairs: string[], flags: Flags) =>
      withServices(async (services) => {
        const values = await valuesOf(await plugins.requireManifest(services, plugin), pairs, flags.secret);
        const state = await plugins.enablePlugin(services, { user: flags.user, plugin }, values, true);
        report(flags, state, () => stateLines(state));
      }),
    );

  forUser(command.command('disable <plugin>').description('turn one off and forget its settings'))
    .option('--delete-notes', 'also delete its notes')
    .action((plugin: string, flags: Flags) =>
      withServices(async (services) => {
        const result = await plugins.disablePlugin(services, { user: flags.user, plugin }, flags.deleteNotes ?? false);
        report(flags, result, () => `${plugin} is off. Deleted ${count(result.deleted_notes, 'note')}.`);
      }),
    );

  forUser(command.command('sync <plugin>').description('have one sync now, without waiting for it')).action(
    (plugin: string, flags: Flags) =>
      withServices(async (services) => {
        const state = await plugins.requestSync(services, { user: flags.user, plugin });
        report(flags, state, () => stateLines(state));
      }),
  );
};
