import { z } from 'zod';
import {
  type App,
  flag,
  listOf,
  listQuery,
  noBody,
  noContent,
  type Routes,
  rowId,
  storableText,
  USER,
  userParams,
} from '../route.ts';
import { INTERVAL_MINUTES, MAX_OPML_BYTES } from './feed.ts';
import { addFeed, changeFeed, getFeed, importFeeds, listFeeds, removeFeed } from './operations.ts';

const tags = ['feeds'];
const FEEDS = `${USER}/feeds`;
const FEED = `${FEEDS}/:id`;
const params = userParams.extend({ id: rowId });

const minutes = z.int().min(INTERVAL_MINUTES.least).max(INTERVAL_MINUTES.most);
const given = z.strictObject({
  url: storableText,
  interval_minutes: minutes.optional(),
  index_only: z.boolean().optional(),
});

const feed = z.object({
  id: z.int(),
  url: z.string(),
  title: z.string().nullable(),
  interval_minutes: z.int(),
  index_only: z.boolean(),
  notes: z.int(),
  last_polled_at: z.date().nullable(),
  last_success_at: z.date().nullable(),
  next_poll_at: z.date(),
  failures: z.int().describe('Polls in a row that failed.'),
  error: z.string().nullable().describe('Why the last poll failed.'),
});

const imported = z.object({
  added: z.int(),
  existing: z.int(),
  refused: z.array(z.object({ url: z.string(), title: z.string().nullable(), reason: z.string() })),
});

export const feedRoutes: Routes = (app, services) => {
  app.get(
    FEEDS,
    {
      schema: {
        tags,
        summary: 'List feeds, with their errors',
        params: userParams,
        querystring: listQuery.extend({ failing: flag }),
        response: { 200: listOf(feed) },
      },
    },
    ({ params, query }) => listFeeds(services, params.user, query),
  );

  app.post(
    FEEDS,
    { schema: { tags, summary: 'Add a feed', params: userParams, body: given, response: { 200: feed, 201: feed } } },
    async ({ params, body }, reply) => {
      const result = await addFeed(services, params.user, body);
      return reply.code(result.added ? 201 : 200).send(result.feed);
    },
  );

  app.get(FEED, { schema: { tags, summary: 'Read a feed', params, response: { 200: feed } } }, ({ params }) =>
    getFeed(services, params.user, params.id),
  );

  app.patch(
    FEED,
    { schema: { tags, summary: 'Change a feed', params, body: given.partial(), response: { 200: feed } } },
    ({ params, body }) => changeFeed(services, params.user, params.id, body),
  );

  app.delete(
    FEED,
    {
      schema: {
        tags,
        summary: 'Remove a feed',
        params,
        querystring: z.strictObject({ delete_notes: flag }),
        body: noBody,
        response: { 204: noContent },
      },
    },
    async ({ params, query }, reply) => {
      await removeFeed(services, params.user, params.id, { deleteNotes: query.delete_notes });
      return reply.code(204).send();
    },
  );

  // The file comes as it is, since it need not be UTF-8.
  app.register(async (files: App) => {
    files.removeAllContentTypeParsers();
    files.addContentTypeParser('*', { parseAs: 'buffer' }, async (_: unknown, body: Buffer) => body);
    files.post(
      `${FEEDS}/opml`,
      {
        bodyLimit: MAX_OPML_BYTES,
        schema: {
          tags,
          summary: 'Add the feeds of an OPML file',
          consumes: ['text/x-opml'],
          params: userParams,
          querystring: z.strictObject({
            interval_minutes: z.coerce.number().pipe(minutes).optional(),
            index_only: z.stringbool().optional(),
          }),
          body: z.unknown().describe('The OPML file.'),
          response: { 200: imported },
        },
      },
      ({ params, query, body }) =>
        importFeeds(services, params.user, Buffer.isBuffer(body) ? body : Buffer.alloc(0), query),
    );
  });
};
