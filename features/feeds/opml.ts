import { parseOpml } from 'feedsmith';
import { decodeText } from '../../platform/text/decode-text.ts';
import { xmlDocument } from './xml.ts';

export interface Subscription {
  /** As the file writes it. */
  url: string;
  title: string | undefined;
}

interface Outline {
  text?: string;
  title?: string;
  type?: string;
  url?: string;
  xmlUrl?: string;
  outlines?: Outline[];
}

function subscriptionsIn(outlines: Outline[] = []): Subscription[] {
  return outlines.flatMap(({ text, title = text, type = '', xmlUrl, outlines: inner, ...outline }) => {
    const url = xmlUrl ?? (/^(rss|atom)$/i.test(type) && !inner ? (outline.url ?? '') : undefined);
    return [...(url === undefined ? [] : [{ url, title }]), ...subscriptionsIn(inner)];
  });
}

/** The feeds in an OPML file, those in folders too, or why it cannot be read. */
export function readOpml(bytes: Uint8Array): Subscription[] | { refusal: string } {
  const { root, xml } = xmlDocument(decodeText(bytes).text) ?? {};
  if (root !== 'opml') return { refusal: 'This is not an OPML file: it does not begin with <opml>.' };
  if (!xml) return { refusal: 'The OPML file is cut off: its <opml> is never closed.' };
  const listed = xml.replace(/<!--.*?(?:-->|$)/gs, '').match(/\sxmlUrl\s*=\s*(?!["']\s*["'])/gi)?.length ?? 0;
  try {
    const found = subscriptionsIn(parseOpml(xml).body?.outlines);
    if (found.length > 0 && found.length >= listed) return found;
  } catch {
    // The parser's message would quote the file.
  }
  if (listed === 0) return { refusal: 'The OPML file lists no feed: no <outline> has an xmlUrl.' };
  return { refusal: 'The OPML file is not well-formed XML, or is nested too deeply. Export it again.' };
}
