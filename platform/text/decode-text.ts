import { isAscii, isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';

export interface DecodedText {
  text: string;
  /** What was guessed or dropped. */
  warnings: string[];
}

const readAs = (encoding: string) =>
  `The file is not valid UTF-8 and was read as ${encoding}. If it reads wrongly, save it as UTF-8.`;

/** The charset that a feed or a web page declares, found as a browser finds it. */
export function declaredCharset(bytes: Uint8Array, contentType = ''): string | undefined {
  const served = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1] ?? 'utf-8';
  // Servers send UTF-8 and Latin-1 without having looked at the file, so its own word counts for more.
  const isDefault = /^(?:utf-?8|iso-8859-1|latin1|us-ascii|windows-1252)$/i.test(served);
  const sniffer = new Sniffer({ maxBytes: 4096, transportLayerEncodingLabel: isDefault ? undefined : served });
  sniffer.write(bytes);
  if (sniffer.resultType !== ResultType.DEFAULT) return sniffer.encoding.replace('replacement', 'UTF-8');
  return isDefault && !/^utf/i.test(served) ? served : undefined;
}

function decode(bytes: Uint8Array, charset: string | undefined): DecodedText {
  // A file that was saved again as UTF-8 often still declares its old charset.
  if (isUtf8(bytes) && !bytes.includes(0) && !(charset && isAscii(bytes))) {
    return { text: iconv.decode(bytes, 'utf-8'), warnings: [] };
  }
  if (charset) {
    const warnings = charset === 'UTF-8' && !isUtf8(bytes) ? [readAs(charset)] : [];
    return { text: decodeBuffer(Buffer.from(bytes), { userEncoding: charset }), warnings };
  }
  const found = chardet.detect(bytes, { encodingEra: chardet.EncodingEra.MODERN_WEB, preferSuperset: true });
  const encoding = found.encoding && iconv.encodingExists(found.encoding) ? found.encoding : 'utf-8';
  const certain = /^utf-8$/i.test(encoding) ? isUtf8(bytes) : found.confidence === 1 && encoding.startsWith('UTF');
  return { text: iconv.decode(bytes, encoding), warnings: certain ? [] : [readAs(encoding)] };
}

/** Gives the same text however the file was saved: LF line ends, no byte-order mark, and nothing Postgres refuses. */
export function decodeText(bytes: Uint8Array, charset?: string): DecodedText {
  const { text, warnings } = decode(bytes, charset);
  if (text.includes('\0')) warnings.push('The file holds NUL characters, which were dropped.');
  const clean = text
    .replaceAll('\0', '')
    .replace(/^\ufeff+/, '')
    .replace(/\p{Surrogate}/gu, '\ufffd')
    .replace(/\r{1,2}\n|\r/g, '\n');
  const endsInDosMark = clean.endsWith('\x1a');
  return { text: endsInDosMark ? clean.slice(0, -1) : clean, warnings };
}
