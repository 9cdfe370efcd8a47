import { z } from 'zod';
import { LIMITS } from '../../platform/markdown/limits.ts';
import { boundedList } from '../../platform/text/bounded-list.ts';
import { supersession } from '../facts/index.ts';
import {
  listOf,
  listQuery,
  noContent,
  noteKey,
  noteParams,
  projectName,
  type Routes,
  storableText,
  tagName,
  time,
  USER,
  userParams,
} from '../route.ts';
import { metadata, shownMetadata } from './metadata.ts';
import { deleteNote, getNote, listNotes, putNote, putNotes } from './operations.ts';

export const MAX_BULK_NOTES = 1000;
export const MAX_TITLE_CHARACTERS = 1000;
/** Room for the largest note even if JSON escapes each of its bytes, which takes six. */
export const NOTES_BODY_LIMIT = 32 * 1024 * 1024;

const tags = ['notes'];
const NOTE = `${USER}/notes/:key`;

export const importance = z.int().min(0).max(100);

const content = z.strictObject({
  body: storableText.describe('Markdown, up to 5 MB.'),
  title: storableText
    .max(MAX_TITLE_CHARACTERS)
    .transform((title) => (title.trim() === '' ? null : title))
    .nullish(),
  tags: boundedList(tagName, LIMITS.tags, `A note takes at most ${LIMITS.tags} tags`).nullish(),
  index_only: z.boolean().nullish(),
  project: projectName.nullish(),
  importance: importance.nullish(),
  metadata: metadata.nullish().describe('A small JSON object of your own, which is given back as it came.'),
  created_at: time.nullish(),
  updated_at: time.nullish(),
});

const bulk = z.strictObject({
  notes: boundedList(content.extend({ key: noteKey }), MAX_BULK_NOTES, `Send at most ${MAX_BULK_NOTES} notes at once`),
});
const counts = z.object({ created: z.int(), updated: z.int(), unchanged: z.int() });

const note = z.object({
  key: z.string(),
  body: z.string(),
  title: z.string().nullable(),
  tags: z.array(z.object({ name: z.string(), source: z.enum(['user', 'auto']) })),
  index_only: z.boolean(),
  project: z.string().nullable(),
  source: z.string(),
  created_at: z.date(),
  updated_at: z.date(),
  is_duplicate: z.boolean(),
  duplicate_of: z.string().nullable(),
  ...supersession,
  importance: z.int(),
  metadata: shownMetadata.nullable(),
});

export const noteRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/notes`,
    {
      schema: {
        tags,
        summary: 'List notes',
        params: userParams,
        querystring: listQuery,
        response: { 200: listOf(note) },
      },
    },
    ({ params, query }) => listNotes(services, params.user, query),
  );

  app.post(
    `${USER}/notes`,
    {
      bodyLimit: NOTES_BODY_LIMIT,
      schema: {
        tags,
        summary: 'Write many notes, all or none',
        params: userParams,
        body: bulk,
        response: { 200: counts },
      },
    },
    ({ params, body }) => putNotes(services, params.user, body.notes),
  );

  app.put(
    NOTE,
    {
      bodyLimit: NOTES_BODY_LIMIT,
      schema: { tags, summary: 'Write a note', params: noteParams, body: content, response: { 200: note } },
    },
    ({ params, body }) => putNote(services, params.user, { ...body, key: params.key }),
  );

  app.get(
    NOTE,
    { schema: { tags, summary: 'Read a note', params: noteParams, response: { 200: note } } },
    ({ params }) => getNote(services, params.user, params.key),
  );

  app.delete(
    NOTE,
    { schema: { tags, summary: 'Delete a note', params: noteParams, response: { 204: noContent } } },
    async ({ params }, reply) => {
      await deleteNote(services, params.user, params.key);
      return reply.code(204).send();
    },
  );
};
