import { z } from 'zod';
import { defineTool } from '../../tool.ts';
import { readUserStatus } from './user-status.ts';

const getJobStatus = defineTool({
  name: 'get_job_status',
  description:
    'Show how the background jobs stand, and whether the model is away. Use it when a summary or a connection is missing.',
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
