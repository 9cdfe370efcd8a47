import type { Env, Token } from 'markdown-it';
import { dialectParser } from './dialect.ts';
import { LIMITS } from './limits.ts';
import type { Span } from './span.ts';

export interface Heading extends Span {
  level: number;
  markdown: string;
}

/** The block structure of a note. Every list is in the order of the text. */
export interface Outline {
  /** At most one more than the limit, which shows that it was passed. */
  headings: Heading[];
  /** Fenced and indented code, and link definitions: nothing in them is a link or a tag. */
  literal: Span[];
  /** The literal text that is no prose either. Indented code stays prose, since it is mostly a mistyped list. */
  hidden: Span[];
  /** Where each paragraph and heading ends. Inline markup does not reach past these. */
  paragraphEnds: number[];
  /** The destination of a reference-style link's label. */
  destinationOf(label: string): string | undefined;
}

/** Long notes are parsed a window at a time, so that the tokens of only one are in memory. */
const WINDOW_LINES = 2000;
export const MAX_DEPTH = 40;

// Only blocks are parsed here: markdown-it's inline tokens have no offsets, and quotes and chunks need them.
const markdown = dialectParser().disable('table');

// At its own limit of depth markdown-it drops the rest of the text. This rule steps in first and skips one line.
markdown.block.ruler.before('code', 'too_deep', (state, line) => {
  if (state.level < MAX_DEPTH) return false;
  state.line = line + 1;
  return true;
});

// A quote ends at the first line without `>`: looking ahead for lazy continuations takes quadratic time.
markdown.block.ruler.before('code', 'quote_end', (_state, _line, _end, probing) => probing, { alt: ['blockquote'] });

/** `text` has LF line ends. */
export function readOutline(text: string): Outline {
  const env: Env = {};
  const outline: Outline = {
    headings: [],
    literal: [],
    hidden: [],
    paragraphEnds: [],
    destinationOf: (label) => env.references?.[markdown.utils.normalizeReference(label)]?.href,
  };
  let start = 0;
  let windowLines = WINDOW_LINES;
  while (start < text.length) {
    const offsets = lineOffsets(text, start, windowLines);
    const offsetOf = (line: number) => offsets[line] ?? text.length;
    const tokens: Token[] = [];
    markdown.block.parse(text.slice(start, offsetOf(windowLines)), markdown, env, tokens);

    // The window's last block may go on past it, so the next window starts with that block.
    const last = offsetOf(windowLines) < text.length ? tokens.findLast(opensOuterBlock) : undefined;
    const lastLine = last?.map?.[0] ?? 0;
    if (last?.type === 'fence' && lastLine === 0) {
      windowLines *= 2;
      continue;
    }
    record(last && lastLine > 0 ? tokens.slice(0, tokens.lastIndexOf(last)) : tokens, offsetOf, outline);
    start = offsetOf(lastLine > 0 ? lastLine : windowLines);
    windowLines = WINDOW_LINES;
  }
  return outline;
}

export function unescapeMarkdown(text: string): string {
  return markdown.utils.unescapeAll(text);
}

function lineOffsets(text: string, start: number, lines: number): number[] {
  const offsets = [start];
  for (let at = text.indexOf('\n', start); at >= 0 && offsets.length <= lines; at = text.indexOf('\n', at + 1)) {
    offsets.push(at + 1);
  }
  return offsets;
}

function opensOuterBlock(token: Token): boolean {
  return token.map !== null && token.level === (token.type === 'list_item_open' ? 1 : 0);
}

function record(tokens: Token[], offsetOf: (line: number) => number, outline: Outline): void {
  tokens.forEach((token, index) => {
    if (!token.map) return;
    const [first, next] = token.map;
    const span = { start: offsetOf(first), end: offsetOf(next) };
    if (token.type === 'inline') {
      outline.paragraphEnds.push(span.end);
    } else if (token.type === 'heading_open' && outline.headings.length <= LIMITS.headings) {
      outline.headings.push({ ...span, level: Number(token.tag[1]), markdown: tokens[index + 1]?.content ?? '' });
    } else if (token.type === 'code_block') {
      outline.literal.push(span);
    } else if (token.type === 'fence' && token.info.startsWith('ad-')) {
      // An admonition is prose in a fence.
      const contentEnd = offsetOf(first + token.content.split('\n').length);
      outline.literal.push(span);
      outline.hidden.push({ start: span.start, end: offsetOf(first + 1) }, { start: contentEnd, end: span.end });
    } else if (token.type === 'fence' || token.type === 'reference_definition') {
      outline.literal.push(span);
      outline.hidden.push(span);
    }
  });
}
