import mammoth from 'mammoth';
import type { Extracted } from '../formats.ts';
import { htmlToMarkdown } from './html.ts';
import { unpack } from './package.ts';

const STYLES = ["p[style-name='Title'] => h1:fresh", "p[style-name='Quote'] => blockquote > p:fresh"];

export async function read(bytes: Buffer): Promise<Extracted> {
  // Mammoth unpacks without a limit or a checksum.
  await unpack(bytes);
  const { value } = await mammoth.convertToHtml(
    { buffer: bytes },
    {
      styleMap: STYLES,
      includeEmbeddedStyleMap: false,
      externalFileAccess: false,
      convertImage: mammoth.images.imgElement(async () => ({ src: '' })),
    },
  );
  return { markdown: htmlToMarkdown(value.replace(/ <a href="#(?:foot|end)note-ref-\d+">↑<\/a>/g, '')), warnings: [] };
}
