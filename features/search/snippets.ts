import { readFrontMatter } from '../../platform/markdown/front-matter.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { scanTokens, type Token } from './search-terms.ts';

const PASSAGE_CHARACTERS = 1200;
const SNIPPET_CHARACTERS = 200;
/** Where a cut may fall, best first. */
const BREAKS = [/\n\s*\n/g, /\n|[.!?]\s|[。！？]/g, /\s|[，；、]/g];
/** What opens a quote, a list item or a heading. */
const LINE_MARKS = /^[ \t>]*(?:[-*+] |#{1,6} )?/gm;

/** How much each of the query's words tells. */
export type Rarities = ReadonlyMap<string, number>;

/** The first stretch of at most `size` that holds the most telling set of the words. */
function bestStretch(text: string, words: Rarities, size: number): { start: number; end: number } | undefined {
  const hits: Token[] = [];
  if (words.size > 0) scanTokens(text, (token) => words.has(token.word) && hits.push(token));
  let best: { start: number; end: number; worth: number } | undefined;
  for (const [index, { start }] of hits.entries()) {
    const seen = new Set<string>();
    let [end, worth] = [start, 0];
    for (let next = index, hit = hits[next]; hit && hit.end - start <= size; hit = hits[++next]) {
      if (seen.has(hit.word)) continue;
      seen.add(hit.word);
      [end, worth] = [Math.max(end, hit.end), worth + (words.get(hit.word) ?? 0)];
    }
    if (!best || worth > best.worth + 1e-9) best = { start, end, worth };
  }
  return best;
}

function breaksIn(text: string, from: number, to: number): number[] {
  const slice = text.slice(from, to);
  const places = BREAKS.map((pattern) => Array.from(slice.matchAll(pattern), (at) => from + at.index + at[0].length));
  return places.find((found) => found.length > 0) ?? [];
}

/** At most `size` characters around the best stretch, or else from the start, cut where a reader would cut. */
function around(text: string, words: Rarities, size: number) {
  const stretch = bestStretch(text, words, size * 0.6);
  const { start: first, end: last } = stretch ?? { start: 0, end: 0 };
  const earliest = Math.max(0, Math.min(first - Math.floor(size / 4), text.length - size));
  const start = earliest === 0 ? 0 : (breaksIn(text, earliest, first)[0] ?? earliest);
  const latest = start + size;
  const lateBreak = () => breaksIn(text, Math.max(last, latest - Math.floor(size / 3)), latest).at(-1);
  const end = latest >= text.length ? text.length : (lateBreak() ?? latest);
  const cut = text.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, '');
  return { text: cut.trim(), found: stretch !== undefined, before: start > 0, after: end < text.length };
}

/** The first of a text's forms in which a word stands, else the first form. */
function aroundInEither(preferred: string, whole: string, words: Rarities, size: number) {
  if (preferred !== whole) {
    const first = around(preferred, words, size);
    if (first.found) return first;
    const second = around(whole, words, size);
    return second.found || first.text === '' ? second : first;
  }
  return around(whole, whole.length > size ? words : new Map(), size);
}

/**
 * Where a text matches: a verbatim passage, and one line without markup or front matter. `from` says what share of a
 * long text is known to lie before the match.
 */
export function quoteMatch(markdown: string, words: Rarities, from = 0): { passage: string; snippet: string } {
  const body = markdown.slice(readFrontMatter(markdown).bodyOffset);
  const about = Math.floor(from * body.length);
  const skipped =
    body.length > PASSAGE_CHARACTERS ? (breaksIn(body, Math.max(0, about - SNIPPET_CHARACTERS), about).at(-1) ?? 0) : 0;
  const text = body.slice(skipped);
  const prose = around(text, words, PASSAGE_CHARACTERS);
  const passage = prose.found || skipped > 0 ? prose : aroundInEither(text, markdown, words, PASSAGE_CHARACTERS);
  const oneLine = (lines: string) => lines.replace(/\s+/g, ' ');
  const plain = plainText(prose.text).replace(LINE_MARKS, '');
  const line = aroundInEither(oneLine(plain), oneLine(prose.text), words, SNIPPET_CHARACTERS);
  const [before, after] = [line.before || prose.before || skipped > 0, line.after || prose.after].map((cut) =>
    cut ? '…' : '',
  );
  return { passage: passage.text, snippet: before + line.text + after };
}
