import { z } from 'zod';
import type { Services } from '../../../activities/services.ts';
import { idPlace, type List, type ListQuery, readList } from '../../../platform/pagination.ts';
import { listOf, listQuery, type Routes } from '../../route.ts';
import { PROBLEM_KINDS } from './problems.ts';
import { type JobHealth, readHealth } from './report.ts';

const tags = ['jobs'];

export const lastRun = z.object({
  started_at: z.date(),
  finished_at: z.date().nullable(),
  outcome: z.enum(['done', 'idle', 'deferred', 'failed']).nullable().describe('Null while it is under way.'),
  processed: z.int(),
  failed: z.int(),
  rescued: z.int(),
  reason: z.string().nullable(),
});

export const job = z.object({
  name: z.string(),
  summary: z.string(),
  healthy: z.boolean().describe('No problem stops all jobs, names this one or keeps its model away.'),
  served: z.boolean().describe('A running process serves it.'),
  paused: z.boolean().nullable().describe('Null when Temporal does not answer in time.'),
  last_run: lastRun.nullable(),
  last_success_at: z.date().nullable(),
  next_run_at: z.date().nullable(),
  backlog: z.int().nullable().describe('Items owed, without those set aside. Null when they could not be counted.'),
  backlog_age_ms: z.number(),
  set_aside: z.int(),
  rescued_last_day: z.int(),
  unsent_wakeups: z.int(),
});

export const health = z.object({
  checked_at: z.date(),
  healthy: z.boolean(),
  problems: z.array(
    z.object({
      key: z.string(),
      kind: z.enum(PROBLEM_KINDS),
      job: z.string().nullable(),
      user: z.string().nullable().describe('Set for a problem of one user, such as a vault of theirs.'),
      what: z.string(),
      mend: z.string(),
    }),
  ),
  model: z.object({
    absences: z
      .array(z.object({ model: z.string(), reason: z.string(), optional: z.boolean() }))
      .describe('Models that cannot be used just now. One that is optional makes no problem.'),
  }),
});

/** In catalogue order. */
function listJobs(services: Services, query: ListQuery): Promise<List<JobHealth>> {
  return readList(
    query,
    idPlace,
    async (after = -1, limit) => (await readHealth(services)).jobs.slice(after + 1, after + 1 + limit),
    (job) => services.jobs.findIndex(({ name }) => name === job.name),
  );
}

export const healthRoutes: Routes = (app, services) => {
  app.get(
    '/v1/jobs',
    {
      schema: {
        tags,
        summary: 'List the jobs and their health',
        querystring: listQuery,
        response: { 200: listOf(job) },
      },
    },
    ({ query }) => listJobs(services, query),
  );

  app.get(
    '/v1/health',
    { schema: { tags, summary: 'What is wrong, and how to mend it', response: { 200: health } } },
    () => readHealth(services),
  );
};
