import { CutPoints } from './cut-points.ts';
import { byteLength } from './limits.ts';
import { plainText } from './plain-text.ts';
import { gapsBetween, type Span } from './span.ts';

/** No tokenizer makes more tokens than bytes, so this bounds a chunk's share of the model's context. */
export const MAX_CHUNK_BYTES = 5000;
const TARGET_BYTES = 2300;
/** Text up to this size is not worth two chunks. */
const ONE_CHUNK_BYTES = 3400;
/** New text under this size joins a neighbour, so that appending leaves no trail of tiny chunks. */
const MIN_BYTES = 1000;
const LOOKUP_CHARS = 64;

/**
 * Packs paragraphs into chunks, keeping those of `previousChunks` that still stand in the text.
 *
 * Changing one paragraph makes at most two new chunks. The chunks before and after it are kept. What is left is
 * the paragraph and the two remains of its old chunk, the smaller of which is at most half of the limit; so a
 * paragraph under half of the limit fits beside that one, and the other is the second chunk.
 */
export function cutChunks(paragraphs: string[], previousChunks: string[] = []): string[] {
  const prose = new CutPoints(paragraphs);
  const whole = { start: 0, end: prose.text.length };
  if (prose.bytes(whole) <= MAX_CHUNK_BYTES) return /\p{L}/u.test(plainText(prose.text)) ? [prose.text] : [];
  if (!/\p{L}/u.test(prose.text)) return [];

  const previous = previousChunks.filter((chunk) => byteLength(chunk) <= MAX_CHUNK_BYTES);
  if (previous.length === 0) return cutEvenly(prose, whole).map((span) => prose.chunk(span));

  // Keeping more is mostly cheaper, but not where a note repeats itself, so both ways are counted.
  const ends = keptAtEnds(prose, previous);
  const inner = gapsBetween(ends, whole.end).flatMap((gap) => keptWithin(prose, gap, previous));
  const keepingAll = fillAround(prose, ends.concat(inner));
  if (inner.length === 0) return keepingAll;
  const keepingEnds = fillAround(prose, ends);
  const known = new Set(previous);
  const countNew = (chunks: string[]) => chunks.filter((chunk) => !known.has(chunk)).length;
  return countNew(keepingEnds) < countNew(keepingAll) ? keepingEnds : keepingAll;
}

/** The previous chunks with which the text still starts and ends. */
function keptAtEnds(prose: CutPoints, previous: string[]): Span[] {
  const kept: Span[] = [];
  let start = 0;
  for (const chunk of previous) {
    const span = prose.spanFrom(start, chunk);
    if (!span) break;
    kept.push(span);
    start = span.end;
  }
  let end = prose.text.length;
  for (const chunk of previous.toReversed()) {
    const span = prose.spanUntil(end, chunk);
    if (!span || span.start < start) break;
    kept.push(span);
    end = span.start;
  }
  return kept;
}

/** The previous chunks that stand anywhere in the gap: between two edits, or moved. */
function keptWithin(prose: CutPoints, gap: Span, previous: string[]): Span[] {
  const byOpening = new Map(previous.map((chunk) => [chunk.slice(0, LOOKUP_CHARS), chunk]));
  const kept: Span[] = [];
  for (let at = gap.start; at < gap.end; at++) {
    if (prose.costAt(at) === Infinity) continue;
    const span = prose.spanFrom(at, byOpening.get(prose.text.slice(at, at + LOOKUP_CHARS)) ?? '');
    if (!span || span.end > gap.end) continue;
    kept.push(span);
    at = span.end - 1;
  }
  return kept;
}

/** All chunks in order: the kept ones, and new ones for the text between them. */
function fillAround(prose: CutPoints, candidates: Span[]): string[] {
  const slivers = gapsBetween(candidates, prose.text.length).filter((gap) => prose.bytes(gap) < MIN_BYTES);
  const sliverStarts = new Set(slivers.map((sliver) => sliver.start));
  const openingSliverEnd = slivers.find((sliver) => sliver.start === 0)?.end;
  const kept = candidates.filter((span) => !sliverStarts.has(span.end) && span.start !== openingSliverEnd);
  return gapsBetween(kept, prose.text.length)
    .flatMap((gap) => cutInTwo(prose, gap) ?? cutEvenly(prose, gap))
    .concat(kept)
    .sort((a, b) => a.start - b.start)
    .map((span) => prose.chunk(span));
}

/** At most two chunks, or null if the span does not fit in two. */
function cutInTwo(prose: CutPoints, span: Span): Span[] | null {
  const bytes = prose.bytes(span);
  if (bytes <= ONE_CHUNK_BYTES) return [span];
  const cut = bestCut(prose, span, bytes / 2, MAX_CHUNK_BYTES);
  if (cut === null) return bytes <= MAX_CHUNK_BYTES ? [span] : null;
  return [
    { start: span.start, end: cut },
    { start: cut, end: span.end },
  ];
}

function cutEvenly(prose: CutPoints, { start, end }: Span): Span[] {
  const spans: Span[] = [];
  for (let rest = { start, end }; rest.start < end; ) {
    const bytes = prose.bytes(rest);
    const idealBytes = bytes / Math.max(2, Math.round(bytes / TARGET_BYTES));
    const cut = bytes <= ONE_CHUNK_BYTES ? end : (bestCut(prose, rest, idealBytes, Infinity) ?? forcedCut(prose, rest));
    spans.push({ start: rest.start, end: cut });
    rest = { start: cut, end };
  }
  return spans;
}

/** The cheapest end for the span's first chunk that leaves at most `maxRestBytes`. */
function bestCut(prose: CutPoints, { start, end }: Span, idealBytes: number, maxRestBytes: number): number | null {
  let best: number | null = null;
  let lowest = Infinity;
  for (let at = start + 1; at < end; at++) {
    if (prose.costAt(at) === Infinity) continue;
    const bytes = prose.bytes({ start, end: at });
    if (bytes > MAX_CHUNK_BYTES) break;
    const restBytes = prose.bytes({ start: at, end });
    const shortfall = Math.max(0, MIN_BYTES - Math.min(bytes, restBytes));
    const cost = prose.costAt(at) + Math.abs(bytes - idealBytes) + 2 * shortfall;
    if (cost < lowest && restBytes <= maxRestBytes) [best, lowest] = [at, cost];
  }
  return best;
}

/** With no place to cut in reach, the text is one long Latin word, which has a byte for each character. */
function forcedCut(prose: CutPoints, span: Span): number {
  return prose.bytes(span) <= MAX_CHUNK_BYTES ? span.end : span.start + TARGET_BYTES;
}
