import { z } from 'zod';
import { DIGEST_KINDS } from '../../platform/time/periods.ts';
import { flag, listOf, listQuery, type Routes, USER, userParams } from '../route.ts';
import type { DigestKind } from './digest.ts';
import { listDigests, PERIOD, PERIOD_FORMS } from './operations.ts';

export const digestKind = z.enum(Object.keys(DIGEST_KINDS) as DigestKind[]);
const period = z.string().regex(PERIOD, `Expected ${PERIOD_FORMS}`);

const digest = z.object({
  kind: digestKind,
  period: z.string(),
  body: z.string().describe('Markdown, with citations as wikilinks.'),
  summary: z.string().describe('Its points as plain text, one to a line.'),
  notes: z.array(z.string()).describe('The keys of the notes that it was made from.'),
  memory_count: z.int().describe('How many notes were made or changed in the period.'),
  key_topics: z.array(z.string()),
  summary_generated_at: z.date(),
  stale: z.boolean().describe('Its notes have changed since, and it is to be made again.'),
  left_out: z.object({
    notes: z.int().describe('Notes that the model saw nothing of.'),
    percent: z.number().describe('The share of all text that did not fit.'),
    parts: z.array(z.string()).describe('The periods of shorter summaries that it went without.'),
  }),
});

export const digestRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/digests`,
    {
      schema: {
        tags: ['digests'],
        summary: 'List reviews and summaries, newest first',
        params: userParams,
        querystring: listQuery.extend({
          kind: digestKind.optional(),
          period: period.optional(),
          exact_links: flag.describe('Cite by Markdown links to URL-encoded keys, in place of wikilinks.'),
        }),
        response: { 200: listOf(digest) },
      },
    },
    ({ params, query }) => listDigests(services, params.user, query),
  );
};
