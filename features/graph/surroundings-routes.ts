import { z } from 'zod';
import { noteKey, noteParams, type Routes, USER, userParams } from '../route.ts';
import { findCited, readSurroundings } from './surroundings.ts';
import { MOST_AROUND } from './surroundings-store.ts';

const tags = ['notes'];
const note = z.object({ key: z.string(), title: z.string().nullable() });

const surroundings = z.object({
  node: z.string().describe('Its id in the graph.'),
  file: z.string().nullable().describe("The full path of a vault's note."),
  links: z.array(
    note.extend({
      target: z.string().describe('As it is written.'),
      name: z.string().describe('The same for all spellings.'),
    }),
  ),
  broken: z.array(z.string()).describe('The names of its links that lead to neither a note nor an attachment.'),
  backlinks: z.array(note.extend({ quote: z.string() })),
  entities: z.array(z.object({ id: z.string(), label: z.string(), kind: z.string(), entity: z.int() })),
});

export const surroundingRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/notes/:key/surroundings`,
    {
      schema: {
        tags,
        summary: `A note's links, backlinks and entities, up to ${MOST_AROUND} of each`,
        params: noteParams,
        response: { 200: surroundings },
      },
    },
    ({ params }) => readSurroundings(services, params.user, params.key),
  );

  app.get(
    `${USER}/citation`,
    {
      schema: {
        tags,
        summary: "The note that a digest's wikilink means",
        params: userParams,
        querystring: z.object({ name: noteKey.describe('What stands between the brackets.') }),
        response: {
          200: z.object({ key: z.string(), others: z.array(z.string()).describe('It may mean these too.') }),
        },
      },
    },
    ({ params, query }) => findCited(services, params.user, query.name),
  );
};
