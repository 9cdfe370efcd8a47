import { z } from 'zod';
import { defineTool } from '../../tool.ts';
import { readUserStatus } from './user-status.ts';

const getJobStatus = defineTool({
  name: 'get_job_status',
  description:
    "Show how the background jobs stand that tag, link, merge and summarise this user's memories: how many items " +
    'wait for each, when it last succeeded and runs next, and whether the model is away. ' +
    'Use it when a summary or a connection is missing.',
  effect: 'reads',
  input: z.strictObject({ job: z.string().max(100).optional().describe('Only this job, such as daily-summary.') }),
  output: z.object({
    checked_at: z.date(),
    model_problem: z.string().nullable(),
    graph: z.object({
      state: z.enum(['idle', 'waiting', 'building']),
      last_success_at: z.string().nullable(),
      next_build_at: z.string().nullable(),
      last_error: z.string().nullable(),
    }),
    jobs: z.array(
      z.object({
        name: z.string(),
        enabled: z.boolean(),
        healthy: z.boolean(),
        waiting: z.int().nullable().describe('Null when it could not be counted.'),
        last_success_at: z.date().nullable(),
        next_run_at: z.date().nullable(),
      }),
    ),
  }),
  run: ({ job }, { services, user }) => readUserStatus(services, user, job),
});

export const statusTools = [getJobStatus];
