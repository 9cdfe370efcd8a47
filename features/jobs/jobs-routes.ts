import { z } from 'zod';
import { userId } from '../../platform/user-settings.ts';
import { flag, JOB, jobParams, listOf, listQuery, noBody, type Routes, untilClosed } from '../route.ts';
import { listJobRuns, previewJob, runJob } from './jobs.ts';

const tags = ['jobs'];

/** Strict, because a misspelt `dry_run` would run the job for real. */
const runQuery = z.strictObject({
  wait: flag.describe('Answer when the run has ended.'),
  dry_run: flag.describe('Only say what is due, and what would be removed or hidden.'),
  user: userId.optional(),
  since: z.iso
    .date('Expected a date such as 2026-03-02')
    .refine((date) => !date.startsWith('0000'), 'There is no year 0')
    .optional(),
});

const outcome = z.enum(['done', 'idle', 'deferred', 'failed']);
const figures = { processed: z.int(), failed: z.int(), rescued: z.int(), reason: z.string().nullable() };
const report = z.object({ outcome, ...figures });
const change = z.object({ user: z.string().nullable(), change: z.string() });
const preview = z.object({ steps: z.array(z.object({ step: z.string(), due: z.int(), changes: z.array(change) })) });

const run = z.object({
  id: z.int(),
  key: z.string(),
  job: z.string(),
  user: z.string().nullable(),
  workflow_id: z.string(),
  execution: z.string().nullable().describe("Temporal's run id of the workflow that began it."),
  triggers: z.array(z.string()),
  since: z.string().nullable(),
  started_at: z.date(),
  finished_at: z.date().nullable(),
  outcome: outcome.nullable(),
  ...figures,
  counts: z.record(z.string(), z.number()),
  code: z.string().nullable(),
});

export const jobRoutes: Routes = (app, services) => {
  app.post(
    `${JOB}/run`,
    {
      schema: {
        tags,
        summary: 'Run a job now',
        params: jobParams,
        querystring: runQuery,
        body: noBody,
        response: { 200: z.union([report, preview]), 202: z.object({ key: z.string() }) },
      },
    },
    async ({ params, query }, reply) => {
      if (query.dry_run) return previewJob(services, params.job, query);
      reply.code(query.wait ? 200 : 202);
      return runJob(services, params.job, { ...query, signal: untilClosed(reply) });
    },
  );

  app.get(
    `${JOB}/runs`,
    {
      schema: {
        tags,
        summary: "List a job's runs, newest first",
        params: jobParams,
        querystring: listQuery,
        response: { 200: listOf(run) },
      },
    },
    ({ params, query }) => listJobRuns(services, params.job, query),
  );
};
