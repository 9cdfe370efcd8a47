import { MAX_NOTE_BYTES } from '../../../platform/markdown/note-limits.ts';
import type { Extracted, Format } from '../formats.ts';
import { corrupt, nestedTooDeeply, Refusal, type RefusalCode, tooMuchText } from '../refusal.ts';

/** Each is loaded at its first document, and only in a thread. */
const READERS: Record<Format, () => Promise<{ read(bytes: Buffer): Promise<Extracted> }>> = {
  docx: () => import('./docx.ts'),
  xlsx: () => import('./xlsx.ts'),
  csv: () => import('./csv.ts'),
  html: () => import('./web-page.ts'),
  pdf: () => import('./pdf.ts'),
};

/** Of these, even a blank document has bytes. */
const BINARY: Format[] = ['docx', 'xlsx', 'pdf'];

/** A library's own message may quote the text. */
function refusalOf(error: unknown, format: Format): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof RangeError && error.message.includes('call stack')) return nestedTooDeeply();
  return corrupt(`is damaged, or is no .${format} file`);
}

/** A refusal is returned, since an error loses its class between threads. */
export async function extractDocument(document: {
  format: Format;
  bytes: Uint8Array;
}): Promise<Extracted | { refusal: RefusalCode; message: string }> {
  const { format, bytes } = document;
  const { read } = await READERS[format]();
  try {
    if (bytes.length === 0 && BINARY.includes(format)) throw corrupt('is empty');
    const { markdown, warnings } = await read(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength));
    const text = markdown
      .replace(/\0/g, '')
      .replace(/\p{Surrogate}/gu, '\ufffd')
      .trim();
    if (Buffer.byteLength(text) >= MAX_NOTE_BYTES) throw tooMuchText();
    return { markdown: text && `${text}\n`, warnings };
  } catch (error) {
    const { code, message } = refusalOf(error, format);
    return { refusal: code, message };
  }
}
