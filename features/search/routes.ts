import { z } from 'zod';
import { supersession } from '../facts/index.ts';
import { shownMetadata } from '../notes/index.ts';
import { flag, listOf, listQuery, projectName, type Routes, tagName, time, USER, userParams } from '../route.ts';
import { searchNotesAndMessages } from './messages/operations.ts';
import { foundMessage } from './messages/shape.ts';
import { DEFAULT_SEARCH_LIMIT, MAX_QUERY_CHARACTERS } from './operations.ts';
import { MATCHES, SIGNALS } from './ranking.ts';

const querystring = listQuery.extend({
  q: z
    .string()
    .describe(
      `Words, a question or a time, with any "phrase", -word, tag: or path:, in up to ${MAX_QUERY_CHARACTERS} characters.`,
    ),
  limit: listQuery.shape.limit.unwrap().default(DEFAULT_SEARCH_LIMIT),
  tag: z
    .preprocess((given) => [given].flat(), z.array(tagName))
    .optional()
    .describe('Only notes with this tag, or one nested under it. Repeat it for notes that have several.'),
  project: projectName.optional(),
  since: time.optional().describe("Only notes dated or edited at or after this time, or this day in the user's zone."),
  until: time.optional().describe('Only notes dated or edited before this.'),
  quick: flag.describe('For searching as one types: by keywords and time alone.'),
  without: z
    .preprocess((given) => [given].flat(), z.array(z.enum(SIGNALS)))
    .optional()
    .describe('Leaves out a signal, to show what it adds. May be repeated.'),
});

const result = z.object({
  key: z.string(),
  title: z.string().nullable(),
  snippet: z.string().describe('One line around the match, without markup.'),
  passage: z.string().describe('The Markdown around the match, verbatim.'),
  score: z.number().describe('It orders one answer, and cannot be compared between queries.'),
  matched: z.array(z.enum(MATCHES)),
  tags: z.array(z.string()),
  project: z.string().nullable(),
  importance: z.int(),
  metadata: shownMetadata.nullable(),
  index_only: z.boolean(),
  source: z.string(),
  is_duplicate: z.boolean(),
  duplicate_of: z.string().nullable(),
  ...supersession,
  created_at: z.date(),
  updated_at: z.date(),
});

const answer = listOf(result).extend({
  messages: z.array(foundMessage).describe('The best messages of conversations. They come with the first page.'),
  mode: z.enum(['hybrid', 'keywords']).describe('`keywords` when search by meaning had no part in it.'),
  read_as: z.string().nullable().describe('How a time, phrase, exclusion or filter in the query was read.'),
  notice: z.string().nullable().describe('Why the answer may lack something.'),
});

export const searchRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/search`,
    {
      schema: {
        tags: ['search'],
        summary: 'Search notes and conversations by keyword and by meaning',
        params: userParams,
        querystring,
        response: { 200: answer },
      },
    },
    ({ params, query: { q, tag, ...rest } }) =>
      searchNotesAndMessages(services, params.user, { ...rest, query: q, tags: tag }),
  );
};
