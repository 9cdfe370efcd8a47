/** A stretch of text by its offsets; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** What the spans leave uncovered of a text of this length. They may overlap and come in any order. */
export function gapsBetween(spans: Span[], length: number): Span[] {
  const gaps: Span[] = [];
  let start = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (span.start > start) gaps.push({ start, end: span.start });
    start = Math.max(start, span.end);
  }
  if (start < length) gaps.push({ start, end: length });
  return gaps;
}
