import { z } from 'zod';
import { boundedList } from '../../platform/text/bounded-list.ts';
import { projectName, tagName, time } from '../route.ts';
import { MAX_QUERY_TAGS } from './operations.ts';

export const memory = z.object({
  key: z.string(),
  title: z.string().nullable(),
  text: z.string(),
  partial: z.boolean().describe('The memory is longer. get_memory gives the rest.'),
  tags: z.array(z.string()),
  project: z.string().nullable(),
  importance: z.int(),
  created_at: z.date(),
  updated_at: z.date(),
});

export const memoryFilter = {
  project: projectName.optional().describe('Only those saved with this project.'),
  tags: boundedList(tagName, MAX_QUERY_TAGS, `Give at most ${MAX_QUERY_TAGS} tags`)
    .optional()
    .describe('Only those with all of these tags.'),
  since: time
    .optional()
    .describe("Only those dated or edited at or after this time, or this day in the user's time zone."),
  until: time.optional().describe('Only those dated or edited before this. For one day, give the day after it.'),
};

export const paging = (usual: number) => ({
  limit: z.int().min(1).max(100).default(usual).describe('The most to give at once.'),
  cursor: z.string().max(200).optional().describe('The `next` of the answer before, for more.'),
});

export const next = z.string().nullable();
export const notice = z.string().nullable().describe('What the answer lacks, and why.');
