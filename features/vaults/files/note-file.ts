import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import { decodeText } from '../../../platform/text/decode-text.ts';
import { type Format, formatOf, inMegabytes, MAX_DOCUMENT_BYTES } from '../../documents/index.ts';
import { identityOf, isMissing, readBounded, reasonOf, stampOf } from './files.ts';
import { DIGEST_PROPERTY, isDigestFile } from './generated-files.ts';

export interface NoteFile {
  /** Empty for a document until it is extracted. */
  body: string;
  original?: { format: Format; bytes: Buffer };
  empty: boolean;
  /** The same as Postgres makes of the body, or of a document's original. */
  hash: string;
  stamp: string | null;
  identity: string | null;
  times: { createdAt: Date; modifiedAt: Date };
  warnings: string[];
}

/** FAT's clock ticks this slowly. Two writes within one tick can leave the same stamp. */
const CLOCK_TICK_MS = 2000;

const DIGEST_REFUSAL = `It is a digest that Nightloom wrote. To make it a note, remove its ${DIGEST_PROPERTY} property.`;

const tooLarge = (size: string, limit: number) => ({
  refusal: `It has ${size}, and the limit is ${inMegabytes(limit)}. Split it, or list it in .nightloomignore.`,
});

const md5 = (content: string | Buffer) => createHash('md5').update(content).digest('hex');

/** Gives `undefined` for a file that has gone since it was listed. */
export async function readNoteFile(folder: string, path: string): Promise<NoteFile | { refusal: string } | undefined> {
  try {
    const startedAtMs = Date.now();
    const format = formatOf(path);
    const limit = format ? MAX_DOCUMENT_BYTES : MAX_NOTE_BYTES;
    const { stats, bytes } = await readBounded(join(folder, path), limit, 'refuse');
    if (!bytes) return tooLarge(`${stats.size} bytes`, limit);
    const file = {
      stamp: startedAtMs - Number(stats.ctimeMs) > CLOCK_TICK_MS ? stampOf(stats) : null,
      identity: identityOf(stats),
      times: { createdAt: stats.birthtime, modifiedAt: stats.mtime },
    };
    if (format) {
      const hash = `${format}:${md5(bytes)}`;
      return { ...file, body: '', original: { format, bytes }, empty: bytes.length === 0, hash, warnings: [] };
    }
    const { text: body, warnings } = decodeText(bytes);
    if (isDigestFile(body)) return { refusal: DIGEST_REFUSAL };
    const size = Buffer.byteLength(body);
    if (size > MAX_NOTE_BYTES) return tooLarge(`${size} bytes as UTF-8`, limit);
    return { ...file, body, empty: body === '', hash: md5(body), warnings };
  } catch (error) {
    return isMissing(error) ? undefined : { refusal: `It cannot be read (${reasonOf(error)}).` };
  }
}
