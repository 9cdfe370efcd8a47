import type { Services } from '../../activities/services.ts';
import { requireUser } from '../../platform/db/users.ts';
import { type ListQuery, readList, textPlace } from '../../platform/pagination.ts';
import { Problem } from '../../platform/problem.ts';
import { putNotes } from '../notes/index.ts';
import { createExtractor } from './extractor.ts';
import { FORMATS, type Format, formatOf } from './formats.ts';
import { Refusal } from './refusal.ts';
import { findDocument, findOriginal, listDocuments, saveOriginal } from './store.ts';

export interface Upload {
  key: string;
  bytes: Buffer;
  /** The default is the key's extension. */
  format?: Format | undefined;
  index_only?: boolean | undefined;
}

const noSuchDocument = (key: string) =>
  new Problem('not_found', `There is no document with the key ${JSON.stringify(key)}.`);

/** Stores the original and its note together. A document that cannot be read changes nothing. */
export async function putDocument(services: Services, user: string, upload: Upload, signal?: AbortSignal) {
  const { key, bytes, format = formatOf(key), index_only } = upload;
  const name = JSON.stringify(key);
  if (!format) {
    throw new Problem(
      'invalid',
      `The key ${name} does not end in .${FORMATS.join(', .')}. Add its extension, or ?format=.`,
    );
  }
  const { markdown: body, warnings } = await createExtractor(services)(format, bytes, signal).catch((cause) => {
    if (!(cause instanceof Refusal)) throw cause;
    const kind = cause.code === 'too_large' || cause.code === 'too_heavy' ? 'too_large' : 'invalid';
    throw new Problem(kind, `The document ${name} cannot be read. ${cause.message}`, { cause });
  });
  await putNotes(services, user, [{ key, body, index_only }], {
    after: (tx) => saveOriginal(tx, user, key, { format, bytes, warnings }),
  });
  const stored = await findDocument(services.db, user, key);
  if (!stored) throw noSuchDocument(key);
  return { ...stored, body };
}

export async function getOriginal(services: Services, user: string, key: string) {
  const original = await findOriginal(services.db, user, key);
  if (original) return original;
  await requireUser(services, user);
  throw noSuchDocument(key);
}

/** In the order of their keys. */
export async function getDocuments(services: Services, user: string, query: ListQuery) {
  await requireUser(services, user);
  const read = (after = '', limit: number) => listDocuments(services.db, user, after, limit);
  return readList(query, textPlace, read, (document) => document.key);
}
