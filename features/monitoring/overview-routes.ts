import { z } from 'zod';
import { requestFetch } from '../../models/supply-store.ts';
import { digestKind } from '../digests/index.ts';
import { listOf, noBody, type Routes, USER, userParams } from '../route.ts';
import { readDownloads } from './downloads.ts';
import { health, job, lastRun } from './health/routes.ts';
import { readBuildProgress, readCalendar, readOverview, readPulse, readSummary, readUserOverview } from './overview.ts';

const tags = ['page'];
const params = userParams;

const model = z.object({
  name: z.string(),
  state: z.enum(['ready', 'paused', 'missing', 'fetching', 'away']),
  reason: z.string().nullable(),
  offered: z.boolean().describe('`POST /v1/model/fetch` would fetch it.'),
});
const download = z.object({ name: z.string(), done_bytes: z.number(), total_bytes: z.number() });

const run = lastRun.pick({ started_at: true, outcome: true }).extend({ id: z.int() });
const ofAll = z.object({
  problems: health.shape.problems,
  jobs: z.array(job.extend({ runs: z.array(run).describe('The latest, oldest first.') })),
  model: model.extend({
    queue: z
      .array(z.object({ job: z.string(), items: z.int() }))
      .describe('The backlogs of the jobs that use a model.'),
  }),
  workflows_url: z.string().nullable().describe("The namespace's workflows in Temporal's UI."),
});

const ofUser = z.object({
  timezone: z.string().describe("The user's, else the server's."),
  notes: z.int(),
  version: z.string().describe('It changes with the notes and the graph.'),
  vaults: z.array(z.object({ folder: z.string(), held: z.string().nullable(), refused: z.int() })),
  model: model.describe("The model of this user's graph."),
  telegram_bot: z.boolean().describe('The service has one.'),
});

const progress = z.object({ done: z.int(), left: z.int() });
const summary = z.object({
  links: z.int(),
  tags: z.int(),
  entities: z.int(),
  reading: progress.describe('The chunks that the model has read for the graph, and has left.'),
  embedding: z.boolean().describe('Some chunks still lack their vectors.'),
});
const pulse = z.object({ pulse: z.string().describe('While it stays the same, nothing has been written.') });
const month = z.string().regex(/^(?!0000)\d{4}-(0[1-9]|1[0-2])$/, 'Expected a month such as 2026-03');
const period = z.object({ kind: digestKind, period: z.string(), first_day: z.string() });

export function overviewRoutes(temporalUiUrl?: string): Routes {
  return (app, services) => {
    app.get(
      '/v1/overview',
      { schema: { tags, summary: 'The jobs with their latest runs, and the model', response: { 200: ofAll } } },
      () => readOverview(services, temporalUiUrl),
    );

    app.get(
      '/v1/pulse',
      {
        config: { access: 'token' },
        schema: { tags, summary: 'Whether anything may have changed', response: { 200: pulse } },
      },
      () => readPulse(services),
    );

    app.get(
      '/v1/model/downloads',
      {
        config: { access: 'token' },
        schema: { tags: ['model'], summary: 'The models that are being fetched', response: { 200: listOf(download) } },
      },
      async () => ({ items: await readDownloads(services.settings), next: null }),
    );

    app.post(
      '/v1/model/fetch',
      {
        schema: {
          tags: ['model'],
          summary: 'Fetch the chat model in the background, if it is missing',
          body: noBody,
          response: { 202: z.object({ model: z.string() }) },
        },
      },
      async (_, reply) => {
        await requestFetch(services.db, services.settings);
        return reply.code(202).send({ model: services.settings.model });
      },
    );

    app.get(
      `${USER}/overview`,
      { schema: { tags, summary: "A user's zone, notes, vaults and model", params, response: { 200: ofUser } } },
      ({ params }) => readUserOverview(services, params.user),
    );

    app.get(
      `${USER}/summary`,
      {
        schema: {
          tags,
          summary: 'What has been built from the notes, and what is left',
          params,
          response: { 200: summary },
        },
      },
      ({ params }) => readSummary(services, params.user),
    );

    app.get(
      `${USER}/evolve/progress`,
      {
        schema: { tags, summary: 'The chunks that a build has read and has left', params, response: { 200: progress } },
      },
      ({ params }) => readBuildProgress(services, params.user),
    );

    app.get(
      `${USER}/calendar`,
      {
        schema: {
          tags,
          summary: "A month's digests, without their text",
          params,
          querystring: z.object({ month }),
          response: { 200: listOf(period) },
        },
      },
      ({ params, query }) => readCalendar(services, params.user, query.month),
    );
  };
}
