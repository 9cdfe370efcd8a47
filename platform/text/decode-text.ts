import { isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';
import type { Span } from '../markdown/span.ts';

export interface DecodedText {
  text: string;
  /** What was guessed or dropped. */
  warnings: string[];
}

/** By a byte-order mark, the server's `Content-Type` or the markup, as a browser finds it. */
function declaredCharset(bytes: Uint8Array, contentType: string): string | undefined {
  const served = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1] ?? 'utf-8';
  // Servers send UTF-8 and Latin-1 without having looked at the file, so its own word counts for more.
  const isDefault = /^(?:utf-?8|iso-8859-1|latin1|us-ascii|windows-1252)$/i.test(served);
  const sniffer = new Sniffer({ maxBytes: 4096, transportLayerEncodingLabel: isDefault ? undefined : served });
  sniffer.write(bytes);
  if (sniffer.resultType !== ResultType.DEFAULT) return sniffer.encoding.replace('replacement', 'UTF-8');
  return isDefault && !/^utf/i.test(served) ? served : undefined;
}

function decode(bytes: Uint8Array, contentType: string): DecodedText & { encoding: string } {
  const options = { encodingEra: chardet.EncodingEra.MODERN_WEB, preferSuperset: true, maxBytes: bytes.length + 1 };
  const { encoding, confidence } = chardet.detect(bytes, options);
  const found = encoding && iconv.encodingExists(encoding) ? encoding : 'utf-8';
  // A file that was saved again as Unicode often still declares its old charset.
  const declared = /^utf/i.test(encoding ?? '') ? undefined : declaredCharset(bytes, contentType);
  const name = declared ?? found;
  const text = declared ? decodeBuffer(Buffer.from(bytes), { userEncoding: declared }) : iconv.decode(bytes, found);
  const certain = /^utf-8$/i.test(name) ? isUtf8(bytes) : declared || confidence === 1;
  const warning = `The file is not valid UTF-8 and was read as ${name}. If it reads wrongly, save it as UTF-8.`;
  return { text, warnings: certain ? [] : [warning], encoding: name };
}

/** Gives the same text however the file was saved: LF line ends, no byte-order mark, and nothing Postgres refuses. */
export function decodeText(bytes: Uint8Array, contentType = ''): DecodedText {
  const { text, warnings } = decode(bytes, contentType);
  if (text.includes('\0')) warnings.push('The file holds NUL characters, which were dropped.');
  const clean = text
    .replaceAll('\0', '')
    .replace(/^\ufeff+/, '')
    .replace(/\p{Surrogate}/gu, '\ufffd')
    .replace(/\r{1,2}\n|\r/g, '\n');
  const endsInDosMark = clean.endsWith('\x1a');
  return { text: endsInDosMark ? clean.slice(0, -1) : clean, warnings };
}

/** Puts `text` in the place of a stretch of another. */
export interface Splice extends Span {
  text: string;
}

export const spliced = (whole: string, { start, end, text }: Splice) => whole.slice(0, start) + text + whole.slice(end);

/** What `decodeText` drops. The returns before a line feed belong to it, and no change may come between them. */
const DROPPED = /(^\ufeff+|\0)|\r{1,2}(?=\n)/g;

/**
 * The file with a change to its decoded text, and every other byte as it was. New lines end as its first does.
 * Undefined where its encoding cannot say that, or its bytes are damaged.
 */
export function spliceBytes(bytes: Buffer, splice: Splice): Buffer | undefined {
  const wanted = spliced(decodeText(bytes).text, splice);
  // A name such as UTF-16 leaves the order of bytes open, and ASCII is UTF-8 too.
  const encodings = [decode(bytes, '').encoding, 'utf-8', 'utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'];
  for (const encoding of encodings.filter((name) => iconv.encodingExists(name))) {
    const written = iconv.decode(bytes, encoding, { stripBOM: false });
    const encode = (text: string) => iconv.encode(text, encoding, { addBOM: false });
    if (!encode(written).equals(bytes)) continue;
    const placeOf = (offset: number) => {
      let place = offset;
      for (const { 0: dropped, 1: wholly, index } of written.matchAll(DROPPED)) {
        if (index > place || (index === place && !wholly)) break;
        place += dropped.length;
      }
      return place;
    };
    const text = splice.text.replaceAll('\n', /\r{0,2}\n|\r/.exec(written)?.[0] ?? '\n');
    const result = encode(spliced(written, { start: placeOf(splice.start), end: placeOf(splice.end), text }));
    if (decodeText(result).text === wanted) return result;
  }
  return undefined;
}
