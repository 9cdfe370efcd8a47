import { byteLength } from './limits.ts';
import type { Span } from './span.ts';

/** A paragraph up to this size is never cut. It is under half of a chunk's limit: chunks.ts says why. */
export const MAX_WHOLE_PARAGRAPH_BYTES = 2400;

/** The cost of a cut before each kind of place, as the bytes by which a chunk may miss its size to avoid it. */
const COST = {
  heading: 1,
  paragraph: 700,
  outerLine: 900,
  indentedLine: 1200,
  sentence: 1500,
  afterHeading: 2200,
  word: 2600,
  character: 4000,
};
const SEPARATOR = '\n\n';
const HEADING = /^#{1,6}[ \t]/;

/** A note's paragraphs as one text, with the places where a chunk may start and what each of them costs. */
export class CutPoints {
  readonly text: string;
  /** By offset; 0 where no cut is allowed. */
  private readonly costs: Uint16Array;
  private readonly bytesBefore: Uint32Array;

  constructor(paragraphs: string[]) {
    this.text = paragraphs.join(SEPARATOR);
    this.costs = new Uint16Array(this.text.length + 1);
    this.bytesBefore = byteOffsets(this.text);
    let start = 0;
    let followsHeading = false;
    for (const paragraph of paragraphs) {
      const isHeading = HEADING.test(paragraph);
      this.costs[start] = followsHeading ? COST.afterHeading : isHeading ? COST.heading : COST.paragraph;
      if (byteLength(paragraph) > MAX_WHOLE_PARAGRAPH_BYTES) {
        for (let at = 1; at < paragraph.length; at++) this.costs[start + at] = costWithin(paragraph, at);
      }
      followsHeading = isHeading && !paragraph.includes('\n');
      start += paragraph.length + SEPARATOR.length;
    }
    this.costs[this.text.length] = COST.heading;
  }

  costAt(offset: number): number {
    return this.costs[offset] || Infinity;
  }

  /** The size of the chunk that a span makes: the white space at its end does not count. */
  bytes({ start, end }: Span): number {
    return (this.bytesBefore[this.chunkEnd(end)] ?? 0) - (this.bytesBefore[start] ?? 0);
  }

  chunk({ start, end }: Span): string {
    return this.text.slice(start, this.chunkEnd(end));
  }

  /** The span of `chunk` if it stands at `start`, between two allowed cuts. */
  spanFrom(start: number, chunk: string): Span | null {
    if (chunk === '' || this.costAt(start) === Infinity || !this.text.startsWith(chunk, start)) return null;
    let end = start + chunk.length;
    while (isSpace(this.text.charCodeAt(end))) end++;
    return this.costAt(end) === Infinity ? null : { start, end };
  }

  /** The span of `chunk` if it stands just before `end`. */
  spanUntil(end: number, chunk: string): Span | null {
    return this.spanFrom(this.chunkEnd(end) - chunk.length, chunk);
  }

  private chunkEnd(end: number): number {
    let last = end;
    while (isSpace(this.text.charCodeAt(last - 1))) last--;
    return last;
  }
}

function isSpace(code: number): boolean {
  return code === 0x20 || code === 0x0a || code === 0x09;
}

function isLatinWordPart(code: number): boolean {
  const lower = code | 0x20;
  return (lower >= 0x61 && lower <= 0x7a) || (code >= 0x30 && code <= 0x39);
}

function costWithin(paragraph: string, at: number): number {
  const code = paragraph.charCodeAt(at);
  const previous = paragraph.charCodeAt(at - 1);
  const isSecondHalf = code >= 0xdc00 && code <= 0xdfff;
  if (isSpace(code) || isSecondHalf || (isLatinWordPart(code) && isLatinWordPart(previous))) return 0;
  if (previous === 0x0a) return HEADING.test(paragraph.slice(at, at + 7)) ? COST.heading : COST.outerLine;
  if (!isSpace(previous)) {
    const endsSentence = '。！？；'.includes(paragraph.charAt(at - 1)) && !'”’」』）'.includes(paragraph.charAt(at));
    return endsSentence ? COST.sentence : COST.character;
  }
  let last = at - 1;
  while (paragraph[last] === ' ' || paragraph[last] === '\t') last--;
  if (paragraph[last] === '\n') return COST.indentedLine;
  return '.!?。！？'.includes(paragraph.charAt(last)) ? COST.sentence : COST.word;
}

function byteOffsets(text: string): Uint32Array {
  const offsets = new Uint32Array(text.length + 1);
  let bytes = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const isHalfOfPair = code >= 0xd800 && code <= 0xdfff;
    bytes += code < 0x80 ? 1 : code < 0x800 || isHalfOfPair ? 2 : 3;
    offsets[at + 1] = bytes;
  }
  return offsets;
}
