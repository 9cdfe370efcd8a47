import { fold } from '../text/fold.ts';
import { cutChunks } from './chunks.ts';
import { type Conventions, dialectOf } from './conventions.ts';
import { readFrontMatter } from './front-matter.ts';
import { withLf } from './front-matter-block.ts';
import { headingNames, titleHeading, visibleHeadings } from './headings.ts';
import { type InlineListener, scanInline } from './inline-scanner.ts';
import { BoundedList, storable } from './limits.ts';
import { type LinkAddress, markdownLinkAddress, type NoteLink, quoteAround, wikilinkAddress } from './links.ts';
import { readOutline } from './outline.ts';
import { proseParagraphs } from './prose.ts';
import { gapsBetween, type Span } from './span.ts';
import { tagKey } from './tags.ts';

/** Raise this when the same note would give another result, so that stored results are made again. */
export const PARSER_VERSION = 4;

export interface ParsedNote {
  /** From the front matter. */
  title: string | null;
  /** The plain text of a heading that opens the note, else of its only first-level heading. */
  heading: string | null;
  aliases: string[];
  /** From the front matter and the text, without `#`, distinct by `tagKey`. */
  tags: string[];
  indexOnly: boolean;
  /** Distinct links to notes and attachments, those in the front matter too. */
  links: NoteLink[];
  /** In the form of a link's `heading`. */
  headings: string[];
  /** In the form of a link's `block`. */
  blocks: string[];
  chunks: string[];
  /** The note has nothing but front matter and white space. */
  empty: boolean;
  warnings: string[];
}

interface Written {
  key: string;
  body: string;
  conventions?: Conventions | null;
  previousChunks?: string[];
}

/** Reads a note as the app that wrote it does. Any text is a note, so this never throws. */
export function parseNote(note: Written): ParsedNote {
  const body = withLf(storable(note.body));
  const dialect = dialectOf(note.key, note.conventions);
  const frontMatter = readFrontMatter(body, dialect);
  const properties = body.slice(0, frontMatter.bodyOffset).replace(/^\uFEFF/, '');
  const text = body.slice(frontMatter.bodyOffset);

  const warnings = new Set(frontMatter.warnings);
  const links = new BoundedList<NoteLink>('links', warnings);
  const tags = new BoundedList<string>('tags', warnings);
  const blocks = new BoundedList<string>('blocks', warnings);
  const addTag = (tag: string) => tags.add(tag, tagKey(tag));
  const addLink = (address: LinkAddress | null, embed: boolean, source: string, span: Span, besideFirst = false) => {
    if (!address) return;
    const identity = [
      address.name,
      address.besidePath,
      address.heading ?? '',
      address.block ?? '',
      `${embed} ${besideFirst}`,
    ];
    if (links.accepts(...identity))
      links.add({ ...address, embed, besideFirst, quote: quoteAround(source, span) }, ...identity);
  };

  frontMatter.tags.forEach(addTag);
  for (const { 0: link, 1: inner = '', index } of properties.matchAll(/\[\[([^[\]\n]+)\]\]/g)) {
    addLink(wikilinkAddress(inner, note.key), false, properties, { start: index, end: index + link.length });
  }

  const outline = readOutline(text);
  const comments: Span[] = [];
  const listener: InlineListener = {
    wikilink: (inner, embed, span) => addLink(wikilinkAddress(inner, note.key), embed, text, span),
    markdownLink: (destination, embed, span) =>
      addLink(markdownLinkAddress(destination, note.key), embed, text, span, dialect !== 'obsidian'),
    tag: addTag,
    blockId: (id) => blocks.add(fold(id), fold(id)),
    hidden: (span) => comments.push(span),
    warning: (message) => warnings.add(message),
  };
  scanInline(text, outline, listener, dialect);

  const isDrawing = /^excalidraw-plugin:/m.test(properties);
  const visible = gapsBetween(comments, text.length);
  const headings = visibleHeadings(outline.headings, visible);
  // Logseq links to a page by its title, and not by its file's name.
  const pageNames = dialect === 'logseq' ? [frontMatter.title ?? [], note.conventions?.name ?? []].flat() : [];
  return {
    title: pageNames[0] ?? frontMatter.title,
    heading: isDrawing ? null : titleHeading(headings, text, visible),
    aliases: [...frontMatter.aliases, ...pageNames],
    tags: tags.toArray(),
    indexOnly: frontMatter.indexOnly,
    links: links.toArray(),
    headings: headingNames(headings, warnings),
    blocks: blocks.toArray(),
    chunks: cutChunks(proseParagraphs(text, outline.hidden.concat(comments), isDrawing), note.previousChunks),
    empty: !/\S/.test(text),
    warnings: [...warnings],
  };
}
