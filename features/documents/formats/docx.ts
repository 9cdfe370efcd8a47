import mammoth from 'mammoth';
import { decodeText } from '../../../platform/text/decode-text.ts';
import type { Extracted } from '../formats.ts';
import { LABEL_END, withLabels } from './docx-numbering.ts';
import { htmlToMarkdown } from './html.ts';
import { type Parts, unpack } from './package.ts';

const STYLES = ["p[style-name='Title'] => h1:fresh", "p[style-name='Quote'] => blockquote > p:fresh"];
const MAIN_PART = /^word\/document\d*\.xml$/;

interface Element {
  numbering?: { isOrdered: boolean } | null;
  children?: Element[];
}

/** A numbered paragraph has its label in its text by now, and Markdown would only count it from 1 again. */
function withoutOrderedLists(element: Element): Element {
  if (element.numbering?.isOrdered) element.numbering = null;
  for (const child of element.children ?? []) withoutOrderedLists(child);
  return element;
}

/** Mammoth takes this in place of a zip file, which it would unpack without a limit or a checksum. */
function openFile(parts: Parts) {
  return {
    exists: (path: string) => parts.has(path.toLowerCase()),
    async read(path: string) {
      const part = parts.get(path.toLowerCase()) as Buffer;
      return MAIN_PART.test(path.toLowerCase()) ? withLabels(part, parts) : decodeText(part).text;
    },
  };
}

export async function read(bytes: Buffer): Promise<Extracted> {
  const input = { file: openFile(await unpack(bytes)) };
  const { value } = await mammoth.convertToHtml(input as never, {
    styleMap: STYLES,
    includeEmbeddedStyleMap: false,
    externalFileAccess: false,
    transformDocument: withoutOrderedLists,
    convertImage: mammoth.images.imgElement(async () => ({ src: '' })),
  });
  const markdown = htmlToMarkdown(value.replace(/ <a href="#(?:foot|end)note-ref-\d+">↑<\/a>/g, ''));
  return { markdown: markdown.replaceAll(LABEL_END, ' '), warnings: [] };
}
