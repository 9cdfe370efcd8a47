export interface Span {
  start: number;
  end: number;
  /** How much is lost by cutting it: half a URL is useless, half an emphasis only ugly. */
  weight: number;
}

/** Text inside one paragraph, up to `stop`. Bounded, so that an opener that is never closed costs little. */
const until = (stop: string) => String.raw`(?:(?!${stop}|\n\s*\n)[^]){1,4096}`;
const BRACKETED = String.raw`\[(?:[^\[\]]|\[[^\[\]]{0,4096}\]){0,4096}\]`;
const PARENTHESISED = String.raw`\((?:[^()\n]|\([^()\n]{0,4096}\)){0,4096}\)`;

const LINK = String.raw`!?(?:${BRACKETED}${PARENTHESISED}|\[\[[^\[\]\n]+\]\])`;
const BARE_URL = '<?[a-zA-Z][a-zA-Z\\d+.-]{1,20}://[^\\s`，。；！？、]+';
const INLINE_CODE = `(?<!\`)(\`{1,8})(?!\`)${until('(?<!`)\\1(?!`)')}\\1`;
const EMPHASIS = [
  ...['\\*', '_', '~', '='].map((mark) => delimited(`${mark}{2,3}`)),
  delimited(String.raw`(?<!\*)\*(?!\*)`),
  delimited('(?<!_)_(?!_)', String.raw`(?<!\w)`),
];

function delimited(marks: string, beforeOpener = ''): string {
  return String.raw`${beforeOpener}${marks}(?=\S)${until(marks)}(?<=\S)${marks}`;
}

/** Where a text has Markdown or URLs that should stay in one piece. Spans may overlap. */
export function markupSpans(text: string): Span[] {
  // A mark inside code must not pair up with one outside it.
  const blocks = fencedBlocks(text);
  const outsideBlocks = paintOver(text, blocks, '\n');
  const code = matches(outsideBlocks, INLINE_CODE, 4);
  const prose = paintOver(outsideBlocks, code, '.');
  const links = matches(text, LINK, 4);
  // A link's URL ends with the link, even where no space follows.
  const linkEnds = links.map(({ end }) => ({ start: end - 1, end }));
  return [
    ...blocks,
    ...code,
    ...links,
    ...matches(paintOver(text, linkEnds, ' '), BARE_URL, 4),
    ...EMPHASIS.flatMap((pattern) => matches(prose, pattern, 1)),
  ];
}

/** The spans must be in order and apart. Positions stay as they were. */
function paintOver(text: string, spans: Omit<Span, 'weight'>[], paint: string): string {
  const painted = spans.map(
    ({ start, end }, i) => text.slice(spans[i - 1]?.end ?? 0, start) + paint.repeat(end - start),
  );
  return painted.join('') + text.slice(spans.at(-1)?.end ?? 0);
}

function matches(text: string, pattern: string, weight: number): Span[] {
  return Array.from(text.matchAll(new RegExp(pattern, 'g')), (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    weight,
  }));
}

function fencedBlocks(text: string): Span[] {
  const blocks: Span[] = [];
  let open: { start: number; fence: string } | undefined;
  for (const match of text.matchAll(/^[ \t>]*(`{3,}|~{3,})(.*)$/gm)) {
    const [line, fence = '', rest = ''] = match;
    if (!open) {
      if (!rest.includes('`')) open = { start: match.index, fence };
    } else if (fence.startsWith(open.fence) && rest.trim() === '') {
      blocks.push({ start: open.start, end: match.index + line.length, weight: 4 });
      open = undefined;
    }
  }
  return open ? [...blocks, { start: open.start, end: text.length, weight: 4 }] : blocks;
}
