import { z } from 'zod';
import { PERIOD_NAMES } from '../digests/index.ts';
import { memory, next, notice, paging } from '../search/index.ts';
import { defineTool } from '../tool.ts';
import { readSummary } from './summaries.ts';

const getSummary = defineTool({
  name: 'get_summary',
  description: "Get the summary of a day, week or month. Where there is none yet, you get that period's memories.",
  effect: 'reads',
  input: z.strictObject({ period: z.string().max(40).describe(`Give ${PERIOD_NAMES}.`), ...paging(30) }),
  output: z.object({
    period: z.string(),
    first_day: z.string(),
    last_day: z.string(),
    notice,
    summary: z
      .object({
        body: z.string(),
        key_topics: z.array(z.string()),
        memory_count: z.int(),
        summary_generated_at: z.date(),
      })
      .nullable(),
    memories: z.array(memory),
    next,
  }),
  run: ({ period, ...query }, { services, user }) => readSummary(services, user, period, query),
});

export const summaryTools = [getSummary];
