import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Problem } from '../../platform/problem.ts';
import { type App, listOf, listQuery, noteParams, type Routes, USER, untilClosed, userParams } from '../route.ts';
import { FORMATS, MAX_DOCUMENT_BYTES, MEDIA_TYPES } from './formats.ts';
import { getDocuments, getOriginal, putDocument } from './operations.ts';

const tags = ['documents'];
const DOCUMENT = `${USER}/documents/:key`;

const format = z.enum(FORMATS);
const file = z.instanceof(Buffer, { error: 'Send the file as the body' }).meta({ type: 'string', format: 'binary' });
const options = z.strictObject({
  format: format.optional().describe("The default is the key's extension."),
  index_only: z.stringbool().optional().describe('Left out, it stays as it is, and is false for a new document.'),
});
const document = z.object({
  key: z.string(),
  format,
  size: z.int().describe('Of the original, in bytes.'),
  index_only: z.boolean(),
  text: z.enum(['extracted', 'outdated', 'edited']).describe("Where the note's body stands."),
  warnings: z.array(z.string()),
});

/** Whatever its stated type, so that `curl --data-binary` works. A form's boundaries would pass for lines of a CSV. */
async function readFile({ headers }: FastifyRequest, body: Buffer): Promise<Buffer> {
  if (!/^multipart\//i.test(headers['content-type'] ?? '')) return body;
  throw new Problem('invalid', 'Send the file itself as the body, and no form: `curl -T FILE` does.');
}

function attachment(key: string): string {
  const name = encodeURIComponent(key.slice(key.lastIndexOf('/') + 1));
  return `attachment; filename*=UTF-8''${name.replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`)}`;
}

export const documentRoutes: Routes = (app, services) => {
  app.get(
    `${USER}/documents`,
    {
      schema: {
        tags,
        summary: 'List documents',
        params: userParams,
        querystring: listQuery,
        response: { 200: listOf(document) },
      },
    },
    ({ params, query }) => getDocuments(services, params.user, query),
  );

  app.register(async (uploads: App) => {
    uploads.removeAllContentTypeParsers();
    uploads.addContentTypeParser('*', { parseAs: 'buffer' }, readFile);
    uploads.put(
      DOCUMENT,
      {
        bodyLimit: MAX_DOCUMENT_BYTES,
        schema: {
          tags,
          summary: 'Upload a document, whose text becomes the note with this key',
          params: noteParams,
          querystring: options,
          consumes: ['application/octet-stream'],
          body: file,
          response: { 200: document.extend({ body: z.string() }) },
        },
      },
      async ({ params: { user, key }, query, body }, reply) => {
        const signal = untilClosed(reply);
        return putDocument(services, user, { ...query, key, bytes: body }, signal);
      },
    );
  });

  app.get(
    DOCUMENT,
    {
      schema: {
        tags,
        summary: "Download a document's original",
        params: noteParams,
        produces: Object.values(MEDIA_TYPES),
        response: { 200: file },
      },
    },
    async ({ params }, reply) => {
      const { format, bytes } = await getOriginal(services, params.user, params.key);
      // An uploaded page must never run as one of this server's own.
      const headers = { 'content-security-policy': 'sandbox', 'x-content-type-options': 'nosniff' };
      return reply
        .headers({ ...headers, 'content-disposition': attachment(params.key) })
        .type(MEDIA_TYPES[format])
        .send(bytes);
    },
  );
};
