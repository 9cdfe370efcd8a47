import { readFrontMatter } from './front-matter.ts';
import { scanInline } from './inline-scanner.ts';
import { type LinkAddress, markdownLinkAddress, wikilinkAddress } from './links.ts';
import { readOutline } from './outline.ts';
import { gapsBetween, type Span } from './span.ts';

export interface PlacedLink extends Span {
  address: LinkAddress;
  wiki: boolean;
}

/** Where things stand in a note as it is stored. */
export interface Layout {
  /** Prose in which any words could become a link and leave the rest as it reads. */
  plain: Span[];
  headings: Span[];
  links: PlacedLink[];
}

/** An address or a file's name, whatever is in brackets, an element of HTML that is a link or code, and a property. */
const NO_PROSE = [
  /(?<![!-~])[!-~]{0,300}?(?::\/\/|www\.|\w@\w|\w\.[a-z]{2,}\b|\w[/\\][\w.-]+[/\\])[!-~]*/g,
  /\[[^[\]\n]{0,500}\]/g,
  /<(a|code|pre|kbd)\b[^<>]{0,2000}>.{0,5000}?<\/\1>/gis,
  /^[ \t-]{0,40}[\w-]{1,100}::.*/gm,
];

export function layoutOf(key: string, body: string): Layout {
  const { bodyOffset } = readFrontMatter(body);
  // Each replacement keeps the offsets.
  const text = '\n'.repeat(bodyOffset) + body.slice(bodyOffset).replaceAll('\r\n', ' \n').replaceAll('\r', '\n');
  const outline = readOutline(text);
  const taken: Span[] = [{ start: 0, end: bodyOffset }, ...outline.literal, ...outline.headings];
  const links: PlacedLink[] = [];
  const addLink = (address: LinkAddress | null, wiki: boolean, span: Span) => {
    taken.push(span);
    if (address) links.push({ ...span, address, wiki });
  };
  const ignore = () => {};
  scanInline(text, outline, {
    wikilink: (inner, _, span) => addLink(wikilinkAddress(inner, key), true, span),
    markdownLink: (destination, _, span) => addLink(markdownLinkAddress(destination, key), false, span),
    markup: (span) => taken.push(span),
    ...{ tag: ignore, blockId: ignore, hidden: ignore, warning: ignore },
  });
  for (const pattern of NO_PROSE) {
    for (const { 0: found, index } of text.matchAll(pattern)) taken.push({ start: index, end: index + found.length });
  }
  return { plain: gapsBetween(taken, text.length), headings: outline.headings, links };
}
