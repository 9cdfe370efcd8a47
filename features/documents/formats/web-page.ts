import { decodeText } from '../../../platform/text/decode-text.ts';
import type { Extracted } from '../formats.ts';
import { htmlToMarkdown } from './html.ts';
import { refuseBinary } from './signatures.ts';

const HEAD_CHARACTERS = 65_536;

export async function read(bytes: Buffer): Promise<Extracted> {
  const { text, warnings } = decodeText(bytes);
  refuseBinary(bytes, text);
  const body = htmlToMarkdown(text);
  const [, title = ''] = /<title[^<>]*>([^<]*)<\/title>/i.exec(text.slice(0, HEAD_CHARACTERS)) ?? [];
  const heading = /^# /m.test(body) ? '' : htmlToMarkdown(`<h1>${title}</h1>`);
  return { markdown: [heading, body].filter(Boolean).join('\n\n'), warnings };
}
