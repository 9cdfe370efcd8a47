import { z } from 'zod';
import type { Metadata } from '../../platform/db/notes.ts';

/** The database holds the same limit. */
export const MAX_METADATA_BYTES = 4096;

const isObject = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** A larger number was rounded when the request was parsed, and would come back as another. */
function isExact(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value !== 'object' || value === null || Object.values(value).every(isExact);
}

/** Not a record, which zod would copy without the keys that it distrusts. */
export const shownMetadata = z.unknown().meta({ type: 'object' }) as z.ZodType<Metadata>;

export const metadata = shownMetadata
  .refine(isObject, { error: 'Expected a JSON object', abort: true })
  .refine((given) => Buffer.byteLength(JSON.stringify(given)) <= MAX_METADATA_BYTES, {
    error: `As JSON it has at most ${MAX_METADATA_BYTES} bytes`,
    abort: true,
  })
  .refine(isExact, 'It holds a number too large to be kept exactly. Send that as a string')
  .meta({ type: 'object' });
