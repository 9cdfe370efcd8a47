import { z } from 'zod';
import { listOf, listQuery, type Routes } from '../../route.ts';
import { listReports, readReport } from './operations.ts';

const tags = ['reports'];

const [job, amount] = [z.string(), z.int()];
const counts = z.record(z.string(), z.number());

const report = z.object({
  date: z.string(),
  timezone: z.string(),
  generated_at: z.date(),
  body: z.string().describe('The same as Markdown.'),
  content: z.object({ notes_added: amount, notes_changed: amount, users: amount }),
  jobs: z.array(
    z.object({
      ...{ job, runs: amount, failed_runs: amount, deferred_runs: amount },
      ...{ processed: amount, failed: amount, rescued: amount, codes: z.array(z.string()), counts },
    }),
  ),
  runs_complete: z.boolean().describe('False when the day was older than the run records that are kept.'),
  backlogs: z.object({
    measured_at: z.string(),
    jobs: z.array(z.object({ job, items: amount.nullable(), set_aside: amount })),
  }),
  models: z.array(
    z.object({
      ...{ job, model: z.string(), calls: amount, failures: amount },
      ...{ prompt_tokens: amount, answer_tokens: amount, call_ms: amount, wait_ms: amount },
    }),
  ),
  removed: z.object({ notes_deleted: amount, by_jobs: z.array(z.object({ job, counts })) }),
});

export const reportRoutes: Routes = (app, services) => {
  app.get(
    '/v1/reports',
    {
      schema: {
        tags,
        summary: 'List daily reports, newest first',
        querystring: listQuery,
        response: { 200: listOf(report) },
      },
    },
    ({ query }) => listReports(services, query),
  );

  app.get(
    '/v1/reports/:date',
    {
      schema: {
        tags,
        summary: "Read a day's report",
        params: z.object({ date: z.iso.date() }),
        response: { 200: report },
      },
    },
    ({ params }) => readReport(services, params.date),
  );
};
