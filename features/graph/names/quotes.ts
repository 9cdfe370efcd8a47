import type { Span } from './mentions.ts';

export const MAX_QUOTE_CHARS = 300;

/** A sentence, and the number of the paragraph, heading, list item or table row that holds it. */
export interface Sentence extends Span {
  block: number;
}

/** Postgres stores neither a NUL nor a lone surrogate, so they end a line and no quote holds one. */
const LINE = /[^\r\n\0\p{Cs}]+/gu;
const LINE_BREAK = /^(\r\n|\r|\n)$/;
const LIST_MARKER = /^(?:[-*+]|\d{1,9}[.)])\s+(?:\[.\]\s+)?/;
const STANDS_ALONE = /^(?:#{1,6}\s|\||```|~~~|\[!|[-=*_]{3,}\s*$)/;
const SENTENCE_END = /[。！？]+[”’」』）*_]*\s*|(?<!\b(?:e\.g|i\.e|vs|Dr|Mrs?|Ms|[A-Z]))[.!?]["'”’)*_]*\s+/g;

/**
 * Gives a function that quotes a chunk around a span: the sentences that hold it, cut to length.
 * It gives nothing for a span that is too long, or that leaves its block without `acrossBlocks`.
 */
export function quoter(chunk: string) {
  const sentences = sentencesOf(chunk);
  return (span: Span, { acrossBlocks = false } = {}): string | undefined => {
    if (span.end - span.start > MAX_QUOTE_CHARS) return undefined;
    const index = sentences.findIndex(({ start, end }) => start <= span.start && span.start < end);
    const first = sentences[index];
    const last = sentences.slice(index).find(({ end }) => span.end <= end);
    if (!first || !last || (first.block !== last.block && !acrossBlocks)) return undefined;
    if (/[\0\p{Cs}]/u.test(chunk.slice(first.start, last.end))) return undefined;
    return excerpt(chunk, { start: first.start, end: last.end }, span);
  };
}

export function sentencesOf(chunk: string): Sentence[] {
  return blocksOf(chunk).flatMap((block, index) => sentencesOfBlock(chunk, block, index));
}

function blocksOf(chunk: string): Span[] {
  const blocks: Span[] = [];
  let open: Span | undefined;
  for (const { 0: line, index } of chunk.matchAll(LINE)) {
    const content = line.replace(/^[\s>]+/, '');
    const marker = LIST_MARKER.exec(content)?.[0] ?? '';
    const end = index + line.length;
    if (!content) {
      open = undefined;
    } else if (open && !marker && !STANDS_ALONE.test(content) && LINE_BREAK.test(chunk.slice(open.end, index))) {
      open.end = end;
    } else {
      const block = { start: end - content.length + marker.length, end };
      blocks.push(block);
      open = STANDS_ALONE.test(content) ? undefined : block;
    }
  }
  return blocks;
}

function sentencesOfBlock(chunk: string, { start, end }: Span, block: number): Sentence[] {
  const stops = [...chunk.slice(start, end).matchAll(SENTENCE_END)].map((stop) => start + stop.index + stop[0].length);
  return [start, ...stops].map((from, index) => ({ start: from, end: stops[index] ?? end, block }));
}

/** The part of `whole` around `kept` that fits the limit, cut between words where there are any. */
function excerpt(chunk: string, whole: Span, kept: Span): string {
  const spare = MAX_QUOTE_CHARS - (kept.end - kept.start);
  const start = Math.max(whole.start, Math.min(kept.start - Math.floor(spare / 2), whole.end - MAX_QUOTE_CHARS));
  const end = Math.min(whole.end, start + MAX_QUOTE_CHARS);
  let before = chunk.slice(start, kept.start);
  let after = chunk.slice(kept.end, end);
  if (start > whole.start) before = before.replace(/^\S{0,20}\s|^\p{Cs}/u, '');
  if (end < whole.end) after = after.replace(/\s\S{0,20}$|\p{Cs}$/u, '');
  return (before + chunk.slice(kept.start, kept.end) + after).trim();
}
