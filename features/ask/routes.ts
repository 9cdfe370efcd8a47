import { z } from 'zod';
import { citation } from '../facts/index.ts';
import { projectName, type Routes, storableText, USER, untilClosed, userParams } from '../route.ts';
import { MAX_QUERY_CHARACTERS } from '../search/index.ts';
import { ask } from './operations.ts';

export const asking = z.strictObject({
  question: storableText
    .max(MAX_QUERY_CHARACTERS)
    .refine((text) => text.trim() !== '', 'It is blank')
    .describe('In plain words.'),
  quotes_only: z.boolean().optional().describe('Give the best quotes at once, without the chat model.'),
  project: projectName.optional().describe('This project, and what belongs to none.'),
});

export const answer = z.object({
  answer: z.string().nullable().describe('Null where the notes do not say.'),
  citations: z.array(citation),
  written_by: z.enum(['model', 'quotes']).nullable(),
  notice: z.string().nullable().describe('Why the answer may lack something.'),
});

export const askRoutes: Routes = (app, services) => {
  app.post(
    `${USER}/ask`,
    {
      schema: {
        tags: ['search'],
        summary: 'Answer a question from the notes, with quotes',
        params: userParams,
        body: asking,
        response: { 200: answer },
      },
    },
    ({ params, body }, reply) => ask(services, params.user, body, { signal: untilClosed(reply) }),
  );
};
