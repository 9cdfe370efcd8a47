import { isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';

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

function decode(bytes: Uint8Array, contentType: string): DecodedText {
  const options = { encodingEra: chardet.EncodingEra.MODERN_WEB, preferSuperset: true, maxBytes: bytes.length + 1 };
  const { encoding, confidence } = chardet.detect(bytes, options);
  const found = encoding && iconv.encodingExists(encoding) ? encoding : 'utf-8';
  // A file that was saved again as Unicode often still declares its old charset.
  const declared = /^utf/i.test(encoding ?? '') ? undefined : declaredCharset(bytes, contentType);
  const name = declared ?? found;
  const text = declared ? decodeBuffer(Buffer.from(bytes), { userEncoding: declared }) : iconv.decode(bytes, found);
  const certain = /^utf-8$/i.test(name) ? isUtf8(bytes) : declared || confidence === 1;
  const warning = `The file is not valid UTF-8 and was read as ${name}. If it reads wrongly, save it as UTF-8.`;
  return { text, warnings: certain ? [] : [warning] };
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
