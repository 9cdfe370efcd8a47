import { z } from 'zod';
import { boundedList } from '../../platform/text/bounded-list.ts';
import { supersession } from '../facts/index.ts';
import { shownMetadata } from '../notes/index.ts';
import { projectName, tagName, time } from '../route.ts';
import { MAX_QUERY_TAGS } from './operations.ts';

export const memory = z.object({
  key: z.string(),
  title: z.string().nullable(),
  text: z.string(),
  partial: z.boolean(),
  tags: z.array(z.string()),
  project: z.string().nullable(),
  importance: z.int(),
  metadata: shownMetadata.nullable(),
  ...supersession,
  created_at: z.date(),
  updated_at: z.date(),
});

export const memoryFilter = {
  project: projectName.optional().describe('Only of this project.'),
  tags: boundedList(tagName, MAX_QUERY_TAGS, `Give at most ${MAX_QUERY_TAGS} tags`)
    .optional()
    .describe('Only with all these tags.'),
  since: time.optional().describe('From this day or time.'),
  until: time.optional().describe('Before this day or time.'),
};

export const paging = (usual: number) => ({
  limit: z.int().min(1).max(100).default(usual).describe('Page size.'),
  cursor: z.string().max(200).optional().describe("The last page's `next`."),
});

export const next = z.string().nullable();
export const notice = z.string().nullable();
