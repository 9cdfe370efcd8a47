import { z } from 'zod';
import { flag, isOperator, listOf, listQuery, noBody, type Routes, USER, userParams } from '../route.ts';
import { pluginId } from './manifest.ts';
import * as plugins from './operations.ts';
import { settingValue } from './settings.ts';

const tags = ['plugins'];
const PLUGIN = `${USER}/plugins/:plugin`;
const params = userParams.extend({ plugin: pluginId });
const values = z.record(z.string(), settingValue);

const field = z.object({
  type: z.string(),
  description: z.string(),
  required: z.boolean(),
  secret: z.boolean(),
  operator_only: z.boolean(),
  default: settingValue.optional(),
});

const installed = z.object({
  id: z.string(),
  summary: z.string(),
  interval_ms: z.int().nullable(),
  time_limit_ms: z.int().nullable(),
  schema: z.record(z.string(), field).describe('The settings that it takes.'),
  one_of: z.array(z.string()),
  error: z.string().nullable(),
});

const plugin = installed.extend({
  enabled: z.boolean(),
  settings: values.describe('As they were given, without the secrets.'),
  secrets: z.array(z.string()).describe('The names of the secrets that are set.'),
  notes: z.int().nullable(),
  last_sync_at: z.date().nullable(),
  next_sync_at: z.date().nullable(),
  warnings: z.array(z.string()),
});

export const pluginRoutes: Routes = (app, services) => {
  app.get(
    '/v1/plugins',
    {
      schema: {
        tags,
        summary: 'List the installed plugins',
        querystring: listQuery,
        response: { 200: listOf(installed.extend({ folder: z.string() })) },
      },
    },
    ({ query }) => plugins.listInstalledPlugins(services, query),
  );

  app.get(
    `${USER}/plugins`,
    {
      schema: {
        tags,
        summary: "List the plugins, with a user's settings and last sync",
        params: userParams,
        querystring: listQuery,
        response: { 200: listOf(plugin) },
      },
    },
    ({ params, query }) => plugins.listPlugins(services, params.user, query),
  );

  app.get(PLUGIN, { schema: { tags, summary: 'Read a plugin', params, response: { 200: plugin } } }, (request) =>
    plugins.getPlugin(services, request.params),
  );

  app.put(
    PLUGIN,
    {
      schema: {
        tags,
        summary: 'Turn a plugin on, or replace its settings',
        params,
        body: z.strictObject({ settings: values.optional() }).nullish(),
        response: { 200: plugin },
      },
    },
    (request) => plugins.enablePlugin(services, request.params, request.body?.settings ?? {}, isOperator(request)),
  );

  app.delete(
    PLUGIN,
    {
      schema: {
        tags,
        summary: 'Turn a plugin off',
        params,
        querystring: z.strictObject({ delete_notes: flag }),
        response: { 200: z.object({ deleted_notes: z.int() }) },
      },
    },
    ({ params, query }) => plugins.disablePlugin(services, params, query.delete_notes),
  );

  app.post(
    `${PLUGIN}/sync`,
    { schema: { tags, summary: 'Sync a plugin now', params, body: noBody, response: { 202: plugin } } },
    async ({ params }, reply) => reply.code(202).send(await plugins.requestSync(services, params)),
  );
};
